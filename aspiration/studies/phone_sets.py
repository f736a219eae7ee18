"""Bhat, Srinivas and Rao's evaluation of constrained decoding, for each phone set."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aspiration.align import free_decoding
from aspiration.align.hybrid import HybridModel
from aspiration.align.variant_decoding import best_variants, decode_consistently
from aspiration.evaluate import planting
from aspiration.evaluate.judgements import read_judgements
from aspiration.report.pages import new_figure, svg
from aspiration.studies.findings import Findings, Share, share
from aspiration.studies.planted import spoken_forms
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded, table_key
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.labels import to_alignment
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import NOT_ALIGNED, search
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.edits import Counts, count_edits, total
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.rules import Rule, native_rules
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Lexicon, Pronunciation, Word
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import numbered_lines

TOP = 5
USUAL_COST = 2.0  # a model speaker is taken to follow every accepted rule that costs no more
LEXICON = Lexicon("en")


class Case(NamedTuple):
    """A prompt, and what was really said for each of its words."""

    words: list[Word]
    surface: list[tuple[str, ...]]
    listed: bool  # whether the surface forms join the variants, as the paper's observed ones did


class Outcome(NamedTuple):
    rank: int | None
    chosen: Counts
    do_nothing: Counts
    likelihood_error: float


def _timit_case(utterance: Utterance) -> Case:
    labelled = to_alignment(
        read_labels(utterance, ".wrd"), read_labels(utterance, ".phn"), read_phone_map("timit"), np.inf
    )
    words = [word for word in labelled.words if word.phones]
    return Case([LEXICON.words(word.text)[0] for word in words], [word.pronunciation().phones for word in words], True)


def _planted_case(model: Model, rules: Sequence[Rule], utterance: Utterance) -> Case:
    texts, spoken = spoken_forms(utterance, audio.load(utterance), model, LEXICON)
    planted = planting.plant(texts, spoken, planting.rule_sites(spoken, rules), seeded(utterance.id))
    return Case(planted.words, [form.phones for form in spoken], False)


def labelled_cases(corpus: Corpus, jobs: Jobs) -> dict[str, Case]:
    """From TIMIT's phone labels, or from TextGrids annotated as in L2-ARCTIC."""
    if corpus.layout == "TIMIT":
        return {utterance.id: case for utterance, case in corpus.process(_timit_case, jobs, "Reading labels")}
    cases = {}
    for utt, judged in read_judgements(corpus).items():
        if not judged.heard:
            corpus.fail(
                utt,
                "It has scores, but no labels that say what was heard. Use --truth planted, or annotated TextGrids.",
            )
            continue
        words, heard = LEXICON.words(judged.text, judged.canonical), iter(judged.heard)
        expected = [word.pronunciations[0].phones for word in words]
        said = [[(phone,) if (found := next(heard)) is None else found for phone in phones] for phones in expected]
        cases[utt] = Case(words, [sum(parts, ()) or phones for parts, phones in zip(said, expected, strict=True)], True)
    return cases


def planted_cases(corpus: Corpus, model: Model, rules: Sequence[Rule], jobs: Jobs) -> dict[str, Case]:
    return {u.id: case for u, case in corpus.process(partial(_planted_case, model, rules), jobs, "Planting")}


def _decode(model: Model, rules: Sequence[Rule], cases: Mapping[str, Case], utterance: Utterance) -> Outcome:
    words, surface, listed = cases[utterance.id]
    entries: dict[str, list[list[str]]] = {}
    for word, said in zip(words, surface, strict=True) if listed else ():
        entries.setdefault(word.text, []).append(list(said))
    evidence = model.listen(features.normalise(audio.load(utterance)))
    if not (best := best_variants(Accent(rules, listed=entries).plan(words), model, evidence, TOP)):
        raise UtteranceError(NOT_ALIGNED)

    def mapped(forms: Sequence[Sequence[str]]) -> list[str]:
        """Into the set's own inventory, as in the paper. Closures are not counted."""
        return [model.units(phone)[-1] for phones in forms for phone in phones]

    def likelihood(forms: Sequence[tuple[str, ...]]) -> float:
        plan = exact_plan([Word("", (Pronunciation.from_marked(phones),)) for phones in forms if phones])
        return search(plan, model, evidence).log_likelihood

    truth, ranked, of_surface = mapped(surface), [mapped(hypothesis.words) for hypothesis in best], likelihood(surface)
    unchanged = count_edits(truth, mapped([word.pronunciations[0].phones for word in words]))
    error = (likelihood(best[0].words) - of_surface) / abs(of_surface)
    return Outcome(ranked.index(truth) if truth in ranked else None, count_edits(truth, ranked[0]), unchanged, error)


