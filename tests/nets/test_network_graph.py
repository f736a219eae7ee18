import numpy as np
import pytest

from aspiration.align.hybrid import log_softmax
from aspiration.nets.layers import Conv, Network
from aspiration.nets.onnx_graphs import network_graph
from aspiration.nets.sessions import run_graph
from baseline_mfcc.runtime.errors import InputError

pytest.importorskip("onnxruntime")


@pytest.mark.parametrize("frames", [1, 3, 200])
def test_the_graph_gives_the_networks_log_posteriors(frames):
    rng = np.random.default_rng(frames)
    network = Network.random(40, [Conv(64, 5), Conv(64, 3, 4), Conv(64, 1), Conv(30, 1)], rng).with_outputs(slice(15))
    inputs = rng.standard_normal((frames, 40), np.float32)
    exact = log_softmax(network(inputs[None])[0])
    assert (run_graph(network_graph(network), inputs, "") - exact).std() < 0.05 * exact.std()


def test_a_damaged_graph_is_named():
    with pytest.raises(InputError, match="the network is damaged"):
        run_graph(b"nonsense", np.zeros((3, 40)), "the network is damaged")
