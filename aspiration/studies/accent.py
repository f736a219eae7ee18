"""Does the decoder hear an accent, or only a room? Phones changed for natives, clean and degraded, and learners."""

from collections import defaultdict
from functools import partial

import numpy as np

from aspiration.acoustics import degradations
from aspiration.acoustics.degradations import Change, unchanged
from aspiration.assess.scorer import Scorer
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded
from baseline_mfcc.kaldi.jobs import Jobs

NOISE_DB, DECAY_S, DIRECT_DB = 15, 0.4, 5


def noisy_room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return degradations.add_noise(degradations.reverberate(samples, DECAY_S, DIRECT_DB, rng), NOISE_DB, rng, slope=1)


def _changes(scorer: Scorer, change: Change, utterance: Utterance) -> list[int]:
    samples = change(audio.load(utterance), seeded(utterance.id))
    record = scorer.assess(samples, utterance.text, utt=utterance.id).record
    phones = [phone for word in record["words"] for phone in word["phones"]]
    changed = sum(phone["heard"] != phone["phone"] for phone in phones) + sum(
        len(w["inserted"]) for w in record["words"]
    )
    return [changed, len(phones), record["scores"]["overall"], 1]


def study_accent(natives: Corpus, learners: Corpus, scorer: Scorer, jobs: Jobs) -> Findings:
    groups = {
        "natives": (natives, unchanged),
        "natives, degraded": (natives, noisy_room),
        "learners": (learners, unchanged),
    }
    figures, by_speaker = {}, {}
    for name, (corpus, change) in groups.items():
        sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
        for utterance, counts in corpus.process(partial(_changes, scorer, change), jobs, name):
            sums[utterance.speaker] += counts
        rows = np.array(list(sums.values())).reshape(-1, 4)
        by_speaker[name], (changed, phones, overall, count) = rows[:, 0] / rows[:, 1], rows.sum(axis=0)
        if count:
            figures[name] = {
                "speakers": len(rows),
                "phones_changed": share(changed / phones),
                "lowest_speaker": share(by_speaker[name].min()),
                "highest_speaker": share(by_speaker[name].max()),
                "mean_overall": round(overall / count),
            }
    for name in figures.keys() - {"learners"} if "learners" in figures else ():
        figures[name]["auc_against_learners"] = (
            float(np.mean(np.sign(by_speaker["learners"][:, None] - by_speaker[name])) + 1) / 2
        )
    findings = Findings("Accent or room", f"{natives.name} against {learners.name}")
    note = (
        f"Degraded: reverberation of {DECAY_S} s, {DIRECT_DB} dB below the direct sound, and pink noise at "
        f"{NOISE_DB} dB."
    )
    findings.add("changed", "Share of phones heard as another, left out or added", figures, note)
    return findings
