"""The scorers that a server keeps loaded. A request chooses among them by name only."""

import io
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from aspiration import bundled
from aspiration.align.loading import open_model
from aspiration.assess.scorer import Assessment, Scorer
from aspiration.detectors.registry import DEFAULT
from aspiration.server.drills import language_codes, targets
from aspiration.server.uploads import Submission
from baseline_mfcc.corpus import audio
from baseline_mfcc.lexicon.rules import known_l1s
from baseline_mfcc.runtime.errors import InputError, UtteranceError


def _check_choice(field: str, value: str, choices: list[str]) -> None:
    if value not in choices:
        advice = f"Use one of {', '.join(choices)}." if choices else "Leave it out for this language."
        raise InputError(f"There is no {field} {value[:40]!r}. {advice}")


class Scorers:
    def __init__(
        self,
        model: Path | None = None,
        detector: str = DEFAULT,
        lexicon: Path | None = None,
        phone_map: str | None = None,
    ) -> None:
        self._models = {lang: open_model(model or bundled.FOLDER, lang, phone_map) for lang in language_codes()}
        self._make = partial(Scorer, detector=detector, lexicon=lexicon)
        self._loaded: dict[tuple[str, str | None, str], Scorer] = {}
        self._lock = threading.Lock()
        for lang in self._models:
            self._warm(self.get(lang))

    @staticmethod
    def _warm(scorer: Scorer) -> None:
        """So that the first learner does not wait for tables and imports. Every language can read a number."""
        noise = np.random.default_rng(0).standard_normal(audio.RATE // 2, np.float32)
        with suppress(UtteranceError):  # a user's model may lack this language's phones
            scorer.assess(noise, "10")

    def get(self, lang: str, l1: str | None = None, target: str = "american") -> Scorer:
        # Checked here because Scorer would take an unknown L1 for the path of a rule file.
        _check_choice("lang", lang, list(self._models))
        _check_choice("target", target, targets(lang))
        if l1:
            _check_choice("l1", l1, known_l1s(lang))
        with self._lock:
            if (lang, l1, target) not in self._loaded:
                self._loaded[lang, l1, target] = self._make(lang, model=self._models[lang], l1=l1, target=target)
            return self._loaded[lang, l1, target]

    def assess(self, sent: Submission, longest_s: float) -> Assessment:
        scorer = self.get(sent.lang, sent.l1, sent.target)
        words = scorer.lexicon.words(sent.prompt)
        channels = audio.decode(io.BytesIO(sent.audio), "The audio", longest_s)
        return scorer.assess(audio.checked(audio.loudest_channel(channels), "The audio"), sent.prompt, words, sent.name)
