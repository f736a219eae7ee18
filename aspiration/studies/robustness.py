"""A finished model on native speech that it never learned from: accuracy, calibration and sentence scores."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aspiration.acoustics import degradations
from aspiration.acoustics.degradations import Change, unchanged
from aspiration.assess.record_types import Record
from aspiration.assess.scorer import Scorer
from aspiration.evaluate import metrics
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES, UNRELIABLY_SPELLED, describe, is_plosive
from baseline_mfcc.lexicon.words import Word

CONDITIONS: dict[str, Change] = {
    "clean": unchanged,
    "white noise at 20 dB": lambda samples, rng: degradations.add_noise(samples, 20, rng),
    "MP3 at 32 kbit/s": lambda samples, _: degradations.compress(samples, "mp3", 32000),
    "8 kHz sampling": lambda samples, _: degradations.narrowband(samples),
    "voice raised by 1.25": lambda samples, _: degradations.shift_voice(samples, 1.25),
    "voice raised by 1.5": lambda samples, _: degradations.shift_voice(samples, 1.5),
}
PASS_MARK = 50


class Token(NamedTuple):
    kind: str
    aspirated: bool
    log_ratio: float  # NaN if the word was not heard
    unsure: bool
    speaker: str
    word: str


def _tokens(scorer: Scorer, condition: str, utterance: Utterance) -> list[Token]:
    samples = CONDITIONS[condition](audio.load(utterance), seeded(utterance.id))
    tokens = []
    for word in scorer.assess(samples, utterance.text, utt=utterance.id).record["words"]:
        first, row = word["phones"][0], describe(word["phones"][0]["phone"])
        if row.partner and first["phone"] not in UNRELIABLY_SPELLED:
            found = first.get("aspiration")
            tokens.append(
                Token(
                    row.kind,
                    row.aspirated,
                    found["log_ratio"] if found else np.nan,
                    not found or found["verdict"] == "unsure",
                    utterance.speaker,
                    word["text"],
                )
            )
    return tokens


def _accuracy(tokens: list[Token]) -> dict[str, Any]:
    """A word that was not heard counts as wrong."""
    kinds, aspirated, ratios, unsure, speakers, words = map(np.array, zip(*tokens, strict=True))
    correct, heard = np.where(aspirated, ratios > 0, ratios <= 0), ~np.isnan(ratios)
    bounds = metrics.interval(metrics.bootstrap(correct, aspirated, speakers, words)) or [np.nan, np.nan]
    figures = {
        "balanced": share(metrics.balanced_accuracy(correct, aspirated)),
        "from": share(bounds[0]),
        "to": share(bounds[1]),
    }
    figures |= {
        k: share(metrics.balanced_accuracy(correct[kinds == k], aspirated[kinds == k])) for k in PLOSIVE_CLASSES
    }
    return figures | {"ece": metrics.calibration_error(ratios[heard], aspirated[heard]), "unsure": share(unsure.mean())}


def flipped(word: Word) -> Word:
    def flip(phone: str) -> str:
        return describe(phone).partner or phone

    return Word(word.text, tuple(p._replace(phones=tuple(map(flip, p.phones))) for p in word.pronunciations))


def _probabilities(record: Record) -> list[float | None]:
    phones = [phone for word in record["words"] for phone in word["phones"] if is_plosive(phone["phone"])]
    return [phone.get("aspiration", {}).get("probability") for phone in phones]


def _sentences(scorer: Scorer, prompts: list[str], utterance: Utterance) -> dict[str, tuple[int, bool]]:
    """For each case, the overall score and whether a reason was given."""
    samples, words, rng = audio.load(utterance), scorer.lexicon.words(utterance.text), seeded(utterance.id)
    other = str(rng.choice([prompt for prompt in prompts if prompt != utterance.text] or prompts))
    records = {
        "right prompt": scorer.assess(samples, utterance.text).record,
        "every aspiration wrong": scorer.assess(samples, utterance.text, list(map(flipped, words))).record,
        "another prompt": scorer.assess(samples, other).record,
        "half read": scorer.assess(
            samples, f"{utterance.text} {other} {other}"[: 2 * len(utterance.text) + 1].rstrip("्")
        ).record,
        "noise": scorer.assess(degradations.add_noise(samples[::-1], -30, rng, slope=1), utterance.text).record,
    }
    moved = _probabilities(records["right prompt"]) != _probabilities(records["every aspiration wrong"])
    return {name: (r["scores"]["overall"], bool(r["reason"])) for name, r in records.items()} | {
        "moved": (moved, False)
    }


def study_robustness(corpus: Corpus, scorer: Scorer, jobs: Jobs, quick: bool) -> Findings:
    findings, figures, tokens = Findings("Out of the box", corpus.name), {}, []
    for condition in ["clean"] if quick else CONDITIONS:
        if tokens := [
            t for _, own in corpus.process(partial(_tokens, scorer, condition), jobs, condition) for t in own
        ]:
            figures[condition] = _accuracy(tokens)
    counts = [
        f"{k.replace('_', ' ')}s {sum(t.kind == k for t in tokens)} ({sum(t.aspirated for t in tokens if t.kind == k)})"
        for k in PLOSIVE_CLASSES
    ]
    findings.add("aspiration", "Word-initial plosives", figures, f"Tokens (aspirated): {', '.join(counts)}.")
    prompts = sorted({utterance.text for utterance in corpus.usable()})
    if not quick and (
        rows := [row for _, row in corpus.process(partial(_sentences, scorer, prompts), jobs, "Sentences")]
    ):
        cases = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        note = (
            f"Flipping the prompt's aspiration changed a probability in {cases.pop('moved')[:, 0].sum()} of "
            f"{len(rows)} utterances."
        )
        summary = {
            name: {
                "median": round(np.median(own[:, 0])),
                "50_or_more": share(np.mean(own[:, 0] >= PASS_MARK)),
                "reason_given": share(own[:, 1].mean()),
            }
            for name, own in cases.items()
        }
        findings.add("sentences", "Overall scores", summary, note)
    return findings
