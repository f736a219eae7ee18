"""From evidence to verdict to score, on rows that are written out here. Each rule has a case that needs it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspiration.align.confusions import confusion_kind
from aspiration.align.tokens import Plosive
from aspiration.assess.advice import advise
from aspiration.assess.evidence import Aspiration, PhoneEvidence, Suspicion, with_twins
from aspiration.assess.expert_model import Prediction
from aspiration.assess.scores import NO_SPEECH, OTHER_WORDS, Delivery, WordVerdicts, score_reading, score_word
from aspiration.assess.verdict_model import Limits
from aspiration.assess.verdicts import judge
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone, UnsaidPhone
from baseline_mfcc.lexicon.phones import describe, is_vowel
from baseline_mfcc.lexicon.words import Lexicon

LIMITS = Limits(doubtful=0, wrong=2, natives_marked=0.03, errors_found=0.8)
FLUENT = Delivery(100, 100)


def suspect(phone, heard, odds, source="goodness"):
    return Suspicion(heard, confusion_kind(phone, heard) if heard else "deletion", odds, source)


def row(phone, odds=None, ratio=None, before="vowel", said=None, source="goodness", contour=None, **fields):
    """`odds` is by what may have been said, and `ratio` is the aspiration detector's."""
    suspicions = tuple(suspect(phone, heard, value, source) for heard, value in (odds or {}).items())
    plosive = Plosive(0, 0, "", phone, describe(phone).aspirated, True, before, 0, 0.1, None)
    aspiration = None if ratio is None else Aspiration(plosive, ratio, 1.0, contour)
    return PhoneEvidence(SpokenPhone(phone, said or phone, 0, 0.1), suspicions, aspiration, **fields)


CASES = {
    "no suspicion": (row("s"), "right", "s", 100),
    "a faint one": (row("s", {"ʃ": -1.5}), "right", "s", 90),
    "between the limits": (row("s", {"ʃ": 1}), "doubtful", "s", 65),
    "past the limit": (row("s", {"ʃ": 3}), "wrong", "ʃ", 35),
    "far past it": (row("s", {"ʃ": 9}), "wrong", "ʃ", 5),
    "the likeliest error is named": (row("ʈʰ", {"p": 3, "t̪ʰ": 5}), "wrong", "t̪ʰ", 5),
    "left out": (row("r", {None: 5}), "wrong", None, 5),
    "aspiration missing": (row("kʰ", {"k": 5}, ratio=-4), "wrong", "k", 5),
    "aspiration added": (row("k", {"kʰ": 5}, ratio=4), "wrong", "kʰ", 5),
    "the detector is unsure": (row("kʰ", {"k": 5}, ratio=-0.5), "doubtful", "kʰ", 50),
    "the detector disagrees": (row("kʰ", {"k": 5}, ratio=3), "doubtful", "kʰ", 50),
    "the detector alone": (row("kʰ", {"k": -5}, ratio=-3), "doubtful", "kʰ", 79),
    "contour agrees": (row("ɡʱ", {"ɡ": 3}, ratio=-3, contour=-2), "wrong", "ɡ", 35),
    "contour hears the breath": (row("ɡʱ", {"ɡ": 3}, ratio=-3, contour=4), "doubtful", "ɡʱ", 79),
    "फ needs more": (row("pʰ", {"p": 3}, ratio=-3, contour=-2), "doubtful", "pʰ", 65),
    "place in a lone word needs more": (row("ʈ", {"t̪": 3}, lone=True, phonemic=True), "doubtful", "ʈ", 72),
    "so does its breathy voice": (row("bʱ", {"b": 3}, ratio=-3, lone=True), "doubtful", "bʱ", 53),
    "aspiration before an obstruent needs more": (
        row("ʈʰ", {"ʈ": 3}, ratio=-4, before="unvoiced_stop", phonemic=True),
        "doubtful",
        "ʈʰ",
        58,
    ),
    "than before a pause": (row("ʈʰ", {"ʈ": 3}, ratio=-4, before="", phonemic=True), "wrong", "ʈ", 35),
    "ʃ for s needs more": (row("s", {"ʃ": 3}, phonemic=True), "doubtful", "s", 54),
    "than s for ʃ": (row("ʃ", {"s": 3}, phonemic=True), "wrong", "s", 35),
    "an unreleased plosive needs more": (row("kʰ", {"k": 5}, ratio=-2, before=""), "doubtful", "kʰ", 50),
    "a native's f for फ": (row("pʰ", {"p": -5}, ratio=-3, said="f"), "right", "pʰ", 100),
    "either aspiration is accepted": (row("kʰ", {"k": 5}, ratio=-4).with_any_aspiration(), "right", "kʰ", 100),
    "a predicted error needs less": (row("s", {"ʃ": 1.5}, source="rule"), "wrong", "ʃ", 35),
    "a guessed word needs more": (row("s", {"ʃ": 6}, guessed=True), "doubtful", "s", 65),
    "a telephone cannot carry a sibilant": (row("s", {"ʃ": 9}, narrowband=True), "doubtful", "s", 50),
    "but it can carry a liquid": (row("r", {"l": 9}, narrowband=True), "wrong", "l", 5),
    "a native's deletion": (PhoneEvidence(UnsaidPhone("ə", accepted=True)), "right", "ə", 100),
    "a phone of an omitted word": (PhoneEvidence(UnsaidPhone("ə")), "wrong", None, 0),
}


