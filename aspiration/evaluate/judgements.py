"""People's judgements of a corpus: speechocean762's scores.json, or TextGrids annotated as in L2-ARCTIC."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.corpus import l2_arctic
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import PAUSE_LABELS
from baseline_mfcc.hmm.labels import textgrid_labels
from baseline_mfcc.lexicon.phone_maps import read_phone_map, translate
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import read_json
from baseline_mfcc.runtime.progress import log

SCORES_FILE = "scores.json"
SENTENCE_KEYS = {"accuracy": "accuracy", "fluency": "fluency", "prosody": "prosodic", "overall": "total"}
DOUBTED_BELOW, WRONG_BELOW = 0.85, 0.5  # shares of a phone's full marks


class Judgement(NamedTuple):
    """Scores run from 0 to 1. NaN where people gave none."""

    text: str
    canonical: tuple[tuple[str, ...], ...]  # each word's phones, as the corpus labels them
    phones: np.ndarray
    words: np.ndarray
    sentence: np.ndarray  # in the order of SENTENCE_KEYS
    completeness: float = np.nan
    heard: tuple[tuple[str, ...] | None, ...] = ()  # in IPA for each phone, with any added after it; None if unknown


def _scores_path(corpus: Corpus) -> Path | None:
    """As published, it is in resource/ beside the train/ and test/ directories."""
    places = (
        corpus.path,
        corpus.path / "resource",
        corpus.path.resolve().parent / "resource",
        corpus.path.resolve().parent,
    )
    return next((place / SCORES_FILE for place in places if (place / SCORES_FILE).is_file()), None)


def _scored(entry: dict[str, Any]) -> Judgement:
    words = entry["words"]
    canonical = tuple(tuple(w["phones"].split() if isinstance(w["phones"], str) else w["phones"]) for w in words)
    phones = np.array([score for word in words for score in word["phones-accuracy"]], float) / 2
    if len(phones) != sum(map(len, canonical)):
        raise ValueError("its phones and their scores differ in number")
    sentence = np.array([entry.get(key, np.nan) for key in SENTENCE_KEYS.values()], float) / 10
    totals = np.array([word.get("total", word["accuracy"]) for word in words], float) / 10
    return Judgement(
        " ".join(word["text"] for word in words),
        canonical,
        phones,
        totals,
        sentence,
        entry.get("completeness", np.nan) / 10,
    )


def _annotated(path: Path) -> Judgement:
    words, labels = textgrid_labels(path)
    words, arpabet = [word for word in words if word.label.lower() not in PAUSE_LABELS], read_phone_map("arpabet")
    if not words:
        raise UtteranceError(f"{path} has no tier named words, or no word in it. Add it.")
    canonical: list[list[str]] = [[] for _ in words]
    right: list[float] = []
    heard: list[tuple[str, ...] | None] = []
    for start, end, label in labels:
        expected, *rest = [part.strip() for part in label.split(",")]
        if rest and (len(rest) != 2 or rest[1].lower() not in ("s", "a", "d")):
            raise UtteranceError(f"{path} has the label `{label}` at {start} s. Write `canonical,heard,s`, `a` or `d`.")
        name = translate(re.sub("[*`]", "", (rest[0] if rest else expected).upper()), arpabet)
        said = None if name is None else tuple(name.lstrip("ˈˌ").split())
        if translate(expected.upper(), arpabet) != "":
            canonical[max([0] + [i for i, w in enumerate(words) if w.start <= (start + end) / 2])].append(
                expected.upper()
            )
            right.append(float(not rest))
            heard.append(said)
        elif rest and heard:
            heard[-1] = None if said is None or heard[-1] is None else heard[-1] + said
    text = " ".join(word.label for word, phones in zip(words, canonical, strict=True) if phones)
    kept = tuple(tuple(phones) for phones in canonical if phones)
    return Judgement(text, kept, np.array(right), np.full(len(kept), np.nan), np.full(4, np.nan), heard=tuple(heard))


def _annotation_of(utterance: Utterance) -> Path | None:
    audio = Path(utterance.audio)
    places = audio.parent.parent / "annotation" / f"{audio.stem}.TextGrid", audio.with_suffix(".TextGrid")
    return next(filter(Path.exists, places), None)


def _keep_annotated_part(corpus: Corpus) -> None:
    """L2-ARCTIC's authors annotated about 150 of each speaker's 1,100 sentences. The rest are not at fault."""
    annotated = [utterance for utterance in corpus.utterances if _annotation_of(utterance)]
    if 0 < len(annotated) < len(corpus.utterances):
        log.warning("Using the %d of %d utterances that are in annotation/.", len(annotated), len(corpus.utterances))
        corpus.utterances = annotated


def read_judgements(corpus: Corpus) -> dict[str, Judgement]:
    """By utterance. One that nobody judged joins the corpus's failures, or leaves the corpus if it is L2-ARCTIC."""
    if corpus.layout == l2_arctic.LAYOUT:
        _keep_annotated_part(corpus)
    path, judgements = _scores_path(corpus), {}
    entries = read_json(path) if path else {}
    for utterance in corpus.usable():
        grid = None if path else _annotation_of(utterance)
        try:
            if grid:
                judgements[utterance.id] = _annotated(grid)
            elif utterance.id in entries:
                judgements[utterance.id] = _scored(entries[utterance.id])
            else:
                corpus.fail(utterance.id, f"Nobody judged it: {path or 'its folder'} has no scores or labels for it.")
        except UtteranceError as error:
            corpus.fail(utterance.id, str(error))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            corpus.fail(utterance.id, f"Its entry in {path} is not in speechocean762's form ({error!r}). Correct it.")
    if not judgements:
        raise InputError(
            f"{corpus.path} has no judgements by people. Put a {SCORES_FILE} as in speechocean762 in it, "
            "or TextGrids annotated as in L2-ARCTIC, beside its audio or in annotation/."
        )
    return judgements


def doubted_phones(corpus: Corpus) -> dict[str, list[bool]]:
    """For a corpus with experts' scores, the phones that are not fit to learn from."""
    judgements = read_judgements(corpus) if _scores_path(corpus) else {}
    return {utt: (judged.phones < DOUBTED_BELOW).tolist() for utt, judged in judgements.items()}
