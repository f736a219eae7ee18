"""Alignments and dictionaries from other tools: CTC aligners, MFA and Kaldi's scoring scripts."""

from pathlib import Path

import numpy as np
import pytest

from aspiration import bundled
from aspiration.align.aligner import Aligner
from aspiration.align.hybrid import HybridModel
from aspiration.align.imported import open_alignments
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import Interval, write_textgrid
from baseline_mfcc.hmm.alignment_files import ctm_labels, textgrid_folder_labels
from baseline_mfcc.lexicon.phone_maps import read_phone_map, translate
from baseline_mfcc.lexicon.words import Lexicon, read_lexicon

MFA = Path(__file__).with_name("mfa")
HINDI_CV = "b̤ d̤ ɖ̤ ɡ̤ d͡ʒ d͡ʒ̤ t͡ʃ t͡ʃʰ t tʰ d r̩ ɹ̩ ɽ̥ æː ã ẽ ũ \u0911 \u0958 \u095a \u095b \u095c \u095d"
IN_IPA = "bʱ d̪ʱ ɖʱ ɡʱ dʒ dʒʱ tʃ tʃʰ t̪ t̪ʰ d̪ r r ɽʱ ɛː ãː ẽː ʊ̃ ɔː q ɣ z ɽ ɽʱ"


@pytest.fixture(scope="module")
def model():
    return HybridModel(bundled.FOLDER)


@pytest.mark.parametrize(
    ("lang", "labels", "phones"),
    [
        ("hi", HINDI_CV, IN_IPA),
        ("hi", "bʰ gʰ d̪̤ ɟʰ cʰ t̪ːʰ ɑ̃ː ˈʌ", "bʱ ɡʱ d̪ʱ dʒʱ tʃʰ t̪ʰ ãː ˈə"),
        ("en", "AH0 AH1 pʰ tʰ cʰ tʲ ɫ̩ iː əw", "ə ˈʌ p t k t l i oʊ"),
    ],
)
def test_other_tools_symbols(lang, labels, phones):
    mfa, arpabet = read_phone_map("mfa", lang), read_phone_map("arpabet")
    assert [translate(label, mfa) or translate(label, arpabet) for label in labels.split()] == phones.split()


def test_mfas_hindi_alignments_keep_their_aspiration(tiny):
    corpus, lexicon = read_corpus(tiny), Lexicon("hi")
    aligner = Aligner(open_alignments(MFA / "phones.ctm", corpus, "hi"), lexicon)
    for u in corpus.utterances:
        expected = [phone for word in lexicon.words(u.text) for phone in word.pronunciations[0].phones]
        assert [phone.phone for phone in aligner.align(u)[1].spoken()] == expected


def test_arpabet_and_mfa_dictionaries_serve_the_bundled_model(model):
    def phones(lang, entries, word):
        return model.lexicon(lang, entries).words(word)[0].pronunciations[0]

    assert phones("en", {"ATOP": [["AH0", "T", "AA1", "P"]], "<UNK>": [["SPN"]]}, "atop") == (
        ("ə", "t", "ɑ", "p"),
        (0, 0, 1, 0),
    )
    assert phones("en", {"key": [["cʰ", "iː"]]}, "key").phones == ("k", "i")
    assert phones("hi", {"ताली": [["t", "aː", "l", "iː"]]}, "ताली").phones[0] == "t̪"
    assert phones("hi", {"tea": [["t", "iː"]]}, "tea").phones[0] == "t"
    entries = read_lexicon(MFA / "hindi.dict")
    assert phones("hi", entries, "थूकदान") == Lexicon("hi").words("थूकदान")[0].pronunciations[0]


@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_ctc_spikes_give_the_contiguous_alignment(model, tiny, place, tmp_path):
    corpus, lexicon = read_corpus(tiny), Lexicon("hi")
    contiguous = {u.id: list(Aligner(model, lexicon).align(u)[1].spoken()) for u in corpus.utterances}
    lines = [
        f"{utt} 1 {round((p.start + place * (p.seconds - 0.02)) * 50) / 50} 0.02 {p.phone}\n"
        for utt, phones in contiguous.items()
        for p in phones
    ]
    (tmp_path / "spikes.ctm").write_text("".join(lines), encoding="utf-8")
    aligner = Aligner(open_alignments(tmp_path / "spikes.ctm", corpus, "hi"), lexicon)
    filled = np.array([(p.start, p.end) for u in corpus.utterances for p in aligner.align(u)[1].spoken()])
    wanted = np.array([(p.start, p.end) for phones in contiguous.values() for p in phones])
    assert np.mean(np.abs(filled - wanted) < 0.011) > 0.95


def test_a_ctm_by_file_and_channel(demo, tmp_path):
    tables = {
        "wav.scp": f"left {demo}/audio/f1-01.opus\nright {demo}/audio/f1-01.opus\n",
        "segments": "a left 1 2\nb right 1 2\n",
        "text": "a का\nb खा\n",
        "reco2file_and_channel": "left call A\nright call B\n",
        "phones.ctm": "call A 1.2 0.1 k\ncall B 1.5 0.1 kʰ\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    labels = ctm_labels(tmp_path / "phones.ctm", read_corpus(tmp_path))
    assert labels == {"a": ([], [(0.2, 0.3, "k")]), "b": ([], [(0.5, 0.6, "kʰ")])}


def test_one_textgrid_for_a_recording_of_two_speakers(demo, tmp_path):
    turns = {"asha": [Interval(0, 1, "का")], "ravi": [Interval(1, 2, "खा")]}
    write_textgrid(tmp_path / "corpus/talk.TextGrid", 2, turns)
    (tmp_path / "corpus/talk.opus").symlink_to(demo / "audio/f1-01.opus")
    phones = {"asha - phones": [Interval(0.2, 0.3, "k")], "ravi - phones": [Interval(1.5, 1.6, "kʰ")]}
    write_textgrid(tmp_path / "aligned/talk.TextGrid", 2, phones)
    corpus = read_corpus(tmp_path / "corpus")
    labels, _ = textgrid_folder_labels(tmp_path / "aligned", corpus)
    found = {u.speaker: [phone for phone in labels[u.id][1] if phone.label] for u in corpus.utterances}
    assert found == {"asha": [(0.2, 0.3, "k")], "ravi": [(0.5, 0.6, "kʰ")]}
