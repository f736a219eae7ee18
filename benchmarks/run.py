"""Time aspiration beside its peers: the same audio, the same cores, whole processes. See docs/results.md."""

import argparse
import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import peers
from harness import Bench, Timing

from aspiration import bundled
from aspiration.detectors.registry import neural_installed
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.files import numbered_lines, write_lines
from baseline_mfcc.hmm import streams
from baseline_mfcc.hmm.lang_dir import write_fst
from baseline_mfcc.kaldi.model_files import read_symbols

HINDI, GAUSSIANS, LEAVES, TRI_GAUSSIANS = "hindi-read", 1800, 1000, 8000
TWO_HOURS, FIFTY_HOURS = 1030, 25800  # utterances of hindi-read
LENIENT = "--max-failed", "0.1"


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def phone_errors(bench: Bench, model: Path, test: Path, lang: str) -> str:
    """Every model goes through the same null-grammar decoding."""
    out = fresh(bench.work / "decode")
    bench.ours("decode", test / "data", "--lang", lang, "--model", model, "--out", out)
    return f"phone errors {json.loads((out / 'results.json').read_text())['phone_error_rate']:.1f}%"


def train_and_align(bench: Bench) -> None:
    (corpus, seconds), test = bench.wavs(HINDI, "hi"), bench.wavs(HINDI, "hi", every=7)[0]
    job, model = f"monophones, {seconds / 60:.0f} min", fresh(corpus / "ours")
    ours = bench.ours("train", corpus / "data", "--lang", "hi", "--gaussians", GAUSSIANS, "--out", model, *LENIENT)
    bench.report(job, "aspiration", ours, accuracy=phone_errors(bench, model, test, "hi"))
    kaldi = bench.kaldi_scripts and peers.KaldiRecipe(bench, bench.kaldi_scripts, corpus)
    mono = f"steps/train_mono.sh --nj {{nj}} --totgauss {GAUSSIANS} data/train data/lang exp/mono"
    theirs = kaldi and kaldi.on(corpus, "train", mono)
    bench.report(
        job,
        "Kaldi's scripts",
        theirs,
        ours,
        phone_errors(bench, kaldi.folder / "exp/mono", test, "hi") if kaldi else "",
    )
    write_lines(
        corpus / "mfa.yaml", ["training:", "  - monophone:", "      subset: 0", f"      max_gaussians: {GAUSSIANS}"]
    )
    lexicon, archive = corpus / "lexicon.txt", corpus / "mfa.zip"
    bench.report(
        job,
        "MFA",
        peers.mfa(bench, "train", corpus / "audio", lexicon, archive, "--config_path", corpus / "mfa.yaml"),
        ours,
    )

    longer, seconds = bench.wavs(HINDI, "hi", TWO_HOURS)
    job = f"align {seconds / 3600:.1f} h"
    ours = bench.ours(
        "align", longer / "data", "--lang", "hi", "--model", model, "--out", fresh(longer / "ours"), *LENIENT
    )
    bench.report(job, "aspiration", ours, accuracy=ours.printed.rpartition(": ")[2].strip())
    steps = (
        "steps/align_si.sh --nj {nj} data/two data/lang exp/mono exp/ali",
        "gunzip -c exp/ali/ali.*.gz | copy-int-vector ark:- ark,t:- | wc -l",
    )
    theirs = kaldi and kaldi.on(longer, "two", *steps)
    bench.report(
        job,
        "Kaldi's scripts, no TextGrids",
        theirs,
        ours,
        f"aligned {theirs.printed.split()[-1]} utterances" if theirs else "",
    )
    bench.report(job, "MFA", peers.mfa(bench, "align", longer / "audio", lexicon, archive, fresh(longer / "mfa")), ours)

    one, job = read_corpus(corpus / "data").utterances[1], "one sentence, cold"
    ours = min(
        (bench.ours("score", one.audio, one.text, "--lang", "hi") for _ in range(3)), key=lambda timing: timing.seconds
    )
    bench.report(job, "aspiration score", ours)
    arguments = "align_one", one.audio, Path(one.audio).with_suffix(".lab"), lexicon, archive, corpus / "one.TextGrid"
    bench.report(
        job,
        "MFA, aligning only",
        bench.mfa and min(filter(None, (peers.mfa(bench, *arguments) for _ in range(2)))),
        ours,
    )


