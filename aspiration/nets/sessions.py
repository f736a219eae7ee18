"""onnxruntime's sessions."""

import multiprocessing
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from baseline_mfcc.kaldi.jobs import available_cores
from baseline_mfcc.runtime.errors import InputError

MOST_THREADS = 4


@cache
def has_onnxruntime() -> bool:
    """It has no build for the newest Python."""
    return find_spec("onnxruntime") is not None


@cache
def _session(graph: Path | bytes, damaged: str, process: int) -> Any:
    """One for each process, because a session's threads do not survive a fork."""
    if isinstance(graph, Path) and not has_onnxruntime():
        from aspiration.nets.onnx_in_numpy import numpy_session

        return numpy_session(graph)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    is_worker = multiprocessing.parent_process() is not None
    options.intra_op_num_threads = 1 if is_worker else min(available_cores(), MOST_THREADS)
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise InputError(f"{damaged} ({error})") from None


def run_graph(graph: Path | bytes, inputs: np.ndarray, damaged: str) -> np.ndarray:
    """One of onnx_graphs.py's, on (frames, channels). `damaged` is the error if it will not load."""
    session = _session(graph, damaged, os.getpid())
    return session.run(None, {"inputs": np.ascontiguousarray(inputs[None], np.float32)})[0][0]
