"""`aspiration train`."""

import gzip
import json
import re
import shutil
from collections import Counter

import numpy as np
import pytest

from aspiration import bundled
from baseline_mfcc.corpus import audio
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


BY_SCRIPTS = """
ln -s "$KALDI_EGS"/{steps,utils} .; touch path.sh; export PATH=$PWD/utils:$PATH
utils/validate_data_dir.sh --non-print m/data; utils/validate_lang.pl m/lang
steps/train_deltas.sh --num-iters 3 --realign-iters 2 200 400 m/data m/lang m exp/tri
"""
# What those scripts check, and the files that they read.
BY_PROGRAMS = """
data=m/data lang=m/lang dir=exp/tri
for table in text wav.scp feats.scp utt2dur utt2num_frames; do
  sort -cu $data/$table; cmp <(cut -d' ' -f1 $data/$table) <(cut -d' ' -f1 $data/utt2spk)
done
sort -c -k2 $data/utt2spk
awk '{ for (i = 2; i <= NF; i++) print $i, $1 }' $data/spk2utt | cmp - $data/utt2spk
feat-to-len scp:$data/feats.scp ark,t:- | xargs -n2 | cmp - $data/utt2num_frames
head -n1 $data/wav.scp | wav-to-duration scp:- ark,t:- | grep -q .
fstdeterminizestar $lang/L_disambig.fst >/dev/null
cmp m/phones.txt $lang/phones.txt

mkdir -p $dir; cp m/{phones.txt,cmvn_opts} $dir; cp -r $data/conf .
apply-cmvn $(<m/cmvn_opts) --utt2spk=ark:$data/utt2spk scp:$data/cmvn.scp scp:$data/feats.scp ark:- |
  add-deltas ark:- ark:feats
ali="ark,s,cs:gunzip -c m/ali.$(<m/num_jobs).gz |"
acc-tree-stats --ci-phones=$(<$lang/phones/context_indep.csl) m/final.mdl ark:feats "$ali" stats
cluster-phones stats $lang/phones/sets.int questions; cat $lang/phones/extra_questions.int >>questions
compile-questions $lang/topo questions questions.qst
build-tree --max-leaves=200 stats $lang/phones/roots.int questions.qst $lang/topo $dir/tree
gmm-init-model $dir/tree stats $lang/topo 1.mdl
awk 'NR == FNR { id[$1] = $2; next } { for (i = 2; i <= NF; i++) $i = id[$i]; print }' $lang/words.txt $data/text |
  compile-train-graphs --read-disambig-syms=$lang/phones/disambig.int $dir/tree 1.mdl $lang/L.fst ark:- ark:- |
  gmm-align-compiled --acoustic-scale=0.1 1.mdl ark:- ark:feats ark,t:ali
test $(wc -l <ali) = $(wc -l <$data/text)
gmm-acc-stats-ali 1.mdl ark:feats ark:ali - | gmm-est --mix-up=400 1.mdl - $dir/final.mdl
"""


def test_kaldi_accepts_the_folder_and_continues_from_it(egs, kaldi, run, mono, tiny, tmp_path):
    shutil.copytree(mono, tmp_path / "m")
    kaldi(BY_SCRIPTS if egs else BY_PROGRAMS, tmp_path)
    assert "aligned 4" in run("align", tiny, "--lang", "hi", "--model", "exp/tri", "--out", "a", cwd=tmp_path).stdout


def test_growing_on_parts_of_the_data_still_aligns_all_of_it_in_order(small, tmp_path, monkeypatch):
    monkeypatch.setattr(gmm_training, "SHARD_FRAMES", 1000)
    monkeypatch.setattr(gmm_training, "PART_FRAMES_PER_GAUSSIAN", 5)
    source = Source(read_corpus(small), Lexicon("hi"))
    with open_output(tmp_path, "train") as output:
        train([source], output, TrainOptions(gaussians=200, quick=False), Jobs())
    shards_by_pass = Counter(log.name.split(".")[1] for log in tmp_path.glob("log/align.*.log"))
    assert min(shards_by_pass.values()) == 2 < max(shards_by_pass.values())
    last = max(shards_by_pass, key=int)
    assert len(list(tmp_path.glob(f"log/acc.{last}.*.log"))) == 2  # the latest part is not aligned again
    keys = [line.split()[0] for line in gzip.decompress((tmp_path / "ali.1.gz").read_bytes()).decode().splitlines()]
    assert keys == sorted(utterance.id for utterance in source.corpus.utterances)


def test_the_flat_start_alternates_between_halves_without_their_outer_silence(small, tmp_path, monkeypatch):
    monkeypatch.setattr(gmm_training, "SMALLEST_SUBSET_FRAMES", 3000)
    monkeypatch.setattr(gmm_training, "FEWEST_SUBSET_TOKENS", 1)
    corpus, padded = read_corpus(small), tmp_path / "padded"
    padded.mkdir()
    for number, utterance in enumerate(corpus.utterances):
        (padded / f"{number}.wav").write_bytes(audio.wav_bytes(np.pad(audio.load(utterance), 2 * audio.RATE)))
        (padded / f"{number}.lab").write_text(utterance.text + "\n", encoding="utf-8")
    with open_output(tmp_path / "model", "train") as output:
        train([Source(read_corpus(padded), Lexicon("hi"))], output, TrainOptions(gaussians=200, quick=False), Jobs())

    logs = tmp_path / "model/log"
    assert [sorted(log.name[-5] for log in logs.glob(f"align.{n}.*")) for n in (1, 2)] == [["1", "3"], ["2", "4"]]
    first_half = "".join(log.read_text() for log in logs.glob("align.1.*"))
    frames = sum(map(int, re.findall(r"Gaussian only\) = \S+ over (\d+) frames", first_half)))
    files = sum(map(int, re.findall(r"Done (\d+) files", first_half)))
    assert 0 < frames / files < 400  # the padding alone has 400
    alignments = gzip.decompress((tmp_path / "model/ali.1.gz").read_bytes()).splitlines()
    assert len(alignments) == len(corpus.utterances) and min(len(line.split()) for line in alignments) > 400


def test_a_network_left_from_another_training_is_refused(run, tiny, mono, tmp_path):
    shutil.copytree(mono, tmp_path / "model")
    shutil.copy(bundled.FOLDER / "network.npz", tmp_path / "model")
    refused = run("align", tiny, "--lang", "hi", "--model", tmp_path / "model", "--out", tmp_path / "out", status=2)
    assert "network.npz was learned for other phones" in refused.stderr
