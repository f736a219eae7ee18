"""Does the decoder hear an accent, or only a room? Phones changed for natives, clean and degraded, and learners."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from aspiration.acoustics.degradations import Change, unchanged
from aspiration.acoustics.noisy_room import DECAY_S, DIRECT_DB, NOISE_DB, noisy_room
from aspiration.assess.scorer import Scorer
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded
from baseline_mfcc.kaldi.jobs import Jobs


def _count(scorer: Scorer, change: Change, utterance: Utterance) -> Counter[str]:
    samples = change(audio.load(utterance), seeded(utterance.id))
    record = scorer.assess(samples, utterance.text, utt=utterance.id).record
    counts = Counter(readings=1, overall=record["scores"]["overall"], words=len(record["words"]))
    for word in record["words"]:
        counts["marked"] += bool(word["error"])
        counts["phones"] += len(word["phones"])
        counts["changed"] += len(word["inserted"]) + sum(phone["heard"] != phone["phone"] for phone in word["phones"])
    return counts


def _figures(speakers: Sequence[Counter[str]]) -> dict[str, Any]:
    counts, changed = sum(speakers, Counter[str]()), _changed(speakers)
    return {
        "speakers": len(speakers),
        "words_marked": share(counts["marked"] / counts["words"]),
        "phones_changed": share(counts["changed"] / counts["phones"]),
        "lowest_speaker": share(changed.min()),
        "highest_speaker": share(changed.max()),
        "mean_overall": round(counts["overall"] / counts["readings"]),
    }


def _changed(speakers: Sequence[Counter[str]]) -> np.ndarray:
    return np.array([counts["changed"] / counts["phones"] for counts in speakers])


def study_accent(natives: Corpus, learners: Corpus, scorer: Scorer, jobs: Jobs) -> Findings:
    groups = {
        "natives": (natives, unchanged),
        "natives, degraded": (natives, noisy_room),
        "learners": (learners, unchanged),
    }
    speakers = {}
    for name, (corpus, change) in groups.items():
        sums: dict[str, Counter[str]] = defaultdict(Counter)
        for utterance, counts in corpus.process(partial(_count, scorer, change), jobs, name):
            sums[utterance.speaker].update(counts)
        if sums:
            speakers[name] = list(sums.values())
    figures = {name: _figures(own) for name, own in speakers.items()}
    for name in figures.keys() - {"learners"} if "learners" in figures else ():
        signs = np.sign(_changed(speakers["learners"])[:, None] - _changed(speakers[name]))
        figures[name]["auc_against_learners"] = float(signs.mean() + 1) / 2
    findings = Findings("Accent or room", f"{natives.name} against {learners.name}")
    note = (
        f"Degraded: reverberation of {DECAY_S} s, {DIRECT_DB} dB below the direct sound, and pink noise at "
        f"{NOISE_DB} dB."
    )
    findings.add("changed", "Words marked, and phones heard as another, left out or added", figures, note)
    return findings
