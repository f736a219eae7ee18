"""nnet3, chain, Vosk and MFA models under --model, against the alignments of the tools that made them."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspiration.align import gop
from aspiration.align.aligner import Aligner
from aspiration.align.imported import open_alignments
from aspiration.align.loading import open_model
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment_files import kaldi_labels, read_ctm
from baseline_mfcc.hmm.stock.front_end import apply_cmvn, moments, splice, transform
from baseline_mfcc.kaldi import options
from baseline_mfcc.kaldi.binary import from_archive, to_archive
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import ModelFile
from baseline_mfcc.lexicon.words import read_lexicon
from baseline_mfcc.runtime.errors import InputError

MFA = Path(__file__).with_name("mfa")


@pytest.fixture(scope="module")
def recipe(kaldi, workshop):
    kaldi(f"bash '{Path(__file__).with_name('nnet3_recipe.sh')}'", workshop)
    return workshop


@pytest.fixture
def copied(recipe, tmp_path):
    """The recipe's models, and a GMM, to be damaged."""
    for name in "conf", "exp":
        shutil.copytree(recipe / name, tmp_path / name)
    (tmp_path / "exp/gmm").mkdir()
    for name in "final.mdl", "tree", "phones.txt":
        shutil.copy(recipe / "m" / name, tmp_path / "exp/gmm")
    return tmp_path


def prepared(path, corpus, scratch, entries=None):
    model = open_model(path, "hi")
    lexicon = model.lexicon("hi", entries)
    model.prepare(corpus, lexicon, scratch, Jobs(1))
    return model, lexicon


def boundaries(model, lexicon, utterances):
    aligner = Aligner(model, lexicon, blind=False)
    return [[(p.start, p.end) for p in aligner.align(u)[1].spoken()] for u in utterances]


def kaldis_boundaries(folder, corpus, utterances):
    labels = kaldi_labels(folder, corpus)
    return [[(p.start, p.end) for p in labels[u.id][1] if p.label != "sil"] for u in utterances]


def agreement(ours, theirs, tolerance):
    """The share of boundaries within `tolerance`, in the utterances whose two pronunciations are of one length."""
    errors = [np.abs(np.subtract(a, b)) for a, b in zip(ours, theirs, strict=True) if len(a) == len(b)]
    assert len(errors) >= len(theirs) / 2
    return np.mean(np.concatenate(errors) < tolerance)


def heard(path, corpus):
    """Of a lone recording."""
    evidence = open_model(path, "hi").listen(features.normalise(audio.load(read_corpus(corpus).utterances[0])))
    return evidence.scores(0, evidence.frames, np.arange(evidence.pdf_count))


def as_vosk(recipe, name, folder, tree=True):
    for part in "am", "conf", "graph":
        (folder / part).mkdir(parents=True)
    for file, place in [("final.mdl", "am"), ("phones.txt", "graph"), ("cmvn_opts", "am"), *[("tree", "am")] * tree]:
        shutil.copy(recipe / "exp" / name / "tdnn" / file, folder / place)
    shutil.copy(recipe / "conf/mfcc_hires.conf", folder / "conf/mfcc.conf")
    factor = 3 if name == "chain" else 1
    (folder / "conf/model.conf").write_text(f"--beam=10\n--frame-subsampling-factor={factor}\n--endpoint.x=1:2\n")
    shutil.copytree(recipe / "exp/nnet3/extractor", folder / "ivector")
    (folder / "ivector/splice_opts").unlink()
    shutil.copy(recipe / "splice.conf", folder / "ivector")
    return folder


@pytest.mark.parametrize(("name", "tolerance"), [("nnet3", 0.0151), ("chain", 0.001)])
@pytest.mark.parametrize("layout", ["kaldi", "vosk"])
def test_networks_align_as_kaldi_does(recipe, small, name, tolerance, layout, tmp_path):
    corpus, folder = read_corpus(small), recipe / "exp" / name / "tdnn"
    corpus.utterances = corpus.utterances[:8]
    path = folder if layout == "kaldi" else as_vosk(recipe, name, tmp_path / "vosk")
    ours = boundaries(*prepared(path, corpus, tmp_path), corpus.utterances)
    assert agreement(ours, kaldis_boundaries(folder, corpus, corpus.utterances), tolerance) > 0.9


