"""A reading as a row of numbers for each expected phone, by source of evidence, for the networks of experts' scores."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aspiration.assess.evidence import PhoneEvidence, spoken_rows
from aspiration.assess.fits import Fits
from aspiration.assess.prosody import SHORTEST_PAUSE_S, Norms, length, word_stress
from aspiration.assess.reading import Reading
from aspiration.nets.encoders import Wav2vec2
from baseline_mfcc.hmm.alignment import AlignedWord, SpokenPhone
from baseline_mfcc.hmm.streams import phone_averages
from baseline_mfcc.lexicon.articulators import by_state, positions, stream_classes

NEURAL, WHISPER = "wav2vec2", "whisper"
EMBEDDINGS = (NEURAL, WHISPER)  # a reading has one of these sources at most
NEURAL_ENCODER = Wav2vec2((5, 8))
LONGEST_PAUSE = "longest pause"  # no source: the networks do not see it
NEAREST_RIVALS = 5
POOREST_USUAL_GAP = -0.45  # a worse fit throughout is no longer put down to the recording
Features = dict[str, np.ndarray]


class Vocabulary(NamedTuple):
    """What a set of networks assumes about its inputs. It is stored with them."""

    phones: list[str]  # in the order of their inputs
    misfit_weights: np.ndarray | None = None  # of `_misfit_cues`, for networks that learned on their weighted sum
    hears_longest_pause: bool = False


def expected_phones(features: Features) -> np.ndarray:
    """Each phone's number in the vocabulary. The last four columns say where it stands."""
    return features["prompt"][:, :-4].argmax(axis=1)


def sources_in(features: Features) -> list[str]:
    return [source for source in features if source != LONGEST_PAUSE]


def only_words_read(features: Features, word_lengths: Sequence[int]) -> tuple[Features, np.ndarray]:
    """The rows of the words that were found, and which words those are. Completeness accounts for the others."""
    of_phones = features["variants"][:, 0] == 0
    return {source: rows[of_phones] for source, rows in features.items()}, of_phones[np.cumsum(word_lengths) - 1]


def _squashed(values: np.ndarray | float) -> np.ndarray:
    return np.arcsinh(values / 2)


def _misfit_cues(fits: Fits) -> np.ndarray:
    """A column for each phone: its margins, its length and its fit against the recording's usual one."""
    nearest = np.sort(np.maximum(fits.margins, -50), axis=1)[:, -NEAREST_RIVALS:]
    usual_gap = max(float(np.median(fits.frame_gaps)), POOREST_USUAL_GAP)
    cues = [
        np.ones(len(nearest)),
        np.arcsinh(nearest[:, -1]),
        np.arcsinh(nearest.mean(axis=1)),
        np.log1p((fits.margins > 0).sum(axis=1)),
        np.log([100 * length(phone) for phone in fits.phones]),
        fits.frame_gaps,
        np.full(len(nearest), usual_gap),
    ]
    return np.array(cues)


def _goodness(fits: Fits, vocabulary: Vocabulary) -> np.ndarray:
    if not fits.phones:
        return np.zeros((0, 7 if vocabulary.misfit_weights is None else 5))
    cues = _misfit_cues(fits)
    if vocabulary.misfit_weights is None:
        _, _, nearest, better_rivals, _, _, usual_gap = cues
        misfits = [-nearest / 2, -better_rivals, 4 * usual_gap]
    else:
        misfits = [-(vocabulary.misfit_weights @ cues) / 2 - 1]
    return np.column_stack(
        [
            _squashed(-fits.margins.max(axis=1)),
            _squashed(-fits.absence),
            _squashed(-np.sort(fits.margins, axis=1)[:, -4:].mean(axis=1)),
            *misfits,
            2 * np.maximum(fits.frame_gaps, -3),
        ]
    )


def deviations(phone: str, measured: np.ndarray) -> np.ndarray:
    """How far each articulator was from where the phone wants it, as a share of its range."""
    ends = positions(phone)
    if ends is None:
        return np.zeros(len(measured))
    ranges = [len(classes) - 1 for classes in stream_classes().values()]
    return np.nan_to_num(measured - measured.clip(ends.min(axis=0), ends.max(axis=0))) / ranges


def _articulators(reading: Reading) -> np.ndarray:
    fits, rows = reading.observation.fits, []
    averages = phone_averages(reading.streams, reading.alignment)
    for phone, margins, measured in zip(fits.phones, fits.margins, averages, strict=True):
        off = 3 * deviations(phone.phone, measured)
        distance = np.abs(by_state(fits.labels[margins.argmax()]) - by_state(phone.phone)).mean()
        rows.append([*off, *np.abs(off), distance * (margins.max() > 0)])
    return np.array(rows)


def _durations(reading: Reading, vocabulary: Vocabulary) -> np.ndarray:
    phones = reading.observation.fits.phones
    relative = reading.prosody.stretch - reading.prosody.tempo
    gaps = np.array([after.start - phone.end for phone, after in itertools.pairwise(phones)] + [0])
    if not vocabulary.hears_longest_pause:
        gaps[gaps.argmax()] = 0
    lengths = np.array(list(map(length, phones)))
    return np.column_stack([np.log(lengths / 0.1), 2 * relative, 2 * abs(relative), np.log1p(gaps / SHORTEST_PAUSE_S)])


