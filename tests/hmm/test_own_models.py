"""--model and --alignments on folders that this package did not write."""

import csv
import shutil

import numpy as np
import pytest

from baseline_mfcc.corpus.textgrid import read_tiers, write_textgrid
from baseline_mfcc.hmm.alignment_files import read_ctm

# The files of a stock LDA model and of a SAT one on top of it, made by Kaldi's programs alone.
BY_PROGRAMS = """
mkdir -p conf exp/deltas exp/sat
printf -- '--use-energy=false\\n--dither=0\\n--snip-edges=false\\n--window-type=hamming\\n' >conf/mfcc.conf
cp m/{tree,final.mdl,phones.txt,ali.1.gz} exp/deltas
cp m/{tree,phones.txt} exp/sat
cd exp/sat
echo --left-context=2 --right-context=2 >splice_opts
ali='ark:gunzip -c ../deltas/ali.1.gz |'
compute-mfcc-feats --config=../../conf/mfcc.conf scp:../../wav.scp ark:raw
compute-cmvn-stats --spk2utt=ark:../../m/data/spk2utt ark:raw ark:cmvn
apply-cmvn --utt2spk=ark:../../m/data/utt2spk ark:cmvn ark:raw ark:- | splice-feats $(cat splice_opts) ark:- ark:spliced
ali-to-post "$ali" ark:- | acc-lda ../deltas/final.mdl ark:spliced ark:- lda.acc
est-lda --dim=30 final.mat lda.acc
transform-feats final.mat ark:spliced ark:feats
acc-tree-stats --context-width=1 --central-position=0 ../deltas/final.mdl ark:feats "$ali" tree.acc
gmm-init-model tree tree.acc ../../m/lang/topo final.mdl
cp final.mdl final.alimdl
"""


@pytest.fixture(scope="module")
def by_programs(kaldi, workshop):
    kaldi(BY_PROGRAMS, workshop)
    return workshop / "exp"


def ends(rows):
    return np.array([p.end for utt in ("f1-01", "f2-02") for p in rows[utt] if p.label.lower() != "sil"])


def assert_aligns_as_kaldi_did(run, kaldi, corpus, model, alignments, out, *options):
    run("align", corpus, "--lang", "hi", "--model", model, "--out", out, *options)
    ctm = kaldi("gunzip -c ali.*.gz | ali-to-phones --ctm-output final.mdl ark:- -", alignments)
    (out / "kaldi.ctm").write_text("".join(f"{line}\n" for line in ctm.splitlines() if line.split()[4] != "1"))
    assert np.mean(np.abs(ends(read_ctm(out / "phones.ctm")) - ends(read_ctm(out / "kaldi.ctm"))) < 0.025) > 0.8


def measure(run, corpus, alignments, out, *options, status=0):
    run("measure", corpus, "--lang", "hi", "--alignments", alignments, "--out", out, *options, status=status)
    with (out / "tokens.csv").open(encoding="utf-8-sig") as table:
        return [(r["utt"], r["word"], r["phone"], float(r["start"]), float(r["end"])) for r in csv.DictReader(table)]


@pytest.mark.parametrize("name", ["mono", "deltas", "lda_mllt", "sat"])
def test_models_of_kaldis_scripts(run, kaldi, stock_recipe, small, name, tmp_path):
    model, lexicon = stock_recipe / "exp" / name, stock_recipe / "data/dict/lexicon.txt"
    assert_aligns_as_kaldi_did(run, kaldi, small, model, model, tmp_path, "--lexicon", lexicon)


def test_decoding_with_a_model_of_kaldis_scripts(run, stock_recipe, tiny, tmp_path):
    said = run("decode", tiny, "--lang", "hi", "--model", stock_recipe / "exp/sat", "--out", tmp_path).stdout
    assert float(said.split()[1]) < 50


def test_alignments_of_kaldis_scripts(run, kaldi, stock_recipe, mono, tiny, tmp_path):
    folder = stock_recipe / "exp/sat_ali"
    to_ctm = "gunzip -c ali.*.gz | ali-to-phones --ctm-output final.mdl ark:- -"
    to_names = "awk 'NR == FNR { name[$2] = $1; next } { $5 = name[$5]; print }' phones.txt -"
    (tmp_path / "kaldi.ctm").write_text(kaldi(f"{to_ctm} | {to_names}", folder))
    theirs, by_ctm, ours = (measure(run, tiny, path, tmp_path) for path in (folder, tmp_path / "kaldi.ctm", mono))
    assert theirs == by_ctm
    assert [row[:2] for row in theirs] == [row[:2] for row in ours]


