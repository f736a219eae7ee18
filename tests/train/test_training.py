"""`aspiration train`."""

import gzip
import json
import shutil
from collections import Counter

import pytest

from aspiration import bundled
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import read_tiers
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.outputs import open_output
from baseline_mfcc.train import gmm_training
from baseline_mfcc.train.sources import Source
from baseline_mfcc.train.training import TrainOptions, train


def test_the_model_does_not_depend_on_the_number_of_jobs(run, small, mono, tmp_path):
    run("train", small, "--lang", "hi", "--out", tmp_path / "a b$c", "--gaussians", 300, "--nj", 1)
    for name in "final.mdl", "tree", "ali.1.gz":
        assert (tmp_path / "a b$c" / name).read_bytes() == (mono / name).read_bytes()


def test_kaldi_reads_the_models(kaldi, mono, tri):
    def facts(folder):
        return {line.split()[-2]: int(line.split()[-1]) for line in kaldi("gmm-info final.mdl", folder).splitlines()}

    assert facts(mono)["dimension"] == 39 and facts(mono)["gaussians"] == pytest.approx(300, rel=0.1)
    assert facts(mono)["pdfs"] == 3 * facts(mono)["phones"] < facts(tri)["pdfs"]
    assert all(log.read_text().startswith("# ") for log in mono.glob("log/*.log"))


def test_a_stage_is_skipped_only_while_nothing_changed(run, demo, tmp_path):
    corpus, out = tmp_path / "corpus", tmp_path / "model"
    corpus.mkdir()
    shutil.copy(demo / "audio/f1-01.opus", corpus / "a.opus")
    (corpus / "a.txt").write_text((demo / "text").read_text(encoding="utf-8").split("\n")[0][6:], encoding="utf-8")

    def skips(*options):
        return "skipped" in run("train", corpus, "--lang", "hi", "--out", out, "--phones", "broad", *options).stderr

    assert not skips() and skips()
    assert Model(out).units("k") == Model(out).units("kʰ") != Model(out).units("ɡ")
    shutil.copy(demo / "audio/f2-01.opus", corpus / "a.opus")
    assert not skips()
    (corpus / "a.txt").write_text("ठिकाना ताली थाली", encoding="utf-8")
    assert not skips()
    assert not skips("--gaussians", 50)


def test_a_lexicon_in_any_script_is_stored_in_the_model(run, tiny, tmp_path):
    corpus = shutil.copytree(tiny, tmp_path / "corpus")
    utts = [line.split()[0] for line in (corpus / "utt2spk").read_text().splitlines()]
    (corpus / "text").write_text("".join(f"{utt} தமிழ் слово\n" for utt in utts), encoding="utf-8")
    (tmp_path / "lexicon").write_text("தமிழ் த1 @ m\nслово s $l O'\n", encoding="utf-8")
    run("train", corpus, "--lang", "hi", "--out", tmp_path / "m", "--lexicon", tmp_path / "lexicon")
    run("align", corpus, "--lang", "hi", "--out", tmp_path / "a", "--model", tmp_path / "m")
    labels = [phone.label for phone in read_tiers(tmp_path / "a/f1-01.TextGrid")["phones"]]
    assert labels == ["த1", "@", "m", "s", "$l", "O'"]
    assert "слово" in json.loads((tmp_path / "m/model.json").read_text(encoding="utf-8"))["lexicon"]


@pytest.mark.parametrize(
    ("options", "message"), [(["--lang", "hi", "--gaussians", 5], "Raise it"), (["--lang", "en"], "--lang hi")]
)
def test_wrong_calls(run, tiny, tmp_path, options, message):
    assert message in run("train", tiny, "--out", tmp_path, *options, status=2).stderr


def test_kaldis_scripts_accept_the_folder_and_continue_from_it(egs, kaldi, run, mono, tiny, tmp_path):
    shutil.copytree(mono, tmp_path / "m")
    kaldi(
        f"ln -s {egs}/steps {egs}/utils .; touch path.sh; export PATH=$PWD/utils:$PATH\n"
        "utils/validate_data_dir.sh --non-print m/data; utils/validate_lang.pl m/lang\n"
        "steps/train_deltas.sh --num-iters 3 --realign-iters 2 200 400 m/data m/lang m exp/tri",
        tmp_path,
    )
    assert "aligned 4" in run("align", tiny, "--lang", "hi", "--model", "exp/tri", "--out", "a", cwd=tmp_path).stdout


def test_growing_on_parts_of_the_data_still_aligns_all_of_it_in_order(small, tmp_path, monkeypatch):
    monkeypatch.setattr(gmm_training, "SHARD_FRAMES", 1000)
    monkeypatch.setattr(gmm_training, "PART_FRAMES_PER_GAUSSIAN", 5)
    source = Source(read_corpus(small), Lexicon("hi"))
    with open_output(tmp_path, "train") as output:
        train([source], output, TrainOptions(gaussians=200, quick=False), Jobs())
    shards_by_pass = Counter(log.name.split(".")[1] for log in tmp_path.glob("log/align.*.log"))
    assert min(shards_by_pass.values()) == 2 < max(shards_by_pass.values())
    keys = [line.split()[0] for line in gzip.decompress((tmp_path / "ali.1.gz").read_bytes()).decode().splitlines()]
    assert keys == sorted(utterance.id for utterance in source.corpus.utterances)


def test_a_network_left_from_another_training_is_refused(run, tiny, mono, tmp_path):
    shutil.copytree(mono, tmp_path / "model")
    shutil.copy(bundled.FOLDER / "network.npz", tmp_path / "model")
    refused = run("align", tiny, "--lang", "hi", "--model", tmp_path / "model", "--out", tmp_path / "out", status=2)
    assert "network.npz was learned for other phones" in refused.stderr
