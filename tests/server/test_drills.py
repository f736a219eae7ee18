"""The drills that ship, and a teacher's own."""

import pytest

from aspiration.server.drills import language_drills
from aspiration.server.lessons import load_lessons
from baseline_mfcc.lexicon.languages import bundled_codes, language
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.rules import known_l1s
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError


@pytest.fixture
def own(scorers, tmp_path):
    def load(text):
        (tmp_path / "drills.csv").write_bytes(text.encode())
        return load_lessons(scorers, 100, tmp_path / "drills.csv")

    return load


@pytest.mark.parametrize("lang", bundled_codes())
def test_every_drill_can_be_pronounced_and_names_known_l1s(lang):
    lexicon, found = Lexicon(lang), language_drills(language(lang))
    assert found
    for drill in found:
        assert set(drill.l1s) <= set(known_l1s(lang))
        assert all(lexicon.words(prompt) for prompt in drill.prompts)


def test_hindi_aspiration_pairs_differ_in_that_alone():
    lexicon, drills = Lexicon("hi"), language_drills(language("hi"))
    prompts = [p for drill in drills if drill.title.endswith(("stops", "affricates")) for p in drill.prompts]
    assert len(prompts) > 20
    for prompt in prompts:
        plain, aspirated = (word.pronunciations[0].phones for word in lexicon.words(prompt))
        assert (plain[0], aspirated[0]) == aspiration_pair(plain[0]) and plain[1:] == aspirated[1:], prompt


@pytest.mark.parametrize(
    "text",
    [
        "drill,prompts\nWeek 1,काल | खाल\nPets,cat\n",
        "# As in lang/\ndrill\tl1\tprompts\nWeek 1\t-\tकाल|खाल\n# soon\nPets\t-\tcat\n",
        "\ufeffClass 3;\r\n\r\nTitle;Prompt\r\nWeek 1;काल\r\n;\r\nPets;cat\r\nWeek 1;खाल\r\n",
    ],
)
def test_a_teachers_drills_come_first_in_the_language_that_reads_them(own, text):
    lessons = own(text)
    assert lessons["hi"].drills[0][:3] == ("Week 1", [], ["काल", "खाल"])
    assert lessons["en"].drills[0][:3] == ("Pets", [], ["cat"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("काल\nखाल\n", "no header row"),
        ("drill,prompts\n", "no drills"),
        ("drill,prompts\na,काल\nb,\n", "line 3: A drill needs"),
        ("drill,prompts,lang\na,काल,en\n", "line 2: The prompt has Devanagari"),
        ("drill,prompts,lang\na,cat,fr\n", "line 2: The language fr"),
        ("drill,prompts,l1\na,cat,klingon\n", "line 2: There is no l1 klingon"),
        ("drill,prompts\na," + "cat " * 30 + "\n", "line 2: A prompt is past the limit"),
    ],
)
def test_a_faulty_drill_stops_the_server_with_its_line(own, text, message):
    with pytest.raises(InputError, match=message):
        own(text)


def test_a_minimal_pair_is_put_together_from_a_model_speakers_words(scorers, spoken, tmp_path):
    for name, word in ("a", "ताली"), ("b", "थाली"):
        (tmp_path / f"{name}.opus").write_bytes(spoken[0].read_bytes())
        (tmp_path / f"{name}.txt").write_text(word + "\n", encoding="utf-8")
    lessons = load_lessons(scorers, 100, reference=tmp_path)
    assert [utterance.id for utterance in lessons["hi"].model_utterances("थाली, ताली")] == ["b", "a"]
    assert not lessons["hi"].model_utterances("थाली काली") and not lessons["mr"].model_utterances("थाली")
    with pytest.raises(InputError, match="one recording"):
        load_lessons(scorers, 100, reference=spoken[0])
