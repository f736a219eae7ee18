"""Every command, on a word, a paragraph and a corpus."""

import shutil
from collections.abc import Callable
from pathlib import Path

from harness import LENIENT, Bench, best_of, fresh

from aspiration import bundled
from baseline_mfcc.corpus.kaldi_dir import write_kaldi_dir
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import evenly
from baseline_mfcc.runtime.files import read_table, write_table

# A name, its corpus and language, and how many of its utterances.
SIZES = ("word", "marathi-words", "mr", 1), ("paragraph", "indian-english", "en", 1)
SIZES += (("70 sentences", "hindi-commonvoice", "hi", 70),)


def _part(bench: Bench, name: str, count: int) -> Path:
    folder = bench.work / "parts" / f"{name}-{count}"
    write_kaldi_dir(folder, evenly(read_corpus(bench.data / name).utterances[::-1], count)[:count])
    if (bench.data / name / "scores.json").exists():
        shutil.copy(bench.data / name / "scores.json", folder)
    return folder


def _timer(bench: Bench, job: str) -> Callable[..., None]:
    def time(command: str, *arguments: object) -> None:
        bench.report(job, command, bench.ours(*command.split(), *arguments))

    return time


def commands(bench: Bench) -> None:
    bench.report("no input", "--help", best_of(3, lambda: bench.ours("--help")))
    _timer(bench, "no input")("kaldi")
    out = bench.work / "out"
    for size, name, lang, count in SIZES:
        corpus, time = _part(bench, name, count), _timer(bench, size)
        time("check", corpus, "--lang", lang, *LENIENT)
        for command in "train", "align", "decode", "measure", "score", "listening-test export":
            time(command, corpus, "--lang", lang, "--out", fresh(out), *LENIENT)
        if count == 1:
            time("variants", read_corpus(corpus).utterances[0].text, "--lang", lang)
    labels = [(row["clip"], row["target"]) for row in read_table(out / "key.csv", [["clip"], ["target"]])]
    write_table(out / "sheet.csv", ["clip", "label"], labels)
    time("listening-test agree", out, out / "sheet.csv", out / "sheet.csv")
    time("compare", corpus, "--lang", "hi", "--detector", "contour", "--out", fresh(out), *LENIENT)
    time("study robustness", corpus, "--lang", "hi", "--quick", "--out", fresh(out))


def experiments(bench: Bench) -> None:
    """What the recipes call. The models that this learns are thrown away."""
    out, model, timit = bench.work / "out", fresh(bench.work / "learned"), bench.data / "timit-sample"
    hindi, rated, time = (
        _part(bench, "hindi-read", 100),
        _part(bench, "speechocean", 100),
        _timer(bench, "80 sentences"),
    )
    time("study timing", timit, "--no-landmarks", "--out", fresh(out))
    for study in "planted", "phone-sets", "articulators":
        time(f"study {study}", timit, "--out", fresh(out))
    time("study accent", timit, _part(bench, "indian-english", 4), "--out", fresh(out))
    time("learn phone-sets", timit, hindi, "--out", fresh(out))
    time("learn landmarks", f"en:{timit}", "--model", fresh(out))
    time = _timer(bench, "100 sentences")
    time("evaluate", rated, "--out", fresh(out))
    time("learn split", rated, "--out", fresh(out))
    shutil.copytree(bundled.FOLDER, model, ignore=shutil.ignore_patterns("*.npz", "norms.json", "streams"))
    for part in "network", "norms", "streams", "detector":
        time(f"learn {part}", f"hi:{hindi}", "--model", model)
    time("learn scores", rated, "--model", model)
