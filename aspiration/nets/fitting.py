"""Gradient descent for a Network.

Hidden weights take orthogonalised momentum steps (Muon), which needs few passes over the data: the point
on a machine with no GPU. Biases and the output layer take Adam steps.
"""

from collections.abc import Callable

import numpy as np

from aspiration.nets.layers import Network, Trace
from baseline_mfcc.runtime.progress import track

# A batch is the inputs, and a function from the outputs to the loss's gradient for them.
Batch = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
WARM_UP, COOL_DOWN = 0.03, 0.7  # shares of the steps


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    weights = np.exp(np.maximum(logits - logits.max(axis, keepdims=True), -40))
    weights /= weights.sum(axis, keepdims=True)
    return weights


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _orthogonalised(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    a, b, c = NEWTON_SCHULZ
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = a * matrix + matrix @ (b * gram + c * (gram @ gram))
    return matrix


def fit(
    network: Network, draw: Callable[[], Batch], steps: int, rate: float, decay: float, label: str = "Network"
) -> None:
    """Train in place on `steps` batches. `decay` shrinks the weights, in proportion to the rate."""
    parameters = network.weights + network.biases
    means = [np.zeros_like(parameter) for parameter in parameters]
    squares = [np.zeros_like(parameter) for parameter in parameters]
    for step in track(range(1, steps + 1), f"{label}, steps", steps):
        inputs, loss_gradient = draw()
        traces: list[Trace] = []
        gradients = network.gradients(traces, loss_gradient(network(inputs, traces)).astype(np.float32, copy=False))
        size = rate * min(1, step / (WARM_UP * steps), (steps + 1 - step) / (COOL_DOWN * steps))
        for index, (parameter, gradient) in enumerate(zip(parameters, gradients, strict=True)):
            means[index] += (1 - MOMENTUM) * (gradient - means[index])
            if index < len(network.weights) - 1:
                ahead = MOMENTUM * means[index] + (1 - MOMENTUM) * gradient
                update = _orthogonalised(ahead) * (0.2 * max(parameter.shape) ** 0.5)  # to the size of an Adam step
            else:
                squares[index] += (1 - SQUARE_MOMENTUM) * (gradient**2 - squares[index])
                spread = np.sqrt(squares[index] / (1 - SQUARE_MOMENTUM**step)) + 1e-10
                update = means[index] / (1 - MOMENTUM**step) / spread
            parameter -= size * (update + decay * parameter if parameter.ndim == 2 else update)
