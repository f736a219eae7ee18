"""Corpus layouts, and the parsers of users' files."""

import gzip
import json
import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspiration.evaluate.judgements import read_judgements
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import write_failures
from baseline_mfcc.corpus.textgrid import Interval, read_tiers, write_textgrid
from baseline_mfcc.hmm.alignment_files import read_ctm
from baseline_mfcc.kaldi.model_files import ModelFile, parse_tree, read_model
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.words import read_lexicon
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import write_table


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


@pytest.mark.parametrize("quote", ["", '"'])
def test_common_voice_with_empty_cells_quoted_or_not(tmp_path, quote):
    table = [["client_id", "path", "sentence", "age"], ["", "a.mp3", "थाली", ""], ["d", "", "ताली", "teens"]]
    listing = "".join("\t".join(quote + cell + quote for cell in row) + "\r\n" for row in table)
    corpus = read_corpus(write(tmp_path, {"clips/a.mp3": "", "other.tsv": listing}))
    assert rows(corpus) == [("a", "a", "थाली")]
    assert corpus.utterances[0].audio == str(tmp_path / "clips/a.mp3")
    assert "line 3 names no file" in dict(corpus.failures)["other-line-3"]


def test_common_voice_tells_a_quoted_line_break_from_bare_quotes_in_two_rows(tmp_path):
    listing = 'client_id\tpath\tsentence\nc\ta.mp3\t"थाली\nc\tb.mp3\tताली"\nc\tc.mp3\t"यह\n""पानी"""\n'
    corpus = read_corpus(write(tmp_path, {"clips/a.mp3": "", "other.tsv": listing}))
    assert [text for _, _, text in rows(corpus)] == ['"थाली', 'ताली"', 'यह\n"पानी"']


CUT = {"start": 0, "recording": {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "audio/1.flac"}]}}
LISTS = {
    "list.csv": "path,prompt\naudio/1.flac,थाली\n",
    "cuts.jsonl": json.dumps(CUT | {"supervisions": [{"id": "u", "start": 0, "duration": 1, "text": "थाली"}]}),
    "manifest.json": json.dumps({"audio_filepath": "audio/1.flac", "text": "थाली"}),
}


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("name", LISTS)
def test_a_list_never_reads_the_working_directorys_audio(tmp_path, monkeypatch, name, recorded):
    write(tmp_path, {"asha/audio/1.flac": "", f"ravi/{name}": LISTS[name]})
    write(tmp_path, {"ravi/audio/1.flac": ""} if recorded else {})
    monkeypatch.chdir(tmp_path / "asha")
    assert read_corpus(f"../ravi/{name}").utterances[0].audio == str(tmp_path / "ravi/audio/1.flac")


def test_wav_scp_resolves_from_the_working_directory_then_the_corpus_then_its_parent(tmp_path, monkeypatch):
    places = ["work", "corpus/test", "corpus"]
    files = {f"{place}/{name}.wav": "" for number, name in enumerate("abc") for place in places[number:]}
    files |= {"corpus/test/wav.scp": "a a.wav\nb b.wav\nc c.wav\n", "corpus/test/text": "a x\nb x\nc x\n"}
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path / "work")
    found = [u.audio for u in read_corpus("../corpus/test").utterances]
    assert found == [str(tmp_path / place / f"{name}.wav") for place, name in zip(places, "abc", strict=True)]


def test_speechocean_as_published(tmp_path):
    files = {
        "WAVE/SPEAKER0001/000010011.WAV": "",
        "test/wav.scp": "000010011\tWAVE/SPEAKER0001/000010011.WAV\n",
        "test/text": "000010011\tWE\n",
        "resource/text-phone": "000010011.0\tW_B IY0_E\n000020011.0\tAH0_S\n",
    }
    (utterance,) = read_corpus(write(tmp_path, files) / "test").utterances
    assert os.path.exists(utterance.audio) and utterance.phones == (("W_B", "IY0_E"),)
    with pytest.raises(InputError, match=f"Give one of {tmp_path / 'test'}"):
        read_corpus(tmp_path)


