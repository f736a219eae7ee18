"""One or two corpora into results.json and report.html."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspiration.align.loading import open_model
from aspiration.detectors.base import TokenDetector
from aspiration.studies.compare.figures import summarise
from aspiration.studies.compare.report import write_report
from aspiration.studies.compare.trials import Design, run_trials
from baseline_mfcc.corpus.records import write_failures
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json, remove, write_json
from baseline_mfcc.runtime.outputs import Output, package_digest
from baseline_mfcc.train.sources import Source, all_failures, fingerprint, restore_failures
from baseline_mfcc.train.training import TrainOptions


@dataclass(frozen=True)
class AlignmentSource:
    """Where a comparison's alignments come from: the user's, else the user's model, else one for each fold."""

    kind: str
    model: Path | None
    alignments: Sequence[Path | None]  # for each corpus
    phone_map: str | None

    @property
    def given(self) -> str:
        return "your alignments" if any(self.alignments) else "your model" if self.model else ""

    def open(self, index: int, source: Source, output: Output, jobs: Jobs) -> str | Model | UserAlignments:
        lang = source.lexicon.language.code
        if path := self.alignments[index]:
            return UserAlignments(path, source.corpus, lang, self.phone_map, output.scratch)
        model = open_model(self.model, lang, self.phone_map) if self.model else None
        if isinstance(model, StockModel):
            model.prepare(*source, output.scratch / str(index), jobs)
        return model or self.kind


def compare_corpora(
    sources: Sequence[Source],
    detectors: Sequence[type[TokenDetector]],
    aligning: AlignmentSource,
    hmm: TrainOptions,
    output: Output,
    jobs: Jobs,
) -> dict[str, Any]:
    """Cross-validate on one corpus, or train on the first and test on the second. Returns results.json's content."""
    folder, names = output.folder, [corpus.name for corpus, _ in sources]
    products = [folder / name for name in ("results.json", "report.html", "folds/failures.json")]
    output.claim(["results.json", "report.html", "failed.tsv", "folds"], keep=True)

    def run() -> None:
        output.clear()
        remove(folder / "folds")
        aligners = [aligning.open(index, source, output, jobs) for index, source in enumerate(sources)]
        try:
            trials = run_trials(Design(sources, detectors, aligners, hmm), folder / "folds", jobs)
        finally:
            write_failures(folder, all_failures(sources))
        description = {
            "train": names[0],
            "test": names[1] if names[1:] else None,
            "aligner": aligning.given or aligning.kind,
        }
        results = summarise(trials, description)
        if not any(figures["aspirated"] for figures in _all_figures(results["systems"]["ap-gmm"])):
            raise InputError(
                f"Too few tokens: in no class does {' with '.join(names)} have enough aspirated and unaspirated "
                "plosives to learn from and to test. `aspiration check` counts them. Add recordings."
            )
        write_report(products[1], results, trials)
        write_json(products[2], [corpus.failures for corpus, _ in sources])
        write_json(products[0], results)

    # Users' own models and alignments may have changed in ways that are not worth tracking.
    corpora = (not aligning.given and fingerprint(sources)) or uuid.uuid4().hex
    inputs = [package_digest("aspiration"), package_digest("baseline_mfcc"), corpora, names, aligning, hmm]
    output.stage("compare", [*inputs, [detector.name for detector in detectors]], products, run)
    restore_failures(sources, products[2], folder)
    return read_json(products[0])


def _all_figures(entry: dict[str, Any]) -> list[dict[str, Any]]:
    return [entry] if "tokens" in entry else [figures for part in entry.values() for figures in _all_figures(part)]
