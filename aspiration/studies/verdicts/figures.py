"""The study's tables, from its trials."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from aspiration.assess.verdict_model import MOST_LONE_WORDS, STRICTNESSES, Limits
from aspiration.evaluate import metrics
from aspiration.evaluate.swaps import CONSONANT_KINDS, VOWEL_KINDS, Swap
from aspiration.evaluate.word_marks import Mark, limits_for
from aspiration.report.pages import new_figure
from aspiration.studies.findings import Figures, Findings, share
from aspiration.studies.verdicts.trials import CLEAN, Token, Trial
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.errors import InputError

MOST_LISTED = 12
# For each speaker, the limits of each strictness.
SpeakerLimits = Mapping[str, Mapping[str, Limits]]


class Results(NamedTuple):
    """Of one corpus."""

    trials: list[Trial]
    splices: list[tuple[str, Token]]  # by speaker


def _odds(trials: Sequence[Trial]) -> np.ndarray:
    return np.array([mark.odds for trial in trials for mark in trial.marks[CLEAN]])


def _is_lone(results: Results) -> bool:
    return bool(np.median([len(trial.marks[CLEAN]) for trial in results.trials]) <= MOST_LONE_WORDS)


def folded_limits(corpora: Mapping[str, Results], name: str) -> SpeakerLimits:
    """Each speaker gets the limits that the other speakers would set: of sentences, or of lone words."""
    alike = {key: own for key, own in corpora.items() if _is_lone(own) == _is_lone(corpora[name])}
    if len({(key, trial.speaker) for key, own in alike.items() for trial in own.trials}) < 2:
        raise InputError(f"--fold needs another speaker like {name}'s. Add a corpus with --also, or leave --fold out.")
    limits = {}
    for speaker in {trial.speaker for trial in corpora[name].trials}:
        others = [[t for t in own.trials if (key, t.speaker) != (name, speaker)] for key, own in alike.items()]
        groups = [_odds(trials) for trials in others if trials]
        limits[speaker] = {strictness: limits_for(groups, strictness) for strictness in STRICTNESSES}
    return limits


def _mean(flags: Sequence[Any]) -> float | None:
    return share(np.mean(flags)) if len(flags) else None


def _speaker_interval(flags: Sequence[tuple[str, bool]]) -> str | None:
    """95%, by resampling speakers."""
    _, owners = np.unique([speaker for speaker, _ in flags], return_inverse=True)
    if owners.max() == 0:
        return None
    marked, words = np.bincount(owners, [flag for _, flag in flags]), np.bincount(owners)
    draws = np.random.default_rng(0).integers(len(words), size=(2000, len(words)))
    low, high = 100 * np.quantile(marked[draws].sum(axis=1) / words[draws].sum(axis=1), [0.025, 0.975])
    return f"{low:.1f} to {high:.1f}"


class Tally:
    """One corpus's words, judged at its speakers' limits."""

    def __init__(self, results: Results, limits: SpeakerLimits, strictness: str) -> None:
        self.trials, self.splices = results
        self._limits = {speaker: own[strictness] for speaker, own in limits.items()}

    def natives(self, condition: str = CLEAN) -> list[tuple[str, Mark, bool]]:
        return [(t.speaker, m, m.odds > self._limits[t.speaker].wrong) for t in self.trials for m in t.marks[condition]]

    def planted(self, kinds: Sequence[str], condition: str = CLEAN) -> list[tuple[Swap, Mark, bool]]:
        return [
            (swap, mark, mark.odds > self._limits[trial.speaker].wrong)
            for trial in self.trials
            for swap, mark in trial.planted[condition]
            if swap.kind in kinds
        ]

    def marked(self, condition: str = CLEAN) -> float | None:
        return _mean([wrong for _, _, wrong in self.natives(condition)])

    def found(self, kinds: Sequence[str] = CONSONANT_KINDS, condition: str = CLEAN) -> float | None:
        return _mean([wrong for _, _, wrong in self.planted(kinds, condition)])

    def headline(self) -> dict[str, Any]:
        natives, planted = self.natives(), self.planted(CONSONANT_KINDS)
        return {
            "words": len(natives),
            "marked_wrong": self.marked(),
            "interval": _speaker_interval([(speaker, wrong) for speaker, _, wrong in natives]),
            "planted": len(planted),
            "found": self.found(),
            "named_rightly": _mean([mark.heard == swap.said for swap, mark, wrong in planted if wrong]),
            "mean_overall": round(np.mean([trial.overall for trial in self.trials])),
        }

    def by_kind(self) -> dict[str, Any]:
        counts = Counter(swap.kind for swap, _, _ in self.planted(CONSONANT_KINDS + VOWEL_KINDS))
        return {kind: self.found([kind]) for kind in CONSONANT_KINDS + VOWEL_KINDS if counts[kind]}

    def under(self, condition: str) -> dict[str, Any]:
        wrong = np.array([wrong for _, _, wrong in self.natives(condition)])
        aspirate = np.array([first for trial in self.trials for first in trial.aspirate_first])
        return {
            "marked_wrong": self.marked(condition),
            "aspirate_initial": _mean(wrong[aspirate].tolist()),
            "found": self.found(condition=condition),
        }

    def other_words(self) -> dict[str, Any]:
        taken = [trial.taken_for_drill for trial in self.trials if trial.taken_for_drill is not None]
        return {"taken_for_a_drill": _mean(taken), "readings_kept": _mean([trial.kept for trial in self.trials])}


def _aspiration(tokens: Sequence[tuple[str, Token]]) -> dict[str, Any]:
    """A word that was not found counts as wrong."""
    speakers = np.array([speaker for speaker, _ in tokens])
    kinds, aspirated, ratios, words = map(np.array, zip(*(token for _, token in tokens), strict=True))
    correct = np.where(aspirated, ratios > 0, ratios <= 0)
    low, high = metrics.interval(metrics.bootstrap(correct, aspirated, speakers, words)) or [np.nan, np.nan]
    figures = {"tokens": len(tokens), "aspirated": int(aspirated.sum())}
    overall = {"balanced": metrics.balanced_accuracy(correct, aspirated), "from": low, "to": high}
    classes = {name: kinds == name for name in PLOSIVE_CLASSES if name.endswith("stop")}
    classes["affricate"] = np.char.endswith(kinds, "affricate")
    by_class = {name: metrics.balanced_accuracy(correct[rows], aspirated[rows]) for name, rows in classes.items()}
    return figures | {name: share(value) for name, value in (overall | by_class).items()}


def _commonest(names: Sequence[str]) -> Figures:
    return {name: {"times": count} for name, count in Counter(names).most_common(MOST_LISTED)}


def add_tables(
    findings: Findings, corpora: Mapping[str, Results], limits: Mapping[str, SpeakerLimits], strictness: str
) -> None:
    tallies = {name: Tally(results, limits[name], strictness) for name, results in corpora.items()}
    note = (
        "A planted error is one consonant swapped in the prompt, in a quarter of the words. It is found if its word "
        "is marked wrong. Marking nothing would find none. The interval is 95%, over speakers."
    )
    findings.add(
        "verdicts", f"Verdicts at --strictness {strictness}", {n: t.headline() for n, t in tallies.items()}, note
    )
    findings.add(
        "kinds",
        "Planted errors found, by kind",
        {n: t.by_kind() for n, t in tallies.items()},
        "The last three are vowels.",
    )
    settings = {}
    for name, results in corpora.items():
        for setting in STRICTNESSES:
            tally = Tally(results, limits[name], setting)
            settings[f"{name}, {setting}"] = {"marked_wrong": tally.marked(), "found": tally.found()}
    findings.add("strictness", "Each strictness", settings)
    tokens = {name: [(t.speaker, token) for t in own.trials for token in t.tokens] for name, own in corpora.items()}
    tokens |= {f"{name}, spliced": own.splices for name, own in corpora.items()}
    if accuracy := {name: _aspiration(own) for name, own in tokens.items() if own}:
        note = "Balanced accuracy. A splice has the plosive and vowel of another word, with the other aspiration."
        findings.add("aspiration", "Word-initial aspiration", accuracy, note)
    conditions = {f"{n}, {c}": t.under(c) for n, t in tallies.items() for c in t.trials[0].marks if c != CLEAN}
    if conditions:
        findings.add("conditions", "Worse recordings", conditions)
    findings.add("other_words", "Other words are not a reading", {n: t.other_words() for n, t in tallies.items()})
    marked = [mark for tally in tallies.values() for _, mark, wrong in tally.natives() if wrong]
    findings.add(
        "marked",
        "What natives are marked for",
        _commonest([f"{m.phone} as {m.heard or 'nothing'} ({m.kind})" for m in marked]),
    )
    missed = [swap for tally in tallies.values() for swap, _, wrong in tally.planted(CONSONANT_KINDS) if not wrong]
    findings.add(
        "missed", "Planted errors that are missed", _commonest([f"{s.said} said for {s.prompted}" for s in missed])
    )


def trade_off(corpora: Mapping[str, Results]) -> Any:
    """A plot of errors found against natives' words marked, as the limit moves."""
    figure, panels = new_figure(1, 1, 7, 4)
    axes = np.ravel(panels)[0]
    axes.set(xlabel="natives' words marked wrong (%)", ylabel="planted errors found (%)")
    for name, results in corpora.items():
        natives = np.sort(_odds(results.trials))[::-1]
        planted = np.array([m.odds for t in results.trials for s, m in t.planted[CLEAN] if s.kind in CONSONANT_KINDS])
        limits = natives[: len(natives) // 5 + 1]
        if len(planted):
            axes.plot(
                [100 * np.mean(natives > limit) for limit in limits],
                [100 * np.mean(planted > limit) for limit in limits],
                label=name,
            )
    axes.set(xlim=(0, 20), ylim=(0, 100))
    axes.legend(loc="lower right")
    return figure
