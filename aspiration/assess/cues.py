"""The numbers that the verdict model weighs: for an error in a phone, for aspiration, and for other words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.align.confusions import confusion_kind
from aspiration.align.tokens import Plosive
from aspiration.assess.fits import Fits
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.lexicon.phones import describe, is_vowel

DELETION = "deletion"
AROUND = 15  # phones on each side that say how well this recording usually fits, and how fast it is
WORST_GAP = -4.0
GOOD_GAP = -0.6
BAND_EDGES_HZ = (70, 230, 3400, 5000, 7500)
TELEPHONE_DB = -58  # the top band against the middle one; a wide band holds more, if only of its room's noise


class Candidates(NamedTuple):
    """Errors worth weighing: each is one spoken phone heard as another, or as none."""

    rows: np.ndarray  # of Fits
    heard: list[str | None]
    kinds: list[str]
    cues: np.ndarray


class Band(NamedTuple):
    """The recording's peak levels below and above a telephone's band, in dB against that within it."""

    low_db: float
    high_db: float

    @property
    def narrow(self) -> bool:
        return self.high_db < TELEPHONE_DB


def measure_band(samples: np.ndarray) -> Band:
    size = features.FFT_SIZE
    whole = samples if len(samples) >= size else np.pad(samples, (0, size))
    frames = whole[: len(whole) // size * size].reshape(-1, size)
    frames = frames[:: 1 + len(frames) // 4000] * np.hanning(size).astype(np.float32)
    bands = np.add.reduceat(features.power_spectra(frames, size), np.array(BAND_EDGES_HZ) * size // RATE, axis=1)
    peaks = np.sort(bands, axis=0)[-min(3, len(bands))]
    low, middle, _, high, _ = 10 * np.log10(peaks + 1e-6)
    return Band(float(low - middle), float(high - middle))


def _squashed(values: np.ndarray) -> np.ndarray:
    return np.arcsinh(np.clip(values, -30, 30)) / 2


def _around(values: np.ndarray) -> np.ndarray:
    """Each value's window of neighbours, (values, 2 * AROUND + 1), mirrored at the ends."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, AROUND, "symmetric"), 2 * AROUND + 1)


def _frames(fits: Fits) -> np.ndarray:
    return np.array([max(phone.seconds / features.FRAME_S, 1) for phone in fits.phones])


def _settings(alignment: Alignment, fits: Fits, band: Band) -> np.ndarray:
    """What makes a margin more or less telling, whatever the rival: natives slur short sounds inside words."""
    gaps, log_frames = np.maximum(fits.frame_gaps, WORST_GAP), np.log(_frames(fits) / 8)
    gaps_around = _around(gaps)
    places = [
        (at == 0, at == len(own) - 1) for word in alignment.words for own in [word.spoken()] for at in range(len(own))
    ]
    phones = [describe(phone.phone) for phone in fits.phones]
    vowels = np.array([is_vowel(phone.phone) for phone in fits.phones])
    joined = np.array([a.end == b.start for a, b in zip(fits.phones, fits.phones[1:], strict=False)], bool)
    return np.column_stack(
        [
            log_frames,
            2 * _around(log_frames).mean(axis=1),
            gaps / 2,
            (gaps_around[:, AROUND - 1] + gaps_around[:, AROUND + 1]) / 2,
            3 * np.median(gaps_around, axis=1),
            places,
            np.append(joined & vowels[1:], False),
            np.append(False, joined & vowels[:-1]),
            np.append(True, ~joined),
            vowels,
            [phone.kind == "sonorant" for phone in phones],
            [phone.kind.startswith("voiced") for phone in phones],
            [phone.aspirated for phone in phones],
            np.full(len(phones), band.narrow),
            np.full(len(phones), np.clip(-band.low_db / 15 - 1, 0, 1)),
        ]
    )


def _rivals(fits: Fits, row: int) -> list[int]:
    """Every error that learners make, and the best fitting of the near and of the far ones."""
    contest, margins = fits.contests[row], fits.margins[row]
    return contest.likely + [group[margins[group].argmax()] for group in (contest.near, contest.far) if group]


def error_candidates(alignment: Alignment, fits: Fits, detected: np.ndarray, band: Band) -> Candidates:
    """`detected` is the contour detector's log ratio for each spoken phone, 0 where it has none."""
    rows, heard, kinds, margins = [], list[str | None](), [], []
    for row, phone in enumerate(fits.phones):
        rivals = _rivals(fits, row)
        rows += [row] * (len(rivals) + 1)
        heard += [*(fits.labels[rival] for rival in rivals), None]
        kinds += [*(confusion_kind(phone.phone, fits.labels[rival]) for rival in rivals), DELETION]
        margins += [*fits.margins[row, rivals], fits.absence[row]]
    owners, margin = np.array(rows, int), np.array(margins)
    if not rows:
        return Candidates(owners, heard, kinds, np.zeros((0, 0), np.float32))
    best = np.maximum(fits.margins.max(axis=1), 0)
    signs = np.array([-1 if describe(phone.phone).aspirated else 1 for phone in fits.phones])
    about_aspiration = np.array(kinds) == "aspiration"
    cues = [
        _squashed(margin),
        np.clip(margin / _frames(fits)[owners], -2, 2),
        _squashed(np.minimum(margin - best[owners], 0)),
        _squashed(signs * detected)[owners] * about_aspiration,
        _settings(alignment, fits, band)[owners],
    ]
    return Candidates(owners, heard, kinds, np.column_stack(cues).astype(np.float32))


def aspiration_cues(plosives: Sequence[Plosive], margins: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """Blind to the prompt's aspiration. Each voicing and position has weights of its own."""
    positions = np.array([0 if not p.opens else 1 if p.initial else 2 for p in plosives], int)
    groups = np.eye(6)[2 * positions + np.array([p.voiced for p in plosives], int)]
    evidence = np.column_stack([_squashed(margins), _squashed(detected), np.ones(len(plosives))])
    by_group = (groups[:, :, None] * evidence[:, None]).reshape(len(plosives), 18)
    return np.hstack([evidence[:, :2], by_group / 2])


def match_cues(alignment: Alignment, fits: Fits) -> np.ndarray:
    """Whether the recording is of the prompt at all. A learner's usual errors do not count against it."""
    frames = _frames(fits)
    excused = np.array([max([0, *row[own.likely]]) for row, own in zip(fits.margins, fits.contests, strict=True)])
    said_right = np.array([phone.accepted for phone in fits.phones])
    gaps = np.clip(fits.frame_gaps + said_right * excused / frames, WORST_GAP, 0)
    by_word = np.split(gaps, np.cumsum([len(word.spoken()) for word in alignment.words])[:-1])
    in_good_words = sum(len(own) for own in by_word if len(own) and own.mean() > GOOD_GAP)
    other_frames = sum(end - start for start, end, label in alignment.extras if not label) / features.FRAME_S
    expected = sum(len(word.phones) for word in alignment.words)
    cues = [
        gaps.mean(),
        np.median(gaps),
        np.average(gaps, weights=frames),
        2 * np.mean(gaps < 2 * GOOD_GAP),
        2 * in_good_words / len(gaps),
        np.log1p(min(in_good_words, 40)) / 2,
        2 * min(1, len(gaps) / expected),
        np.log(min(expected, 40)) / 2,
        3 * other_frames / (other_frames + frames.sum()),
    ]
    return np.array(cues, np.float32)
