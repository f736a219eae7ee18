"""Patil and Rao's eight acoustic-phonetic features (their section 4.2)."""

from functools import cache

import numpy as np

from aspiration.acoustics import periodicity
from aspiration.acoustics.excerpts import Excerpts
from aspiration.acoustics.landmarks import Landmarks
from aspiration.acoustics.signals import NYQUIST, SAMPLES_PER_MS, band, decibels, short_spectra, smoothed, windows
from baseline_mfcc.hmm.features import power_spectra

WINDOW_MS, FFT_SIZE = 25, 1024
AVERAGED_OFFSETS_MS = np.arange(-2, 3)
HARMONIC_TOLERANCE = 0.25  # of the pitch, on each side of a harmonic
F1_BAND_HZ, F3_BAND_HZ = (100, 1000), (1800, 4000)
H1_BAND_HZ, F2_BAND_HZ = (60, 400), (400, 2000)
B3_BAND_HZ = 2000, 5000
SNR_BAND_HZ = 60, 4000
LIFTER_MS, NOISE_FLOOR_PASSES = 2, 3
NOISE_FLOOR_BIAS_DB = 4.4  # how far this floor lies below pure noise's mean power
LP_ORDER, F1_RANGE_HZ, F3_RANGE_HZ = 18, (200, 1000), (2200, 3600)
SYNC_BANDWIDTH_HZ, SYNC_CONTEXT_MS, SYNC_PER_MS = 600, 64, 2
FRICATION_BAND_HZ, ASPIRATION_BAND_HZ = (3000, 7000), (60, 3000)
PRE_ONSET_WINDOW_MS, PRE_ONSET_TIMES_MS = 6, np.arange(-20, -9)

SHAPE_FEATURES = ("h1_h2_db", "a1_a3_db", "low_band_slope_db", "b3_energy_db")
NOISE_FEATURES = ("snr_db", "f1_f3_sync")
FEATURES = (
    "lag_vot_ms",
    "h1_h2_db",
    "a1_a3_db",
    "snr_db",
    "pre_onset_ratio_db",
    "f1_f3_sync",
    "low_band_slope_db",
    "b3_energy_db",
)
# The paper's Table 5.
CLASS_FEATURES = {
    "unvoiced_stop": FEATURES[:4],
    "unvoiced_affricate": FEATURES[:5],
    "voiced_stop": FEATURES[:4] + FEATURES[5:],
    "voiced_affricate": FEATURES,
}
# Its section 4.3: ms after the vowel onset, for spectral shape and for noise, by voicing.
PAPER_INSTANTS_MS = {False: (8, 8), True: (13, 23)}
SWEPT_INSTANTS_MS = (3, 8, 13, 18, 23, 28, 33)


@cache
def _hamming() -> np.ndarray:
    return np.hamming(WINDOW_MS * SAMPLES_PER_MS).astype(np.float32)


def _energy_db(power: np.ndarray, band_hz: tuple[int, int]) -> np.ndarray:
    return decibels(power[..., band(2 * power.shape[-1] - 2, *band_hz)].sum(axis=-1))


def h1_h2(power: np.ndarray, pitch_hz: np.ndarray) -> np.ndarray:
    """The first harmonic's peak over the second's. `power` is (rows, windows, bins), with a pitch for each row."""
    low = power[..., band(2 * power.shape[-1] - 2, 0, 1200)]
    harmonic = np.arange(low.shape[-1]) * NYQUIST / (power.shape[-1] - 1) / pitch_hz[:, None, None]
    first, second = ((low * (np.abs(harmonic - number) <= HARMONIC_TOLERANCE)).max(axis=-1) for number in (1, 2))
    return decibels(first) - decibels(second)


def a1_a3(power: np.ndarray) -> np.ndarray:
    """The strongest harmonic in the F1 band over the strongest in the F3 band."""
    a1, a3 = (power[..., band(FFT_SIZE, *band_hz)].max(axis=-1) for band_hz in (F1_BAND_HZ, F3_BAND_HZ))
    return decibels(a1) - decibels(a3)


def low_band_slope(power: np.ndarray) -> np.ndarray:
    return _energy_db(power, F2_BAND_HZ) - _energy_db(power, H1_BAND_HZ)


def b3_energy(power: np.ndarray) -> np.ndarray:
    """Relative to the whole spectrum."""
    return _energy_db(power, B3_BAND_HZ) - _energy_db(power, (0, NYQUIST))


