"""The peer for `score`: CTC forced alignment with wav2vec2-base in torch, on every core. usage: CORPUS"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC

from aspiration.nets.pretrained import WAV2VEC2
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.kaldi.jobs import available_cores

LETTERS = "____ ETAONIHSRDLUMWCFGYPBVK'XJQZ"  # the model's outputs; the first is the blank


def viterbi(log_probs: np.ndarray, letters: list[int]) -> np.ndarray:
    """Each frame's place in the letters with blanks between them."""
    labels = np.zeros(2 * len(letters) + 1, int)
    labels[1::2] = letters
    skip_costs = np.where((labels != 0) & (labels != np.roll(labels, 2)), 0, -np.inf)
    scores = np.full(len(labels) + 2, -np.inf)
    scores[2], steps = 0, []
    for frame in log_probs[:, labels]:
        options = np.stack([scores[2:], scores[1:-1], scores[:-2] + skip_costs])
        steps.append(options.argmax(axis=0))
        scores[2:] = options.max(axis=0) + frame
    path = [len(labels) - 1]
    for step in reversed(steps[1:]):
        path.append(path[-1] - step[path[-1]])
    return np.array(path[::-1])


if __name__ == "__main__":
    torch.set_num_threads(available_cores())
    model, frames = Wav2Vec2ForCTC.from_pretrained(WAV2VEC2.repository).eval(), 0
    for utterance in read_corpus(Path(sys.argv[1])).utterances:
        samples = audio.load(utterance)
        with torch.inference_mode():
            logits = model(torch.from_numpy(samples / samples.std())[None]).logits[0]
        frames += len(viterbi(logits.log_softmax(-1).numpy(), [LETTERS.index(c) for c in utterance.text.upper()]))
    print(frames, "frames")
