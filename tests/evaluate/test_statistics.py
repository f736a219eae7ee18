import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from aspiration.evaluate import metrics, planting
from aspiration.evaluate.folds import make_folds
from baseline_mfcc.lexicon.rules import read_rules, rule_path
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError


@given(
    st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("pqrstuvwxyz"), st.booleans()), min_size=2),
    st.booleans(),
)
def test_nothing_is_tested_on_a_speaker_or_prompt_that_trained_it(rows, two_corpora):
    speakers, prompts, second = map(np.array, zip(*rows, strict=True))
    everything = np.ones(len(rows), bool)
    trains, tested = (~second, second) if two_corpora and 0 < second.sum() < len(rows) else (everything, everything)
    try:
        folds = make_folds(speakers, prompts, trains, tested)
    except InputError as error:
        assert "Too few" in str(error)
        return
    assert sorted(np.concatenate([fold.test for fold in folds])) == np.flatnonzero(tested).tolist()
    for train, test in folds:
        assert trains[train].all()
        assert not set(speakers[train]) & set(speakers[test])
        assert not set(prompts[train]) & set(prompts[test])


def test_five_readers_of_the_same_prompts_make_ten_folds():
    everything = np.ones(100, bool)
    folds = make_folds(np.repeat(list("abcde"), 20), np.tile(np.arange(20).astype(str), 5), everything, everything)
    assert [(len(train), len(test)) for train, test in folds] == [(40, 10)] * 10


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.random(500) < 0.2
    guess = truth ^ (rng.random(500) < 0.25)
    assert metrics.balanced_accuracy(guess == truth, truth) == pytest.approx(
        reference.balanced_accuracy_score(truth, guess)
    )
    assert metrics.agreement(truth, guess)["kappa"] == pytest.approx(reference.cohen_kappa_score(truth, guess))
    assert metrics.detection(guess, truth)["f1"] == pytest.approx(reference.f1_score(truth, guess))
    assert metrics.balanced_accuracy(guess[~truth], truth[~truth]) is None


def test_the_paired_test_tells_a_real_difference_from_none():
    rng = np.random.default_rng(0)
    labels = rng.random(2000) < 0.3, rng.integers(10, size=2000), rng.integers(100, size=2000)
    good, also_good, poor = (rng.random(2000) < accuracy for accuracy in (0.9, 0.9, 0.7))
    draws = metrics.bootstrap(np.array([good, also_good, poor]), *labels)
    assert draws[0] == pytest.approx(metrics.bootstrap(good, *labels))
    none, real = (metrics.paired_test(0, draws[0] - other)["p"] for other in draws[1:])
    assert real < 0.01 < 0.2 < none
    low, high = metrics.interval(metrics.bootstrap(good, *labels))
    assert 0.85 < low < 0.9 < high < 0.95


def test_calibration_error_is_small_only_for_true_ratios():
    rng = np.random.default_rng(0)
    positive = rng.random(20000) < 0.2
    ratios = 2 * rng.normal(np.where(positive, 1, -1))
    assert metrics.calibration_error(ratios, positive) < 0.02 < 0.08 < metrics.calibration_error(4 * ratios, positive)


@given(st.integers(0, 1000), st.sampled_from(["hindi", "tamil", "german", "italian"]))
def test_what_is_planted_adds_up_to_what_was_said(seed, l1):
    words = Lexicon("en").words("the singer went to a very steep valley near Estonia with three dogs")
    texts, spoken = [word.text for word in words], [word.pronunciations[0] for word in words]
    sites = planting.rule_sites(spoken, read_rules(rule_path(l1, "en"), "en"))
    planted = planting.plant(texts, spoken, sites, np.random.default_rng(seed), share=0.5)
    assert sum(planted.said, ()) == sum((form.phones for form in spoken), ())
    assert [word.pronunciations[0] for word in planted.words] != spoken