def _pace(reading: Reading, vocabulary: Vocabulary) -> list[float]:
    """Without the longest pause: one stop to think is no fault of pronunciation."""
    prosody, words = reading.prosody, max(1, sum(bool(word.span()) for word in reading.alignment.words))
    if not vocabulary.hears_longest_pause:
        prosody = replace(prosody, pauses=sorted(prosody.pauses)[:-1])
    figures = prosody.figures()
    return [
        np.log(figures["syllables_per_s"] / 3 + 0.05),
        2 * figures["tempo"],
        4 * figures["unevenness"] - 1.5,
        4 * figures["pause_share"],
        3 * figures["pauses"] / words,
        np.log1p(max(prosody.pauses, default=0)),
    ]


def _prosody(reading: Reading, norms: Norms) -> list[list[float]]:
    prosody, stress = reading.prosody, word_stress(reading.prosody, norms)
    centred = (prosody.cues - prosody.cues.mean(axis=0)) / [1, 8, 4] if len(prosody.cues) else np.zeros((1, 3))
    by_start = {syllable.vowel.start: row for syllable, row in zip(prosody.syllables, centred.tolist(), strict=False)}
    height = np.log((prosody.median_hz or 180) / 180) * 3
    voice = [prosody.figures()["pitch_range_st"] / 5 - 1, height, *centred.std(axis=0)]
    rows = []
    for number, word in enumerate(reading.alignment.words):
        stressed = 2 * stress[number].probability - 1 if number in stress else 0
        for phone in word.phones:
            own = by_start.get(phone.start) if isinstance(phone, SpokenPhone) else None
            rows.append([*(own or [0, 0, 0]), stressed, *voice])
    return rows


def _prompt(word: AlignedWord, index: int, vocabulary: Vocabulary) -> list[float]:
    phone, count = word.phones[index], len(word.phones)
    identity = [2.0 * (known == phone.phone) for known in vocabulary.phones]
    return [*identity, phone.stress == 1, index == 0, index == count - 1, np.log(count)]


def _variants(reading: Reading) -> list[list[float]]:
    alignment = reading.alignment
    extra_s = sum(end - start for start, end, _ in alignment.extras)
    extras = [3 * len(alignment.extras) / len(alignment.words), 3 * extra_s / alignment.duration]
    return [
        [2 * (not word.span()), phone.start is None, bool(phone.rule), not phone.accepted, *extras]
        for word in alignment.words
        for phone in word.phones
    ]


def _plosive(evidence: PhoneEvidence, reading: Reading, measured_rows: dict[tuple[int, int], int]) -> list[float]:
    found = evidence.aspiration
    if not found or not found.plosive.opens:
        return [0] * 4
    row = measured_rows[found.plosive.word_index, found.plosive.phone_index]
    vot, tilt = (reading.measurements.column(name)[row] for name in ("lag_vot_ms", "h1_h2_db"))
    return [
        1 if reading.measurements.plosives[row].aspirated else -1,
        float(_squashed(found.log_ratio)),
        np.log(max(vot, 5) / 50),
        tilt / 10,
    ]


def _embeddings(reading: Reading) -> Features:
    if not reading.embedded:
        return {}
    encoder, frames = reading.embedded
    phones = [phone for word in reading.alignment.words for phone in word.phones]
    means = np.zeros((len(phones), frames.shape[1]), np.float16)
    for row, phone in enumerate(phones):
        if isinstance(phone, SpokenPhone):
            means[row] = encoder.mean_over(frames, phone.start, phone.end)
    return {NEURAL if encoder is NEURAL_ENCODER else WHISPER: means}


def expert_features(reading: Reading, norms: Norms, vocabulary: Vocabulary) -> Features:
    """Everything is a rate or a mean, so a paragraph looks like a sentence."""
    words, fits = reading.alignment.words, reading.observation.fits
    rows = [
        row for word, own in zip(words, spoken_rows(reading.alignment), strict=True) for row in own[: len(word.phones)]
    ]
    said = np.array([row is not None for row in rows])
    of_spoken = _goodness(fits, vocabulary)
    goodness, articulators, durations = (np.zeros((len(rows), width)) for width in (of_spoken.shape[1], 17, 4))
    if fits.phones:
        spoken = [row for row in rows if row is not None]
        goodness[said] = of_spoken[spoken]
        articulators[said] = _articulators(reading)[spoken]
        durations[said] = _durations(reading, vocabulary)[spoken]
    measured_rows = {(p.word_index, p.phone_index): row for row, p in enumerate(reading.measurements.plosives)}
    sources = {
        "prompt": [_prompt(word, index, vocabulary) for word in words for index in range(len(word.phones))],
        "gop": goodness,
        "variants": _variants(reading),
        "articulators": articulators,
        "ap": [_plosive(phone, reading, measured_rows) for word in reading.evidence for phone in word.phones],
        "durations": np.hstack([durations, np.tile(_pace(reading, vocabulary), (len(rows), 1))]),
        "prosody": _prosody(reading, norms),
        LONGEST_PAUSE: np.full((len(rows), 1), np.log1p(max(reading.prosody.pauses, default=0))),
    }
    features = {name: np.array(values, np.float32) for name, values in sources.items()}
    return features | _embeddings(reading)
