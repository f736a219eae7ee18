"""A user's own language, and a user's own lexicon."""

import pickle
import shutil

import pytest

from baseline_mfcc.lexicon.languages import language
from baseline_mfcc.lexicon.variants import load_accent
from baseline_mfcc.lexicon.words import Lexicon, read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.tables import LANG

GUJARATI = "code\tname\tscript\ngu\tGujarati\tgujarati\n"


def folder(path, **files):
    path.mkdir(exist_ok=True)
    for name, text in ({"language_tsv": GUJARATI} | files).items():
        (path / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return str(path)


def phones(lexicon, prompt):
    return " ".join(phone for word in lexicon.words(prompt) for phone in word.pronunciations[0].phones)


def test_one_row_makes_a_language_in_an_indian_script(tmp_path):
    lexicon = Lexicon(folder(tmp_path))
    assert lexicon.language.code == "gu"
    assert phones(lexicon, "ઘર, કમલા ghar") == "ɡʱ ə r k ə m l aː ɡʱ ə r"
    assert "f" in load_accent(str(tmp_path)).phones()
    with pytest.raises(UtteranceError, match=r"numbers\.tsv"):
        lexicon.words("૨")


def test_tables_as_a_spreadsheet_saves_them(tmp_path):
    punjabi = "\ufeffCode;Name;Script\r\npa;Punjabi;Gurmukhi\r\n"
    letters = "letter,phones,kind\nੱ,:,mark\nੰ,ṃ,mark\n# tone, not breath\nਘ,k|gʰ,\n"
    assert phones(Lexicon(folder(tmp_path, language_tsv=punjabi, letters_tsv=letters)), "ਅੱਖ ਘਰ ਪੰਜ") == (
        "ə k kʰ k ə r p ə n dʒ"
    )


def test_an_alphabet(tmp_path):
    mizo = "code\tname\tscript\nlus\tMizo\tlatin\n"
    lang = folder(tmp_path, language_tsv=mizo, letters_tsv="letter\tphones\nt\tt̪\nth\tt̪ʰ\na\taː\n")
    assert phones(Lexicon(lang), "Thata") == "t̪ʰ aː t̪ aː"
    assert not load_accent(lang).phones()


def test_a_copy_of_a_bundled_language_reads_as_it_does(tmp_path):
    shutil.copytree(LANG / "mr", tmp_path / "own")
    lang = folder(tmp_path / "own", language_tsv="code\tname\tscript\nkok\tKonkani\tdevanagari\n")
    assert Lexicon(lang).words("पलंग ₹१००") == Lexicon("mr").words("पलंग ₹१००")
    assert load_accent(lang).phones() == load_accent("mr").phones()


def test_a_worker_in_another_directory_finds_the_folder(tmp_path, monkeypatch):
    folder(tmp_path / "own")
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps(Lexicon("own"))
    monkeypatch.chdir("own")
    lexicon = pickle.loads(sent)
    assert language(lexicon.language.folder) == lexicon.language
    assert phones(lexicon, "ઘર") == "ɡʱ ə r"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"language_tsv": "code\tname\tscript\n"}, "language.tsv with the columns"),
        ({"language_tsv": GUJARATI.replace("gu\t", "../x\t")}, "no language code"),
        ({"language_tsv": GUJARATI.replace("\tgujarati", "\tgujrati")}, "gujarati"),
        ({"letters_tsv": "letter\tphones\nઘ\tgh\n"}, "line 2.*no phone ɡh"),
        ({"letters_tsv": "letter\tphones\nક્ષ\tk ʃ\n"}, "line 2.*needs a kind"),
        ({"exceptions_tsv": "word\tphones\nઘર\tɡʱər\n"}, "line 2.*spaces between"),
        ({"spelling_rules": "drop: a -> 0\n"}, "line 1"),
    ],
)
def test_a_faulty_table_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        Lexicon(folder(tmp_path, **files))


@pytest.mark.parametrize(
    "line", ["A AH", "A 1 AH", "A 1.0 AH", "A .5 AH", "A 1e-05 AH", "A\t0.9\t0.1\t1\t1.0\tAH", "A(2) AH # a remark"]
)
def test_a_lexicons_probabilities_are_skipped(tmp_path, line):
    (tmp_path / "lexicon").write_text(f"{line}\n", encoding="utf-8")
    assert read_lexicon(tmp_path / "lexicon") == {"A": [["AH"]]}


def test_numbers_may_be_phones(tmp_path):
    (tmp_path / "lexicon").write_text("a 0.5 1 12\nb 3 4\n", encoding="utf-8")
    assert read_lexicon(tmp_path / "lexicon") == {"a": [["1", "12"]], "b": [["3", "4"]]}


def test_other_tools_symbols_are_understood_or_named(tmp_path, caplog):
    (tmp_path / "lexicon").write_text("भाई bʰ aː iː\nभी b̤ iː\nचाय t͡ʃ aː ʘ\n", encoding="utf-8")
    assert phones(Lexicon.from_file("hi", tmp_path / "lexicon"), "भाई भी चाय") == "bʱ aː iː bʱ iː tʃ aː ʘ"
    assert "ʘ" in caplog.text