def study_variants(
    corpus: Corpus, cases: Mapping[str, Case], kind: str, models: Mapping[str, Model], rules: Sequence[Rule], jobs: Jobs
) -> Findings:
    figures, errors = dict[str, Any](), {}
    for name, model in models.items():
        usable = [rule for rule in rules if all(map(model.has, rule.output))]
        outcomes = [outcome for _, outcome in corpus.process(partial(_decode, model, usable, cases), jobs, name)]
        if not outcomes:
            continue
        chosen = total([outcome.chosen for outcome in outcomes])
        figures[name] = {
            "utterances": len(outcomes),
            "top_1": sum(outcome.rank == 0 for outcome in outcomes),
            f"top_{TOP}": sum(outcome.rank is not None for outcome in outcomes),
            "correct": share(chosen.percent_correct / 100),
            "accuracy": share(chosen.percent_accurate / 100),
            "doing_nothing": share(total([outcome.do_nothing for outcome in outcomes]).percent_accurate / 100),
        }
        if not isinstance(model, HybridModel):  # a network's scores are ratios, with no size to divide by
            errors[name] = [100 * outcome.likelihood_error for outcome in outcomes]
            figures[name]["likelihood_error_percent"] = float(np.mean(errors[name]))
    findings = Findings("Constrained decoding by phone set", f"{corpus.name}, {kind}")
    findings.add(
        "variants",
        "The chosen variant against what was said",
        figures,
        "A smaller inventory forgives more substitutions.",
    )
    if errors:
        figure, axes = new_figure(1, 1, 8, 4)
        axes[0, 0].boxplot(list(errors.values()), tick_labels=list(errors))
        axes[0, 0].set_ylabel("(best - surface) / |surface| log-likelihood, %")
        findings.plots["Normalised likelihood error"] = svg(figure)
    return findings


def _fit(model: Model, rules: Sequence[Rule], utterance: Utterance) -> list[float]:
    evidence = model.listen(features.normalise(audio.load(utterance)))
    decoded = search(Accent(rules).plan(LEXICON.words(utterance.text)), model, evidence)
    speech = np.flatnonzero(~np.isin(decoded.pdfs, model.pdfs_of(model.silence)))
    used, columns = np.unique(decoded.pdfs[speech], return_inverse=True)
    return [float(evidence.scores(0, evidence.frames, used)[speech, columns].sum()), len(speech)]


def _model_speaker(rules: Sequence[Rule], utterance: Utterance) -> list[str]:
    """The prompt with each phone in its likeliest form among those that the rules accept, if they accept any."""
    phones: list[str] = []
    for word in Accent([rule for rule in rules if rule.accepted]).plan(LEXICON.words(utterance.text)):
        for slot in word.forms[0]:
            accented = [choice for choice in slot.choices if choice.rule and choice.cost <= USUAL_COST]
            phones += min(accented or slot.choices[:1], key=lambda choice: choice.cost).phones
    return phones


def _as_decoded(judge: Model, rules: Sequence[Rule], utterance: Utterance) -> list[str]:
    """The variant that `judge` finds likeliest, in place of a transcription of what was said."""
    evidence = judge.listen(features.normalise(audio.load(utterance)))
    usable = [rule for rule in (*native_rules("en"), *rules) if all(map(judge.has, rule.output))]
    plan = Accent(usable).plan(LEXICON.words(utterance.text))
    return [phone.said for phone in decode_consistently(plan, judge, evidence, Disfluency()).alignment.spoken()]


def _accuracy(model: Model, hypotheses: Path, references: Mapping[str, list[str]]) -> Share | None:
    """Of the free decodes in that file, against the references in the set's own units."""
    counts = []
    for _, line in numbered_lines(hypotheses):
        key, *found = line.split()
        if key in references:
            units = [unit for phone in references[key] for unit in model.units(phone) if unit != model.silence]
            counts.append(count_edits(list(map(model.label, units)), found))
    return share(total(counts).percent_accurate / 100) if counts else None


def study_fit(corpus: Corpus, models: Mapping[str, Model], rules: Sequence[Rule], folder: Path, jobs: Jobs) -> Findings:
    """The last of the models estimates what was said."""
    judge = list(models)[-1]
    transcribers = {
        "against_model_speaker": partial(_model_speaker, rules),
        "against_decoded_variant": partial(_as_decoded, models[judge], rules),
    }
    references = {
        column: {
            table_key(utterance.id): phones for utterance, phones in corpus.process(transcribe, jobs, "References")
        }
        for column, transcribe in transcribers.items()
    }
    figures: dict[str, dict[str, Any]] = {}
    for number, (name, model) in enumerate(models.items()):
        likelihood = None
        if not isinstance(model, HybridModel):
            usable = [rule for rule in rules if all(map(model.has, rule.output))]
            fits = [fit for _, fit in corpus.process(partial(_fit, model, usable), jobs, name)]
            summed, frames = np.reshape(fits, (-1, 2)).sum(axis=0)
            likelihood = float(summed / max(frames, 1))
        decodes = folder / str(number)
        decodes.mkdir()
        free = free_decoding.decode(corpus, model, LEXICON, decodes, jobs)
        figures[name] = {
            "log_likelihood_per_speech_frame": likelihood,
            "penalty": free.penalty,
            "free_correct": share(free.counts.percent_correct / 100),
            "free_accuracy": share(free.counts.percent_accurate / 100),
        }
        for column, phones in references.items():
            figures[name][column] = _accuracy(model, decodes / "hypotheses.txt", phones)
    findings = Findings("Fit and free decoding by phone set", corpus.name)
    note = (
        "Free decodes are scored in each set's own units: against the American prompt (or TIMIT's labels), then, as\n"
        f"%Acc, against a model Indian speaker's form of it and against the variant that `{judge}` decodes.\n"
        "Likelihood also rewards a matching microphone and more Gaussians."
    )
    findings.add(
        "fit", "The best variant's likelihood, and free decoding with insertions equal to deletions", figures, note
    )
    return findings
