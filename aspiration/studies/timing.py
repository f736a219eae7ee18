"""Landmarks and phone boundaries against people's marks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from aspiration.acoustics import contours
from aspiration.acoustics.landmarks import paper_landmarks, unvoiced_onsets
from aspiration.acoustics.learned_landmarks import fused_landmarks, landmark_chances
from aspiration.align.aligner import Aligner
from aspiration.align.tokens import excerpts_of
from aspiration.studies.findings import Findings, share
from aspiration.training import landmarks as learning
from aspiration.training.landmark_marks import Marked, match_marks, read_marked
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm.labels import to_phones
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.runtime.errors import InputError

FOLDS = 3
Errors = dict[str, list[np.ndarray]]  # by case: each token's burst and vowel-onset errors in ms


def _fold_errors(aligner: Aligner, marked: Sequence[tuple[str, int, Marked]], fold: int) -> Errors:
    rng = np.random.default_rng(fold)
    errors: Errors = defaultdict(list)
    copies = learning.varied([found for _, group, found in marked if group != fold], rng)
    tree, network = learning.learn_tree(*copies), learning.learn_network(*copies, rng)
    for name, _, (utterance, samples, plosives, marks_s) in (entry for entry in marked if entry[1] == fold):
        # The corpus's own release boundary is the answer, so it is hidden.
        starts = {"its alignments": ([replace(p, release=None) for p in plosives], marks_s)}
        starts["audio and text"] = match_marks(aligner(utterance).plosives, [Interval(a, b, "") for a, b in marks_s])
        for start, (found, marks) in starts.items():
            rows = [index for index, plosive in enumerate(found) if plosive.kind == "unvoiced_stop"]
            missed = np.full((max(0, sum(p.kind == "unvoiced_stop" for p in plosives) - len(rows)), 2), np.nan)
            methods = {"paper's": np.zeros((0, 2)), "ours": np.zeros((0, 2))}
            if rows:
                excerpts = excerpts_of(samples, [found[index] for index in rows])
                power, by_tree = contours.wideband(excerpts.samples), unvoiced_onsets(excerpts, tree)
                learned = fused_landmarks(excerpts, power, landmark_chances(excerpts, power, network), by_tree)
                for method, times in ("paper's", paper_landmarks(excerpts, by_tree)), ("ours", learned):
                    methods[method] = 1000 * (np.column_stack(list(map(excerpts.seconds, times))) - marks[rows])
            for method, differences in methods.items():
                errors[f"{name}, from {start}, {method}"] += [differences, missed]
    return errors


def _within(errors: np.ndarray) -> dict[str, Any]:
    """A marked stop that the aligner did not find is NaN, and counts as a miss."""
    measures = {"burst": errors[:, 0], "vowel_onset": errors[:, 1], "vot": errors[:, 1] - errors[:, 0]}
    shares = {f"{n}_{ms}_ms": share(np.mean(np.abs(e) <= ms)) for n, e in measures.items() for ms in (5, 10)}
    return {"stops": len(errors), **shares}


def _onset_errors(aligner: Aligner, utterance: Utterance) -> list[float]:
    ours = list(replace(aligner, blind=False).align(utterance)[1].spoken())
    theirs = to_phones(read_labels(utterance, ".phn"), read_phone_map("timit"))
    pairs = pair_up([phone.phone for phone in ours], [phone.phone for phone in theirs])
    return [1000 * (ours[i].start - theirs[j].start) for i, j in pairs if i is not None and j is not None]


def study_timing(corpora: Sequence[Corpus], aligner: Aligner, jobs: Jobs, landmarks: bool) -> Findings:
    findings = Findings("Timing against people's marks", ", ".join(corpus.name for corpus in corpora))
    onsets = {}
    for corpus in (corpus for corpus in corpora if corpus.layout == "TIMIT"):
        errors = np.array(
            [e for _, own in corpus.process(partial(_onset_errors, aligner), jobs, "Aligning") for e in own]
        )
        onsets[corpus.name] = {
            "phones": len(errors),
            "mean_ms": float(np.abs(errors).mean()),
            "median_ms": float(np.median(np.abs(errors))),
            "bias_ms": float(errors.mean()),
            "within_20_ms": share(np.mean(np.abs(errors) <= 20)),
        }
    findings.add("onsets", "Phone onsets", onsets, "Over phones that an edit alignment pairs with a labelled one.")
    if landmarks:
        # A corpus that is not TIMIT does not say who speaks, so it is held out whole.
        named = [
            (c.name, m.utterance.speaker if c.layout == "TIMIT" else c.name, m) for c in corpora for m in read_marked(c)
        ]
        speakers = sorted({speaker for _, speaker, _ in named})
        if len(speakers) < 2:
            raise InputError("Too few speakers: cross-validating the landmarks needs marks from two. Add a corpus.")
        marked = [(name, speakers.index(speaker) % FOLDS, found) for name, speaker, found in named]
        folds = list(jobs.map(partial(_fold_errors, aligner, marked), range(min(FOLDS, len(speakers))), "Folds"))
        cases = sorted({case for errors_of in folds for case in errors_of})
        figures = {case: _within(np.concatenate([e for fold in folds for e in fold.get(case, [])])) for case in cases}
        findings.add("landmarks", f"Voiceless stops within 5 and 10 ms, in {FOLDS} folds by speaker", figures)
    return findings