def triphones(bench: Bench) -> None:
    (corpus, seconds), test = bench.wavs("librispeech", "en", every=4), bench.wavs("librispeech", "en", every=44)[0]
    job, model = f"triphones, {seconds / 60:.0f} min", fresh(corpus / "ours")
    sizes = "--context", "tri", "--leaves", LEAVES, "--gaussians", TRI_GAUSSIANS
    ours = bench.ours("train", corpus / "data", "--lang", "en", *sizes, "--out", model)
    bench.report(job, "aspiration", ours, accuracy=phone_errors(bench, model, test, "en"))
    kaldi = bench.kaldi_scripts and peers.KaldiRecipe(bench, bench.kaldi_scripts, corpus)
    steps = (  # as Kaldi's mini_librispeech recipe does it
        "utils/subset_data_dir.sh --shortest data/train $(($(wc -l <data/train/text) / 3)) data/short",
        "steps/train_mono.sh --boost-silence 1.25 --nj {nj} data/short data/lang exp/mono",
        "steps/align_si.sh --boost-silence 1.25 --nj {nj} data/train data/lang exp/mono exp/ali",
        f"steps/train_deltas.sh --boost-silence 1.25 {LEAVES} {TRI_GAUSSIANS} data/train data/lang exp/ali exp/tri",
    )
    theirs = kaldi and kaldi.on(corpus, "train", *steps)
    bench.report(
        job, "Kaldi's scripts", theirs, ours, phone_errors(bench, kaldi.folder / "exp/tri", test, "en") if kaldi else ""
    )


def measure(bench: Bench) -> None:
    corpus, job = bench.wavs(HINDI, "hi", every=2)[0], "landmarks and features"
    common, grids = (corpus / "data", "--lang", "hi", *LENIENT), fresh(corpus / "grids")
    bench.ours("align", *common, "--out", grids)
    ours = bench.ours("measure", *common, "--alignments", grids, "--out", fresh(corpus / "measure"))
    bench.report(job, "aspiration", ours, accuracy=ours.printed.rpartition(": ")[2].strip())
    theirs = peers.script(bench, "praat_features.py", corpus / "data", grids) if find_spec("parselmouth") else None
    bench.report(job, "Praat", theirs, ours, theirs.printed.strip() if theirs else "")


def score(bench: Bench) -> None:
    bench.report("--help", "aspiration", min(bench.ours("--help") for _ in range(3)))
    for name, lang in (
        ("marathi-words", "mr"),
        ("hindi-commonvoice", "hi"),
        ("timit-sample", "en"),
        ("indian-english", "en"),
    ):
        timing = peers.script(bench, "in_process.py", "warm", bench.data / name, lang)
        seconds, length = map(float, timing.printed.split())
        bench.report(f"score {length:.1f} s of {name}, loaded", "Python API", timing._replace(seconds=seconds))
    for name, lang, every in (HINDI, "hi", 1), ("librispeech", "en", 8):
        corpus, seconds = bench.wavs(name, lang, every=every)
        for flag in "--report", "--no-report":
            ours = bench.ours("score", corpus / "data", "--lang", lang, flag, "--out", fresh(corpus / "scores"))
            bench.report(
                f"score {seconds / 60:.0f} min of {name}",
                f"aspiration {flag}",
                ours,
                accuracy=f"{seconds / ours.seconds:.0f}x real time",
            )


def variants(bench: Bench) -> None:
    timing = peers.script(bench, "in_process.py", "variants", bench.data / "timit-sample")
    together, alone, count = timing.printed.split()
    job, ours = f"{count} variants, search only", timing._replace(seconds=float(together))
    bench.report(job, "one graph", ours)
    bench.report(job, "each alone", timing._replace(seconds=float(alone)), ours)


