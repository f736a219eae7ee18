"""Learn the onset tree and the landmark network from people's marks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aspiration.acoustics import contours, landmarks, learned_landmarks
from aspiration.acoustics.augmentation import Conditions
from aspiration.acoustics.excerpts import Excerpts, join
from aspiration.acoustics.landmarks import OnsetTree
from aspiration.acoustics.periodicity import voice_band
from aspiration.acoustics.signals import row_spectra
from aspiration.align.tokens import excerpts_of
from aspiration.nets.fitting import Batch, fit, softmax
from aspiration.nets.layers import Conv, Network
from aspiration.training.landmark_marks import Marked

ALIGNER_LAG_S, ALIGNER_ERROR_S = 0.005, 0.012
COPIES = 12
MILDER_DB = 10  # people could not have marked a burst that the noise hides
LAYERS = [Conv(40, 5), *(Conv(40, 3, dilation) for dilation in (2, 4, 8, 16, 1)), Conv(2, 1)]
STEPS, BATCH = 1200, 24
MARK_SPREAD_MS = 1.5


def varied(marked: Sequence[Marked], rng: np.random.Generator) -> tuple[Excerpts, np.ndarray]:
    """Copies at other speeds, in rooms and with an aligner's errors, and their marks in ms."""
    batches, marks = [], []
    for _, samples, plosives, marks_s in marked:
        for _ in range(COPIES):
            conditions = Conditions.draw(1, rng, MILDER_DB)
            speed, changed = conditions.voice.item(), conditions.record(samples, rng)
            errors = rng.laplace(ALIGNER_LAG_S, ALIGNER_ERROR_S, (len(plosives), 2)).clip(-0.06, 0.06)
            moved = [
                replace(p, start=p.start / speed + early, end=onset / speed + late)
                for p, (_, onset), (early, late) in zip(plosives, marks_s, errors, strict=True)
            ]
            batches.append(excerpts_of(changed, moved))
            marks.append(1000 * (marks_s / speed - batches[-1].origin_s[:, None]))
    return join(batches), np.concatenate(marks)


def learn_tree(excerpts: Excerpts, marks_ms: np.ndarray) -> OnsetTree:
    from sklearn.tree import DecisionTreeClassifier

    chunks = np.array_split(excerpts.samples[~excerpts.voiced], 1 + len(excerpts) // 256)
    values = np.concatenate([landmarks.periodicity_contours(voice_band(row_spectra(c))) for c in chunks if len(c)])
    inputs = sliding_window_view(values, landmarks.TREE_INPUTS, axis=1)[:, ::2]
    begun = marks_ms[~excerpts.voiced, 1:] <= landmarks.ONSET_CANDIDATES_MS[::2]
    learner = DecisionTreeClassifier(max_depth=9, min_samples_leaf=150, random_state=0)
    tree = learner.fit(inputs.reshape(-1, landmarks.TREE_INPUTS), begun.ravel()).tree_
    leaf, own = tree.children_left < 0, np.arange(tree.node_count)
    left, right = (np.where(leaf, own, children) for children in (tree.children_left, tree.children_right))
    return OnsetTree(
        tree.feature * ~leaf, tree.threshold, left, right, tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1)
    )


def learn_network(excerpts: Excerpts, marks_ms: np.ndarray, rng: np.random.Generator, steps: int = STEPS) -> Network:
    power = np.concatenate([contours.wideband(excerpts.samples[i : i + 256]) for i in range(0, len(excerpts), 256)])
    settings = contours.setting(excerpts)
    distances = (contours.WIDE_TIMES_MS[:, None] - marks_ms[:, None]) / MARK_SPREAD_MS
    targets = softmax(-0.5 * distances**2, axis=1).astype(np.float32)

    def draw() -> Batch:
        rows = rng.integers(len(power), size=BATCH)
        conditions = Conditions.draw(BATCH, rng, 2 * MILDER_DB)
        heard = conditions.distort(power[rows], contours.WIDE_HERTZ, contours.WIDE_HOP_MS / 1000, rng)
        inputs = learned_landmarks.network_inputs(heard, settings[rows])
        return inputs, lambda logits: softmax(logits, axis=1) - targets[rows]

    network = Network.random(draw()[0].shape[2], LAYERS, rng)
    fit(network, draw, steps, rate=0.008, decay=0.2, label="Landmark network")
    return network
