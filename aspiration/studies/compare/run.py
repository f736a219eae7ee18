"""Corpora into results.json and report.html."""

import itertools
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspiration.align.imported import open_alignments
from aspiration.align.loading import open_model
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.registry import code_version
from aspiration.studies.compare.figures import POSITIONS, figures_of, summarise
from aspiration.studies.compare.report import write_report
from aspiration.studies.compare.summary import summary
from aspiration.studies.compare.trials import AlignerChoice, Design, run_trials
from baseline_mfcc.corpus.records import write_failures
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json, write_json
from baseline_mfcc.runtime.outputs import Output, package_digest
from baseline_mfcc.train.sources import Source, all_failures, fingerprint, restore_failures

RESULTS, REPORT, STORED_FAILURES = "results.json", "report.html", "folds/failures.json"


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

    def open(self, index: int, source: Source, output: Output, jobs: Jobs) -> AlignerChoice:
        lang = source.lexicon.language.folder
        if path := self.alignments[index]:
            return open_alignments(path, source.corpus, lang, self.phone_map)
        model = open_model(self.model, lang, self.phone_map) if self.model else None
        if isinstance(model, StockModel):
            model.prepare(*source, output.scratch / str(index), jobs)
        return model or self.kind


def _require_tokens(results: dict[str, Any], names: Sequence[str]) -> None:
    for position, kind in itertools.product(POSITIONS, PLOSIVE_CLASSES):
        if figures_of(results, ApGmm.name, position, kind)["aspirated"]:
            return
    raise InputError(
        f"Too few tokens: in no class does {' with '.join(names)} have enough aspirated and unaspirated "
        "plosives to learn from and to test. `aspiration check` counts them. Add recordings."
    )


def compare_corpora(design: Design, aligning: AlignmentSource, output: Output, jobs: Jobs) -> dict[str, Any]:
    """Returns the content of results.json."""
    sources = design.sources
    names = [corpus.name for corpus, _ in sources]
    description = {
        "train": names[0],
        "also": names[1 : len(design.training)],
        "test": names[-1] if design.has_test else None,
        "aligner": aligning.given or aligning.kind,
    }
    draft = output.draft([RESULTS, REPORT, "failed.tsv", "folds"])

    def run() -> None:
        aligners = [aligning.open(index, source, output, jobs) for index, source in enumerate(sources)]
        try:
            trials = run_trials(design, aligners, draft / "folds", jobs)
        finally:
            write_failures(draft, all_failures(sources))
        results = summarise(trials, description)
        _require_tokens(results, names)
        results = {"summary": summary(results), **results}
        write_report(draft / REPORT, results, trials, all_failures(sources))
        write_json(draft / STORED_FAILURES, [corpus.failures for corpus, _ in sources])
        write_json(draft / RESULTS, results)

    # Users' own models and alignments may have changed in ways that are not worth tracking.
    corpora = (not aligning.given and fingerprint(sources)) or uuid.uuid4().hex
    code = [package_digest("aspiration"), package_digest("baseline_mfcc")]
    detectors = [(detector.name, code_version(detector)) for detector in design.detectors]
    inputs = [code, corpora, description, aligning, design.hmm, design.speaker_folds, detectors]
    output.stage("compare", inputs, [output.folder / name for name in (RESULTS, REPORT, STORED_FAILURES)], run)
    restore_failures(sources, output.folder / STORED_FAILURES, output.folder)
    return read_json(output.folder / RESULTS)
