"""The jobs that have no command of their own. usage: JOB CORPUS [FOLDER]"""

import json
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import aspiration
from aspiration import bundled
from aspiration.align.loading import own_model
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Corpus, Utterance, evenly
from baseline_mfcc.hmm import features, streams
from baseline_mfcc.hmm.search import search
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.variants import consistent_variants, load_accent
from baseline_mfcc.lexicon.words import Pronunciation, Word


def warm(corpus: Corpus, lang: str) -> None:
    """Prints the median seconds of a call and of its audio, and the records, for about 30 readings."""
    scorer, seconds, lengths = aspiration.Scorer(lang), [], []
    records = []
    for utterance in evenly(corpus.utterances, 30):
        samples, began = audio.load(utterance), time.perf_counter()
        records.append(scorer.score(samples, utterance.text, rate=audio.RATE))
        seconds.append(time.perf_counter() - began)
        lengths.append(len(samples) / audio.RATE)
    print(json.dumps([statistics.median(seconds), statistics.median(lengths), records]))


def variants(corpus: Corpus) -> None:
    """Prints the seconds to search a sentence's whole graph, and to align 1,000 of its variants one by one.

    Both sides are given the acoustic scores.
    """
    model, utterance = own_model(bundled.FOLDER), corpus.utterances[0]
    plan = load_accent("en", "hindi").plan(model.lexicon("en").words(utterance.text))
    evidence = model.listen(features.normalise(audio.load(utterance)))
    listed = consistent_variants(plan, 1000)
    alone = [exact_plan([Word("", (Pronunciation.from_marked(p),)) for p in one.words if p]) for one in listed]
    search(plan, model, evidence)  # fills the model's caches for both sides
    for plans in [plan], alone:
        began = time.perf_counter()
        for each in plans:
            search(each, model, evidence)
        print(time.perf_counter() - began)
    print(len(alone))


def _streams(hamm: streams.Hamm, utterance: Utterance) -> int:
    return len(hamm.decode(features.mfcc(features.normalise(audio.load(utterance)))))


def decode_streams(corpus: Corpus) -> None:
    decode = partial(_streams, streams.Hamm(bundled.FOLDER / streams.FOLDER))
    print(sum(frames for _, frames in corpus.process(decode, Jobs(), "Streams")), "frames")


if __name__ == "__main__":
    jobs = {"warm": warm, "variants": variants, "streams": decode_streams}
    jobs[sys.argv[1]](read_corpus(Path(sys.argv[2])), *sys.argv[3:])
