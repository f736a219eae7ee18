"""Each learned part of a model as one resumable stage in the model's folder."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from aspiration import bundled
from aspiration.acoustics.learned_landmarks import LandmarkModel
from aspiration.align.encoder_model import ENCODER_FILE, EncoderModel
from aspiration.align.hybrid import NETWORK_FILE
from aspiration.align.loading import own_model, with_encoder
from aspiration.assess.verdict_model import verdicts_file
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.registry import code_version, detector_file, trainable
from aspiration.evaluate.judgements import SCORES_FILE, doubted_phones
from aspiration.nets.layers import save_arrays
from aspiration.training import detectors, experts, hybrid_training
from aspiration.training import landmarks as landmark_learning
from aspiration.training.frame_labels import Doubts
from aspiration.training.landmark_marks import read_marked
from aspiration.training.norms import learn_norms
from aspiration.training.verdicts import learn_verdicts
from baseline_mfcc.corpus.kaldi_dir import write_kaldi_dir
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import evenly, write_failures
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.phone_sets import BILINGUAL_SETS
from baseline_mfcc.hmm.streams import FOLDER as STREAMS_FOLDER
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import write_json
from baseline_mfcc.runtime.outputs import file_digest, open_output, package_digest
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.train import bilingual, stream_training
from baseline_mfcc.train.data_dir import extract
from baseline_mfcc.train.sources import Source, all_failures, fingerprint, request_for
from baseline_mfcc.train.training import MODEL_FILES, TrainOptions, train

ACOUSTIC = ("final.mdl", NETWORK_FILE)
MEASURING = (*ACOUSTIC, bundled.LANDMARKS_FILE)
STREAM_UTTERANCES = 300  # of each corpus: the streams have few Gaussians


def _stage(
    folder: Path,
    product: str,
    sources: Sequence[Source],
    needs: Sequence[str],
    options: object,
    run: Callable[[Path], object],
    overwrite: bool,
) -> None:
    """Have `run` write `product` into the draft folder that it is given, and add that to the model.

    Skipped if the corpora, the options and the model's files named in `needs` are unchanged.
    """
    name = f"learn-{product.partition('.')[0]}"
    with open_output(folder, name, request_for(sources, overwrite)) as output:
        draft = output.draft([product, name])
        parts = [file_digest(folder / need) for need in needs if (folder / need).exists()]
        code = package_digest("aspiration"), package_digest("baseline_mfcc")

        def run_and_report() -> None:
            run(draft)
            write_failures(draft / name, failures := all_failures(sources))
            if failures:
                log.warning("%d utterances were left out; see %s", len(failures), folder / name / "failed.tsv")

        output.stage(
            name, [fingerprint(sources) or uuid.uuid4().hex, parts, options, code], [folder / product], run_and_report
        )
    print(folder / product)


@contextmanager
def _model_without(product: str, folder: Path, draft: Path) -> Iterator[Path]:
    """Links to the rest of the model, for learning that loads it and must not meet the earlier `product`."""
    with tempfile.TemporaryDirectory(dir=draft) as copy:
        for part in folder.absolute().iterdir():
            if part.name != product and not part.name.startswith("."):
                Path(copy, part.name).symlink_to(part)
        yield Path(copy)


def split_corpus(path: Path, out: Path, every: int, overwrite: bool = False, allow_commands: bool = False) -> str:
    corpus = read_corpus(path, allow_commands)
    held = set(sorted({utterance.speaker for utterance in corpus.utterances})[every - 1 :: every])
    with open_output(out, "split", request_for([(corpus, "")], overwrite)) as output:
        draft = output.draft(["train", "held-out", "failed.tsv"])
        for name in "train", "held-out":
            write_kaldi_dir(draft / name, [u for u in corpus.utterances if (u.speaker in held) == (name == "held-out")])
            if (path / SCORES_FILE).exists():
                shutil.copyfile(path / SCORES_FILE, draft / name / SCORES_FILE)
        write_failures(draft, corpus.failures)
    return f"{out}: held out {', '.join(sorted(held)) or 'nobody'}"


def phone_sets(english: Source, hindi: Sequence[Source], out: Path, jobs: Jobs, overwrite: bool = False) -> None:
    """Train each language's monophones under `out`, and put the two bilingual sets together from them."""
    donors = {}
    for lang, sources, phones in ("en", [english], BILINGUAL_SETS[0]), ("hi", hindi, "full"):
        options = TrainOptions(phones, gaussians_per_state=bilingual.GAUSSIANS_PER_STATE[lang])
        with open_output(
            out / (phones if lang == "en" else "hindi"), "train", request_for(sources, overwrite)
        ) as output:
            train(sources, output, options, jobs)
        donors[lang] = Model(output.folder)
    for name in BILINGUAL_SETS[1:]:
        with open_output(out / name, "assemble", request_for([english, *hindi], overwrite)) as output:
            draft = output.draft([*MODEL_FILES, "lang", "log"])
            bilingual.assemble(name, donors, draft, jobs)
    print(*(out / name for name in BILINGUAL_SETS), sep="\n")


def _doubts(sources: Sequence[Source]) -> Doubts:
    return {utt: flags for corpus, _ in sources for utt, flags in doubted_phones(corpus).items()}


