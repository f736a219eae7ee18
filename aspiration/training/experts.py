"""Learn experts' scores from the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aspiration.acoustics.augmentation import Conditions
from aspiration.assess.embedding_model import EmbeddingModel
from aspiration.assess.expert_features import (
    LONGEST_PAUSE,
    Features,
    Vocabulary,
    expected_phones,
    expert_features,
    only_words_read,
    sources_in,
)
from aspiration.assess.expert_model import NO_PAUSE_WEIGHTS, SENTENCE_SCORES, ExpertModel, embedding_source
from aspiration.assess.reading import Reading
from aspiration.assess.scorer import Scorer
from aspiration.evaluate import planting
from aspiration.evaluate.judgements import Judgement, read_judgements
from aspiration.nets.fitting import Batch, fit, sigmoid
from aspiration.nets.layers import Conv, Network
from aspiration.training.embeddings import EmbeddingLearner
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, evenly, seeded
from baseline_mfcc.hmm import features as mfcc
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Word
from baseline_mfcc.train.sources import Source

LAYERS = [Conv(48, 1), Conv(48, 3), Conv(48, 3), Conv(2 + len(SENTENCE_SCORES), 1)]
MEMBERS, BATCH, EPOCHS, FEWEST_STEPS = 4, 32, 20, 150
LONGEST, INPUT_NOISE = 40, 0.2  # phones of a training example
WORD_WEIGHT, SENTENCE_WEIGHT = 0.5, 2.0  # against a phone's
EMBEDDING_FOLDS = 4
NATIVE_SHARE, MISPROMPTED_SHARE = 0.1, 0.04  # of the rated utterances' number
NATIVE_SECONDS = 5
DEGRADED_SHARE = 0.5  # of the natives, so that a poor recording is not taken for poor pronunciation
FULL_MARKS, NO_MARKS = 0.97, 0.05
PLANTED_MARKS = 0.2  # experts seldom give a wrong phone nothing


class Rated(NamedTuple):
    """Targets run from 0 to 1, and are NaN where there is none."""

    speaker: str
    features: Features
    word_lengths: list[int]
    phones: np.ndarray
    words: np.ndarray
    sentence: np.ndarray


def vocabulary_of(scorer: Scorer) -> Vocabulary:
    return Vocabulary(sorted(scorer.lexicon.phones()))


def rated_reading(scorer: Scorer, reading: Reading, speaker: str, judged: Judgement) -> Rated:
    found = expert_features(reading, scorer.norms, vocabulary_of(scorer))
    return Rated(speaker, found, list(map(len, judged.canonical)), judged.phones, judged.words, judged.sentence)


def _with_marks(scorer: Scorer, reading: Reading, speaker: str, phones: np.ndarray | float, marks: float) -> Rated:
    """With assumed scores: `phones` for its phones, and `marks` for each word and for the sentence."""
    lengths = [len(word.phones) for word in reading.alignment.words]
    targets = np.ones(sum(lengths)) * phones, np.full(len(lengths), marks), np.full(len(SENTENCE_SCORES), marks)
    return Rated(speaker, expert_features(reading, scorer.norms, vocabulary_of(scorer)), lengths, *targets)


def _as_other_words(rated: Rated) -> Rated:
    """No marks for accuracy. Other words may be fluent, and completeness takes them off `overall`."""
    return rated._replace(sentence=np.where(np.array(SENTENCE_SCORES) == "accuracy", NO_MARKS, np.nan))


def _rated(scorer: Scorer, judgements: Mapping[str, Judgement], utterance: Utterance) -> Rated:
    judged = judgements[utterance.id]
    words = scorer.lexicon.words(judged.text, judged.canonical)
    reading = scorer.read(audio.load(utterance), words, utterance.id, reduce=np.asarray)
    return rated_reading(scorer, reading, utterance.speaker, judged)


def _misprompted(scorer: Scorer, strangers: Sequence[Utterance], utterance: Utterance) -> list[Rated]:
    """A learner's reading under another prompt."""
    other = strangers[int(seeded(utterance.id).integers(len(strangers)))]
    if other.text == utterance.text:
        return []
    reading = scorer.read(audio.load(utterance), scorer.lexicon.words(other.text, other.phones), reduce=np.asarray)
    return [_as_other_words(_with_marks(scorer, reading, utterance.speaker, np.nan, np.nan))]


