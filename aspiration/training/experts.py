"""Learn experts' scores from the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aspiration.assess.embedding_model import EmbeddingModel
from aspiration.assess.expert_features import NEURAL, Features, expected_phones, expert_features
from aspiration.assess.expert_model import FORMAT_1_VOCABULARY, SENTENCE_SCORES, ExpertModel
from aspiration.assess.scorer import Scorer
from aspiration.evaluate import planting
from aspiration.evaluate.judgements import Judgement, read_judgements
from aspiration.nets.fitting import Batch, fit, sigmoid
from aspiration.nets.layers import Conv, Network
from aspiration.training.embeddings import EmbeddingLearner
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, evenly, seeded
from baseline_mfcc.hmm import features as mfcc
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Word
from baseline_mfcc.train.sources import Source

LAYERS = [Conv(48, 1), Conv(48, 3), Conv(48, 3), Conv(2 + len(SENTENCE_SCORES), 1)]
MEMBERS, BATCH, EPOCHS, FEWEST_STEPS = 4, 32, 10, 150
LONGEST, INPUT_NOISE = 40, 0.2  # phones of a training example
WORD_WEIGHT, SENTENCE_WEIGHT = 0.5, 2.0  # against a phone's
EMBEDDING_FOLDS = 4
NATIVE_SHARE = 0.1  # of the rated utterances' number
NATIVE_SECONDS = 5
FULL_MARKS, NO_MARKS = 0.97, 0.05


class Rated(NamedTuple):
    """Targets run from 0 to 1, and are NaN where there is none."""

    speaker: str
    features: Features
    word_lengths: list[int]
    phones: np.ndarray
    words: np.ndarray
    sentence: np.ndarray


def _rated(scorer: Scorer, judgements: Mapping[str, Judgement], utterance: Utterance) -> Rated:
    judged = judgements[utterance.id]
    words = scorer.lexicon.words(judged.text, judged.canonical)
    reading = scorer.read(audio.load(utterance), words, utterance.id)
    found = expert_features(reading, scorer.norms, FORMAT_1_VOCABULARY, scorer.neural)
    return Rated(
        utterance.speaker, found, list(map(len, judged.canonical)), judged.phones, judged.words, judged.sentence
    )


def _native(scorer: Scorer, strangers: Sequence[Utterance], utterance: Utterance) -> list[Rated]:
    """A native's first words with full marks, again with errors planted, and again under another prompt."""
    samples, rng = mfcc.normalise(audio.load(utterance)), seeded(utterance.id)
    alignment = scorer.read(samples, scorer.lexicon.words(utterance.text)).alignment
    limit = rng.uniform(0.5, 1) * NATIVE_SECONDS
    kept = [word for n, word in enumerate(alignment.words) if (span := word.span()) and (span[1] < limit or not n)]
    if not kept:
        return []
    samples = samples[: round(((kept[-1].span() or (0, 0))[1] + 0.03) * audio.RATE)]
    texts, spoken = [word.text for word in kept], [word.pronunciation() for word in kept]
    planted = planting.plant(texts, spoken, planting.open_sites(spoken, sorted(scorer.lexicon.phones()), rng), rng)
    other = scorer.lexicon.words(strangers[int(rng.integers(len(strangers)))].text)[: len(kept)]

    def rate(words: Sequence[Word], phones: np.ndarray | float, marks: float) -> Rated:
        reading = scorer.read(samples, words)
        lengths = [len(word.phones) for word in reading.alignment.words]
        targets = np.ones(sum(lengths)) * phones, np.full(len(lengths), marks), np.full(len(SENTENCE_SCORES), marks)
        return Rated(
            utterance.speaker,
            expert_features(reading, scorer.norms, FORMAT_1_VOCABULARY, scorer.neural),
            lengths,
            *targets,
        )

    rated = [rate([Word(t, (p,)) for t, p in zip(texts, spoken, strict=True)], 1, FULL_MARKS)]
    rated.append(rate(planted.words, np.where(planted.wrong, NO_MARKS, np.nan), np.nan))
    if rng.random() < 0.3 and [word.text for word in other] != texts:
        rated.append(rate(other, np.nan, NO_MARKS))
    return rated


