import itertools

import numpy as np
import pytest

from aspiration import bundled
from aspiration.align.variant_decoding import best_variants
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.graph import Disfluency, StateGraph, UnitGraph
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import OPEN_BEAMS, search
from baseline_mfcc.lexicon.plans import WordPlan
from baseline_mfcc.lexicon.rules import read_rules
from baseline_mfcc.lexicon.variants import Accent, count_variants, habit_shifts, load_accent


@pytest.mark.parametrize("gaussians", [False, True])
def test_one_graph_ranks_variants_as_aligning_each_alone_does(hindi, synthetic, tmp_path, gaussians):
    (tmp_path / "r").write_text("a: t̪ʰ -> t̪ cost 0.5\nb: 0 -> ə / k _ d̪ cost 1\nc: l -> 0 cost 1\nd: eː -> ɛː cost 0.2")
    model = Model(bundled.FOLDER) if gaussians else hindi.model
    plan = Accent(read_rules(tmp_path / "r", "hi")).plan(hindi.lexicon.words(synthetic[1]))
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


def test_the_graph_grows_with_the_prompt_not_with_its_variants(english):
    def sizes(repeats):
        plan = load_accent("en", "hindi").plan(english.lexicon.words("three very dark streets " * repeats))
        return len(StateGraph(UnitGraph(plan, english.model), english.model).tags), count_variants(plan)

    (short, _), (long, variants) = sizes(1), sizes(20)
    assert variants > 10**40
    assert long <= 20 * short


def test_a_habit_gets_cheaper_and_an_unused_rule_dearer(english):
    from collections import Counter

    plan = load_accent("en", "hindi").plan(english.lexicon.words("we want wet wood to take tea"))
    shifts = habit_shifts(plan, Counter(w_as_glide=3))
    assert shifts["w_as_glide"] < 0 < shifts["retroflex_t"]


def test_skipped_and_repeated_words_and_long_pauses(english, sentence):
    samples, prompt = sentence
    words = {word["text"]: word for word in english.score(samples, prompt, rate=16000)["words"]}
    start, end = (round(16000 * words["greasy"][edge]) for edge in ("start", "end"))
    pause = np.tile(samples[:1200], 60)

    skipped = english.score(np.r_[samples[:start], samples[end:]], prompt, rate=16000)
    assert [word["text"] for word in skipped["words"] if word["error"] == "omission"] == ["greasy"]
    assert {(p["heard"], p["start"], p["end"]) for p in skipped["words"][6]["phones"]} == {(None, None, None)}

    repeated = english.score(np.r_[samples[:end], pause, samples[start:]], prompt, rate=16000)
    assert [extra["text"] for extra in repeated["inserted_words"]] == ["greasy"]
    assert repeated["scores"]["completeness"] == 100
    shift = (len(pause) + end - start) / 16000
    assert repeated["words"][-1]["start"] == pytest.approx(words["year"]["start"] + shift, abs=0.04)


def test_the_quick_search_finds_what_the_wide_one_does(hindi, shared_data):
    for utterance in read_corpus(shared_data / "hindi-read").utterances[1::20]:
        plan = hindi.examiner.accent.plan(hindi.lexicon.words(utterance.text))
        evidence = hindi.model.listen(features.normalise(audio.load(utterance)))
        for prompt in plan, plan[:-2], plan + plan[:2]:
            quick, wide = (search(prompt, hindi.model, evidence, Disfluency(), beams) for beams in (None, OPEN_BEAMS))
            assert quick.log_likelihood == pytest.approx(wide.log_likelihood, abs=0.01)