@pytest.mark.parametrize("case", CASES)
def test_verdicts(case):
    evidence, grade, heard, score = CASES[case]
    verdict = judge(evidence, LIMITS)
    assert (verdict.grade, verdict.heard, round(verdict.score)) == (grade, heard, score)


@pytest.mark.parametrize(
    ("first", "second", "grades"),
    [
        (row("t̪", {"ʈ": 9}), row("t̪", {"ʈ": -5}), ["right", "right"]),
        (row("t̪", {"ʈ": 9}), row("t̪", {"ʈ": 9}), ["wrong", "wrong"]),
        (row("tʃ", {"tʃʰ": 9}, ratio=9), row("tʃʰ", {"tʃ": -9}, ratio=9), ["right", "right"]),
        (row("tʃ", {"tʃʰ": -9}, ratio=-9), row("tʃʰ", {"tʃ": 9}, ratio=-9), ["right", "wrong"]),
        (row("t̪", {"ʈ": 9}), row("k", {"ɡ": -5}), ["wrong", "right"]),
    ],
)
def test_one_good_half_of_a_geminate_vouches_for_both(first, second, grades):
    assert [judge(half, LIMITS).grade for half in with_twins([first, second])] == grades


@given(st.floats(-20, 20), st.floats(-20, 20), st.floats(-9, 9), st.booleans(), st.booleans())
def test_mark_score_and_heard_never_disagree(aspiration, place, ratio, guessed, opens):
    verdict = judge(row("ʈʰ", {"ʈ": aspiration, "t̪ʰ": place}, ratio, opens, guessed=guessed), LIMITS)
    wrong = verdict.grade == "wrong"
    assert wrong == (round(verdict.score) < 50) == (verdict.heard != "ʈʰ") == bool(verdict.error)
    assert (verdict.grade == "right") == (round(verdict.score) >= 80)
    word = score_word(WordVerdicts([verdict, *[judge(row("aː"), LIMITS)] * 7], []))
    assert wrong == (word.error == "mispronunciation") == (round(word.score) < 50)


RIGHT, DOUBTFUL, ACCENTED, STRANGE = {}, {"ʃ": 1}, {"ʃ": 9}, {"m": 9}


def reading(*words, delivery=FLUENT, **options):
    """Each word is the odds of its phones, or None if it was left out. A word takes half a second."""
    verdicts, aligned = [], []
    for number, word in enumerate(words):
        rows = [PhoneEvidence(UnsaidPhone("s"))] * 2 if word is None else [row("s", odds) for odds in word]
        if word:
            edges = itertools.pairwise(np.linspace(number / 2, (number + 1) / 2, len(rows) + 1).tolist())
            rows = [replace(own, phone=SpokenPhone("s", "s", *span)) for own, span in zip(rows, edges, strict=True)]
        verdicts.append(WordVerdicts([judge(own, LIMITS) for own in rows], []))
        aligned.append(AlignedWord("word", [own.phone for own in rows]))
    return score_reading(verdicts, Alignment(aligned, len(words) / 2), delivery, **options)


GOOD = [RIGHT, RIGHT]


@pytest.mark.parametrize(
    ("scored", "overall", "errors"),
    [
        (reading(GOOD, GOOD), 100, [None, None]),
        (reading(GOOD, [RIGHT, DOUBTFUL]), 87, [None, None]),
        (reading(GOOD, [RIGHT, ACCENTED]), 59, [None, "mispronunciation"]),
        (reading(GOOD, [ACCENTED, ACCENTED]), 52, [None, "mispronunciation"]),
        (reading(GOOD, [STRANGE, STRANGE]), 50, [None, "substitution"]),
        (reading(GOOD, GOOD, GOOD, None), 75, [None, None, None, "omission"]),
        (reading(GOOD, GOOD, None, None, timed=True), 100, [None] * 4),
        (reading(GOOD, GOOD, delivery=Delivery(50, 100)), 99, [None, None]),
        (reading(GOOD, GOOD, delivery=Delivery(0, 0)), 83, [None, None]),
        (reading(GOOD, GOOD, refusal=OTHER_WORDS), 0, ["substitution"] * 2),
        (reading(None, None, refusal=NO_SPEECH), 0, ["omission"] * 2),
    ],
)
def test_scores(scored, overall, errors):
    assert (scored.scores["overall"], [word.error for word in scored.words]) == (overall, errors)