@pytest.mark.parametrize("name", ["deltas", "sat"])
def test_models_of_kaldis_programs(run, kaldi, by_programs, small, name, tmp_path):
    assert_aligns_as_kaldi_did(run, kaldi, small, by_programs / name, by_programs / "deltas", tmp_path)


def test_a_model_without_its_feature_settings_says_what_is_assumed(run, by_programs, tiny, tmp_path):
    model = shutil.copytree(by_programs / "deltas", tmp_path / "a/b/c/deltas")
    result = run("align", tiny, "--lang", "hi", "--model", model, "--out", tmp_path / "out")
    assert "aligned 4" in result.stdout and "--use-energy=false" in result.stderr
    (model / "conf").mkdir()
    (model / "conf/mfcc.conf").write_text("--num-ceps=20\n")
    assert "39 dimensions" in run("align", tiny, "--lang", "hi", "--model", model, "--out", tmp_path, status=2).stderr


def test_chain_alignments_have_subsampled_frames(run, kaldi, mono, tiny, tmp_path):
    (chain := tmp_path / "chain").mkdir()
    phones = (mono / "lang/topo").read_text().splitlines()[3]
    (chain / "topo").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones> <State> 0 <ForwardPdfClass> 0 "
        "<SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State> "
        "<State> 1 </State> </TopologyEntry> </Topology>"
    )
    kaldi(
        f"cp {mono}/phones.txt .; echo 3 >frame_subsampling_factor; gmm-init-mono topo 39 final.mdl tree\n"
        f"gunzip -c {mono}/ali.1.gz | convert-ali --frame-subsampling-factor=3 {mono}/final.mdl final.mdl tree "
        "ark:- ark:- | gzip >ali.1.gz",
        chain,
    )
    coarse, fine = (measure(run, tiny, path, tmp_path / "out") for path in (chain, mono))
    assert all(a[:3] == b[:3] and abs(a[4] - b[4]) < 0.035 for a, b in zip(coarse, fine, strict=True))


@pytest.fixture(scope="module")
def aligned(run, mono, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aligned")
    run("align", tiny, "--lang", "hi", "--model", mono, "--out", folder)
    return folder


def test_ctm_and_textgrids_agree(run, tiny, aligned, tmp_path):
    for grid in aligned.glob("*.TextGrid"):  # filed and named as MFA does
        tiers = {f"speaker - {name}": intervals for name, intervals in read_tiers(grid).items()}
        write_textgrid(tmp_path / "mfa" / grid.name[:2] / grid.name, tiers["speaker - phones"][-1].end, tiers)
    tokens = measure(run, tiny, aligned / "phones.ctm", tmp_path / "out")
    assert len(tokens) > 20 and tokens == measure(run, tiny, tmp_path / "mfa", tmp_path / "out")


def test_an_unmapped_phone_is_named_and_a_map_connects_it(run, tiny, aligned, tmp_path):
    rows = read_ctm(aligned / "phones.ctm")
    label = {p: f"P{n}x" for n, p in enumerate(sorted({phone.label for phones in rows.values() for phone in phones}))}
    lines = [f"{u} A {p.start} {p.end - p.start:.3f} {label[p.label]}_I 0.9\n" for u in rows for p in rows[u]]
    (ctm := tmp_path / "own.ctm").write_text("".join(lines))
    assert "P0x" in run("measure", tiny, "--lang", "hi", "--alignments", ctm, "--out", tmp_path / "o", status=2).stderr
    (tmp_path / "map").write_text("".join(f"{name} {phone}\n" for phone, name in label.items()), encoding="utf-8")
    mapped = measure(run, tiny, ctm, tmp_path / "o", "--phone-map", tmp_path / "map")
    assert mapped == measure(run, tiny, aligned, tmp_path / "o")


def test_alignments_that_are_cut_short_or_missing_are_failures(run, tiny, aligned, tmp_path):
    lines = (aligned / "phones.ctm").read_text(encoding="utf-8").splitlines(keepends=True)
    kept = [line for line in lines if line.startswith("f1")] + [line for line in lines if "f2-01" in line][:6]
    (tmp_path / "cut.ctm").write_text("".join(kept), encoding="utf-8")
    assert {row[0] for row in measure(run, tiny, tmp_path / "cut.ctm", tmp_path / "o", status=1)} == {"f1-01", "f1-02"}
    failed = (tmp_path / "o/failed.tsv").read_text(encoding="utf-8").splitlines()
    assert "cut short" in failed[1] and "no alignment" in failed[2]
