import numpy as np
import pytest

from baseline_mfcc.hmm.fst import ARC, best_path, make_fst, without_lone_epsilons

STATES, COLUMNS, FRAMES = 14, 5, 30


def random_graph(rng):
    """A chain with skips and loops. Epsilons only lead forward, so that they make no cycle."""
    pairs = [(state, state + 1) for state in range(STATES - 1)]
    pairs += [(0, 0), *rng.integers(STATES, size=(5, 2)).tolist()]
    arcs = np.zeros(len(pairs), ARC)
    for number, (source, target) in enumerate(pairs):
        is_epsilon = source < target and rng.random() < 0.6
        labels = (0, 0) if is_epsilon else (rng.integers(COLUMNS) + 1, number + 1)
        arcs[number] = (*labels, rng.random(), target)
    return np.array([source for source, _ in pairs]), arcs


@pytest.mark.parametrize("seed", range(40))
def test_removing_lone_epsilons_keeps_the_best_path_and_its_cost(seed):
    rng = np.random.default_rng(seed)
    whole, scores = random_graph(rng), rng.normal(size=(FRAMES, COLUMNS)).astype(np.float32)
    fewer = without_lone_epsilons(*whole, [0, STATES - 1])
    (labels, score), (same_labels, same_score) = (
        best_path(make_fst(*graph, STATES, 0, [STATES - 1]), [scores], 1000) for graph in (whole, fewer)
    )
    assert same_labels.tolist() == labels.tolist()
    assert same_score == pytest.approx(score, abs=1e-3)


def test_an_epsilon_between_two_phones_goes():
    arcs = np.array([(1, 1, 0.5, 1), (0, 0, 0.25, 2), (2, 2, 1.0, 3)], ARC)
    sources, arcs = without_lone_epsilons(np.arange(3), arcs, [0, 3])
    assert (sources.tolist(), arcs.tolist()) == ([0, 1], [(1, 1, 0.5, 1), (2, 2, 1.25, 3)])