@cache
def _low_quefrencies(bins: int) -> np.ndarray:
    """Orthonormal cosines that span the cepstrum below the shortest pitch period."""
    count = round(2 * LIFTER_MS / 1000 * (SNR_BAND_HZ[1] - SNR_BAND_HZ[0]))
    cosines = np.cos(np.pi * (np.arange(bins)[:, None] + 0.5) * np.arange(count) / bins)
    return (cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32)


def snr(power: np.ndarray) -> np.ndarray:
    """Signal power over the noise floor: the liftered log spectrum, lowered to the valleys between harmonics."""
    levels = decibels(power[..., band(FFT_SIZE, *SNR_BAND_HZ)])
    floor = valleys = levels.reshape(-1, levels.shape[-1])
    cosines = _low_quefrencies(levels.shape[-1])
    for _ in range(NOISE_FLOOR_PASSES):
        floor = valleys @ cosines @ cosines.T
        valleys = np.minimum(valleys, floor)
    noise = decibels(np.exp(floor * np.float32(np.log(10) / 10)).sum(axis=-1)).reshape(levels.shape[:-1])
    return _energy_db(power, SNR_BAND_HZ) - noise - NOISE_FLOOR_BIAS_DB


@cache
def _emphasised_lags() -> np.ndarray:
    """From a power spectrum to the autocorrelation of the pre-emphasised signal, up to LP_ORDER."""
    angles = 2 * np.pi * np.fft.rfftfreq(FFT_SIZE)
    weights = np.abs(1 - 0.97 * np.exp(-1j * angles)) ** 2 * np.r_[1, np.full(len(angles) - 2, 2), 1] / FFT_SIZE
    return weights[:, None] * np.cos(angles[:, None] * np.arange(LP_ORDER + 1))