def network(sources: Sequence[Source], folder: Path, epochs: float, jobs: Jobs, overwrite: bool = False) -> None:
    if Model(folder).tree.width > 1:
        raise InputError(f"{folder} is a triphone model, and the network needs monophones. Train with --context mono.")
    doubts = _doubts(sources)

    def run(draft: Path) -> None:
        save_arrays(draft / NETWORK_FILE, hybrid_training.learn_network(sources, folder, epochs, jobs, doubts))

    _stage(folder, NETWORK_FILE, sources, ["final.mdl"], epochs, run, overwrite)


def encoder(sources: Sequence[Source], folder: Path, epochs: float, jobs: Jobs, overwrite: bool = False) -> None:
    if not (folder / NETWORK_FILE).exists():
        raise InputError(f"{folder} has no {NETWORK_FILE} to align the speech with. Run `aspiration learn network`.")

    def run(draft: Path) -> None:
        arrays = hybrid_training.learn_encoder(sources, own_model(folder), epochs, jobs, _doubts(sources))
        save_arrays(draft / ENCODER_FILE, arrays)

    _stage(folder, ENCODER_FILE, sources, ACOUSTIC, epochs, run, overwrite)


def landmarks(sources: Sequence[Source], folder: Path, overwrite: bool = False) -> None:
    def run(draft: Path) -> None:
        rng = np.random.default_rng(0)
        marked = landmark_learning.varied([found for corpus, _ in sources for found in read_marked(corpus)], rng)
        tree, learned = landmark_learning.learn_tree(*marked), landmark_learning.learn_network(*marked, rng)
        save_arrays(draft / bundled.LANDMARKS_FILE, LandmarkModel(tree, learned).arrays())

    _stage(folder, bundled.LANDMARKS_FILE, sources, [], None, run, overwrite)


def detector(sources: Sequence[Source], folder: Path, name: str, jobs: Jobs, overwrite: bool = False) -> None:
    model, kind = own_model(folder), None if name == MfccHmm.name else trainable(name)

    def run(draft: Path) -> None:
        arrays = (
            detectors.learn_detector(sources, model, kind, jobs)
            if kind
            else detectors.learn_baseline_band(sources[0], model, jobs)
        )
        save_arrays(draft / detector_file(name), arrays)

    _stage(folder, detector_file(name), sources, MEASURING, code_version(kind), run, overwrite)


def norms(sources: Sequence[Source], folder: Path, jobs: Jobs, overwrite: bool = False) -> None:
    model = own_model(folder)

    def run(draft: Path) -> None:
        write_json(draft / bundled.NORMS_FILE, learn_norms(sources, model, jobs))

    _stage(folder, bundled.NORMS_FILE, sources, MEASURING, None, run, overwrite)


def streams(sources: Sequence[Source], folder: Path, jobs: Jobs, overwrite: bool = False) -> None:
    model = own_model(folder)
    sources = [
        Source(replace(corpus, utterances=evenly(corpus.utterances, STREAM_UTTERANCES)), words)
        for corpus, words in sources
    ]

    def run(draft: Path) -> None:
        work = draft / f"learn-{STREAMS_FOLDER}"
        examples = extract(sources, work / "mfcc.ark", jobs)
        stream_training.train_streams(examples, model, work, draft / STREAMS_FOLDER, jobs)

    _stage(folder, STREAMS_FOLDER, sources, ACOUSTIC, None, run, overwrite)


def verdicts(
    sources: Sequence[Source],
    natives: Sequence[Source],
    folder: Path,
    scored_by: str,
    jobs: Jobs,
    overwrite: bool = False,
) -> None:
    """`scored_by` is `gmm`, `network`, or `best` for whatever `score` would use."""
    model = Model(folder) if scored_by == "gmm" else own_model(folder)
    model = with_encoder(model) if scored_by == "best" else model
    name = verdicts_file(model, sources[0].lexicon.language)
    needs = [*MEASURING, detector_file("contour"), *[ENCODER_FILE] * isinstance(model, EncoderModel)]

    def run(draft: Path) -> None:
        save_arrays(draft / name, learn_verdicts(sources, natives, model, jobs).arrays())

    _stage(folder, name, [*sources, *natives], needs, len(sources), run, overwrite)


def scores(
    sources: Sequence[Source], folder: Path, neural: bool, compact: bool, jobs: Jobs, overwrite: bool = False
) -> None:
    on_encoder = (folder / ENCODER_FILE).exists() and not (compact or neural)
    path = folder / bundled.experts_file("en", "encoder" if on_encoder else "neural" if neural else "")
    rated = sources[0].corpus.path / SCORES_FILE
    needs = [*MEASURING, ENCODER_FILE, bundled.NORMS_FILE, detector_file("neural" if neural else "contour")]

    def run(draft: Path) -> None:
        with _model_without(path.name, folder, draft) as copy:
            model = EncoderModel(copy) if on_encoder else own_model(copy)
            save_arrays(draft / path.name, experts.learn_experts(sources, model, neural, jobs).arrays())

    _stage(folder, path.name, sources, needs, rated.exists() and file_digest(rated), run, overwrite)
