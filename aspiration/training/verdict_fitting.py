"""Fit the verdict model's weights to its examples."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from aspiration.align.tokens import Plosive
from aspiration.assess.verdict_model import mean_output, with_kinds
from aspiration.detectors.base import balancing_weights
from aspiration.evaluate import metrics
from aspiration.nets.fitting import Batch, fit, sigmoid
from aspiration.nets.layers import Conv, Network
from aspiration.training.verdict_examples import PhoneExamples
from baseline_mfcc.runtime.errors import InputError

MEMBERS = 3
ERROR_LAYERS, ERROR_STEPS, ERROR_BATCH = [Conv(32, 1), Conv(32, 1), Conv(1, 1)], 1200, 1024
MATCH_LAYERS, MATCH_STEPS, MATCH_BATCH = [Conv(12, 1), Conv(1, 1)], 800, 256
INPUT_NOISE = 0.1
MOST_ERRORS = 0.5  # for each right token of a phone
OTHERS_ACCEPTED = 0.03  # as many as can be borne, because to refuse a true reading is worse


def _classifier(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, layers: Sequence[Conv], steps: int, batch: int
) -> list[Network]:
    """An ensemble that gives the log odds of a label. Rows are drawn by their weight."""
    cumulative, networks = weights.cumsum(), []
    for member in range(MEMBERS):
        rng = np.random.default_rng(member)

        def draw(rng: np.random.Generator = rng) -> Batch:
            rows = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], batch))
            noisy = inputs[rows] + INPUT_NOISE * rng.standard_normal((batch, inputs.shape[1]), np.float32)
            return noisy[None], lambda logits: sigmoid(logits) - labels[rows][None, :, None]

        networks.append(Network.random(inputs.shape[1], layers, rng))
        fit(networks[-1], draw, steps, 0.01, 0.2, "Verdicts")
    return networks


def fit_errors(examples: Sequence[PhoneExamples], kinds: Sequence[str], priors: Mapping[str, float]) -> list[Network]:
    """Each candidate's log odds of being an error that was made. `priors` multiply the odds of some kinds.

    Natives seldom say ढ, so most ढ in these prompts are planted. Unweighted, the networks would learn to mark it.
    """
    cues = np.concatenate([with_kinds(own.cues, own.kinds, kinds) for own in examples])
    expected = [phone for own in examples for phone in own.expected]
    true, planted, first = (
        np.concatenate([getattr(own, name) for own in examples]) for name in ("true", "planted", "first")
    )
    tokens = Counter(zip(np.array(expected)[first].tolist(), planted[first].tolist(), strict=True))
    excess = {phone: MOST_ERRORS * (tokens[phone, False] + 5) / max(tokens[phone, True], 1) for phone in set(expected)}
    weights = np.where(planted, np.minimum(1, [excess[phone] for phone in expected]), 1.0)
    weights[true] *= np.array([priors.get(kind, 1) for own in examples for kind in own.kinds])[true]
    return _classifier(cues, true, weights, ERROR_LAYERS, ERROR_STEPS, ERROR_BATCH)


def fit_match(examples: Sequence[tuple[np.ndarray, bool]]) -> list[Network]:
    cues, true = np.array([own for own, _ in examples]), np.array([label for _, label in examples])
    networks = _classifier(cues, true, metrics.equal_prior_weights(true), MATCH_LAYERS, MATCH_STEPS, MATCH_BATCH)
    limit = np.quantile(mean_output(networks, cues[~true]), 1 - OTHERS_ACCEPTED)
    for network in networks:
        network.biases[-1] -= limit
    return networks


def fit_fusion(examples: Sequence[tuple[Plosive, np.ndarray]]) -> np.ndarray:
    """The weights of a log-likelihood ratio of aspiration."""
    from sklearn.linear_model import LogisticRegression

    plosives = [plosive for plosive, _ in examples if plosive.counts]
    cues = np.array([own for plosive, own in examples if plosive.counts])
    aspirated = np.array([plosive.aspirated for plosive in plosives], bool)
    if not 0 < aspirated.sum() < len(aspirated):
        raise InputError("Too few tokens: the verdicts need aspirated and unaspirated plosives. Add speech.")
    regression = LogisticRegression(C=0.1, fit_intercept=False, max_iter=1000)
    fusion = regression.fit(cues, aspirated, balancing_weights(plosives)).coef_[0]
    return fusion
