import numpy as np

from aspiration.assess.verdict_model import VerdictModel
from aspiration.training.english_limits import Chance, Marked, with_limits, word_odds


def words(rng, count, noise=0.0, accent=0.0):
    """Each has an error for the networks, a Hindi phone far below 0, and a rule that natives often seem to follow."""
    return [
        [
            Chance("", rng.normal(-6 + noise, 2), 0, False, True),
            Chance("t>ʈ", rng.normal(-3 + accent, 0.5), 1.5, True, True),
            Chance("æ>ɛ", rng.normal(-2, 2), 1.5, False, True),
        ]
        for _ in range(count)
    ]


def test_unseen_natives_pass_in_both_rooms_and_an_accent_does_not():
    rng = np.random.default_rng(0)
    marked = Marked(words(rng, 3000), words(rng, 3000, noise=1), words(rng, 100, noise=10))
    model = with_limits(VerdictModel([], [], np.zeros(0), {}, [], {}), [marked])
    stored = VerdictModel.from_arrays(model.arrays())

    def share_marked(**changes):
        return np.mean(word_odds(words(rng, 3000, **changes), stored.scales) > stored.limits["normal"].wrong)

    assert share_marked() < share_marked(noise=1) < 0.05
    assert share_marked(accent=2) > 0.8
    assert stored.limits["normal"].errors_found > 0.9
