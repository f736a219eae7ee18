import numpy as np

from aspiration.training.embeddings import EmbeddingLearner


def test_the_maps_tell_a_wrong_phone_from_a_right_one_on_unseen_rows():
    rng = np.random.default_rng(0)
    centres, expected, wrong = rng.standard_normal((10, 800)), rng.integers(10, size=3000), rng.random(3000) < 0.2
    embeddings = centres[(expected + wrong) % 10] + 2 * rng.standard_normal((3000, 800))
    embeddings[-1] = 0  # not said
    targets, seen = np.column_stack([~wrong, np.full((3000, 4), np.nan)]), np.arange(3000) < 2500
    maps = EmbeddingLearner(embeddings, expected, targets).fit(seen)
    rows = maps.cues(maps.mapped(embeddings[~seen]), expected[~seen])
    goodness, _, better_rivals, _ = rows[:-1, -4:].T
    assert np.mean((goodness < 0) == wrong[~seen][:-1]) > 0.98
    assert ((better_rivals > 0) == wrong[~seen][:-1]).mean() > 0.98
    assert np.isfinite(rows).all() and not rows[-1].any()