def formants(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F1 and F3 in Hz: the highest peak of the linear-prediction spectrum in each one's range."""
    correlation = (power.reshape(-1, power.shape[-1]) @ _emphasised_lags()).reshape(*power.shape[:-1], -1)
    correlation[..., 0] = correlation[..., 0] * (1 + 1e-6) + 1e-6
    toeplitz = correlation[..., np.abs(np.subtract.outer(np.arange(LP_ORDER), np.arange(LP_ORDER)))]
    inverse_filter = np.ones(correlation.shape, np.float32)
    inverse_filter[..., 1:] = -np.linalg.solve(toeplitz, correlation[..., 1:, None])[..., 0]
    envelope = -decibels(short_spectra(inverse_filter, np.ones, FFT_SIZE, band(FFT_SIZE, 0, NYQUIST / 2)))
    envelope[..., 1:-1] += 200 * (envelope[..., 1:-1] > np.maximum(envelope[..., :-2], envelope[..., 2:]))
    f1, f3 = (band(FFT_SIZE, *range_hz) for range_hz in (F1_RANGE_HZ, F3_RANGE_HZ))
    bin_hz = 2 * NYQUIST / FFT_SIZE
    return (f1.start + envelope[..., f1].argmax(-1)) * bin_hz, (f3.start + envelope[..., f3].argmax(-1)) * bin_hz


def f1_f3_sync(samples: np.ndarray, instants_ms: np.ndarray, f1_hz: np.ndarray, f3_hz: np.ndarray) -> np.ndarray:
    """The correlation of the amplitude envelopes around F1 and around F3."""
    spectra = np.fft.rfft(windows(samples, instants_ms, SYNC_CONTEXT_MS), norm="ortho")
    bins = np.arange(round(SYNC_BANDWIDTH_HZ * SYNC_CONTEXT_MS / 1000))
    middle = slice((SYNC_CONTEXT_MS - WINDOW_MS) * SYNC_PER_MS // 2, (SYNC_CONTEXT_MS + WINDOW_MS) * SYNC_PER_MS // 2)
    envelopes = []
    for centre_hz in f1_hz, f3_hz:
        lowest = np.maximum((centre_hz - SYNC_BANDWIDTH_HZ / 2) * SYNC_CONTEXT_MS / 1000, 3).astype(int)
        passed = np.take_along_axis(spectra, lowest[..., None] + bins, axis=-1)
        envelope = smoothed(np.abs(np.fft.ifft(passed, SYNC_CONTEXT_MS * SYNC_PER_MS)), 3)[..., middle]
        envelope -= envelope.mean(axis=-1, keepdims=True)
        envelopes.append(envelope / (np.linalg.norm(envelope, axis=-1, keepdims=True) + 1e-12))
    return (envelopes[0] * envelopes[1]).sum(axis=-1)


def pre_onset_ratio(samples: np.ndarray, onsets_ms: np.ndarray) -> np.ndarray:
    """Frication's band over aspiration's, 10 to 20 ms before the vowel."""
    frames = windows(samples, onsets_ms[:, None] + PRE_ONSET_TIMES_MS, PRE_ONSET_WINDOW_MS)
    power = short_spectra(frames, np.hamming, 2 * frames.shape[-1])
    return (_energy_db(power, FRICATION_BAND_HZ) - _energy_db(power, ASPIRATION_BAND_HZ)).mean(axis=1)


def _vowel_spectra(excerpts: Excerpts, centres_ms: np.ndarray) -> np.ndarray:
    """(rows, centres * AVERAGED_OFFSETS_MS, bins)."""
    frames = windows(
        excerpts.samples, (centres_ms[..., None] + AVERAGED_OFFSETS_MS).reshape(len(excerpts), -1), WINDOW_MS
    )
    return power_spectra(frames * _hamming(), FFT_SIZE)


def _averaged(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1, len(AVERAGED_OFFSETS_MS), *values.shape[2:]).mean(axis=2)


def _shape_features(power: np.ndarray, pitch_hz: np.ndarray) -> dict[str, np.ndarray]:
    columns = h1_h2(power, pitch_hz), a1_a3(power), low_band_slope(power), b3_energy(power)
    return dict(zip(SHAPE_FEATURES, map(_averaged, columns), strict=True))


def _noise_features(power: np.ndarray, samples: np.ndarray, centres_ms: np.ndarray) -> dict[str, np.ndarray]:
    columns = _averaged(snr(power)), f1_f3_sync(samples, centres_ms, *formants(_averaged(power)))
    return dict(zip(NOISE_FEATURES, columns, strict=True))


def measure(
    excerpts: Excerpts, landmarks: Landmarks, instants_ms: np.ndarray, noise_instants_ms: np.ndarray | None = None
) -> np.ndarray:
    """FEATURES at instants after each vowel onset (one list, or one for each row): (rows, instants, features)."""
    onsets = landmarks.vowel_onset
    centres = onsets[:, None] + instants_ms
    power = _vowel_spectra(excerpts, centres)
    columns = _shape_features(power, periodicity.vowel_pitch(excerpts.voice, onsets))
    if noise_instants_ms is not None:
        power = _vowel_spectra(excerpts, centres := onsets[:, None] + noise_instants_ms)
    columns |= _noise_features(power, excerpts.samples, centres)
    columns["lag_vot_ms"] = (onsets - landmarks.burst)[:, None]
    columns["pre_onset_ratio_db"] = pre_onset_ratio(excerpts.samples, onsets)[:, None]
    values = np.empty((*centres.shape, len(FEATURES)), np.float32)
    for index, name in enumerate(FEATURES):
        values[..., index] = columns[name]
    return values


def at_instants(values: np.ndarray, shape_instant: int, noise_instant: int) -> np.ndarray:
    """From `measure`'s result, each feature at the instant (an index) for its kind: (rows, features)."""
    instants = [noise_instant if name in NOISE_FEATURES else shape_instant for name in FEATURES]
    return values[:, instants, np.arange(len(FEATURES))]


def _paper_instants(excerpts: Excerpts) -> np.ndarray:
    """For shape and for noise, each (rows, 1)."""
    return np.array([PAPER_INSTANTS_MS[voiced] for voiced in excerpts.voiced.tolist()]).T[..., None]


def paper_features(excerpts: Excerpts, landmarks: Landmarks) -> np.ndarray:
    """(rows, FEATURES)."""
    return measure(excerpts, landmarks, *_paper_instants(excerpts))[:, 0]


def paper_h1_h2(excerpts: Excerpts, landmarks: Landmarks) -> np.ndarray:
    """That column of `paper_features` alone."""
    power = _vowel_spectra(excerpts, landmarks.vowel_onset[:, None] + _paper_instants(excerpts)[0])
    return _averaged(h1_h2(power, periodicity.vowel_pitch(excerpts.voice, landmarks.vowel_onset)))[:, 0]
