"""Run detectors over folds, so that each token gets one held-out log-likelihood ratio from each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aspiration.acoustics.ap_features import FEATURES
from aspiration.align.aligner import Aligner
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.base import TokenDetector
from aspiration.detectors.controls import ApMfccGmm, MfccGmm
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.observations import Observed, TokenSet, observe
from aspiration.evaluate.folds import SPEAKER_FOLDS, Fold, make_folds
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.train.data_dir import Example, extract
from baseline_mfcc.train.sources import Source
from baseline_mfcc.train.training import TrainOptions, require_examples, train_examples

# With more Gaussians than its data supports, a rare aspirate's model loses the forced choice on new voices.
FRAMES_FOR_A_GAUSSIAN_IN_EACH_STATE = 90_000
# These read what ap-mfcc-gmm observed, so all three have the very same landmarks.
SHARING_OBSERVATIONS = (ApGmm, MfccGmm)


@dataclass(frozen=True)
class Design:
    """The first corpus is cross-validated, unless the last is kept for testing. Any others only train."""

    sources: Sequence[Source]
    has_test: bool
    detectors: Sequence[type[TokenDetector]]
    hmm: TrainOptions
    speaker_folds: int = SPEAKER_FOLDS

    @property
    def training(self) -> Sequence[Source]:
        return self.sources[:-1] if self.has_test else self.sources

    @property
    def tested(self) -> int:
        """An index into `sources`."""
        return len(self.sources) - 1 if self.has_test else 0


# "both-forms" or "broad" to train an aligner in each fold, or one that is given.
AlignerChoice = str | Model | UserAlignments


class Trials(NamedTuple):
    tokens: TokenSet
    tested: np.ndarray  # for each token
    log_ratios: dict[str, np.ndarray]  # by system; NaN where it could not be trained
    ablations: dict[str, np.ndarray]  # ap-gmm's, by the feature left out
    folds: int


class _HmmJob(NamedTuple):
    examples: list[Example]
    folder: Path
    options: TrainOptions


def _train_hmm(sources: Sequence[Source], jobs: Jobs, job: _HmmJob) -> None:
    examples, folder, options = job
    if options.phones != "broad":
        supported = sum(example.frames for example in examples) // FRAMES_FOR_A_GAUSSIAN_IN_EACH_STATE
        options = replace(options, gaussians_per_state=int(np.clip(supported, 2, options.gaussians_per_state)))
    train_examples(examples, sources, folder, replace(options, one_shard=True), jobs)


def _train_hmms(
    design: Design, examples: list[Example], folds: list[Fold], broad: bool, folder: Path, jobs: Jobs
) -> list[dict[str, Path]]:
    """For each fold, the folder of each kind of aligner."""
    waiting: list[_HmmJob] = []
    folders, broad_folders = [], dict[frozenset[str], Path]()
    for number, fold in enumerate(folds, 1):
        own = [examples[index] for index in fold.train]
        waiting.append(_HmmJob(own, folder / f"fold{number}", design.hmm))
        folders.append({"both-forms": folder / f"fold{number}"})
        if broad:  # it may have seen the prompts, so folds with the same speakers share one
            speakers = frozenset(example.speaker for example in own)
            if speakers not in broad_folders:
                broad_folders[speakers] = folder / f"broad{number}"
                theirs = [e for e in examples if e.speaker in speakers and e.source < len(design.training)]
                waiting.append(_HmmJob(theirs, broad_folders[speakers], TrainOptions("broad")))
            folders[-1]["broad"] = broad_folders[speakers]

    log.info("Training an HMM for each fold: %d", len(folds))
    # Small HMMs keep the cores busier side by side than one after another, each in shards.
    side_by_side = min(jobs.count, len(waiting)) if jobs.cmd == "local" else 1
    train = partial(_train_hmm, design.training, replace(jobs, count=jobs.count // side_by_side))
    list(Jobs(side_by_side).map(train, waiting, "HMMs"))
    return folders


def _observe(
    aligner: Aligner, baseline: MfccHmm | None, detectors: Sequence[type[TokenDetector]], utterance: Utterance
) -> tuple[Observed, np.ndarray]:
    speech = aligner(utterance)
    choices = baseline.log_ratios(speech) if baseline else np.full(len(speech.plosives), np.nan)
    return observe(speech, detectors, utterance.id), choices


def _observe_folds(
    design: Design,
    aligners: Sequence[AlignerChoice],
    examples: list[Example],
    folds: list[Fold],
    folder: Path,
    jobs: Jobs,
) -> dict[int, tuple[Observed, np.ndarray]]:
    """By the example's index, what the detectors see of its plosives, and mfcc-hmm's ratios for them."""
    hmm_folders = _train_hmms(design, examples, folds, "broad" in aligners, folder, jobs)
    observing = [detector for detector in design.detectors if detector not in SHARING_OBSERVATIONS]
    heard = {}
    for number, (fold, folders) in enumerate(zip(folds, hmm_folders, strict=True), 1):
        log.info("Fold %d of %d: aligning and measuring", number, len(folds))
        models = {kind: Model(path) for kind, path in folders.items()}
        for source, ((corpus, lexicon), choice) in enumerate(zip(design.sources, aligners, strict=True)):
            if source == design.tested:
                indices, baseline = fold.test.tolist(), MfccHmm(models["both-forms"])
            elif number == 1:
                indices, baseline = [i for i, example in enumerate(examples) if example.source == source], None
            else:
                continue
            aligner = Aligner(models[choice] if isinstance(choice, str) else choice, lexicon)
            index_of = {examples[index].utterance.id: index for index in indices}
            utterances = [examples[index].utterance for index in indices]
            see = partial(_observe, aligner, baseline, observing)
            for utterance, result in corpus.process(see, jobs, f"Measuring {corpus.name}", utterances):
                heard[index_of[utterance.id]] = result
    return heard


def _judge_fold(tokens: TokenSet, detectors: Sequence[type[TokenDetector]], fold: Fold) -> dict[str, np.ndarray]:
    """The test tokens' ratios by each detector's name, and by each feature that ap-gmm was trained without."""
    ratios = {}
    for detector in detectors:
        observations, plosives = tokens.training(detector, fold.train)
        if len({plosive.aspirated for plosive in plosives}) < 2 or not len(fold.test):
            continue
        unseen = tokens.clean(detector, fold.test)
        ratios[detector.name] = detector.fit(observations, plosives).judge(unseen)
        if np.shape(ratios[detector.name]) != fold.test.shape:
            raise InputError(f"The detector {detector.name}'s `judge` must return one number for each row. Correct it.")
        if detector is ApGmm:
            for feature, ablated in ApGmm.fit_ablations(observations, plosives).items():
                ratios[f"without {feature}"] = ablated.judge(unseen)
    return ratios


def _make_folds(design: Design, examples: list[Example]) -> list[Fold]:
    origin = np.array([example.source for example in examples])
    speakers = [example.utterance.speaker for example in examples]
    prompts = [" ".join(word.text.casefold() for word in example.words) for example in examples]
    return make_folds(speakers, prompts, origin < len(design.training), origin == design.tested, design.speaker_folds)


def run_trials(design: Design, aligners: Sequence[AlignerChoice], folder: Path, jobs: Jobs) -> Trials:
    """`aligners` has one for each source. Each fold's Kaldi model and logs stay in `folder`."""
    examples = extract(design.sources, folder / "mfcc.ark", jobs)
    for number, source in enumerate(design.sources):
        require_examples([example for example in examples if example.source == number], [source], folder.parent)
    folds = _make_folds(design, examples)
    heard = _observe_folds(design, aligners, examples, folds, folder, jobs)
    (folder / "mfcc.ark").unlink()

    order = [index for index in sorted(heard) if heard[index][0].plosives]
    if not order:
        raise InputError(
            f"Too few tokens: no plosive of {design.sources[0].corpus.path} could be measured. Check its prompts."
        )
    tokens = TokenSet.join([(examples[index].utterance, heard[index][0]) for index in order])
    for detector in SHARING_OBSERVATIONS:
        tokens.observations[detector.name] = tokens.observations[ApMfccGmm.name]
    owners = np.repeat(order, [len(heard[index][0].plosives) for index in order])
    baseline = np.concatenate([heard[index][1] for index in order])
    heard.clear()  # its arrays are copied into `tokens`

    token_folds = [Fold(*(np.flatnonzero(np.isin(owners, members)) for members in fold)) for fold in folds]
    names = [*(detector.name for detector in design.detectors), *(f"without {feature}" for feature in FEATURES)]
    ratios = {name: np.full(len(owners), np.nan) for name in names}
    judged = jobs.map(partial(_judge_fold, tokens, design.detectors), token_folds, "Training detectors, folds")
    for fold, found in zip(token_folds, judged, strict=True):
        for name, values in found.items():
            ratios[name][fold.test] = values

    ablations = {feature: ratios.pop(f"without {feature}") for feature in FEATURES}
    systems = {ApGmm.name: ratios.pop(ApGmm.name), MfccHmm.name: baseline} | ratios
    tested = np.array([examples[index].source == design.tested for index in owners])
    return Trials(tokens, tested, systems, ablations, len(folds))
