"""Measuring and scoring."""

import json
from importlib.util import find_spec

import accuracy
import peers
from harness import HINDI, LENIENT, Bench, best_of, fresh


def measure(bench: Bench) -> None:
    corpus, job = bench.wavs(HINDI, "hi")[0], "landmarks and features"
    common, grids, out = (corpus / "data", "--lang", "hi", *LENIENT), fresh(corpus / "grids"), fresh(corpus / "measure")
    bench.ours("align", *common, "--out", grids)
    paper = best_of(3, lambda: peers.script(bench, "paper_features.py", corpus / "data", grids, out / "paper.csv"))
    bench.report(job, "the paper's, by library", paper, accuracy=accuracy.vot_separation(out / "paper.csv", "vot"))
    whole = best_of(3, lambda: bench.ours("measure", *common, "--alignments", grids, "--out", fresh(out)))
    bench.report(job, "aspiration measure", whole, accuracy=accuracy.vot_separation(out / "tokens.csv", "lag_vot_ms"))
    if not find_spec("parselmouth"):
        return bench.report(job, "Praat", None)
    theirs = best_of(3, lambda: peers.script(bench, "praat_features.py", corpus / "data", grids, out / "praat.csv"))
    bench.report(job, "Praat, against the paper's", theirs, paper, accuracy.vot_separation(out / "praat.csv", "vot"))
    bench.report(job, "Praat, against measure", theirs, whole)


def score(bench: Bench) -> None:
    loaded = {"marathi-words": "mr", "hindi-commonvoice": "hi", "timit-sample": "en", "indian-english": "en"}
    for name, lang in loaded.items():
        timing = peers.script(bench, "in_process.py", "warm", bench.data / name, lang)
        seconds, length, records = json.loads(timing.printed)
        job = f"score {length:.1f} s of {name}, loaded"
        bench.report(job, "Python API", timing._replace(seconds=seconds), accuracy=accuracy.verdicts(records))
    for name, lang, every in (HINDI, "hi", 1), ("librispeech", "en", 8):
        corpus, seconds = bench.wavs(name, lang, every=every)
        for flag in "--report", "--no-report":
            ours = bench.ours("score", corpus / "data", "--lang", lang, flag, "--out", out := fresh(corpus / "scores"))
            figures = f"{seconds / ours.seconds:.0f}x real time; {accuracy.scored(out)}"
            bench.report(f"score {seconds / 60:.0f} min of {name}", f"aspiration {flag}", ours, accuracy=figures)


def variants(bench: Bench) -> None:
    timing = peers.script(bench, "in_process.py", "variants", bench.data / "timit-sample")
    together, alone, count = timing.printed.split()
    job, ours = f"{count} variants, search only", timing._replace(seconds=float(together))
    bench.report(job, "one graph", ours)
    bench.report(job, "each alone", timing._replace(seconds=float(alone)), ours)


def wav2vec2(bench: Bench) -> None:
    corpus, seconds = bench.wavs("librispeech", "en", every=24)
    job, out = f"{seconds / 60:.0f} min of librispeech", fresh(corpus / "scores")
    ours = bench.ours("score", corpus / "data", "--lang", "en", "--out", out)
    bench.report(job, "aspiration score", ours, accuracy=accuracy.scored(out))
    theirs = peers.script(bench, "ctc_alignment.py", corpus / "data") if find_spec("transformers") else None
    bench.report(job, "wav2vec2-base in torch, aligning only", theirs, ours)


def scaling(bench: Bench) -> None:
    corpora = [bench.wavs(HINDI, "hi", count)[0] / "data" for count in (122, 1220)]
    for command in "align", "measure", "score":
        out = bench.work / "scaled"
        small, large = (bench.ours(command, data, "--lang", "hi", *LENIENT, "--out", fresh(out)) for data in corpora)
        growth = f"{large.seconds / small.seconds:.1f}x the time, {large.megabytes / small.megabytes:.2f}x the memory"
        bench.report(f"{command}, 1220 utterances against 122", "aspiration", large, accuracy=growth)
