"""Training, aligning and the articulator streams, beside Kaldi's scripts and MFA."""

import shutil
from pathlib import Path

import accuracy
import numpy as np
import peers
from harness import HINDI, LENIENT, Bench, best_of, fresh

from aspiration import bundled
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features, streams
from baseline_mfcc.kaldi.binary import append_matrix
from baseline_mfcc.kaldi.model_files import read_symbols
from baseline_mfcc.runtime.files import numbered_lines, write_lines
from baseline_mfcc.train.lang_dir import write_fst

GAUSSIANS, LEAVES, TRI_GAUSSIANS = 1800, 1000, 8000
TWO_HOURS, FIFTY_HOURS = 1030, 25800  # utterances of hindi-read


def monophones(bench: Bench) -> None:
    """Each tool trains, aligns with its own model, and then handles one sentence from a cold start."""
    (corpus, seconds), tests = bench.wavs(HINDI, "hi"), {"on training speech": bench.wavs(HINDI, "hi", every=7)[0]}
    job, model = f"monophones, {seconds / 60:.0f} min", fresh(corpus / "ours")
    training = "train", corpus / "data", "--lang", "hi", "--gaussians", GAUSSIANS, *LENIENT
    ours = best_of(3, lambda: bench.ours(*training, "--out", fresh(model)))
    bench.report(job, "aspiration", ours, accuracy=accuracy.phone_errors(bench, model, "hi", tests))
    kaldi = bench.kaldi_scripts and peers.KaldiRecipe(bench, bench.kaldi_scripts, corpus)
    mono = f"steps/train_mono.sh --nj {{nj}} --totgauss {GAUSSIANS} data/train data/lang exp/mono"
    theirs = kaldi and best_of(3, lambda: kaldi.on(corpus, "train", mono))
    errors = accuracy.phone_errors(bench, kaldi.folder / "exp/mono", "hi", tests) if kaldi else ""
    bench.report(job, "Kaldi's scripts", theirs, ours, errors)
    stages = ["training:", "  - monophone:", "      subset: 0", f"      max_gaussians: {GAUSSIANS}"]
    write_lines(corpus / "mfa.yaml", stages)
    mfa_model = corpus / "lexicon.txt", corpus / "mfa.zip"
    theirs = peers.mfa(bench, "train", corpus / "audio", *mfa_model, "--config_path", corpus / "mfa.yaml")
    bench.report(job, "MFA", theirs, ours)
    _align(bench, model, kaldi, mfa_model)
    _one_sentence(bench, corpus, mfa_model)


def _align(bench: Bench, model: Path, kaldi: peers.KaldiRecipe | None, mfa_model: tuple[Path, Path]) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi", TWO_HOURS)
    job, common = f"align {seconds / 3600:.1f} h", (corpus / "data", "--lang", "hi", *LENIENT)
    ours = best_of(3, lambda: bench.ours("align", *common, "--model", model, "--out", fresh(corpus / "ours")))
    step = "steps/align_si.sh --nj {nj} data/two data/lang exp/mono exp/ali"
    theirs = kaldi and best_of(3, lambda: kaldi.on(corpus, "two", step))
    mfa = best_of(3, lambda: peers.mfa(bench, "align", corpus / "audio", *mfa_model, fresh(corpus / "mfa")))
    network = best_of(3, lambda: bench.ours("align", *common, "--out", fresh(corpus / "bundled")))
    to_ctm = "gunzip -c exp/ali/ali.*.gz | ali-to-phones --ctm-output exp/ali/final.mdl ark:- ali.ctm"
    count = kaldi and kaldi.shell(f"{to_ctm} && cut -d' ' -f1 ali.ctm | uniq | wc -l").printed.strip()

    def agreement(name: str) -> str:
        return accuracy.onsets(corpus / name, kaldi.folder / "ali.ctm") if kaldi else ""

    bench.report(job, "aspiration, with no --model", network, accuracy=agreement("bundled"))
    bench.report(job, "Kaldi's scripts, no TextGrids", theirs, network, f"{count} aligned" * bool(kaldi))
    bench.report(job, "MFA", mfa, network, agreement("mfa") if mfa else "")
    bench.report(job, "aspiration, a trained GMM", ours, accuracy=agreement("ours"))
    bench.report(job, "Kaldi's scripts, against that", theirs, ours)
    bench.report(job, "MFA, against that", mfa, ours)


def _one_sentence(bench: Bench, corpus: Path, mfa_model: tuple[Path, Path]) -> None:
    one, job = read_corpus(corpus / "data").utterances[1], "one sentence, cold"
    ours = best_of(3, lambda: bench.ours("score", one.audio, one.text, "--lang", "hi"))
    bench.report(job, "aspiration score", ours, accuracy=" ".join(ours.printed.split()[:2]))
    arguments = "align_one", one.audio, Path(one.audio).with_suffix(".lab"), *mfa_model, corpus / "one.TextGrid"
    theirs = best_of(3, lambda: peers.mfa(bench, *arguments))
    bench.report(job, "MFA, aligning only", theirs, ours)