def test_a_packed_vosk_model_without_a_tree_aligns_and_decodes(run, recipe, tiny, tmp_path):
    as_vosk(recipe, "chain", tmp_path / "vosk-model", tree=False)
    packed = Path(shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "vosk-model"))
    corpus = read_corpus(tiny)
    ours = boundaries(*prepared(packed, corpus, tmp_path), corpus.utterances)
    theirs = kaldis_boundaries(recipe / "exp/chain/tdnn", corpus, corpus.utterances)
    assert agreement(ours, theirs, 0.035) > 0.8
    said = run("decode", tiny, "--lang", "hi", "--model", packed, "--out", tmp_path / "out", "--penalty", 3, "--nj", 1)
    assert float(said.stdout.split()[1]) < 60


@pytest.mark.parametrize("name", ["nnet3", "chain"])
def test_networks_measure_score_and_decode(run, recipe, tiny, name, tmp_path):
    common = tiny, "--lang", "hi", "--model", recipe / "exp" / name / "tdnn", "--nj", 2, "--out"
    run("measure", *common, tmp_path / "measured")
    assert len((tmp_path / "measured/tokens.csv").read_text(encoding="utf-8").splitlines()) > 20
    run("score", *common, tmp_path / "scored")
    records = map(json.loads, (tmp_path / "scored/scores.jsonl").read_text(encoding="utf-8").splitlines())
    assert [record["scores"]["completeness"] for record in records] == [100] * 4
    assert float(run("decode", *common, tmp_path / "decoded", "--penalty", 2).stdout.split()[1]) < 50


def test_a_chain_models_frames_cost_no_more_than_a_fillers(recipe):
    hmm = open_model(recipe / "exp/chain/tdnn", "hi").hmm("sil", "k", "sil")
    assert [log_prob for state in hmm for _, log_prob in state.arcs] == pytest.approx([0] * 6, abs=1e-5)


def test_an_mfa_model_aligns_as_mfa_does_packed_or_not(tiny, tmp_path):
    corpus, rows = read_corpus(tiny), read_ctm(MFA / "phones.ctm")
    theirs = [[(p.start, p.end) for p in rows[u.id]] for u in corpus.utterances]
    entries = read_lexicon(MFA / "hindi.dict")
    packed = boundaries(*prepared(MFA / "demo.zip", corpus, tmp_path, entries), corpus.utterances)
    assert agreement(packed, theirs, 0.025) > 0.85
    shutil.unpack_archive(MFA / "demo.zip", tmp_path / "unpacked")
    (tmp_path / "unpacked/demo/phones.txt").unlink()  # meta.json lists them too
    for folder in "unpacked", "unpacked/demo":
        assert boundaries(*prepared(tmp_path / folder, corpus, tmp_path), corpus.utterances) == packed


def test_models_in_text_form_give_the_same_scores(kaldi, copied, tiny):
    models = [copied / "exp/gmm", copied / "exp/nnet3/tdnn"]
    in_binary = [heard(model, tiny) for model in models]
    for model, copier in zip(models, ["gmm-copy", "nnet3-am-copy"], strict=True):
        kaldi(f"{copier} --binary=false final.mdl final.mdl; copy-tree --binary=false tree tree", model)
    for model, expected in zip(models, in_binary, strict=True):
        np.testing.assert_allclose(heard(model, tiny), expected, rtol=0.01, atol=0.02)


def test_features_after_the_front_end_are_kaldis(kaldi, tmp_path):
    rng = np.random.default_rng(0)
    raw, matrix = rng.normal(3, 2, (30, 4)).astype(np.float32), rng.normal(size=(5, 17))
    (tmp_path / "raw").write_bytes(to_archive([raw]))
    (tmp_path / "matrix").write_bytes(to_archive([matrix]))
    kaldi(
        "compute-cmvn-stats ark:raw ark:cmvn; apply-cmvn --norm-vars --skip-dims=1 ark:cmvn ark:raw ark:- | "
        "splice-feats --left-context=1 --right-context=2 ark:- ark:- | transform-feats ark:matrix ark:- ark:out",
        tmp_path,
    )
    normalised = apply_cmvn(raw, moments(raw), {"norm-vars": "true", "skip-dims": "1"})
    ours = transform(splice(normalised, {"left-context": "1", "right-context": "2"}), matrix)
    np.testing.assert_allclose(ours, from_archive((tmp_path / "out").read_bytes())[0], atol=1e-4)