def _native(scorer: Scorer, strangers: Sequence[Utterance], utterance: Utterance) -> list[Rated]:
    """A native's first words with full marks, again with errors planted, and again under another prompt."""
    samples, rng = mfcc.normalise(audio.load(utterance)), seeded(utterance.id)
    opening, words = samples[: (NATIVE_SECONDS + 1) * audio.RATE], scorer.lexicon.words(utterance.text)
    evidence = scorer.examiner.hear(opening).evidence
    alignment = scorer.examiner.aligner.find(words, opening, scorer.model, evidence)
    limit = rng.uniform(0.5, 1) * NATIVE_SECONDS
    kept = [word for n, word in enumerate(alignment.words) if (span := word.span()) and (span[1] < limit or not n)]
    if not kept:
        return []
    samples = samples[: round(((kept[-1].span() or (0, 0))[1] + 0.03) * audio.RATE)]
    if rng.random() < DEGRADED_SHARE:
        samples = Conditions.draw(1, rng).record(samples, rng)
    texts, spoken = [word.text for word in kept], [word.pronunciation() for word in kept]
    planted = planting.plant(texts, spoken, planting.open_sites(spoken, sorted(scorer.lexicon.phones()), rng), rng)
    other = scorer.lexicon.words(strangers[int(rng.integers(len(strangers)))].text)[: len(kept)]

    def rate(words: Sequence[Word], phones: np.ndarray | float, marks: float) -> Rated:
        return _with_marks(scorer, scorer.read(samples, words, reduce=np.asarray), utterance.speaker, phones, marks)

    rated = [rate([Word(t, (p,)) for t, p in zip(texts, spoken, strict=True)], 1, FULL_MARKS)]
    rated.append(rate(planted.words, np.where(planted.wrong, PLANTED_MARKS, np.nan), np.nan))
    if rng.random() < 0.3 and [word.text for word in other] != texts:
        rated.append(_as_other_words(rate(other, np.nan, np.nan)))
    return rated


def _learn_embeddings(
    examples: Sequence[Rated], source: str, phone_count: int
) -> tuple[EmbeddingModel, list[EmbeddingModel]]:
    """The final maps, and for each example maps that have not heard its speaker.

    On their own training phones the maps do far too well, and the networks would learn to trust nothing else.
    """
    learner = EmbeddingLearner(
        np.concatenate([example.features[source] for example in examples]),
        np.concatenate([expected_phones(example.features) for example in examples]),
        np.concatenate([np.column_stack([e.phones, np.tile(e.sentence, (len(e.phones), 1))]) for e in examples]),
        phone_count,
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


def _as_read(example: Rated) -> Rated:
    """Without its omitted words. Scoring multiplies `overall` by completeness, so its target is divided by that."""
    features, read = only_words_read(example.features, example.word_lengths)
    sentence = example.sentence.copy()
    sentence[-1] = np.minimum(sentence[-1] / max(read.mean(), NO_MARKS), 1)
    lengths, phones = np.compress(read, example.word_lengths).tolist(), np.repeat(read, example.word_lengths)
    return Rated(example.speaker, features, lengths, example.phones[phones], example.words[read], sentence)


def _pause_weights(
    networks: Sequence[Network], inputs: np.ndarray, owners: np.ndarray, examples: Sequence[Rated]
) -> np.ndarray:
    """What the longest pause adds to the networks' fluency and prosody, by least squares. It moves no other score."""
    votes, real = np.mean([network(inputs)[..., 2:] for network in networks], axis=0), (owners >= 0)[..., None]
    residues = np.array([example.sentence for example in examples]) - sigmoid(
        (votes * real).sum(axis=1) / real.sum(axis=1)
    )
    pauses = np.array([[example.features[LONGEST_PAUSE][0, 0], 1] for example in examples])
    weights = NO_PAUSE_WEIGHTS.copy()
    for column in map(SENTENCE_SCORES.index, ("fluency", "prosody")):
        known = ~np.isnan(residues[:, column])
        weights[:, column] = np.linalg.lstsq(pauses[known], residues[known, column], rcond=None)[0]
    return weights


def fit_experts(
    examples: Sequence[Rated], sources: Sequence[str], vocabulary: Vocabulary, members: int = MEMBERS
) -> ExpertModel:
    examples = [read for example in examples if (read := _as_read(example)).word_lengths]
    model = ExpertModel([], list(sources), None, vocabulary, NO_PAUSE_WEIGHTS)
    readers = [model] * len(examples)
    if source := embedding_source(sources):
        final, unseen = _learn_embeddings(examples, source, len(vocabulary.phones))
        model, readers = replace(model, embeddings=final), [replace(model, embeddings=own) for own in unseen]
    rows = [
        reader.inputs(reader.mapped(example.features), example.word_lengths)[:LONGEST]
        for example, reader in zip(examples, readers, strict=True)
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
    return replace(model, pause_weights=_pause_weights(model.networks, inputs, owners, examples))


def assumed_examples(scorer: Scorer, learners: Corpus, natives: Sequence[Corpus], jobs: Jobs) -> list[Rated]:
    """What no expert scored: learners under other prompts, and natives."""
    examples = []
    makers = [(learners, _misprompted, MISPROMPTED_SHARE), *((corpus, _native, NATIVE_SHARE) for corpus in natives)]
    for corpus, make, share in makers:
        chosen = evenly(corpus.usable(), max(1, round(share * len(learners.usable()))))
        for _, own in corpus.process(partial(make, scorer, chosen), jobs, f"Assuming scores in {corpus.name}", chosen):
            examples += own
    return examples


def learn_experts(sources: Sequence[Source], model: Model, neural: bool, jobs: Jobs) -> ExpertModel:
    """From a rated corpus, and any others as natives."""
    scorer = Scorer("en", model=model, detector="neural" if neural else "contour")
    learners, *natives = (source.corpus for source in sources)
    rate = partial(_rated, scorer, read_judgements(learners))
    examples = [rated for _, rated in learners.process(rate, jobs, "Gathering evidence")]
    examples += assumed_examples(scorer, learners, natives, jobs)
    return fit_experts(examples, sources_in(examples[0].features), vocabulary_of(scorer))
