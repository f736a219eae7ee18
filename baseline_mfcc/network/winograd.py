"""Winograd's F(4, 3): four frames of a three-tap convolution from six products in place of twelve."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def _powers(count: int) -> np.ndarray:
    """Evaluates a polynomial of `count` terms at five small points and at infinity."""
    return np.vstack([np.vander([0.0, 1, -1, 2, -0.5], count, increasing=True), np.eye(count)[-1]])


FROM_INPUTS, FROM_TAPS, TO_OUTPUTS = (
    matrix.astype(np.float32, order="C") for matrix in (np.linalg.inv(_powers(6)).T, _powers(3), _powers(4).T)
)


def convolve(inputs: np.ndarray, taps: np.ndarray, dilation: int) -> np.ndarray:
    """(frames, batch, channels) in and out, zero-padded. `taps` is (3, input channels, output channels)."""
    frames, batch, channels = inputs.shape
    count = -(-frames // (4 * dilation))
    padded = np.zeros(((4 * count + 2) * dilation, batch, channels), inputs.dtype)
    padded[dilation : dilation + frames] = inputs
    # With `dilation` frames to a row, the taps read neighbouring rows.
    tiles = sliding_window_view(padded.reshape(4 * count + 2, -1), 6, axis=0)[::4].swapaxes(1, 2)
    spread = np.empty((6, count, tiles.shape[2]), inputs.dtype)
    np.matmul(FROM_INPUTS, tiles, out=spread.swapaxes(0, 1))
    products = spread.reshape(6, -1, channels) @ (FROM_TAPS @ taps.reshape(3, -1)).reshape(6, channels, -1)
    return (TO_OUTPUTS @ products.reshape(6, count, -1).swapaxes(0, 1)).reshape(-1, batch, taps.shape[2])[:frames]
