"""What a run may replace in its output folder."""

import hashlib
import json
import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import pytest

from baseline_mfcc.runtime.errors import AspirationError, InputError
from baseline_mfcc.runtime.files import write_lines, write_text
from baseline_mfcc.runtime.outputs import Request, open_output

FIRST = {"all.txt": "first", "s/a.TextGrid": "first", "s/b.TextGrid": "first"}
SECOND = dict.fromkeys(FIRST, "second")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project/out"


def write(out, files, command="align", corpus="class", lang="hi", ids="ab", failed="", meanwhile=None, **options):
    with open_output(out, command, Request([(lang, out.parent / corpus)], ids, **options)) as output:
        draft = output.draft([*{name.partition("//")[0] for name in files}, "failed.tsv"])
        for name, text in files.items():
            write_text(draft / name, text)
        write_lines(draft / "failed.tsv", ["utt", *failed])
        if meanwhile:
            meanwhile()


def contents(out):
    files = {str(path.relative_to(out)): path for path in out.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith((".aspiration", "failed"))}


def in_killed_process(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def as_released(out, entries):
    """A folder as version 0.1 recorded it."""
    write_text(out / ".aspiration/written.json", json.dumps(entries))


def test_a_rerun_replaces_its_results_and_leaves_none_behind(out):
    write(out, FIRST)
    write_text(out / "notes.txt", "mine")
    write(out, {"all.txt": "second", "t/c.TextGrid": "second"}, ids="ac")
    assert contents(out) == {"all.txt": "second", "t/c.TextGrid": "second", "notes.txt": "mine"}
    assert not (out / "s").exists()


@pytest.mark.parametrize("change", [{"command": "score"}, {"corpus": "one.flac"}, {"lang": "mr"}, {"ids": "xy"}])
def test_another_command_or_corpus_needs_overwrite(out, change):
    write(out, FIRST)
    with pytest.raises(InputError, match="--overwrite"):
        write(out, SECOND, **change)
    assert contents(out) == FIRST
    write(out, SECOND, overwrite=True, **change)
    write(out, SECOND, **change)
    assert contents(out) == SECOND


def test_overwriting_removes_no_other_part_of_a_model(out):
    write(out, {"final.mdl": "model"}, "train")
    write(out, FIRST, overwrite=True)
    assert contents(out) == FIRST | {"final.mdl": "model"}


def test_a_corpus_may_move_along_with_its_results(out, tmp_path):
    write(out, FIRST)
    moved = out.parent.rename(tmp_path / "moved") / "out"
    write(moved, SECOND)
    assert contents(moved) == SECOND


@pytest.mark.parametrize("options", [{"failed": "a"}, {"failed": "ab", "overwrite": True}])
def test_a_rerun_that_fails_keeps_the_results(out, options):
    write(out, FIRST)
    with pytest.raises(AspirationError, match="were kept") as raised:
        write(out, {"all.txt": ""}, **options)
    assert contents(out) == FIRST and (out / "failed.tsv").read_text() == "utt\n"
    assert "a" in Path(str(raised.value).split("See ")[1].split(" and ")[0]).read_text().split()


def test_a_rerun_that_fails_no_worse_replaces_them(out):
    write(out, FIRST, ids="abc", failed="bc")
    write(out, SECOND, ids="abc", failed="c")
    assert contents(out) == SECOND


def test_a_first_run_in_the_wrong_language_is_not_in_the_way(out):
    write(out, {"all.txt": ""}, lang="en", failed="ab")
    write(out, FIRST)
    assert contents(out) == FIRST


@pytest.mark.parametrize("name", ["s/a.TextGrid", "data//text"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_correction_outlives_a_killed_rerun(out, name, overwrite):
    write(out, {name: "first"})
    in_killed_process(lambda: write(out, {name: "second"}, meanwhile=die))
    assert (out / name).read_text() == "first"
    write_text(out / name, "corrected")
    with pytest.raises(InputError, match="edited since"):
        write(out, {name: "second"}, overwrite=overwrite)
    assert (out / name).read_text() == "corrected"


def test_a_correction_made_during_the_rerun_stays(out):
    write(out, FIRST)
    with pytest.raises(InputError, match="edited since"):
        write(out, SECOND, meanwhile=lambda: write_text(out / "s/b.TextGrid", "corrected"))
    assert contents(out) == FIRST | {"s/b.TextGrid": "corrected"}


def test_a_run_killed_while_its_files_move_can_be_rerun(out):
    def killed_halfway():
        move = shutil.move
        shutil.move = lambda old, new: die() if new.name == "b.TextGrid" else move(old, new)
        write(out, SECOND)

    write(out, FIRST)
    in_killed_process(killed_halfway)
    assert contents(out) == SECOND | {"s/b.TextGrid": "first"}
    write(out, SECOND)
    assert contents(out) == SECOND


def test_a_users_file_in_a_results_folder_stays(out):
    write(out, {"lang//L.fst": "first"})
    write_text(out / "lang/G.fst", "mine")
    write(out, {"lang//L.fst": "second"})
    assert contents(out) == {"lang/L.fst": "second", "lang/G.fst": "mine"}


@pytest.mark.parametrize("name", ["../victim.txt", "{project}/victim.txt", "link/victim.txt", "s/../../victim.txt"])
@pytest.mark.parametrize("digest", [None, hashlib.sha1(b"mine").hexdigest()])
def test_the_record_reaches_nothing_outside(out, name, digest):
    write_text(out.parent / "victim.txt", "mine")
    as_released(out, {name.format(project=out.parent): ["align", digest]})
    (out / "link").symlink_to(out.parent)
    write(out, FIRST, overwrite=True)
    assert (out.parent / "victim.txt").read_text() == "mine"


@pytest.mark.parametrize("link", ["s", "all.txt", ".aspiration", ".aspiration/draft", ".aspiration/lock"])
def test_nothing_is_written_through_a_link(out, tmp_path, link):
    write_text(tmp_path / "elsewhere/scratch/a.txt", "mine")
    (out / link).parent.mkdir(parents=True)
    (out / link).symlink_to(tmp_path / ("elsewhere/scratch/a.txt" if link.endswith(("txt", "lock")) else "elsewhere"))
    with pytest.raises(InputError):
        write(out, FIRST, overwrite=True)
    assert contents(tmp_path / "elsewhere") == {"scratch/a.txt": "mine"}


def test_a_folder_of_version_0_1_is_rerun_and_guarded(out):
    for name in *FIRST, "log/old.log":
        write_text(out / name, "first")
    as_released(out, {name: ["study", hashlib.sha1(b"first").hexdigest()] for name in FIRST} | {"log": ["study", None]})
    with pytest.raises(InputError, match="--overwrite"):
        write(out, {"all.txt": "", "one.TextGrid": ""}, "study timing")
    with pytest.raises(InputError, match="--overwrite"):
        write(out, SECOND, "score")
    write(out, SECOND | {"log//new.log": "second"}, "study timing")
    assert contents(out) == SECOND | {"log/new.log": "second"}


def test_a_file_of_a_killed_run_of_version_0_1_may_have_been_corrected(out):
    write_text(out / "s/a.TextGrid", "corrected")
    as_released(out, {"s/a.TextGrid": ["align", None]})
    with pytest.raises(InputError, match="edited since"):
        write(out, FIRST)


def test_a_second_writer_is_turned_away(out):
    with open_output(out, "align"), pytest.raises(InputError, match="Another run"):
        write(out, FIRST)
