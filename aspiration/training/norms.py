"""Native speakers' norms: phone durations, pace, pitch range, the cues of stress, and plosives' measures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from aspiration import bundled
from aspiration.align.aligner import Aligner
from aspiration.assess.prosody import Norms, Prosody, duration_keys, length, measure_prosody
from aspiration.measurements import Measurements, measure
from aspiration.nets.fitting import softmax
from baseline_mfcc.corpus.records import Utterance, evenly
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import is_vowel
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.train.sources import Source

T = TypeVar("T")
MOST_UTTERANCES = 400  # of each language
FEWEST_EXAMPLES = 8
PLOSIVE_MEASURES = ("lag_vot_ms", "h1_h2_db")
PERCENTILES = (5, 25, 50, 75, 95)
SUMMARISED = ("tempo", "unevenness", "pause_share", "pitch_range_st")


def _measure(norms: Norms, aligner: Aligner, utterance: Utterance) -> tuple[Prosody, Measurements]:
    speech = aligner(utterance)
    return measure_prosody(speech.samples, speech.alignment, norms), measure(speech, brief=True)


def _log_durations(alignments: Sequence[Alignment]) -> dict[str, float]:
    """By `duration_key`; by phone alone; for any vowel (`V`, `V#`); and for any phone (the empty key)."""
    found = defaultdict(list)
    for alignment in alignments:
        for phone, key in zip(alignment.spoken(), duration_keys(alignment), strict=True):
            for name in {key, "", *["V" + "#" * key.endswith("#")] * is_vowel(phone.phone)}:
                found[name].append(np.log(length(phone)))
    enough = {key: values for key, values in sorted(found.items()) if len(values) >= FEWEST_EXAMPLES}
    return dict.fromkeys(["V", "V#"], float(np.mean(found[""]))) | {
        k: round(float(np.mean(v)), 3) for k, v in enough.items()
    }


def _stress_weights(measured: Sequence[Prosody]) -> list[float] | None:
    """A conditional logit: which syllable of a word is stressed, from its length, level and pitch."""
    from scipy.optimize import minimize

    words = []
    for prosody in measured:
        owners = np.array([syllable.word for syllable in prosody.syllables])
        stressed = np.array([syllable.vowel.stress == 1 for syllable in prosody.syllables])
        for rows in (owners == word for word in set(owners.tolist())):
            if rows.sum() > 1 and stressed[rows].sum() == 1:
                words.append((prosody.cues[rows], int(stressed[rows].argmax())))

    def loss(weights: np.ndarray) -> float:
        return -float(np.mean([np.log(softmax(cues @ weights)[at]) for cues, at in words[:2000]]))

    return minimize(loss, np.zeros(3), tol=1e-3).x.round(3).tolist() if words else None


def _plosives(measured: Sequence[Measurements]) -> dict[str, Any]:
    """PERCENTILES of each measure, by class and then by `aspirated` or `unaspirated`."""
    found = defaultdict(list)
    for own in measured:
        for p, values in zip(own.plosives, np.column_stack(list(map(own.column, PLOSIVE_MEASURES))), strict=True):
            if p.opens and p.counts:
                found[p.kind, "aspirated" if p.aspirated else "unaspirated"].append(values)
    norms: dict[str, Any] = defaultdict(dict)
    for (kind, side), values in sorted(found.items()):
        norms[kind][side] = dict(
            zip(PLOSIVE_MEASURES, np.percentile(values, PERCENTILES, axis=0).T.round(1).tolist(), strict=True)
        )
    return norms


def _over_corpora(
    sources: Sequence[Source], model: Model, function: Callable[[Aligner, Utterance], T], jobs: Jobs, label: str
) -> list[T]:
    found = []
    for corpus, lexicon in sources:
        chosen = evenly(corpus.usable(), MOST_UTTERANCES // len(sources) + 1)
        each = partial(function, Aligner.as_in_scoring(model, lexicon))
        found += [own for _, own in corpus.process(each, jobs, label, chosen)]
    if not found:
        raise InputError(f"No utterance of {sources[0].corpus.path} could be aligned. Run `aspiration check` on it.")
    return found


def _language_norms(sources: Sequence[Source], model: Model, jobs: Jobs) -> dict[str, Any]:
    norms: dict[str, Any] = {"log_durations": _log_durations(_over_corpora(sources, model, _align, jobs, "Durations"))}
    found = _over_corpora(sources, model, partial(_measure, norms), jobs, "Norms")
    figures = [prosody.figures() for prosody, _ in found]
    for name in SUMMARISED:
        values = [own[name] for own in figures]
        norms[name] = [round(float(np.mean(values)), 3), round(float(np.std(values)) + 0.01, 3)]
    norms["stress_weights"] = _stress_weights([prosody for prosody, _ in found])
    norms["plosives"] = _plosives([measured for _, measured in found])
    return norms | {"learned_for": bundled.phones_checksum(model.folder)}


def learn_norms(sources: Sequence[Source], model: Model, jobs: Jobs) -> dict[str, Any]:
    """By language, from all its corpora. One with no stress in its lexicon borrows another's weights for the cues."""
    by_language = defaultdict(list)
    for source in sources:
        by_language[source.lexicon.language.code].append(source)
    languages = {code: _language_norms(own, model, jobs) for code, own in by_language.items()}
    shared = next((norms["stress_weights"] for norms in languages.values() if norms["stress_weights"]), [1, 0.1, 0])
    return {code: norms | {"stress_weights": norms["stress_weights"] or shared} for code, norms in languages.items()}


def _align(aligner: Aligner, utterance: Utterance) -> Alignment:
    return aligner.align(utterance)[1]