def test_a_half_read_prompt_says_so_unless_it_is_timed():
    assert reading(GOOD, GOOD, None, None).reason.startswith("Only 2 of the prompt's 4 words")
    assert reading(GOOD, GOOD, None, None, timed=True).reason is None


def test_an_accent_is_no_miscue():
    assert reading(GOOD, [ACCENTED, ACCENTED]).miscues.reading["words_correct"] == 2


def test_other_words_get_no_corrections():
    phones = reading([ACCENTED, STRANGE], refusal=OTHER_WORDS).words[0].verdicts.phones
    assert [phone.error for phone in phones] == [None, None]


@pytest.mark.parametrize("opinion", [0.01, 0.99])
def test_experts_scores_cannot_contradict_a_verdict(opinion):
    experts = Prediction(np.full(4, opinion), np.full(2, opinion), np.full(4, opinion))
    good, bad = reading(GOOD, [RIGHT, ACCENTED], experts=experts).words
    for part in good, bad, *good.verdicts.phones, *bad.verdicts.phones:
        assert part.score < 70 if part.grade == "wrong" else part.score >= 50


def test_a_phone_that_experts_would_fail_is_marked_and_both_scales_are_kept():
    experts = Prediction(np.array([0.2, 0.9, 0.9, 0.95]), np.full(2, 0.9), np.full(4, 0.9))
    first, second = reading([{"ʃ": -9}, RIGHT], [RIGHT, ACCENTED], experts=experts).words
    failed, forgiven = first.verdicts.phones[0], second.verdicts.phones[1]
    assert (first.error, failed.heard, round(failed.score)) == ("mispronunciation", "ʃ", 20)
    assert (forgiven.score, round(forgiven.expert_score)) == (69, 95)


@pytest.mark.parametrize(("opinion", "reason"), [(0.1, OTHER_WORDS), (0.4, None)])
def test_a_poor_reading_is_not_called_other_words(opinion, reason):
    experts = Prediction(np.full(4, 0.9), np.full(2, 0.9), np.full(4, opinion))
    assert reading(GOOD, GOOD, refusal=OTHER_WORDS, experts=experts).reason == reason


@pytest.mark.parametrize(
    ("phone", "heard", "words", "articulator"),
    [
        ("t̪ʰ", "t̪", "Let a puff of air out", None),
        ("t̪", "t̪ʰ", "Hold the puff of air back", None),
        ("d̪ʱ", "d̪", "sigh", None),
        ("b", "bʱ", "no breath", None),
        ("ʈ", "t̪", "Curl the tip of your tongue back", "tongue_tip"),
        ("ʈʰ", "p", "Curl the tip of your tongue back", "tongue_tip"),
        ("d̪", "ɖ", "against your upper teeth", "tongue_tip"),
        ("ɡ", "k", "Keep your voice on", "voicing"),
        ("k", "ɡ", "Turn your voice off", "voicing"),
        ("ãː", "aː", "flow through your nose", "velum"),
        ("aː", "ãː", "out of your nose", "velum"),
        ("iː", "ɪ", "longer", "tongue_height"),
        ("m", "n", "Close your lips", "lip_separation"),
        ("r", None, "Do not leave", None),
    ],
)
def test_advice(phone, heard, words, articulator):
    advice = advise(phone, suspect(phone, heard, 9))
    assert words in advice.text
    assert (advice.articulator is None) == (articulator is None)
    assert articulator not in ("voicing", "velum") or advice.articulator == articulator


@pytest.mark.parametrize("lang", ["hi", "mr", "sa", "bn", "en"])
def test_every_wrong_sound_has_advice_that_fits_it(lang):
    for phone, heard in itertools.permutations(sorted(Lexicon(lang).phones()), 2):
        error = suspect(phone, heard, 9)
        advice = advise(phone, error)
        assert "try this sound again" not in advice.text, phone
        if is_vowel(phone):
            assert "tip of your tongue" not in advice.text
            assert advice.articulator != "tongue_tip"
        if describe(phone).place == "retroflex" and describe(heard).place != "retroflex" and error.kind != "sibilant":
            assert "curl" in advice.text.lower(), (phone, heard)
