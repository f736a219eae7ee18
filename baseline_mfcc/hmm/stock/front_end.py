"""A stock model's features: Kaldi's programs with the model's own settings, then normalisation and splicing."""

from dataclasses import dataclass

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.kaldi.binary import from_archive, to_archive
from baseline_mfcc.kaldi.options import Options, as_arguments, is_set
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.runtime.errors import InputError, UtteranceError

FULL_SCALE = 32768
SMALLEST_VARIANCE = 1e-20
SPLICE_CONTEXT = "4"  # the default of splice-feats


@dataclass(frozen=True)
class FrontEnd:
    source: str  # of the settings, for messages
    kind: str  # mfcc, fbank or plp
    options: Options
    pitch: Options | None = None
    snip_edges: bool = False  # unsnipped, frame t is centred on the middle of its 10 ms

    def __post_init__(self) -> None:
        if float(self.options.get("frame-shift", 10)) != 10:
            raise InputError(
                f"{self.source} sets a frame shift other than 10 ms. Align in Kaldi, and use --alignments."
            )

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """From 16 kHz samples between -1 and 1. Kaldi's dither starts from a fixed seed, so this is repeatable."""
        rate = round(float(self.options.get("sample-frequency", audio.RATE)))
        samples = audio.resample(samples, audio.RATE, rate)
        wav = Piped(b"0 " + audio.wav_bytes(samples / max(1.0, float(np.abs(samples).max())), rate), "ark:")
        framing = {"sample-frequency": str(rate), "frame-shift": "10", "snip-edges": str(self.snip_edges).lower()}
        spectral = self._compute(f"compute-{self.kind}-feats", self.options | framing, wav)
        if self.pitch is None:
            return spectral
        pitch = self._compute("compute-and-process-kaldi-pitch-feats", self.pitch | framing, wav)
        return np.hstack([spectral, pitch[np.minimum(np.arange(len(spectral)), len(pitch) - 1)]])

    def _compute(self, program: str, options: Options, wav: Piped) -> np.ndarray:
        found = from_archive(run_program(program, *as_arguments(options), wav, "ark:-", about=self.source))
        if not found or not len(found[0]):
            raise UtteranceError("It is too short for the model's features. Check that the recording is whole.")
        return found[0]

    def trial(self) -> np.ndarray:
        """The features of a short noise, which show that the settings work and what they give."""
        return self(np.random.default_rng(0).uniform(-0.1, 0.1, audio.RATE // 2).astype(np.float32))


def moments(features: np.ndarray) -> np.ndarray:
    """The count, sum and sum of squares of each dimension. Those of a speaker's utterances add up."""
    wide = features.astype(np.float64)
    return np.array([np.full(wide.shape[1], len(wide)), wide.sum(axis=0), np.square(wide).sum(axis=0)])


def apply_cmvn(features: np.ndarray, speaker_moments: np.ndarray, options: Options) -> np.ndarray:
    """As Kaldi's apply-cmvn."""
    if not is_set(options, "norm-means", default=True):
        return features
    count, total, squares = speaker_moments
    means = total / count
    normalised = features - means
    if is_set(options, "norm-vars"):
        normalised /= np.sqrt(np.maximum(squares / count - means**2, SMALLEST_VARIANCE))
    skipped = [int(dimension) for dimension in options.get("skip-dims", "").split(":") if dimension]
    return np.where(np.isin(np.arange(features.shape[1]), skipped), features, normalised).astype(np.float32)


def add_deltas(features: np.ndarray, options: Options) -> np.ndarray:
    ark = Piped(to_archive([features]), "ark:")
    return from_archive(run_program("add-deltas", *as_arguments(options), ark, "ark:-", about="delta_opts"))[0]


def splice(features: np.ndarray, options: Options) -> np.ndarray:
    """As Kaldi's splice-feats."""
    left, right = (int(options.get(f"{side}-context", SPLICE_CONTEXT)) for side in ("left", "right"))
    frames = np.arange(len(features))[:, None] + np.arange(-left, right + 1)
    return features[frames.clip(0, len(features) - 1)].reshape(len(features), -1)


def transform(features: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """As Kaldi's transform-feats: a matrix with one column more than the features has an offset in it."""
    dimension = features.shape[1]
    offset = matrix[:, dimension] if matrix.shape[1] > dimension else 0
    return (features @ matrix[:, :dimension].T + offset).astype(np.float32)
