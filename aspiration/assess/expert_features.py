"""A reading as a row of numbers for each expected phone, by source of evidence."""

import itertools
from functools import cache

import numpy as np

from aspiration.assess.examiner import Reading
from aspiration.assess.prosody import SHORTEST_PAUSE_S, Norms, length, word_stress
from aspiration.assess.verdicts import deviations
from aspiration.nets import wav2vec2
from baseline_mfcc.lexicon.articulators import by_state
from baseline_mfcc.lexicon.words import Lexicon

NEURAL = "wav2vec2"
NEURAL_LAYERS = (5, 8)
Features = dict[str, np.ndarray]


@cache
def phone_numbers() -> dict[str, int]:
    return {phone: number for number, phone in enumerate(sorted(Lexicon("en").phones()))}


def expected_phones(features: Features) -> np.ndarray:
    """Each phone's number."""
    return features["prompt"][:, : len(phone_numbers())].argmax(axis=1)


def _squashed(value: float) -> float:
    return float(np.arcsinh(value / 2))


def expert_features(reading: Reading, norms: Norms, neural: bool) -> Features:
    """Everything is a rate or a mean, so a paragraph looks like a sentence."""
    words, prosody = reading.alignment.words, reading.prosody
    spoken = list(reading.alignment.spoken())
    stretch = dict(zip(map(id, spoken), prosody.stretch.tolist(), strict=True))
    gaps = {id(a): b.start - a.end for a, b in itertools.pairwise(spoken)}
    centred = (prosody.cues - prosody.cues.mean(axis=0)) / [1, 8, 4] if len(prosody.cues) else prosody.cues
    cues = {id(syllable.vowel): row for syllable, row in zip(prosody.syllables, centred.tolist(), strict=True)}
    stress = word_stress(prosody, norms)
    plosives = {
        (p.word_index, p.phone_index): [1 if p.aspirated else -1, _squashed(ratio), np.log(max(vot, 5) / 50), tilt / 10]
        for p, ratio, vot, tilt in zip(
            reading.speech.plosives,
            reading.log_ratios,
            *map(reading.measurements.column, ("lag_vot_ms", "h1_h2_db")),
            strict=True,
        )
        if p.opens
    }
    figures, count = prosody.figures(), max(len(words), 1)
    pace = [
        np.log(figures["syllables_per_s"] / 3 + 0.05),
        2 * figures["tempo"],
        4 * figures["unevenness"] - 1.5,
        4 * figures["pause_share"],
        3 * figures["pauses"] / count,
        np.log1p(max(prosody.pauses, default=0)),
    ]
    voice = [
        figures["pitch_range_st"] / 5 - 1,
        np.log((prosody.median_hz or 180) / 180) * 3,
        *(centred.std(axis=0) if len(centred) else [0] * 3),
    ]
    extras = [
        3 * len(reading.alignment.extras) / count,
        3 * sum(end - start for start, end, _ in reading.alignment.extras) / reading.alignment.duration,
    ]
    rows: dict[str, list[list[float]]] = {
        name: [] for name in ("prompt", "gop", "variants", "articulators", "ap", "durations", "prosody")
    }
    for w, word in enumerate(words):
        omitted = not word.span()
        for i, phone in enumerate(word.phones):
            found, identity = reading.of(phone), [0.0] * len(phone_numbers())
            if phone.phone in phone_numbers():
                identity[phone_numbers()[phone.phone]] = 2
            rows["prompt"].append(
                [*identity, phone.stress == 1, i == 0, i == len(word.phones) - 1, np.log(len(word.phones))]
            )
            rows["variants"].append([2 * omitted, found is None, bool(phone.rule), not phone.accepted, *extras])
            rows["ap"].append(plosives.get((w, i), [0] * 4))
            rows["prosody"].append(
                [*cues.get(id(phone), [0] * 3), 2 * stress[w].probability - 1 if w in stress else 0, *voice]
            )
            if found is None:
                missing = [-2.0 if omitted else 0.0] * 5
                rows["gop"].append(missing)
                rows["articulators"].append([0] * 17)
                rows["durations"].append([0] * 4 + pace)
                continue
            near = np.partition(found.rivals, -4)[-4:].mean()
            rows["gop"].append(
                [
                    _squashed(found.margin),
                    _squashed(found.presence),
                    _squashed(-near),
                    -found.doubt / 2 - 1,
                    2 * max(found.frame_gap, -3),
                ]
            )
            off = 3 * deviations(phone.phone, found.positions)
            distance = np.abs(by_state(found.rival) - by_state(phone.phone)).mean() * (found.margin < 0)
            rows["articulators"].append([*off, *np.abs(off), distance])
            gap, relative = gaps.get(id(phone), 0), stretch[id(phone)] - prosody.tempo
            rows["durations"].append(
                [np.log(length(phone) / 0.1), 2 * relative, 2 * abs(relative), np.log1p(gap / SHORTEST_PAUSE_S), *pace]
            )
    features = {name: np.array(values, np.float32) for name, values in rows.items()}
    return features | {NEURAL: _embeddings(reading)} if neural else features


def _embeddings(reading: Reading) -> np.ndarray:
    frames = reading.speech.wav2vec2.layers(NEURAL_LAYERS)
    phones = [phone for word in reading.alignment.words for phone in word.phones]
    means = [
        np.zeros(frames.shape[1:]) if p.start is None else wav2vec2.mean_over(frames, p.start, p.end) for p in phones
    ]
    return np.array(means, np.float16).reshape(len(phones), -1)
