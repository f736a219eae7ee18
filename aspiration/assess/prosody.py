"""Syllables, pitch, rhythm, word stress and fluency, against native norms or a model speaker."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aspiration.acoustics.pitch import pitch_contour, semitones
from baseline_mfcc.hmm.alignment import AlignedPhone, AlignedWord, Alignment, SpokenPhone, frame_span
from baseline_mfcc.lexicon.phones import describe, is_vowel
from baseline_mfcc.lexicon.words import Word

SHORTEST_PAUSE_S = 0.15
GLIDES = ("r", "ɹ", "l", "j", "w", "ʋ")
CONTOUR_POINTS = (0.2, 0.5, 0.8)  # of a vowel
# A language's norms; `aspiration learn norms` writes them.
Norms = Mapping[str, Any]


class Syllable(NamedTuple):
    word: int
    number: int  # of its vowel among the word's expected vowels
    phones: list[SpokenPhone]
    vowel: SpokenPhone

    @property
    def span(self) -> tuple[float, float]:
        return self.phones[0].start, self.phones[-1].end


def length(phone: AlignedPhone) -> float:
    return max(phone.seconds, 0.01) if isinstance(phone, SpokenPhone) else 0.01


def syllabify(word: AlignedWord, index: int) -> list[Syllable]:
    """One for each expected vowel that was said. It takes one consonant before it, or an obstruent and a glide."""
    spoken = word.spoken()
    vowels = [phone for phone in word.phones if is_vowel(phone.phone)]
    nuclei = [at for at, phone in enumerate(spoken) if phone in vowels]
    starts = [0]
    for before, at in itertools.pairwise(nuclei):
        cluster = (
            at - before > 2 and spoken[at - 1].phone in GLIDES and describe(spoken[at - 2].phone).kind != "sonorant"
        )
        starts.append(max(before + 1, at - 1 - cluster))
    bounds = zip(nuclei, starts, [*starts[1:], len(spoken)], strict=False)
    return [Syllable(index, vowels.index(spoken[at]), spoken[first:last], spoken[at]) for at, first, last in bounds]


def duration_key(phone: SpokenPhone, final: bool) -> str:
    """Phones last longer under stress, and in the syllable before a pause."""
    return f"{phone.phone}{'ˈ' * (phone.stress == 1)}{'#' * final}"


def duration_keys(alignment: Alignment) -> list[str]:
    spoken, keys, final = list(alignment.spoken()), [], True
    for phone, after in zip(reversed(spoken), [None, *reversed(spoken)], strict=False):
        final = final or (after is not None and after.start - phone.end >= SHORTEST_PAUSE_S)
        keys.append(duration_key(phone, final))
        final = final and not is_vowel(phone.phone)
    return keys[::-1]


@dataclass(frozen=True)
class Prosody:
    """What is measured. Pitch is in semitones from the speaker's own median."""

    syllables: list[Syllable]
    pitch: np.ndarray  # for each frame; NaN where unvoiced
    median_hz: float | None
    stretch: np.ndarray  # for each spoken phone, the log of its length over a native's
    cues: np.ndarray  # for each syllable: its vowel's stretch against any stress, level in dB, and pitch
    contours: np.ndarray  # for each syllable, the pitch at CONTOUR_POINTS
    pauses: list[float]
    speaking_s: float

    @property
    def tempo(self) -> float:
        return float(self.stretch.mean()) if len(self.stretch) else 0.0

    def figures(self) -> dict[str, float]:
        voiced, span = self.pitch[~np.isnan(self.pitch)], max(self.speaking_s + sum(self.pauses), 0.01)
        return {
            "syllables_per_s": len(self.syllables) / span,
            "articulation_rate": len(self.syllables) / max(self.speaking_s, 0.01),
            "pauses": len(self.pauses),
            "pause_share": sum(self.pauses) / span,
            "pitch_range_st": float(np.ptp(np.percentile(voiced, [10, 90]))) if len(voiced) else 0.0,
            "tempo": self.tempo,
            "unevenness": float(self.stretch.std()) if len(self.stretch) else 0.0,
        }


def measure_prosody(samples: np.ndarray, alignment: Alignment, norms: Norms) -> Prosody:
    contour_hz, level = pitch_contour(samples)
    spoken, durations = list(alignment.spoken()), norms["log_durations"]
    within = np.zeros(len(level), bool)
    for word in alignment.words:
        if span := word.span():
            within[round(100 * span[0]) : round(100 * span[1])] = True
    contour_hz[~within] = np.nan
    pitch, voiced = semitones(contour_hz), np.flatnonzero(~np.isnan(contour_hz))
    filled = np.interp(np.arange(len(pitch)), voiced, pitch[voiced]) if len(voiced) else np.zeros(len(pitch))
    keys, lengths = duration_keys(alignment), np.log([length(phone) for phone in spoken])
    stretch = lengths - [durations.get(key, durations.get(key.rstrip("ˈ#"), durations[""])) for key in keys]
    neutral = lengths - [durations["V#" if key.endswith("#") else "V"] for key in keys]
    neutral_of = {phone.start: value for phone, value in zip(spoken, neutral.tolist(), strict=True)}
    syllables = [syllable for index, word in enumerate(alignment.words) for syllable in syllabify(word, index)]
    spans = np.array([frame_span(syllable.vowel, len(pitch)) for syllable in syllables], int).reshape(-1, 2)
    points = (spans[:, :1] + np.diff(spans) * CONTOUR_POINTS).astype(int)
    cues = [[neutral_of[s.vowel.start] for s in syllables], level[points].max(axis=1), filled[points].mean(axis=1)]
    gaps = [b.start - a.end for a, b in itertools.pairwise(spoken)]
    pauses = [gap for gap in gaps if gap >= SHORTEST_PAUSE_S]
    speaking_s = spoken[-1].end - spoken[0].start - sum(pauses) if spoken else 0
    median_hz = float(np.median(contour_hz[voiced])) if len(voiced) else None
    return Prosody(syllables, pitch, median_hz, stretch, np.column_stack(cues), filled[points], pauses, speaking_s)