@pytest.mark.parametrize(
    ("files", "dimension", "commands"),
    [
        ({"conf/fbank.conf": "--num-mel-bins=30"}, 30, "compute-fbank-feats --num-mel-bins=30 $edges $wav ark:feats"),
        (
            {"conf/plp.conf": "", "conf/online_pitch.conf": "--max-f0=500"},
            16,
            "compute-plp-feats $edges $wav ark:plp\n"
            "compute-and-process-kaldi-pitch-feats --max-f0=500 $edges $wav ark:pitch\n"
            "paste-feats ark:plp ark:pitch ark:feats",
        ),
        (
            {"conf/mfcc.conf": "", "online_cmvn": "", "conf/online_cmvn.conf": "--cmn-window=50 # frames"},
            13,
            "compute-mfcc-feats $edges $wav ark:raw; compute-cmvn-stats ark:raw global_cmvn.stats\n"
            "apply-cmvn-online --cmn-window=50 global_cmvn.stats ark:raw ark:feats",
        ),
    ],
    ids=["filterbank", "plp and pitch", "online cmvn"],
)
def test_other_features_are_kaldis(kaldi, recipe, mono, files, dimension, commands, tmp_path):
    (tmp_path / "conf").mkdir()
    for name, text in (files | {"conf/online.conf": ""}).items():
        (tmp_path / name).write_text(text)
    pdfs = open_model(mono, "hi").pdf_count
    (tmp_path / "network").write_text(
        f"input-node name=input dim={dimension}\n"
        f"component name=a type=AffineComponent input-dim={dimension} output-dim={pdfs}\n"
        "component-node name=a component=a input=input\noutput-node name=output input=a\n"
    )
    kaldi(
        f"edges=--snip-edges=false wav=scp:wav.scp; head -1 {recipe}/wav.scp >wav.scp\n{commands}\n"
        f"cp {mono}/{{tree,phones.txt}} .; nnet3-init network - | nnet3-am-init {mono}/final.mdl - final.mdl\n"
        "nnet3-compute --use-gpu=no final.mdl ark:feats ark:outputs",
        tmp_path,
    )
    ours = open_model(tmp_path, "hi").decoder_input(32768 * audio.read_audio(recipe / "f1-01.wav"))
    np.testing.assert_allclose(ours, from_archive((tmp_path / "outputs").read_bytes())[0], atol=1e-3)


def test_goodness_features_are_those_of_compute_gop(kaldi, recipe, small, tmp_path):
    corpus, folder = read_corpus(small), recipe / "exp/nnet3/tdnn"
    corpus.utterances = corpus.utterances[:1]
    model, lexicon = prepared(folder, corpus, tmp_path)
    table, (utterance,) = gop.PhoneTable(model), corpus.utterances
    samples = features.normalise(audio.load(utterance))
    evidence = model.listen(samples, utterance.id)
    alignment = open_alignments(folder, corpus, "hi").own(utterance, lexicon.words(utterance.text), 100)
    ours = table.features(evidence, alignment)

    outputs = evidence.scores(0, evidence.frames, np.arange(evidence.pdf_count)) + model.log_priors
    (tmp_path / "outputs").write_bytes(utterance.id.encode() + to_archive([outputs[:-2]])[1:])
    (tmp_path / "map").write_text("".join(f"{model.unit_ids[u]} {n}\n" for u, n in table.unit_ids.items()))
    theirs = kaldi(
        f"cp {folder}/final.mdl .; gunzip -c {folder}/ali.1.gz >ali\n"
        "ali-to-phones --per-frame final.mdl ark:ali ark:ph\n"
        "compute-gop --phone-map=map --skip-phones-string=0:1 final.mdl ark:ali ark:ph ark:outputs ark,t:gop ark,t:-",
        tmp_path,
    ).splitlines()
    np.testing.assert_allclose(ours, [[float(x) for x in line.split()[2:-1]] for line in theirs], atol=1e-3)
    scores = (tmp_path / "gop").read_text().replace("[", "").replace("]", "").split()[1:]
    np.testing.assert_allclose(np.ravel(gop.gop_scores(ours)), list(map(float, scores)), atol=1e-3)

    out = tmp_path / "out"
    assert gop.write_gop(corpus, model, lexicon, out, out, Jobs(1)) == 1
    written = kaldi("copy-vector scp:feat.scp ark,t:-", out).splitlines()
    assert [line.split()[:3] for line in written] == [line.split()[:3] for line in theirs]
    assert kaldi("copy-post scp:gop.scp ark,t:-", out).split()[2::4] == scores[::2]


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("gmm", "exp/gmm/cmvn_opts"),
        ("gmm", "exp/gmm/delta_opts"),
        ("gmm", "exp/gmm/splice_opts"),
        ("gmm", "conf/mfcc.conf"),
        ("nnet3/tdnn", "exp/nnet3/tdnn/cmvn_opts"),
        ("nnet3/tdnn", "exp/nnet3/tdnn/frame_subsampling_factor"),
        ("nnet3/tdnn", "exp/nnet3/extractor/online_cmvn.conf"),
        ("nnet3/tdnn", "exp/nnet3/extractor/splice_opts"),
    ],
)
def test_option_files_run_and_write_nothing(copied, model, name):
    ran = copied / "ran"
    for text in (
        f"$(touch {ran})",
        f"--norm-vars=`touch {ran}`",
        f"--utt2spk='ark:touch {ran} |'",
        f"--write-utt2dur=ark,t:{ran}",
        f"--config={ran}",
    ):
        (copied / name).write_text(f"{text}\n")
        with pytest.raises(InputError, match=name):
            open_model(copied / "exp" / model, "hi")
        assert not ran.exists()