def triphones(bench: Bench) -> None:
    corpus, seconds = bench.wavs("librispeech", "en", every=4)
    tests = {
        "on training speech": bench.wavs("librispeech", "en", every=44)[0],
        "on other sentences": bench.wavs("librispeech", "en", every=44, first=2)[0],
    }
    job, model = f"triphones, {seconds / 60:.0f} min", fresh(corpus / "ours")
    sizes = "--context", "tri", "--leaves", LEAVES, "--gaussians", TRI_GAUSSIANS
    ours = bench.ours("train", corpus / "data", "--lang", "en", *sizes, "--out", model)
    bench.report(job, "aspiration", ours, accuracy=accuracy.phone_errors(bench, model, "en", tests))
    kaldi = bench.kaldi_scripts and peers.KaldiRecipe(bench, bench.kaldi_scripts, corpus)
    steps = (  # as Kaldi's mini_librispeech recipe does it
        "utils/subset_data_dir.sh --shortest data/train $(($(wc -l <data/train/text) / 3)) data/short",
        "steps/train_mono.sh --boost-silence 1.25 --nj {nj} data/short data/lang exp/mono",
        "steps/align_si.sh --boost-silence 1.25 --nj {nj} data/train data/lang exp/mono exp/ali",
        f"steps/train_deltas.sh --boost-silence 1.25 {LEAVES} {TRI_GAUSSIANS} data/train data/lang exp/ali exp/tri",
    )
    theirs = kaldi and kaldi.on(corpus, "train", *steps)
    errors = accuracy.phone_errors(bench, kaldi.folder / "exp/tri", "en", tests) if kaldi else ""
    bench.report(job, "Kaldi's scripts", theirs, ours, errors)


def _compile_stream(bench: Bench, folder: Path) -> None:
    ids = {unit: number for unit, number in read_symbols(folder / "phones.txt").items() if unit[0] not in "<#"}
    bigram = (line.split() for _, line in numbered_lines(folder / "bigram.txt"))
    arcs = [f"{ids[a]} {ids[b]} {ids[b]} {ids[b]} {cost}" for a, b, cost in bigram]
    write_fst(folder / "L.fst", [*(f"0 0 {n} {n}" for n in ids.values()), "0"])
    write_fst(folder / "G.fst", [*(f"0 {n} {n} {n}" for n in ids.values()), *arcs, *map(str, ids.values())])
    peers.kaldi(bench, "compile-graph --self-loop-scale=0.1 tree final.mdl L.fst G.fst HCLG.fst", folder)


def _decode_stream(stream: str, vectors: str, out: str) -> str:
    return f"gmm-decode-faster --beam={streams.BEAM} {stream}/final.mdl {stream}/HCLG.fst {vectors} ark:/dev/null {out}"


def _stream_agreement(bench: Bench, corpus: Path, folder: Path) -> str:
    """Given the same features, the share of frames in which both decoders choose the same position."""
    utterances, hamm = read_corpus(corpus / "data").utterances[::20], streams.Hamm(folder)
    cepstra = [features.mfcc(features.normalise(audio.load(utterance))) for utterance in utterances]
    with (folder / "same.ark").open("wb") as ark:
        for number, own in enumerate(cepstra):
            append_matrix(ark, f"u{number}", features.add_deltas(own))
    ours, same = np.concatenate(list(map(hamm.decode, cepstra))), []
    for column, (stream, classes) in enumerate(streams.stream_classes().items()):
        to_units = f"ali-to-phones --per-frame {stream}/final.mdl ark:- ark,t:-"
        lines = peers.kaldi(bench, f"{_decode_stream(stream, 'ark:same.ark', 'ark:-')} | {to_units}", folder).printed
        ids = read_symbols(folder / stream / "phones.txt")
        position = {str(ids[name]): index for index, name in enumerate(classes)}
        theirs = [position.get(unit, streams.NO_POSITION) for line in lines.splitlines() for unit in line.split()[1:]]
        same.append(np.mean(ours[:, column] == theirs))
    return f"{np.mean(same):.1%} of frames as Kaldi decodes them"


def articulators(bench: Bench) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi")
    job, folder = f"eight streams, {seconds / 60:.0f} min", fresh(corpus / "streams")
    shutil.copytree(bundled.FOLDER / streams.FOLDER, folder)
    for stream in folder.iterdir():
        _compile_stream(bench, stream)
    ours = peers.script(bench, "in_process.py", "streams", corpus / "data")
    steps = [
        f"split -n l/$n/{peers.NJ} ../data/wav.scp | compute-mfcc-feats {' '.join(features.MFCC_CONF)} scp:- ark:- | "
        "apply-cmvn-sliding --center --cmn-window=2000 ark:- ark:- | add-deltas ark:- ark:feats.$n",
        *(_decode_stream(stream, "ark:feats.$n", "ark:ali.$n") for stream in streams.stream_classes()),
    ]
    start = f"for n in $(seq {peers.NJ}); do ({' && '.join(steps)}) & jobs+=($!); done"
    theirs = peers.kaldi(bench, start + "; for job in ${jobs[@]}; do wait $job; done", folder)
    bench.report(job, "aspiration", ours, accuracy=_stream_agreement(bench, corpus, folder))
    bench.report(job, "eight Kaldi decodes", theirs, ours)


def fifty_hours(bench: Bench) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi", FIFTY_HOURS)
    model, tests = fresh(corpus / "ours"), {"on training speech": bench.wavs(HINDI, "hi", every=7)[0]}
    ours = bench.ours("train", corpus / "data", "--lang", "hi", "--gaussians", GAUSSIANS, *LENIENT, "--out", model)
    errors = accuracy.phone_errors(bench, model, "hi", tests)
    bench.report(f"monophones, {seconds / 3600:.0f} h", "aspiration", ours, accuracy=errors)
