"""The NumPy networks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspiration.nets.layers import Conv, Network, load_arrays, save_arrays
from baseline_mfcc.runtime.errors import InputError


@given(st.sampled_from([3, 128]), st.integers(1, 5), st.integers(1, 4), st.integers(1, 2), st.integers(1, 30))
def test_a_layer_is_a_zero_padded_convolution(channels, kernel, dilation, stride, frames):
    rng = np.random.default_rng(frames)
    network = Network.random(channels, [Conv(2, kernel, dilation, stride)], rng)
    inputs = rng.standard_normal((2, frames, channels), np.float32)
    padded = np.pad(inputs, ((0, 0), (kernel // 2 * dilation, kernel * dilation), (0, 0)))
    taps = np.concatenate([padded[:, tap * dilation :][:, :frames:stride] for tap in range(kernel)], axis=2)
    assert network(inputs) == pytest.approx(taps @ network.weights[0], abs=1e-5)


@pytest.mark.parametrize("frames", [1, 2, 9])
def test_network_gradients_match_finite_differences(frames):
    rng = np.random.default_rng(frames)
    network = Network.random(3, [Conv(4, 5), Conv(4, 3, 4), Conv(5, 4, stride=2), Conv(2, 1)], rng)
    network.weights = [weight.astype(float) for weight in network.weights]
    network.biases = [rng.normal(0, 0.1, len(bias)) for bias in network.biases]
    inputs, traces = rng.standard_normal((2, frames, 3)), []
    outputs = network(inputs, traces)
    gradients = network.gradients(traces, outputs.copy())
    for parameter, gradient in zip(network.weights + network.biases, gradients, strict=True):
        step = 1e-7 * rng.standard_normal(parameter.shape)
        parameter += step
        change = ((network(inputs) ** 2).sum() - (outputs**2).sum()) / 2
        parameter -= step
        assert change == pytest.approx((gradient * step).sum(), rel=1e-3, abs=1e-13)


def test_a_file_that_lacks_an_array_is_named(tmp_path):
    save_arrays(tmp_path / "part.npz", {"other": np.zeros(1)})
    with pytest.raises(InputError, match=r"part\.npz has no array named layers"):
        Network.from_arrays(load_arrays(tmp_path / "part.npz"))
