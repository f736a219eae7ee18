"""Runs the encoders' graphs on a Python too new for onnxruntime, which is published only as wheels.

onnx's reference evaluator does the work. It lacks onnxruntime's fused operators, and two of its own are too slow.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from scipy.special import ndtr, softmax

FUSED = "com.microsoft"
HIGHEST_LEVEL = 255


class DynamicQuantizeMatMul(OpRun):
    """Rounds the inputs to 8 bits as onnxruntime does, so that the heads hear the same."""

    op_domain = FUSED

    def _run(  # type: ignore[override]
        self, inputs: np.ndarray, levels: np.ndarray, scales: np.ndarray, zeros: np.ndarray, bias: Any = 0
    ) -> tuple[np.ndarray]:
        lowest, highest = np.minimum(inputs.min(), 0), np.maximum(inputs.max(), 0)
        step = (highest - lowest) / HIGHEST_LEVEL or np.float32(1)
        zero = np.rint(-lowest / step)
        rounded = np.clip(np.rint(inputs / step) + zero, 0, HIGHEST_LEVEL) - zero
        weights = np.subtract(levels, zeros, dtype=np.float32)
        return (rounded @ weights * (step * scales) + bias,)


class MultiHeadAttention(OpRun):
    op_domain = FUSED

    def _run(  # type: ignore[override]
        self, queries: np.ndarray, keys: np.ndarray, values: np.ndarray, num_heads: int
    ) -> tuple[np.ndarray]:
        shape = queries.shape
        queries, keys, values = (
            part.reshape(*part.shape[:2], num_heads, -1).swapaxes(1, 2) for part in (queries, keys, values)
        )
        attention = softmax(queries @ keys.swapaxes(2, 3) * queries.shape[3] ** -0.5, axis=3)
        return ((attention @ values).swapaxes(1, 2).reshape(shape),)


class Gelu(OpRun):
    def _run(self, inputs: np.ndarray, **_: Any) -> tuple[np.ndarray]:  # type: ignore[override]
        return (inputs * ndtr(inputs),)


class Conv(OpRun):
    """Over time alone, for one recording: inputs are (1, channels, frames)."""

    def _run(  # type: ignore[override]
        self, inputs: np.ndarray, filters: np.ndarray, bias: np.ndarray | None = None, **attributes: Any
    ) -> tuple[np.ndarray]:
        (stride,) = attributes.get("strides") or (1,)
        padded = np.pad(inputs[0], [(0, 0), attributes.get("pads") or (0, 0)])
        windows = sliding_window_view(padded, filters.shape[2], axis=1)[:, ::stride]
        groups = attributes.get("group") or 1
        pairs = zip(np.split(filters, groups), np.split(windows, groups), strict=True)
        outputs = np.concatenate([np.tensordot(taps, heard, ([1, 2], [0, 2])) for taps, heard in pairs])
        if bias is not None:
            outputs += bias[:, None]
        return (outputs[None],)


def numpy_session(path: Path) -> ReferenceEvaluator:
    """Has the `run` of onnxruntime's InferenceSession."""
    return ReferenceEvaluator(str(path), new_ops=[DynamicQuantizeMatMul, MultiHeadAttention, Gelu, Conv])