def test_l2_arctic(tmp_path):
    names = "ASI/{}/arctic_a0001", "ASI/{}/arctic_a0002", "RRBI/{}/arctic_a0001", "suitcase_corpus/{}/asi"
    files = {name.format("wav") + ".wav": "" for name in (*names, "RRBI/{}/untold")}
    files |= {name.format("transcript") + ".txt": "We" for name in names}
    write(tmp_path, files | {"README.md": "", "PROMPTS": ""})
    tiers = {"words": [Interval(0, 1, "we")], "phones": [Interval(0, 0.5, "W, V, s"), Interval(0.5, 1, "IY1")]}
    write_textgrid(tmp_path / "ASI/annotation/arctic_a0002.TextGrid", 1, tiers)
    corpus = read_corpus(tmp_path)
    speakers = "ASI", "ASI", "RRBI", "ASI"
    assert rows(corpus) == [(name.format("wav"), who, "We") for name, who in zip(names, speakers, strict=True)]
    assert [corpus.speakers()[utt] for utt, _ in corpus.failures] == ["RRBI"]

    one = read_corpus(tmp_path / "ASI")
    assert read_judgements(one)["wav/arctic_a0002"].phones.tolist() == [0, 1]
    assert rows(one) == [("wav/arctic_a0002", "ASI", "We")] and not one.failures


def test_nemo(tmp_path):
    entries = [
        {"audio_filepath": "asha/1.wav", "duration": 1.23, "text": "थाली"},
        {"audio_filepath": str(tmp_path / "talk.wav"), "offset": 0, "duration": 1.5, "text": "ताली", "speaker": 0},
        {"audio_filepath": "talk.wav", "offset": 2, "duration": 1, "text": "पानी", "speaker": "ravi"},
        {"audio_filepath": "asha/2.wav"},
        {"audio_filepath": "touch ran |", "text": "थाली"},
    ]
    write(tmp_path, {"train_manifest.json": "".join(json.dumps(entry) + "\n" for entry in entries) + '{"audio_f\n'})
    for path in tmp_path, tmp_path / "train_manifest.json":
        corpus = read_corpus(path, allow_commands=True)
        assert rows(corpus) == [
            ("asha/1", "asha", "थाली"),
            ("talk-0000000-0001500", "0", "ताली"),
            ("talk-0002000-0003000", "ravi", "पानी"),
        ]
        assert [(u.start, u.end) for u in corpus.utterances] == [(0, None), (0, 1.5), (2, 3)]
        assert [utt for utt, _ in corpus.failures] == ["line-4", "line-5", "line-6"]


def test_one_bad_lhotse_cut_costs_one_row(tmp_path):
    lines = [
        json.dumps({"id": "mixed", "tracks": []}),
        LISTS["cuts.jsonl"],
        json.dumps(CUT | {"id": "c", "supervisions": 1}),
    ]
    corpus = read_corpus(write(tmp_path, {"cuts.jsonl": "\n".join(lines)}))
    assert rows(corpus) == [("u", "r", "थाली")]
    assert [utt for utt, _ in corpus.failures] == ["mixed", "c"]


@pytest.mark.parametrize(
    "utt",
    ["x" * 300, "x" * 300 + "/a", "थ" * 90 + "/a", "x/" * 3000 + "a", "../a", "phones.ctm/a", "good.TextGrid/a", "a\0"],
    ids=lambda utt: ascii(utt[:12]),
)
def test_an_id_that_cannot_name_a_file_costs_one_row(tmp_path, utt):
    files = {"wav.scp": f"good a.wav\n{utt} a.wav\n", "text": f"good थाली\n{utt} थाली\n"}
    corpus = read_corpus(write(tmp_path, files))
    assert [u.id for u in corpus.utterances] == ["good"] and len(corpus.failures) == 1


def test_a_file_name_in_a_legacy_encoding_costs_one_row(tmp_path):
    corpus = read_corpus(
        write(tmp_path, {f"{name}.{end}": "x" for name in ("a", "caf\udce9") for end in ("wav", "lab")})
    )
    write_failures(tmp_path, corpus.failures)
    assert [u.id for u in corpus.utterances] == ["a"]
    assert "is not UTF-8" in (tmp_path / "failed.tsv").read_text(encoding="utf-8")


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
    "a.json": lambda path: read_corpus(path).size,
    "reco2file_and_channel": lambda path: read_corpus(path.parent).size,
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
    for name, read in ("final.mdl", read_model), ("tree", lambda path: parse_tree(ModelFile.read(path))):
        data = (mono / name).read_bytes()
        (tmp_path / name).write_bytes(data[: int(share * (len(data) - 40))])
        with pytest.raises(InputError, match=name):
            read(tmp_path / name)
