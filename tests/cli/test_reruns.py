"""The commands keep what is in their output folder, and take the options that say otherwise."""

import shutil
from importlib.metadata import version

import pytest
import typer

from aspiration.cli.main import app
from baseline_mfcc.corpus.layouts import read_corpus


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".aspiration" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def commands(command, name=""):
    for inner, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {inner}".strip())
    if not hasattr(command, "commands"):
        yield name, {option for parameter in command.params for option in parameter.opts}


def test_every_command_that_writes_or_reads_has_its_option():
    for name, options in commands(typer.main.get_command(app)):
        if "--out" in options or name.startswith("learn"):
            assert {"--overwrite", "--allow-commands"} <= options, name
        assert "corpus" not in options or "--allow-commands" in options, name


def test_version(run):
    assert run("--version").stdout == f"aspiration {version('aspiration')}\n"


def test_a_classs_scores_outlive_wrong_calls(run, tiny, tmp_path):
    corpus, out = shutil.copytree(tiny, tmp_path / "class"), tmp_path / "out"
    first = read_corpus(corpus).utterances[0]
    into = ["--out", out, "--nj", 1]
    run("score", corpus, "--lang", "hi", *into)
    before = contents(out)

    run("score", corpus, "--lang", "en", *into, status=2)
    run("score", first.audio, first.text, "--lang", "hi", *into, status=2)
    assert "--overwrite" in run("align", corpus, "--lang", "hi", *into, status=2).stderr
    (corpus / "wav.scp").write_text((corpus / "wav.scp").read_text().replace("/audio/", "/unmounted/"))
    assert "were kept" in run("score", corpus, "--lang", "hi", *into, status=1).stderr
    assert contents(out) == before

    run("score", first.audio, first.text, "--lang", "hi", *into, "--overwrite")
    assert [path.name for path in out.glob("*.TextGrid")] == [f"{first.id}.TextGrid"]


def test_a_model_outlives_a_training_that_fails(run, small, tiny, mono, tmp_path):
    out = shutil.copytree(mono, tmp_path / "model")
    assert "--overwrite" in run("train", tiny, "--lang", "hi", "--out", out, status=2).stderr
    assert "Raise it" in run("train", small, "--lang", "hi", "--out", out, "--gaussians", 5, status=2).stderr
    (out / ".aspiration/origins.json").unlink()  # version 0.1 stored none
    assert "another corpus" in run("train", tiny, "--lang", "hi", "--out", out, status=2).stderr
    assert contents(out) == contents(mono)


def test_a_first_training_with_nothing_usable_says_why_in_failed_tsv(run, tiny, tmp_path):
    run("train", tiny, "--lang", "en", "--out", tmp_path, status=2)
    assert len((tmp_path / "failed.tsv").read_text(encoding="utf-8").splitlines()) == 1 + 4


@pytest.mark.parametrize("span", ["0 -1", "0.5 2"])
def test_a_split_keeps_channel_0(run, tiny, tmp_path, span):
    corpus = shutil.copytree(tiny, tmp_path / "corpus")
    (corpus / "segments").write_text("".join(f"{u.id} {u.id} {span} 0\n" for u in read_corpus(tiny).utterances))
    run("learn", "split", corpus, "--out", tmp_path / "out", "--every", 2)
    assert [u.channel for u in read_corpus(tmp_path / "out/held-out").utterances] == [0, 0]
