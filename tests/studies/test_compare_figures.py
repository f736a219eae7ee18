"""From systems whose accuracies are known to differences, marks and the opening sentence."""

import itertools
import json

import numpy as np
import pytest

from aspiration.acoustics.ap_features import FEATURES
from aspiration.align.tokens import Plosive
from aspiration.detectors.observations import TokenSet
from aspiration.studies.compare import tables
from aspiration.studies.compare.figures import pair_of, summarise
from aspiration.studies.compare.summary import summary
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.corpus.records import Utterance

COUNTS = {"k": 900, "kʰ": 600, "ɡ": 900, "ɡʱ": 600, "tʃ": 50, "tʃʰ": 10}


def compared(accuracies, counts=COUNTS, untrained=()):
    """`accuracies` has each system's on unvoiced and on voiced plosives. Only leaving out lag-VOT hurts."""
    rng = np.random.default_rng(0)
    phones = [phone for phone, count in counts.items() for _ in range(count)]
    plosives = [
        Plosive(0, 0, f"{phone}{rng.integers(300)}", phone, phone[-1] in "ʰʱ", True, "vowel", 0, 1, None)
        for phone in phones
    ]
    tokens = TokenSet([Utterance("u", f"s{rng.integers(20)}", "", "") for _ in phones], plosives, {})

    def ratios(unvoiced, voiced):
        right = rng.random(len(phones)) < np.where(tokens.field("voiced"), voiced, unvoiced)
        return np.where(right == tokens.field("aspirated"), 1.0, -1.0)

    systems = {name: ratios(*pair) for name, pair in accuracies.items()}
    systems |= {name: np.full(len(phones), np.nan) for name in untrained}
    ablations = dict.fromkeys(FEATURES, systems["ap-gmm"]) | {"lag_vot_ms": ratios(0.55, 0.55)}
    results = summarise(Trials(tokens, np.ones(len(phones), bool), systems, ablations, 1), {})
    return json.loads(json.dumps(results, allow_nan=False))


@pytest.fixture(scope="module")
def results():
    return compared({"ap-gmm": (0.8, 0.85), "mfcc-hmm": (0.6, 0.6), "mfcc-gmm": (0.8, 0.6), "mine": (0.97, 0.97)})


def test_every_pair_has_its_difference_and_interval(results):
    for first, second in itertools.permutations(results["systems"], 2):
        pair = pair_of(results, first, second, "initial", "voiced_stop")
        one, other = (results["systems"][name]["voiced_stop"]["balanced_accuracy"] for name in (first, second))
        assert pair["interval"][0] < pair["difference"] == pytest.approx(one - other)
        assert pair["difference"] < pair["interval"][1]
    assert len(tables.pair_table(results, "initial").rows) == 6


def test_the_summary_names_the_winner_and_what_the_features_did(results):
    said = summary(results)
    assert said.startswith("mine wins, clearly ahead of every other system") and "points above ap-gmm" in said
    assert "not clearly different on unvoiced stops" in said and "better on voiced stops" in said
    assert "among unvoiced affricates and voiced affricates: too few" in said


def test_a_tie_is_not_called_a_win():
    said = summary(compared({"ap-gmm": (0.9, 0.7), "mfcc-hmm": (0.6, 0.6), "mfcc-gmm": (0.7, 0.9)}, untrained=["x"]))
    assert "may be chance" in said and "wins" not in said and "over mfcc-hmm" not in said
    assert "better on unvoiced stops" in said and "worse on voiced stops" in said


@pytest.mark.parametrize(("counts", "words"), [({"k": 99, "kʰ": 29}, "too few to name"), ({"k": 99}, "No winner")])
def test_few_aspirates_name_no_winner(counts, words):
    assert words in summary(compared({"ap-gmm": (1, 1), "mfcc-hmm": (0.5, 0.5), "mfcc-gmm": (0.5, 0.5)}, counts))


def test_the_ablation_marks_clear_changes_and_thin_classes(results):
    lag, h1_h2 = tables.ablation_table(results).rows[:2]
    assert lag[1].startswith("-2") and lag[1].endswith("!") and lag[2].endswith("*") and lag[4] == "-"
    assert h1_h2[1] == "+0.0 (+0.0 to +0.0)"