class Stress(NamedTuple):
    """Syllables count from 0."""

    expected: int
    heard: int
    probability: float  # that the expected syllable is the stressed one, from the audio alone


def stressed_syllables(words: Sequence[Word], alignment: Alignment) -> dict[int, set[int]]:
    """For each word, the syllables that its pronunciations with those phones stress: "permit" has two."""
    stressed: dict[int, set[int]] = defaultdict(set)
    for index, (word, aligned) in enumerate(zip(words, alignment.words, strict=True)):
        for phones, levels in word.pronunciations:
            vowels = [level for phone, level in zip(phones, levels, strict=True) if is_vowel(phone)]
            if phones == aligned.pronunciation().phones and 1 in vowels:
                stressed[index].add(vowels.index(1))
    return stressed


def word_stress(
    prosody: Prosody, norms: Norms, reference: Prosody | None = None, accepted: Mapping[int, set[int]] | None = None
) -> dict[int, Stress]:
    """For words of several syllables: against the lexicon's stress or, where it has none, a model speaker's."""
    weights = np.array(norms["stress_weights"])

    def chances(measured: Prosody) -> dict[int, dict[int, float]]:
        by_word: dict[int, dict[int, float]] = {}
        for syllable, weight in zip(measured.syllables, np.exp(measured.cues @ weights).tolist(), strict=True):
            by_word.setdefault(syllable.word, {})[syllable.number] = weight
        return by_word

    expected = {word: max(c, key=c.__getitem__) for word, c in chances(reference).items()} if reference else {}
    expected |= {s.word: s.number for s in reversed(prosody.syllables) if s.vowel.stress == 1}
    found = {}
    for word, own in chances(prosody).items():
        if len(own) > 1 and expected.get(word) in own:
            heard = max(own, key=own.__getitem__)
            wanted = heard if heard in (accepted or {}).get(word, ()) else expected[word]
            found[word] = Stress(wanted, heard, own[wanted] / sum(own.values()))
    return found


class Match(NamedTuple):
    """A learner against a model speaker, syllable by syllable."""

    pitch_error_st: float
    duration_error: float  # root mean square of the log ratio of relative durations
    overlay: list[tuple[float, float]]  # the model's contour at the learner's times

    @property
    def score(self) -> float:
        return 100 / (1 + (self.pitch_error_st / 4) ** 2) / (1 + (self.duration_error / 0.6) ** 2)


def match(learner: Prosody, model: Prosody) -> Match | None:
    """None if they share no syllable. Neither the voices' heights nor their speeds matter."""
    theirs = {syllable[:2]: index for index, syllable in enumerate(model.syllables)}
    pairs = [(i, theirs[syllable[:2]]) for i, syllable in enumerate(learner.syllables) if syllable[:2] in theirs]
    if not pairs:
        return None
    own, other = map(list, zip(*pairs, strict=True))
    gaps = learner.contours[own] - model.contours[other]
    ratios = np.log([np.ptp(learner.syllables[i].span) / np.ptp(model.syllables[j].span) for i, j in pairs])
    vowels = [learner.syllables[index].vowel for index in own]
    times = [vowel.start + share * length(vowel) for vowel in vowels for share in CONTOUR_POINTS]
    overlay = zip(times, (model.contours[other] + np.median(gaps)).ravel().tolist(), strict=True)
    return Match(float(gaps.std()), float(ratios.std()), list(overlay))


def _within(value: float, usual: list[float], direction: int) -> float:
    """1 inside natives' usual range (their mean and deviation), falling off on one side of it."""
    excess = max(0.0, direction * (value - usual[0]) / usual[1] - 1)
    return 1 / (1 + (excess / 3) ** 2)


def fluency_score(prosody: Prosody, norms: Norms, extras: int) -> float:
    """`extras` counts repeated words and other speech. Slowness is excused in a word or two said alone."""
    figures, sentence = prosody.figures(), min(1.0, len(prosody.syllables) / 8)
    pace = _within(figures["tempo"], norms["tempo"], 1) ** sentence * _within(
        figures["pause_share"], norms["pause_share"], 1
    )
    return 100 * pace / (1 + 3 * extras / max(len(prosody.syllables), 6))


def prosody_score(prosody: Prosody, norms: Norms) -> float:
    figures, sentence = prosody.figures(), min(1.0, len(prosody.syllables) / 8)
    melody = _within(figures["pitch_range_st"], norms["pitch_range_st"], -1) ** sentence
    return 100 * melody * _within(figures["unevenness"], norms["unevenness"], 1)