def articulators(bench: Bench) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi", every=2)
    job, folder, commands = f"eight streams, {seconds / 60:.0f} min", fresh(corpus / "streams"), []
    ours = peers.script(bench, "in_process.py", "streams", corpus / "data")
    bench.report(job, "aspiration", ours)
    shutil.copytree(bundled.FOLDER / streams.FOLDER, folder)
    for stream in sorted(folder.iterdir()):
        ids = {unit: number for unit, number in read_symbols(stream / "phones.txt").items() if unit[0] not in "<#"}
        arcs = [
            f"{ids[a]} {ids[b]} {ids[b]} {ids[b]} {c}"
            for a, b, c in (x.split() for _, x in numbered_lines(stream / "bigram.txt"))
        ]
        write_fst(stream / "L.fst", [*(f"0 0 {n} {n}" for n in ids.values()), "0"])
        write_fst(stream / "G.fst", [*(f"0 {n} {n} {n}" for n in ids.values()), *arcs, *map(str, ids.values())])
        peers.kaldi(bench, "compile-graph tree final.mdl L.fst G.fst HCLG.fst", stream)
        commands.append(
            f"gmm-decode-faster --beam={streams.BEAM} {stream.name}/final.mdl {stream.name}/HCLG.fst "
            "ark:feats.$n ark:/dev/null ark:ali.$n"
        )
    shard = (
        f"split -n l/$n/{peers.NJ} ../data/wav.scp | compute-mfcc-feats --dither=0 --use-energy=false scp:- "
        "ark:- | apply-cmvn-sliding --center --cmn-window=2000 ark:- ark:- | add-deltas ark:- ark:feats.$n"
    )
    loop = (
        f"for n in $(seq {peers.NJ}); do ({' && '.join([shard, *commands])}) & jobs+=($!); done; for job in "
        f"${{jobs[@]}}; do wait $job; done"
    )
    bench.report(job, "eight Kaldi decodes", peers.kaldi(bench, loop, folder), ours)


def neural(bench: Bench) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi", every=20)
    job, ours = f"neural, {seconds / 60:.1f} min", None
    if neural_installed():
        ours = bench.ours(
            "score", corpus / "data", "--lang", "hi", "--detector", "neural", "--out", fresh(corpus / "scores")
        )
    bench.report(job, "aspiration score", ours)
    bench.report(
        job, "all 12 layers, float32", ours and peers.script(bench, "in_process.py", "wav2vec2", corpus / "data"), ours
    )


def scaling(bench: Bench) -> None:
    for command in "align", "measure", "score":
        small, large = (
            bench.ours(
                command,
                bench.wavs(HINDI, "hi", n)[0] / "data",
                "--lang",
                "hi",
                *LENIENT,
                "--out",
                fresh(bench.work / "scaled"),
            )
            for n in (60, 600)
        )
        growth = f"{large.seconds / small.seconds:.1f}x the time, {large.megabytes / small.megabytes:.2f}x the memory"
        bench.report(f"{command}, 600 utterances against 60", "aspiration", large, accuracy=growth)


def fifty_hours(bench: Bench) -> None:
    corpus, seconds = bench.wavs(HINDI, "hi", FIFTY_HOURS)
    timing: Timing = bench.ours("train", corpus / "data", "--lang", "hi", *LENIENT, "--out", fresh(corpus / "ours"))
    bench.report(f"monophones, {seconds / 3600:.0f} h", "aspiration", timing)


def main() -> None:
    jobs = {
        job.__name__: job
        for job in (train_and_align, triphones, measure, score, variants, articulators, neural, scaling, fifty_hours)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds hindi-read, librispeech and the test corpora")
    parser.add_argument("--kaldi-scripts", type=Path, help="egs/wsj/s5 of a Kaldi checkout")
    parser.add_argument("--mfa", type=Path, default=shutil.which("mfa"), help="the Montreal Forced Aligner's program")
    parser.add_argument("--work", type=Path, default=Path("exp/benchmarks"), help="a scratch folder")
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.data, options.work.absolute(), options.kaldi_scripts, options.mfa)
    for name in options.only:
        jobs[name](bench)
    print(bench.table())


if __name__ == "__main__":
    main()
