"""Tepperman and Narayanan's experiment: articulator streams, and a nearest-mean rule for each error."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aspiration.align.goodness import Rivals
from aspiration.assess.hamm_classifier import NearestMean, pair_name
from aspiration.evaluate import metrics, planting
from aspiration.evaluate.judgements import DOUBTED_BELOW, WRONG_BELOW, Judgement
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment
from baseline_mfcc.hmm.labels import to_phones
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.hmm.streams import NO_POSITION, Hamm, PosteriorStreams, expected_streams, phone_averages
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.articulators import stream_classes
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.rules import Rule
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Lexicon, Word

SPLITS, FEWEST_TOKENS = 3, 3
PLANTINGS = 4  # of each utterance
SYSTEMS = ("hamm", "network")
ANY_ERROR = "?"


@dataclass(frozen=True)
class Token:
    phone: str
    said: str  # the phone itself if it was right
    vectors: tuple[np.ndarray, ...]  # by system
    decoded: str  # what the variant decoder chose for it


@dataclass(frozen=True)
class Analyser:
    model: Model
    lexicon: Lexicon
    hamm: Hamm
    rules: Sequence[Rule]
    judgements: Mapping[str, Judgement] | None  # without them, errors are planted
    timit: bool

    def __call__(self, utterance: Utterance) -> tuple[np.ndarray, list[Token]]:
        """Counts of frames, (system, stream, class, right or any), and the tokens."""
        samples = features.normalise(audio.load(utterance))
        evidence, rivals = self.model.listen(samples), Rivals(self.model, sorted(self.lexicon.phones()))
        states, network = rivals.state_scores(evidence), PosteriorStreams(rivals.labels)
        decoded = self.hamm.decode(features.mfcc(samples)), network.decode(states)
        tracks = decoded[0], network.positions(states)
        judged = self.judgements[utterance.id] if self.judgements else None
        words = self.lexicon.words(judged.text, judged.canonical) if judged else self.lexicon.words(utterance.text)
        alignment = search(exact_plan(words), self.model, evidence).alignment
        if judged:
            tokens = self._tokens(words, _said(words, judged), evidence, tracks)
        else:
            texts, spoken = [w.text for w in alignment.words], [w.pronunciation() for w in alignment.words]
            rng, sites = seeded(utterance.id), planting.rule_sites(spoken, self.rules)
            tokens = self._tokens(
                [Word(t, (p,)) for t, p in zip(texts, spoken, strict=True)],
                [p.phone for p in alignment.spoken()],
                evidence,
                tracks,
            )
            for planted in (planting.plant(texts, spoken, sites, rng) for _ in range(PLANTINGS)):
                said = [
                    " ".join(phones) if rule else None for phones, rule in zip(planted.said, planted.rules, strict=True)
                ]
                tokens += self._tokens(planted.words, said, evidence, tracks)
        if self.timit:
            alignment = Alignment(
                [AlignedWord("", [*to_phones(read_labels(utterance, ".phn"), read_phone_map("timit"))])], 0
            )
        expected = expected_streams(alignment, evidence.frames)
        counts = np.zeros((len(SYSTEMS), expected.shape[1], max(map(len, stream_classes().values())), 2))
        frames, streams = np.nonzero(expected != NO_POSITION)
        for system, track in enumerate(decoded):
            right = np.column_stack([track[frames, streams] == expected[frames, streams], np.ones(len(frames))])
            np.add.at(counts[system], (streams, expected[frames, streams]), right)
        return counts, tokens

    def _tokens(
        self, words: Sequence[Word], said: Sequence[str | None], evidence: Evidence, tracks: Sequence[np.ndarray]
    ) -> list[Token]:
        alignment = search(exact_plan(words), self.model, evidence).alignment
        vectors = zip(*(phone_averages(track, alignment) for track in tracks), strict=True)
        chosen = search(
            Accent([rule._replace(cost=0) for rule in self.rules]).plan(words), self.model, evidence
        ).alignment
        rules = [phone.rule for word in chosen.words for phone in word.phones]
        rows = zip(alignment.spoken(), said, vectors, rules, strict=True)
        return [Token(phone.phone, heard, vector, rule) for phone, heard, vector, rule in rows if heard is not None]


def _said(words: Sequence[Word], judged: Judgement) -> list[str | None]:
    """Where only scores are given, a low one is any error, and a middling one is left out."""
    expected = [phone for word in words for phone in word.pronunciations[0].phones]
    if judged.heard:
        return [ANY_ERROR if heard is None else " ".join(heard) for heard in judged.heard]
    scored = zip(expected, judged.phones, strict=True)
    return [phone if score >= DOUBTED_BELOW else ANY_ERROR if score < WRONG_BELOW else None for phone, score in scored]


def _classify(vectors: np.ndarray, wrong: np.ndarray, splits: np.ndarray) -> dict[str, float | None]:
    """Each split is tested by the means of the others. The figures are at equal priors."""
    flagged, tested = np.zeros(len(wrong), bool), np.zeros(len(wrong), bool)
    for test in (splits == split for split in range(SPLITS)):
        if 0 < wrong[~test].sum() < (~test).sum():
            flagged[test], tested[test] = NearestMean.fit(vectors[~test], wrong[~test]).flags(vectors[test]), True
    if (accuracy := metrics.balanced_accuracy((flagged == wrong)[tested], wrong[tested])) is None:
        return {"precision": None, "recall": None, "accuracy": None}
    recall, false_alarms = flagged[tested & wrong].mean(), flagged[tested & ~wrong].mean()
    return {
        "precision": share(recall / max(recall + false_alarms, 1e-9)),
        "recall": share(recall),
        "accuracy": share(accuracy),
    }


def study_articulators(corpus: Corpus, analyser: Analyser, jobs: Jobs) -> tuple[Findings, dict[str, NearestMean]]:
    """Also returns each error's rule, learned from all of the corpus's `hamm` vectors."""
    results = list(corpus.process(analyser, jobs, "Decoding streams"))
    findings = Findings(
        "Articulator streams", f"{corpus.name}, {'labelled' if analyser.judgements else 'planted'} errors"
    )
    if not results:
        return findings, {}
    counts = np.sum([found for _, (found, _) in results], axis=0)
    streams = {
        stream: {system: share(np.mean([a / b for a, b in counts[n, s] if b])) for n, system in enumerate(SYSTEMS)}
        for s, stream in enumerate(stream_classes())
    }
    truth = "people's phone labels" if analyser.timit else "the aligned prompt"
    findings.add("streams", f"Frame accuracy, balanced over classes, against {truth}", streams)

    speakers = sorted({utterance.speaker for utterance, _ in results})
    by_phone = defaultdict(list)
    for utterance, (_, tokens) in results:
        for token in tokens:
            by_phone[token.phone].append((speakers.index(utterance.speaker) % SPLITS, token))
    errors = {
        (phone, " ".join(r.output)): r.name for r in analyser.rules if r.source for phone in sorted(r.source.phones)
    }
    errors |= {(phone, ANY_ERROR): "" for phone in dict.fromkeys(phone for phone, _ in errors)}
    figures, learned = dict[str, dict[str, Any]](), {}
    for (phone, error), rule in errors.items():
        rows = [(split, token) for split, token in by_phone[phone] if token.said in (phone, error)]
        wrong, splits = (
            np.array([token.said == error for _, token in rows], bool),
            np.array([split for split, _ in rows]),
        )
        if min(wrong.sum(), (~wrong).sum()) >= FEWEST_TOKENS:
            hamm, network = (np.array([token.vectors[n] for _, token in rows]) for n in range(len(SYSTEMS)))
            row: dict[str, Any] = {"right": int((~wrong).sum()), "wrong": int(wrong.sum())}
            row |= {f"hamm_{name}": value for name, value in _classify(hamm, wrong, splits).items()}
            decoded = np.array([token.decoded == rule if rule else bool(token.decoded) for _, token in rows])
            others = {
                "network_streams": _classify(network, wrong, splits)["accuracy"],
                "variant_decoder": share(metrics.balanced_accuracy(decoded == wrong, wrong)),
            }
            figures[pair_name(phone, error)], learned[pair_name(phone, error)] = (
                row | others,
                NearestMean.fit(hamm, wrong),
            )
    columns = "hamm_accuracy", "network_streams", "variant_decoder"
    figures["mean"] = {
        c: share(np.mean([row[c] for row in figures.values() if row[c] is not None] or [np.nan])) for c in columns
    }
    note = (
        f"At equal priors, in {SPLITS} splits by speaker. The last two columns are accuracies too. "
        f"{ANY_ERROR} is any error."
    )
    findings.add("errors", "A nearest-mean rule for each phone and error", figures, note)
    return findings, learned
