"""Corpus layouts, and the parsers of users' files."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import Interval, read_tiers, write_textgrid
from baseline_mfcc.hmm.user_alignments import read_ctm
from baseline_mfcc.kaldi.model_files import read_model, read_tree
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.words import read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import write_table

TIERS = {"words": [Interval(0.1, 0.9, 'थाली "a"')], "phones": [Interval(0.1, 0.4, "t̪ʰ"), Interval(0.4, 0.9, "aː")]}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def rows(corpus):
    return [(u.id, u.speaker, u.text) for u in corpus.usable()]


def test_kaldi_directory_from_windows_with_segments(tmp_path):
    files = {
        "wav.scp": "\ufeffrec my audio.wav\r\n",
        "text": "z थाली\r\na\tताली  \r\n\r\nlost पानी\r\nbad पानी\r\n",
        "segments": "z rec 1.5 -1\r\na rec 0 1.5\r\nbad rec 2,5 3,5\r\n",
    }
    corpus = read_corpus(write(tmp_path, files))
    assert rows(corpus) == [("a", "rec", "ताली"), ("z", "rec", "थाली")]
    assert [(u.start, u.end) for u in corpus.utterances] == [(0, 1.5), (1.5, None)]
    assert corpus.utterances[0].audio == str(tmp_path / "my audio.wav")
    assert "no line" in dict(corpus.failures)["lost"] and "decimal point" in dict(corpus.failures)["bad"]


def test_a_key_listed_twice_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: a is listed twice"):
        read_corpus(write(tmp_path, {"wav.scp": "a a.wav\n", "text": "a थाली\na ताली\n"}))


def test_a_table_that_stops_mid_line_is_reported(tmp_path, caplog):
    read_corpus(write(tmp_path, {"wav.scp": "a a.wav\n", "text": "a था"}))
    assert "text does not end with a line break" in caplog.text


def test_folder_accounts_for_every_file(tmp_path):
    files = {"s1/a.WAV": "", "s1/a.LAB": "ताली", "s2/a.mp3": "", "s2/a.txt": "थाली\n", "s2/b.wav": "", "s2/c.txt": "x"}
    corpus = read_corpus(write(tmp_path, files))
    assert rows(corpus) == [("s1/a", "s1", "ताली"), ("s2/a", "s2", "थाली")]
    assert [utt for utt, _ in corpus.failures] == ["s2/b", "s2/c"]


@pytest.mark.parametrize(
    "text",
    [
        'path,prompt,speaker\na.wav,"थाली, ताली",s\n',
        "\ufeffRecordings\r\n\r\nSpeaker;File;Text\r\ns;a.wav;थाली, ताली\r\n;;\r\n",
        "audio\tsentence\tspeaker\na.wav\tथाली, ताली\ts\n",
    ],
)
def test_spreadsheets(tmp_path, text):
    assert rows(read_corpus(write(tmp_path, {"list.csv": text}) / "list.csv")) == [("a", "s", "थाली, ताली")]


def test_an_unquoted_separator_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: more cells"):
        read_corpus(write(tmp_path, {"list.csv": "path,prompt\na.wav,थाली, ताली\n"}) / "list.csv")


def test_common_voice_keeps_bare_quotes(tmp_path):
    listing = 'client_id\tpath\tsentence\tgender\nc\ta.mp3\t"थाली\tfemale_feminine\nd\tb.mp3\tताली\t\n'
    corpus = read_corpus(write(tmp_path, {"clips/a.mp3": "", "other.tsv": listing}))
    assert rows(corpus) == [("a", "c", '"थाली'), ("b", "d", "ताली")]
    assert [u.sex for u in corpus.utterances] == ["f", ""]


@pytest.mark.parametrize("cuts", [True, False])
def test_lhotse(tmp_path, demo, cuts):
    source = {"type": "file", "channels": [0], "source": str(demo / "audio/f1-01.opus")}
    recording = {"id": "r", "sources": [source], "sampling_rate": 16000}
    said = {"id": "u", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 0, "text": "थाली", "speaker": "s"}
    cut = {"id": "c", "start": 0.25, "recording": recording, "supervisions": [said]}
    for name, entry in ({"cuts": cut} if cuts else {"recordings": recording, "supervisions": said}).items():
        (last := tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(entry).encode()))
    corpus = read_corpus(tmp_path)
    assert rows(corpus) == [("u", "s", "थाली")]
    assert corpus.utterances[0].start == (0.75 if cuts else 0.5)
    assert len(audio.load(corpus.utterances[0])) == audio.RATE
    last.write_bytes(last.read_bytes()[:-20])
    with pytest.raises(InputError, match=last.name):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("name", "layout"),
    [("timit-sample", "TIMIT"), ("librispeech", "LibriSpeech"), ("marathi-words", "Kaldi"), ("english-vot", "folder")],
)
def test_published_corpora(shared_data, name, layout):
    corpus = read_corpus(shared_data / name)
    assert corpus.layout.startswith(layout) and not corpus.failures
    assert len(audio.load(corpus.utterances[0])) > audio.RATE / 5


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_textgrids_as_praat_saves_them(tmp_path, form, encoding):
    write_textgrid(path := tmp_path / "a.TextGrid", 1, TIERS)
    textgrid.openTextgrid(str(path), True).save(str(path), form, True)
    text = path.read_text(encoding="utf-8")
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_tiers(path) == TIERS
    path.write_text(text[: text.index('"aː"') + 5], encoding=encoding)
    with pytest.raises(UtteranceError, match=r"a\.TextGrid"):
        read_tiers(path)


def test_tables_open_in_pandas_and_keep_formulas_as_text(tmp_path):
    write_table(tmp_path / "t.csv", ["word", "value"], [['थाली, "a"', -1.5], ["=1+1", float("nan")]])
    table = pd.read_csv(tmp_path / "t.csv")
    assert list(table.word) == ['थाली, "a"', "'=1+1"]
    assert table.value[0] == -1.5 and table.value.isna()[1]


PIECES = ["a", "थाली", "1", "0.5", "-1", "nan", " ", " ", "\n", "\t", ",", '"', "#", "\0", "\ufeff", "..", "{}", "[1]"]
PARSERS = {
    "text": lambda path: read_corpus(path.parent).size,
    "segments": lambda path: read_corpus(path.parent).size,
    "text-phone": lambda path: read_corpus(path.parent).size,
    "a.csv": lambda path: read_corpus(path).size,
    "a.jsonl": lambda path: read_corpus(path).size,
    "a.ctm": read_ctm,
    "a.TextGrid": read_tiers,
    "lexicon": read_lexicon,
    "map": lambda path: read_phone_map(str(path)),
}


@pytest.mark.parametrize("name", PARSERS)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_parsers_answer_or_name_the_file(tmp_path, name, text):
    write(tmp_path, {"wav.scp": "a a.wav\n", "text": "a थाली\n", name: "path,text\n" * (name == "a.csv") + text})
    try:
        assert PARSERS[name](tmp_path / name) is not None
    except InputError as error:
        assert str(tmp_path) in str(error)


@given(st.floats(0, 0.99))
def test_a_model_file_cut_short_is_refused(mono, tmp_path, share):
    for name, read in ("final.mdl", read_model), ("tree", read_tree):
        data = (mono / name).read_bytes()
        (tmp_path / name).write_bytes(data[: int(share * (len(data) - 40))])
        with pytest.raises(InputError, match=name):
            read(tmp_path / name)


@given(st.text('थाली"= $a', min_size=1))
def test_written_labels_are_read_back_by_praat(tmp_path, label):
    from parselmouth import praat, read

    write_textgrid(tmp_path / "a.TextGrid", 1, {"words": [Interval(0, 1, label)]})
    assert praat.call(read(str(tmp_path / "a.TextGrid")), "Get label of interval", 1, 1) == label
