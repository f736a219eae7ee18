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
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.observations import Observed, TokenSet, observe
from aspiration.evaluate.folds import Fold, make_folds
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


@dataclass(frozen=True)
class Design:
    sources: Sequence[Source]  # one to cross-validate on; or one to learn from and one to test on
    detectors: Sequence[type[TokenDetector]]
    # For each source: "both-forms" or "broad" to train an aligner in each fold, or one that is given.
    aligners: Sequence[str | Model | UserAlignments]
    hmm: TrainOptions


class Trials(NamedTuple):
    tokens: TokenSet
    tested: np.ndarray  # for each token
    log_ratios: dict[str, np.ndarray]  # by system; NaN where it could not be trained
    ablations: dict[str, np.ndarray]  # ap-gmm's, by the feature left out
    folds: int


def _observe(
    aligner: Aligner, baseline: MfccHmm, detectors: Sequence[type[TokenDetector]], utterance: Utterance
) -> tuple[Observed, np.ndarray]:
    speech = aligner(utterance)
    return observe(speech, detectors, utterance.id), baseline.log_ratios(speech)


def _train_hmm(examples: list[Example], design: Design, folder: Path, options: TrainOptions, jobs: Jobs) -> Model:
    if options.phones != "broad":
        supported = sum(example.frames for example in examples) // FRAMES_FOR_A_GAUSSIAN_IN_EACH_STATE
        options = replace(options, gaussians_per_state=int(np.clip(supported, 2, options.gaussians_per_state)))
    train_examples(examples, design.sources[:1], folder, options, jobs)
    return Model(folder)


def _align_folds(
    design: Design, examples: list[Example], folds: list[Fold], folder: Path, jobs: Jobs
) -> tuple[TokenSet, np.ndarray, np.ndarray]:
    """The tokens, the index of each one's example, and each one's ratio from mfcc-hmm."""
    heard: dict[int, tuple[Observed, np.ndarray]] = {}
    never_tested = np.setdiff1d(np.arange(len(examples)), np.concatenate([fold.test for fold in folds]))
    broad: dict[frozenset[str], Model] = {}
    for number, fold in enumerate(folds, 1):
        log.info("Fold %d of %d: training on %d utterances", number, len(folds), len(fold.train))
        full = _train_hmm([examples[i] for i in fold.train], design, folder / f"fold{number}", design.hmm, jobs)
        speakers = frozenset(examples[i].speaker for i in fold.train)
        if "broad" in design.aligners and speakers not in broad:  # it may have seen the prompts
            theirs = [example for example in examples if example.speaker in speakers and example.source == 0]
            broad[speakers] = _train_hmm(theirs, design, folder / f"broad{number}", TrainOptions("broad"), jobs)
        indices = [*fold.test, *(never_tested if number == 1 else [])]
        for source, ((corpus, lexicon), aligner) in enumerate(zip(design.sources, design.aligners, strict=True)):
            own = {examples[i].utterance.id: i for i in indices if examples[i].source == source}
            chosen = (broad[speakers] if aligner == "broad" else full) if isinstance(aligner, str) else aligner
            see = partial(_observe, Aligner(chosen, lexicon), MfccHmm(full), design.detectors)
            for utterance, result in corpus.process(
                see, jobs, "Measuring", [examples[i].utterance for i in own.values()]
            ):
                heard[own[utterance.id]] = result
    order = [index for index in sorted(heard) if heard[index][0].plosives]
    if not order:
        raise InputError(
            f"Too few tokens: no plosive of {design.sources[0].corpus.path} could be measured. Check its prompts."
        )
    tokens = TokenSet.join([(examples[i].utterance, heard[i][0]) for i in order])
    owners = np.repeat(order, [len(heard[i][0].plosives) for i in order])
    return tokens, owners, np.concatenate([heard[i][1] for i in order])


def _judge_fold(tokens: TokenSet, detectors: Sequence[type[TokenDetector]], fold: Fold) -> dict[str, np.ndarray]:
    ratios = {}
    for detector in detectors:
        observations, plosives = tokens.training(detector, fold.train)
        if len({plosive.aspirated for plosive in plosives}) < 2 or not len(fold.test):
            continue
        unseen = tokens.clean(detector, fold.test)
        ratios[detector.name] = detector.fit(observations, plosives).judge(unseen)
        for feature in FEATURES if detector is ApGmm else ():
            ratios[feature] = ApGmm.fit(observations, plosives, without=feature).judge(unseen)
    return ratios


def run_trials(design: Design, folder: Path, jobs: Jobs) -> Trials:
    """Each fold's Kaldi model and logs stay in `folder`."""
    examples = extract(design.sources, folder / "mfcc.ark", jobs)
    for number, source in enumerate(design.sources):
        require_examples([example for example in examples if example.source == number], [source], folder.parent)
    origin = np.array([example.source for example in examples])
    prompts = [" ".join(word.text.casefold() for word in example.words) for example in examples]
    folds = make_folds([e.utterance.speaker for e in examples], prompts, origin == 0, origin == origin.max())
    tokens, owners, baseline = _align_folds(design, examples, folds, folder, jobs)
    (folder / "mfcc.ark").unlink()

    token_folds = [Fold(*(np.flatnonzero(np.isin(owners, members)) for members in fold)) for fold in folds]
    ratios = {name: np.full(len(owners), np.nan) for name in [*(d.name for d in design.detectors), *FEATURES]}
    judged = jobs.map(partial(_judge_fold, tokens, design.detectors), token_folds, "Training detectors, folds")
    for fold, found in zip(token_folds, judged, strict=True):
        for name, values in found.items():
            ratios[name][fold.test] = values
    ablations = {feature: ratios.pop(feature) for feature in FEATURES}
    systems = {ApGmm.name: ratios.pop(ApGmm.name), MfccHmm.name: baseline} | ratios
    return Trials(tokens, origin[owners] == origin.max(), systems, ablations, len(folds))
