"""The peer for `measure`: the same landmarks and features through Praat.

Each analysis runs once on a short excerpt of each plosive, on all cores.
"""

import numpy as np
import parselmouth
import plosives
from parselmouth.praat import call

from baseline_mfcc.corpus.textgrid import Interval

HAMMING = parselmouth.WindowShape.HAMMING


def band(sound: parselmouth.Sound, low: float, high: float) -> parselmouth.Sound:
    return call(sound, "Filter (pass Hann band)", low, high, 50)


def steepest_rise(sound: parselmouth.Sound, window_hz: float, start: float, end: float) -> float:
    intensity = sound.to_intensity(window_hz, 0.001)
    times, rise = intensity.xs()[4:-4], intensity.values[0, 8:] - intensity.values[0, :-8]
    return float(times[np.where((times >= start) & (times <= end), rise, -np.inf).argmax()])


def measure(sound: parselmouth.Sound, start: float, end: float) -> list[float]:
    part = sound.extract_part(end - 0.24, end + 0.16, preserve_times=True)
    onset = steepest_rise(band(part, 50, 600), 200, end - 0.04, end + 0.04)
    burst = steepest_rise(band(part, 3500, 8000), 500, start, onset)
    vowel, at = part.extract_part(onset - 0.03, onset + 0.09, preserve_times=True), onset + 0.013
    pitch = np.nan_to_num(call(vowel.to_pitch(0.01), "Get mean", 0, 0, "Hertz"), nan=120)
    rows = []
    for centre in at + np.arange(-2, 3) / 1000:
        spectrum = vowel.extract_part(centre - 0.0125, centre + 0.0125, HAMMING).to_spectrum()
        levels, hertz = 10 * np.log10((spectrum.values**2).sum(axis=0) + 1e-20), spectrum.xs()
        bands = (0.7 * pitch, 1.3 * pitch), (1.7 * pitch, 2.3 * pitch), (100, 1000), (1800, 4000)
        h1, h2, a1, a3 = (levels[(hertz >= low) & (hertz <= high)].max() for low, high in bands)
        slope = spectrum.get_band_energy_difference(60, 400, 400, 2000)
        rows.append([h1 - h2, a1 - a3, slope, spectrum.get_band_energy_difference(0, 8000, 2000, 5000)])
    noise = vowel.to_harmonicity_cc(0.005).get_value(at + 0.01)
    formants = vowel.to_formant_burg(0.01)
    centres = np.nan_to_num([formants.get_value_at_time(number, at + 0.01) for number in (1, 3)], nan=500)
    envelopes = [band(vowel, max(c - 300, 0), c + 300).to_intensity(800, 0.001).values[0, 35:60] for c in centres]
    before = part.extract_part(onset - 0.023, onset - 0.007, HAMMING).to_spectrum()
    ratio = before.get_band_energy_difference(60, 3000, 3000, 7000)
    return [1000 * (onset - burst), *np.mean(rows, axis=0), noise, np.corrcoef(envelopes)[0, 1], ratio]


def measure_recording(path: str, phones: list[Interval]) -> list[list[float]]:
    sound = parselmouth.Sound(path)
    return [measure(sound, start, end) for start, end, _ in phones]


if __name__ == "__main__":
    plosives.main(measure_recording)