def _learn_embeddings(examples: Sequence[Rated]) -> tuple[EmbeddingModel, list[EmbeddingModel]]:
    """The final maps, and for each example maps that have not heard its speaker.

    On their own training phones the maps do far too well, and the networks would learn to trust nothing else.
    """
    learner = EmbeddingLearner(
        np.concatenate([example.features[NEURAL] for example in examples]),
        np.concatenate([expected_phones(example.features) for example in examples]),
        np.concatenate([np.column_stack([e.phones, np.tile(e.sentence, (len(e.phones), 1))]) for e in examples]),
    )
    folds = np.unique([example.speaker for example in examples], return_inverse=True)[1] % EMBEDDING_FOLDS
    of_phones = np.repeat(folds, [len(example.phones) for example in examples])
    by_fold = [learner.fit(of_phones != fold) for fold in range(folds.max() + 1)]
    return learner.fit(of_phones >= 0), [by_fold[fold] for fold in folds]


def _train_member(inputs: np.ndarray, targets: np.ndarray, owners: np.ndarray, seed: int) -> Network:
    """`owners` gives each phone's word, or -1 for padding."""
    rng, lengths = np.random.default_rng(seed), (owners >= 0).sum(axis=1)
    by_length = np.argsort(lengths)

    def draw() -> Batch:
        near = rng.integers(len(inputs)) + rng.integers(-len(inputs) // 4, len(inputs) // 4 + 1, BATCH)
        rows = by_length[len(inputs) - 1 - np.abs(len(inputs) - 1 - np.abs(near)).clip(0, len(inputs) - 1)]
        words, wanted = owners[rows, : lengths[rows].max()], targets[rows, : lengths[rows].max()]
        real = (words >= 0)[..., None]
        same_word = ((words[:, :, None] == words[:, None]) & real).astype(np.float32)
        same_word /= np.maximum(same_word.sum(axis=2, keepdims=True), 1)

        def gradient(votes: np.ndarray) -> np.ndarray:
            sentence = (votes[..., 2:] * real).sum(axis=1, keepdims=True) / lengths[rows, None, None]
            pooled = [votes[..., :1], same_word @ votes[..., 1:2], np.broadcast_to(sentence, votes[..., 2:].shape)]
            weights = np.array([1, WORD_WEIGHT, *[SENTENCE_WEIGHT / 4] * 4])
            return np.nan_to_num(sigmoid(np.concatenate(pooled, axis=2)) - wanted) * real * weights

        batch = inputs[rows, : words.shape[1]]
        return (batch + INPUT_NOISE * rng.standard_normal(batch.shape, np.float32)) * real, gradient

    network = Network.random(inputs.shape[2], LAYERS, rng)
    network.biases[-1][:] = 2, 2, 1, 1, 1, 1
    fit(network, draw, max(FEWEST_STEPS, EPOCHS * len(inputs) // BATCH), 0.003, 1.0, "Scores")
    return network


def fit_experts(examples: Sequence[Rated], sources: Sequence[str], members: int = MEMBERS) -> ExpertModel:
    final, unseen = _learn_embeddings(examples) if NEURAL in sources else (None, [None] * len(examples))
    model = ExpertModel([], list(sources), final, FORMAT_1_VOCABULARY)
    rows = [
        replace(model, embeddings=own).inputs(example.features, example.word_lengths)[:LONGEST]
        for example, own in zip(examples, unseen, strict=True)
    ]
    inputs = np.zeros((len(rows), LONGEST, rows[0].shape[1]), np.float32)
    targets, owners = (
        np.full((len(rows), LONGEST, LAYERS[-1].channels), np.nan, np.float32),
        np.full(inputs.shape[:2], -1),
    )
    for n, (own, example) in enumerate(zip(rows, examples, strict=True)):
        words = np.repeat(np.arange(len(example.word_lengths)), example.word_lengths)[:LONGEST]
        inputs[n, : len(own)], owners[n, : len(own)] = own, words
        targets[n, : len(own)] = np.column_stack(
            [example.phones[:LONGEST], example.words[words], np.tile(example.sentence, (len(own), 1))]
        )
    model.networks.extend(_train_member(inputs, targets, owners, seed) for seed in range(members))
    return model


def learn_experts(sources: Sequence[Source], model: Model, neural: bool, jobs: Jobs) -> ExpertModel:
    """From a rated corpus, and any others as natives."""
    scorer = Scorer("en", model=model, detector="neural" if neural else "contour")
    rate = partial(_rated, scorer, read_judgements(sources[0].corpus))
    examples = [rated for _, rated in sources[0].corpus.process(rate, jobs, "Gathering evidence")]
    wanted = max(1, round(NATIVE_SHARE * len(examples)))
    for corpus, _ in sources[1:]:
        chosen = evenly(corpus.usable(), wanted)
        examples += [
            r for _, own in corpus.process(partial(_native, scorer, chosen), jobs, "Natives", chosen) for r in own
        ]
    return fit_experts(examples, list(examples[0].features))
