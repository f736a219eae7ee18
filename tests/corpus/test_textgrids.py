"""TextGrids as Praat saves them, and as transcripts of long recordings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth import praat, read

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import Interval, read_grid, read_tiers, write_textgrid
from baseline_mfcc.runtime.errors import UtteranceError

FORMS = ["text file", "short text file", "binary file", "chronological text file"]
LABEL = 'थाली "a" = 1 ! item [2]:\n𝔸'


def saved_by_praat(path, form):
    """It starts before zero, has a time that Praat writes as 5e-05, and ends in an empty point tier."""
    grid = praat.call("Create TextGrid", -0.25, 1, "bursts words phones marks", "bursts marks")
    praat.call(grid, "Set tier name", 2, "Words ")
    praat.call(grid, "Insert point", 1, 0.3, "b")
    for tier, boundaries, label in (2, (5e-05, 0.9), LABEL), (3, (-0.1, 0.4), "t̪ʰ"):
        for time in boundaries:
            praat.call(grid, "Insert boundary", tier, time)
        praat.call(grid, "Set interval text", tier, 2, label)
    praat.call(grid, f"Save as {form}", str(path))
    return path


@pytest.mark.parametrize("form", FORMS)
def test_textgrids_as_praat_saves_them(tmp_path, form):
    expected = {"words": [Interval(5e-05, 0.9, LABEL)], "phones": [Interval(0, 0.4, "t̪ʰ")]}
    path = saved_by_praat(tmp_path / "a.TextGrid", form)
    assert read_tiers(path) == expected
    for encoding in ("utf-8", "utf-8-sig", "utf-16") if "text" in form else ():
        text = saved_by_praat(path, form).read_text(encoding="utf-16")
        path.write_text(text, encoding=encoding, newline="\r\n")
        assert read_tiers(path) == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_textgrid_cut_anywhere_is_refused(tmp_path, form):
    path = saved_by_praat(tmp_path / "a.TextGrid", form)
    data = path.read_bytes()
    for length in range(0, len(data) - 10, 6):
        path.write_bytes(data[:length])
        with pytest.raises(UtteranceError, match=r"a\.TextGrid"):
            read_tiers(path)


@given(st.text('थाली"= $a!1\n', min_size=1).filter(lambda label: label == label.strip()))
def test_written_labels_are_read_back(tmp_path, label):
    write_textgrid(path := tmp_path / "a.TextGrid", 1, {label: [Interval(0, 1, label)]})
    assert praat.call(read(str(path)), "Get label of interval", 1, 1) == label
    assert read_grid(path).tiers == [(label, [(0, 1, label)])]


WORDS = [Interval(1, 1.4, "यह"), Interval(1.4, 2, "थाली"), Interval(2, 4, "sil"), Interval(4, 4.5, "है")]
SENTENCES = [Interval(1, 2, "यह थाली"), Interval(4, 4.5, "है")]


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        ({"words": WORDS, "phones": WORDS, "stress": WORDS}, [("s", 0, None, "यह थाली है")]),
        ({"Mary": WORDS[:2]}, [("s", 0, None, "यह थाली")]),
        ({"Mary": [Interval(0, 6, "थाली")]}, [("s", 0, None, "थाली")]),
        ({"text": SENTENCES[:1]}, [("s", 1, 2, "यह थाली")]),
        ({"text": SENTENCES, "translation": WORDS}, [("s", 1, 2, "यह थाली"), ("s", 4, 4.5, "है")]),
        (
            {"Asha": SENTENCES, "Ravi K": [Interval(1.5, 3, "ताली")], "notes": WORDS, "Mira": []},
            [("Asha", 1, 2, "यह थाली"), ("Ravi K", 1.5, 3, "ताली"), ("Asha", 4, 4.5, "है")],
        ),
        (
            {"Asha - words": WORDS, "Asha - phones": WORDS, "Ravi - words": [Interval(5, 6, "ताली")]},
            [("Asha", 1, 2, "यह थाली"), ("Asha", 4, 4.5, "है"), ("Ravi", 5, 6, "ताली")],
        ),
    ],
)
def test_transcripts(tmp_path, tiers, expected):
    write_textgrid(tmp_path / "s/a.TextGrid", 6, tiers)
    (tmp_path / "s/a.wav").touch()
    utterances = read_corpus(tmp_path).utterances
    assert [(u.speaker, u.start, u.end, u.text) for u in utterances] == expected
    assert len(utterances) > 1 or utterances[0].id == "s/a"


def test_a_conversation_is_aligned_into_one_textgrid(tmp_path, demo, run):
    spoken = {u.id: u for u in read_corpus(demo).utterances}
    tiers, pieces, reached = {"Asha": [], "Ravi": []}, [], 0.0
    for speaker, utt in ("Asha", "f1-01"), ("Ravi", "m1-02"), ("Asha", "f1-03"):
        pieces.append(np.pad(audio.load(spoken[utt]), (audio.RATE, 0)))
        start, reached = reached + 1, reached + len(pieces[-1]) / audio.RATE
        tiers[speaker].append(Interval(start, reached, spoken[utt].text))
    write_textgrid(tmp_path / "corpus/talk.TextGrid", reached, tiers)
    (tmp_path / "corpus/talk.wav").write_bytes(audio.wav_bytes(np.concatenate(pieces)))

    run("align", tmp_path / "corpus", "--lang", "hi", "--nj", 1, "--out", tmp_path / "out")
    (path,) = (tmp_path / "out").glob("*.TextGrid")
    grid = read_grid(path)
    assert path.name == "talk.TextGrid" and read(str(path)).xmax == pytest.approx(reached, abs=1e-3)
    assert [name for name, _ in grid.tiers] == ["Asha - words", "Asha - phones", "Ravi - words", "Ravi - phones"]
    for speaker, said in tiers.items():
        words = dict(grid.tiers)[f"{speaker} - words"]
        for start, end, text in said:
            inside = [word.label for word in words if start - 1e-3 <= word.start and word.end <= end + 1e-3]
            assert inside == text.split()