@pytest.mark.parametrize("binary", ["true", "false"])
def test_a_network_cannot_name_a_command_for_its_weights(kaldi, copied, binary):
    model = copied / "exp/chain/tdnn"
    kaldi(f"nnet3-am-copy --binary={binary} final.mdl final.mdl", model)
    line = f'component name=x type=FixedAffineComponent matrix="touch {copied}/ran |"\n'.encode()
    (model / "final.mdl").write_bytes((model / "final.mdl").read_bytes().replace(b"input-node", line + b"input-node"))
    with pytest.raises(InputError, match="could run a command"):
        open_model(model, "hi")
    assert not (copied / "ran").exists()


def test_a_folders_name_is_never_a_command(recipe, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = as_vosk(recipe, "nnet3", tmp_path / "$(touch ran); touch ran |")
    assert np.isfinite(heard(odd, tiny)).all()
    assert not (tmp_path / "ran").exists()


@given(st.lists(st.sampled_from([*"=|#\n '`$", "--", "norm-vars", "skip-dims", "true", "1", ":", "x"])).map("".join))
def test_options_that_are_read_are_plain(text):
    try:
        read = options.read_options(ModelFile("cmvn_opts", text.encode()), options.CMVN)
    except InputError as error:
        assert "cmvn_opts" in str(error)
    else:
        assert set(read) <= {"norm-vars", "skip-dims"} and set("".join(read.values())) <= set("true1:")


@pytest.mark.parametrize("model", ["exp/gmm", "exp/chain/tdnn", "own"])
@pytest.mark.parametrize("name", ["phones.txt", "tree", "final.mdl"])
def test_a_cut_or_empty_file_is_named(copied, mono, model, name):
    shutil.copytree(copied / "exp/gmm", copied / "own")
    shutil.copy(mono / "model.json", copied / "own")
    path = copied / model / name
    whole = path.read_bytes()
    for share in 0, 0.01, 0.3, 0.8:
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=name):
            open_model(copied / model, "hi")


def test_parts_of_other_models_are_refused(copied):
    shutil.copy(copied / "exp/chain/tdnn/tree", copied / "exp/gmm")
    with pytest.raises(InputError, match="the tree that the model was trained with"):
        open_model(copied / "exp/gmm", "hi")
    shutil.rmtree(copied / "exp/nnet3/extractor")
    with pytest.raises(InputError, match="takes i-vectors"):
        open_model(copied / "exp/nnet3/tdnn", "hi")
    (copied / "cut.zip").write_bytes((MFA / "demo.zip").read_bytes()[:50000])
    zipfile.ZipFile(copied / "empty.zip", "w").close()
    for name in "cut.zip", "empty.zip":
        with pytest.raises(InputError, match=name):
            open_model(copied / name, "hi")


def test_a_lone_recording_never_reaches_the_disk(copied, tiny, monkeypatch):
    """With no folder to make temporary files in, and none that appear in the working one."""
    monkeypatch.setattr(tempfile, "tempdir", str(copied / "missing"))
    monkeypatch.setenv("TMPDIR", str(copied / "missing"))
    monkeypatch.chdir(copied)
    before = set(copied.rglob("*"))
    for model in copied / "exp/gmm", copied / "exp/nnet3/tdnn", MFA / "demo.zip":
        assert np.isfinite(heard(model, tiny)).all()
    assert set(copied.rglob("*")) == before
