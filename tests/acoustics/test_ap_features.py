import numpy as np
import parselmouth
import pytest

from aspiration.acoustics import ap_features, periodicity, separability
from aspiration.acoustics.excerpts import Excerpts
from aspiration.acoustics.landmarks import Landmarks
from aspiration.acoustics.pitch import pitch_contour, semitones
from aspiration.acoustics.signals import row_spectra
from baseline_mfcc.corpus.audio import read_audio


def features(samples, burst=150.0, onset=200.0):
    marks = Landmarks(np.array([burst]), np.array([onset]))
    values = ap_features.measure(
        Excerpts((1000 * samples[None]).astype(np.float32), *[None] * 6), marks, np.array([23])
    )
    return dict(zip(ap_features.FEATURES, values[0, 0].tolist(), strict=True))


def tones(synth, levels_by_hertz):
    return sum(10 ** (db / 20) * np.cos(2 * np.pi * hertz * synth.times) for hertz, db in levels_by_hertz.items())


def test_lag_vot_is_the_time_between_the_landmarks(synth):
    assert features(synth.vowel(), 163, 200)["lag_vot_ms"] == 37


@pytest.mark.parametrize("pitch", [110, 210, 330])
@pytest.mark.parametrize("difference", [-6, 0, 12])
def test_h1_h2_for_men_women_and_children(synth, pitch, difference):
    voice = synth.harmonics(pitch, [difference, 0, -3, -6, -9])
    assert features(voice)["h1_h2_db"] == pytest.approx(difference, abs=0.7)


def test_band_ratios(synth):
    found = features(tones(synth, {200: 0, 800: -10, 2600: -25}))
    assert found["a1_a3_db"] == pytest.approx(25, abs=0.3)
    assert found["low_band_slope_db"] == pytest.approx(-10, abs=0.3)
    assert found["b3_energy_db"] == pytest.approx(-25 - 10 * np.log10(1.1), abs=0.3)


def test_pre_onset_ratio_looks_only_before_the_vowel(synth):
    samples = np.where(synth.between(170, 198), tones(synth, {1000: 0, 5000: 12}), synth.vowel())
    assert features(samples)["pre_onset_ratio_db"] == pytest.approx(12, abs=0.3)


def test_snr_is_true_when_low_and_rises_throughout(synth):
    voice, ratios = synth.harmonics(300, [0] * 13), np.array([0, 5, 12, 20, 30])

    def measured(snr):
        mixes = [voice / voice.std() + synth.noise([60, 4000], seed) * 10 ** (-snr / 20) for seed in range(8)]
        return np.mean([features(mix)["snr_db"] for mix in mixes])

    found = list(map(measured, ratios))
    assert found[:3] == pytest.approx(10 * np.log10(1 + 10 ** (ratios[:3] / 10)), abs=4)
    assert (np.diff(found) > 1).all()  # above that, the window's leakage fills the valleys and it reads low


def test_snr_of_noise_alone_is_zero(synth):
    assert np.mean([features(synth.noise(seed=seed))["snr_db"] for seed in range(20)]) == pytest.approx(0, abs=0.6)


def test_f1_f3_sync_falls_when_noise_excites_f3(synth):
    breathy = [synth.vowel() + 0.5 * synth.noise([2300, 2900], seed) for seed in range(10)]
    assert features(synth.vowel())["f1_f3_sync"] > 0.8
    assert np.mean([features(samples)["f1_f3_sync"] for samples in breathy]) < 0.3


@pytest.mark.parametrize("formants", [(400, 1900, 2700), (700, 1200, 2500)])
def test_formants_agree_with_praat(synth, formants):
    vowel = synth.vowel(formants=(*formants, 3900, 4700))
    power = np.abs(np.fft.rfft(vowel[3000:3400] * np.hamming(400), ap_features.FFT_SIZE)) ** 2
    praat = parselmouth.Sound(vowel, 16000).to_formant_burg(maximum_formant=5000)
    assert ap_features.formants(power[None]) == pytest.approx(
        np.array([[praat.get_value_at_time(number, 0.2)] for number in (1, 3)]), abs=80
    )


def test_pitch_and_spectral_measures_agree_with_praat_on_real_vowels(shared_data):
    samples = 20000 * read_audio(shared_data / "timit-sample/dr1-fvmh0/sa1.wav")
    sound = parselmouth.Sound(samples.astype(float), 16000)
    praat, (contour, _) = sound.to_pitch(), pitch_contour(samples)
    theirs = np.array([praat.get_value_at_time((frame + 0.5) / 100) for frame in range(len(contour))])
    both = np.flatnonzero(np.isfinite(theirs + contour))
    assert len(both) > 0.8 * np.isfinite(theirs).sum()
    assert np.mean(np.abs(contour[both] / theirs[both] - 1) < 0.05) > 0.95

    differences = []
    for frame in both[::5]:
        centre, pitch = (frame + 0.5) / 100, theirs[frame]
        part = sound.extract_part(centre - 0.0125, centre + 0.0125, parselmouth.WindowShape.HAMMING)
        padded = parselmouth.Sound(np.pad(part.values[0], (0, 600)), 16000)
        ltas = parselmouth.praat.call(padded.to_spectrum(), "To Ltas (1-to-1)")
        bands = [(0.8 * pitch, 1.2 * pitch), (1.8 * pitch, 2.2 * pitch), (100, 1000), (1800, 4000)]
        h1, h2, a1, a3 = (parselmouth.praat.call(ltas, "Get maximum", *band, "None") for band in bands)
        ours = features(samples[round(16000 * (centre - 0.223)) :][:6400] / 1000)
        differences.append([ours["h1_h2_db"] - (h1 - h2), ours["a1_a3_db"] - (a1 - a3)])
    assert (np.median(np.abs(differences), axis=0) < 0.5).all()


def test_semitones_do_not_depend_on_the_voice(synth):
    def contour(scale):
        phase = np.cumsum(scale * np.linspace(100, 150, 16000)) / 16000
        return pitch_contour((3000 * sum(np.cos(2 * np.pi * n * phase) / n for n in range(1, 6))).astype(np.float32))[0]

    assert np.nanmax(np.abs(semitones(contour(1)) - semitones(contour(2.5)))[3:-3]) < 0.3
    assert periodicity.vowel_pitch(
        periodicity.voice_band(row_spectra(synth.vowel(205)[None])), np.array([200])
    ) == pytest.approx(205, abs=2)


def test_the_sweep_finds_where_the_classes_part():
    rng, aspirated = np.random.default_rng(0), np.arange(600) < 100
    values = rng.standard_normal((600, len(ap_features.SWEPT_INSTANTS_MS), len(ap_features.FEATURES)))
    for names, instant in (ap_features.SHAPE_FEATURES, 2), (ap_features.NOISE_FEATURES, 4):
        for name in names:
            values[aspirated, instant, ap_features.FEATURES.index(name)] += 2
    curves = separability.sweep(values, aspirated, voiced=True)
    assert [separability.best_instant(curves[group]) for group in ("shape", "noise")] == [2, 4]
    assert curves["shape"][2] == pytest.approx(1 / 0.159, rel=0.25)  # the error of two unit normals 2 apart
