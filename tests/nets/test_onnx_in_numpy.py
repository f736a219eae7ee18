"""Without onnxruntime, the encoders give what they give with it."""

import numpy as np
import pytest

from aspiration.nets.encoders import Whisper
from aspiration.nets.onnx_in_numpy import numpy_session
from aspiration.nets.whisper_inputs import MEL_BANDS, whisper_inputs
from baseline_mfcc.corpus.audio import read_audio


def test_whisper_differs_from_onnxruntimes_only_by_rounding(demo):
    onnxruntime = pytest.importorskip("onnxruntime")
    graph = Whisper([1, 3]).prepare()
    mels = whisper_inputs(read_audio(demo / "audio/f1-01.opus"))[None, :, :MEL_BANDS]
    inputs = {"inputs": np.ascontiguousarray(mels, np.float32)}
    (expected,) = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, inputs)
    (found,) = numpy_session(graph).run(None, inputs)
    assert found.shape == expected.shape and found.dtype == expected.dtype
    assert np.abs(found - expected).mean() < 0.05 * expected.std()
