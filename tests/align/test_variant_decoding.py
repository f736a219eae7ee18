import itertools
from collections import Counter

import pytest

from aspiration import bundled
from aspiration.align.variant_decoding import best_variants, fired_rules
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.graph import StateGraph, UnitGraph
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.lexicon.plans import WordPlan
from baseline_mfcc.lexicon.rules import read_rules
from baseline_mfcc.lexicon.variants import Accent, count_variants, habit_shifts, load_accent


@pytest.mark.parametrize("gaussians", [False, True])
def test_one_graph_ranks_variants_as_aligning_each_alone_does(hindi_listener, synthetic, tmp_path, gaussians):
    (tmp_path / "r").write_text(
        "a: t̪ʰ -> t̪ cost 0.5\nb: 0 -> ə / k _ d̪ cost 1\nc: l -> 0 cost 1\nd: eː -> ɛː cost 0.2\n"
    )
    model = Model(bundled.FOLDER) if gaussians else hindi_listener.model
    plan = Accent(read_rules(tmp_path / "r", "hi")).plan(hindi_listener.lexicon.words(synthetic[1]))
    plan = [WordPlan(word.text, word.forms[:1]) for word in plan]
    evidence, alone = model.listen(features.normalise(synthetic[0])), {}
    ways = [itertools.product(*([s._replace(choices=(c,)) for c in s.choices] for s in w.forms[0])) for w in plan]
    for forms in itertools.product(*ways):
        said = tuple(tuple(phone for slot in form for phone in slot.choices[0].phones) for form in forms)
        alone[said] = search([WordPlan("", (form,)) for form in forms], model, evidence, beams=[1e4]).log_likelihood
    assert len(alone) == count_variants(plan) >= 32
    ranking = sorted(alone, key=alone.get, reverse=True)
    winner = search(plan, model, evidence).alignment
    assert tuple(tuple(phone.said for phone in word.spoken()) for word in winner.words) == ranking[0]
    best = best_variants(plan, model, evidence, 5)
    assert [tuple(hypothesis.words) for hypothesis in best] == ranking[:5]
    assert [h.log_likelihood for h in best] == pytest.approx([alone[said] for said in ranking[:5]], abs=0.02)


def test_the_graph_grows_with_the_prompt_not_with_its_variants(network):
    def sizes(repeats):
        plan = load_accent("en", "hindi").plan(network.lexicon.words("three very dark streets " * repeats))
        return len(StateGraph(UnitGraph(plan, network.model), network.model).depths), count_variants(plan)

    (short, _), (long, variants) = sizes(1), sizes(20)
    assert variants > 10**40
    assert long <= 20 * short


def test_a_habit_gets_cheaper_and_an_unused_rule_dearer(network):
    plan = load_accent("en", "hindi").plan(network.lexicon.words("we want wet wood to take tea"))
    shifts = habit_shifts(plan, Counter(w_as_glide=3))
    assert shifts["w_as_glide"] < 0 < shifts["retroflex_t"]


def test_the_second_pass_charges_each_rule_its_shifted_cost(network, sentence):
    plan = load_accent("en", "hindi").plan(network.lexicon.words(sentence[1]))
    evidence = network.evidence(sentence[0])
    assert not fired_rules(search(plan, network.model, evidence).alignment)["w_as_glide"]
    assert fired_rules(search(plan, network.model, evidence, shifts={"w_as_glide": -40}).alignment)["w_as_glide"]
