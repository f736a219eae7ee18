import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baseline_mfcc.lexicon.phones import aspiration_pair, known_phones
from baseline_mfcc.lexicon.rules import known_l1s, read_rules
from baseline_mfcc.lexicon.variants import Accent, consistent_variants, count_variants, load_accent
from baseline_mfcc.lexicon.words import Lexicon, Pronunciation, Word
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.tables import pairs, table


def rules_from(tmp_path, text):
    (tmp_path / "mine.rules").write_text(text, encoding="utf-8")
    return read_rules(tmp_path / "mine.rules", "en")


def variants(rules, prompt):
    plan = Accent(rules).plan(Lexicon("en").words(prompt))
    return {" | ".join(map(" ".join, variant.words)): variant.rules for variant in consistent_variants(plan, 100)}


def test_substitution_insertion_and_deletion_in_context(tmp_path):
    rules = rules_from(tmp_path, "class Stop = p t k\nlead: 0 -> ɪ / # _ s Stop\ndrop: l -> 0 / +V _ #\nswap: k → g")
    found = variants(rules, "school")
    assert len(found) == 8
    assert found["ɪ s ɡ u"] == ("lead", "swap", "drop")
    assert variants(rules, "slip") == {"s l ɪ p": ()}


def test_a_listed_variant_keeps_a_habit_throughout(tmp_path):
    assert list(variants(rules_from(tmp_path, "vee: w -> v"), "we wait")) == ["w i | w eɪ t", "v i | v eɪ t"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("t -> d", "is not a rule"),
        ("a: t -> Q", "`Q` is no phone"),
        ("a: t -> d cost much", "not a number"),
        ("a: t -> d cost 1,5", "not a number"),
        ("a: 0 -> ə", "needs phones to add and a context"),
        ("a: t -> d / V V V V V _", "limits"),
        ("include mine.rules", "include each other"),
        ("include klingon", "neither a rule file nor"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"mine.rules, line 3: .*{cause}"):
        rules_from(tmp_path, f"# comment\nfine: t -> ʈ\n{line}\n")


PIECES = [
    "a:",
    "t",
    "->",
    "0",
    "/",
    "_",
    "#",
    "V",
    "{",
    "}",
    "{s z}",
    "+",
    "-",
    "cost",
    "1",
    "accepted",
    "\n",
    "class",
    "=",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map(" ".join))
def test_any_rule_file_gives_rules_or_a_message(tmp_path, text):
    try:
        rules = rules_from(tmp_path, "a: t -> " + text)
    except InputError as error:
        assert "mine.rules" in str(error)
    else:
        assert count_variants(Accent(rules).plan(Lexicon("en").words("test"))) >= 1


def test_every_shipped_table_is_whole():
    assert {"indian", "hindi", "marathi", "bengali", "tamil", "telugu", "german", "italian"} <= set(known_l1s("en"))
    for lang in "en", "hi", "mr", "sa", "bn":
        assert all(load_accent(lang, l1).phones() <= known_phones().keys() for l1 in [None, *known_l1s(lang)])
    assert {row["phone"] for row in table("articulators.tsv")} == known_phones().keys()
    for name in "english-47", "english-52", "hindi-48":
        assert len(set(" ".join(pairs(f"phone_sets/{name}.tsv").values()).split())) == int(name[-2:])


@given(st.lists(st.sampled_from(sorted(Lexicon("hi").phones())), min_size=1, max_size=5))
def test_a_blind_graph_does_not_depend_on_the_prompts_aspiration(phones):
    accent = load_accent("hi", "tamil", blind=True)
    graphs = {
        tuple(tuple(choice[:3] for choice in slot.choices) for slot in accent.plan([Word("", (pron,))])[0].forms[0])
        for pron in map(Pronunciation.from_marked, itertools.product(*map(aspiration_pair, phones)))
    }
    assert len(graphs) == 1


def test_the_command_lists_the_rules_that_fired(run):
    assert "dental_th" in run("variants", "three", "--l1", "tamil").stdout
    assert "no_aspiration" in run("variants", "थाली", "--lang", "hi", "--l1", "tamil").stdout
    assert "hindi" in run("variants", "three", "--l1", "klingon", status=2).stderr
