"""The scorers that a server keeps loaded. A request chooses among them by name only."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aspiration.align.loading import scoring_model
from aspiration.assess.scorer import FUSED, Scorer
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.lexicon.languages import bundled_codes, language
from baseline_mfcc.lexicon.rules import GENERAL, known_l1s
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.progress import log


@dataclass(frozen=True)
class Settings:
    """The options of `aspiration score` that are fixed for a server's life."""

    model: Path | None = None
    detector: str = FUSED
    lexicon: Path | None = None
    phone_map: str | None = None
    strictness: str = "normal"


def check_choice(field: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        advice = f"Use one of {', '.join(choices)}." if choices else "Leave it out for this language."
        raise InputError(f"There is no {field} {value[:40]!r}. {advice}")


class Scorers:
    def __init__(self, langs: Sequence[str] = (), settings: Settings | None = None) -> None:
        """`langs` are codes or folders. Without any, every language that the model can score is served."""
        self.settings = settings or Settings()
        self._sources: dict[str, str] = {}  # what --lang said, by the code that requests use
        self._loaded: dict[tuple[str, str | None, str], Scorer] = {}
        self._lock = threading.Lock()
        if langs or not self.settings.model:
            for lang in langs or bundled_codes():
                self._load(lang)
        else:
            self._load_those_that_fit()

    @property
    def codes(self) -> list[str]:
        return list(self._sources)

    def l1s(self, code: str) -> list[str]:
        return known_l1s(self._sources[code])

    def targets(self, code: str) -> list[str]:
        return ["american", GENERAL] if GENERAL in self.l1s(code) else ["american"]

    def _load_those_that_fit(self) -> None:
        refusals: dict[str, InputError] = {}
        for code in bundled_codes():
            try:
                self._load(code)
            except InputError as error:
                refusals[code] = error
        if not self._sources:
            raise next(iter(refusals.values()))
        if refusals:
            log.warning(
                "Serving %s only. `aspiration serve --lang %s` says why the model cannot score that language.",
                ", ".join(self._sources),
                next(iter(refusals)),
            )

    def _load(self, lang: str) -> None:
        code, settings = language(lang).code, self.settings
        if self._sources.get(code, lang) != lang:
            raise InputError(f"--lang {self._sources[code]} and --lang {lang} are both called {code}. Give one.")
        model = scoring_model(settings.model, lang, settings.phone_map)
        scorer = self._scorer(lang, model, None, "american")
        # So that the first learner does not wait for tables and imports.
        noise = np.random.default_rng(0).standard_normal(RATE // 2, np.float32)
        with suppress(UtteranceError):  # a user's language may have no numbers
            scorer.assess(noise, "10")
        self._sources[code] = lang
        self._loaded[code, None, "american"] = scorer

    def _scorer(self, lang: str, model: Model, l1: str | None, target: str) -> Scorer:
        settings = self.settings
        return Scorer(
            lang,
            model=model,
            detector=settings.detector,
            l1=l1,
            target=target,
            lexicon=settings.lexicon,
            strictness=settings.strictness,
        )

    def get(self, code: str, l1: str | None = None, target: str = "american") -> Scorer:
        # Checked here because Scorer would take an unknown name for a path.
        check_choice("lang", code, self.codes)
        check_choice("target", target, self.targets(code))
        if l1:
            check_choice("l1", l1, self.l1s(code))
        with self._lock:
            if (code, l1, target) not in self._loaded:
                model = self._loaded[code, None, "american"].model
                self._loaded[code, l1, target] = self._scorer(self._sources[code], model, l1, target)
            return self._loaded[code, l1, target]
