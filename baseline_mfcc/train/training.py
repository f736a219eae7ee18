"""From corpora to a model folder."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from baseline_mfcc.corpus.records import write_failures
from baseline_mfcc.hmm.model import MANIFEST, Manifest
from baseline_mfcc.hmm.phone_sets import choose_units, inventory
from baseline_mfcc.hmm.search import NOT_ALIGNED
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Pronunciation
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import numbered_lines, remove, write_json
from baseline_mfcc.runtime.outputs import Output, package_digest
from baseline_mfcc.train.data_dir import Example, extract, name_words, write_data_dir
from baseline_mfcc.train.gmm_training import ON_PARTS, QUICK, Trainer
from baseline_mfcc.train.lang_dir import write_lang
from baseline_mfcc.train.sources import Source, all_failures, fingerprint, restore_failures

GAUSSIANS_PER_STATE = 8
FRAMES_PER_TRIPHONE_GAUSSIAN, MOST_TRIPHONE_GAUSSIANS = 100, 15000
STORED_FAILURES = "data/failures.json"
MODEL_FILES = ["final.mdl", "tree", "phones.txt", MANIFEST]
FOLDER_CONTENTS = [
    *MODEL_FILES,
    "final.occs",
    "ali.1.gz",
    "num_jobs",
    "cmvn_opts",
    "data",
    "lang",
    "log",
]


@dataclass(frozen=True)
class TrainOptions:
    phones: str = "full"  # or "broad", "pooled" or "english-47"
    context: str = "mono"  # or "tri"
    gaussians: int | None = None  # the model's total
    leaves: int | None = None  # of a triphone tree
    gaussians_per_state: int = GAUSSIANS_PER_STATE  # of monophones, where no total is given
    quick: bool = True  # fewer passes, each over all the data: for a model that aligns, or has few Gaussians
    one_shard: bool = False  # for little data and one job: fewer programs to start


def train_examples(
    examples: Sequence[Example], sources: Sequence[Source], folder: Path, options: TrainOptions, jobs: Jobs
) -> list[Example]:
    """Train on ready features, writing lang/ and the model files. Returns the examples that did not align."""
    entries = {word: prons for _, lexicon in sources for word, prons in lexicon.entries.items()}
    listed = {phone for prons in entries.values() for pron in prons for phone in Pronunciation.from_marked(pron).phones}
    units = choose_units(options.phones, (word for example in examples for word in example.words), listed)
    names = name_words(examples)
    prons = {
        name: list(dict.fromkeys(tuple(u for phone in p.phones for u in units[phone]) for p in word.pronunciations))
        for word, name in names.items()
    }
    write_lang(folder / "lang", prons, inventory(units))
    gaussians = options.gaussians_per_state * 3 * (len(inventory(units)) + 1)
    if options.context == "tri":
        frames = sum(example.frames for example in examples)
        gaussians = max(gaussians, min(frames // FRAMES_PER_TRIPHONE_GAUSSIAN, MOST_TRIPHONE_GAUSSIANS))
    transcripts = {example.key: [names[word] for word in example.words] for example in examples}
    trainer = Trainer(folder, examples, transcripts, jobs, QUICK if options.quick else ON_PARTS, options.one_shard)
    aligned = trainer.train(options.gaussians or gaussians, options.context, options.leaves)
    languages = list(dict.fromkeys(lexicon.language.code for _, lexicon in sources))
    Manifest(languages, options.phones, units, entries).write(folder)
    return [example for example in examples if example.key not in aligned]


def require_examples(examples: Sequence[Example], sources: Sequence[Source], folder: Path) -> None:
    if not examples:
        failures = all_failures(sources)
        write_failures(folder, failures)
        raise InputError(
            f"No utterance is usable; see {folder / 'failed.tsv'}. {failures[0].utt}: {failures[0].reason}"
        )


def train(sources: Sequence[Source], output: Output, options: TrainOptions, jobs: Jobs) -> str:
    """Train into `output`, unless it holds this very model. Returns a digest for later stages to depend on."""
    folder = output.folder
    if (folder / "data/utt2source").is_file():
        output.recall([line.partition(" ")[2] for _, line in numbered_lines(folder / "data/utt2source")])
    draft = output.draft([*FOLDER_CONTENTS, "failed.tsv"])

    def run() -> None:
        examples = extract(sources, draft / "data/mfcc.ark", jobs)
        require_examples(examples, sources, draft)
        write_data_dir(draft / "data", examples, name_words(examples), folder / "data")
        for example in train_examples(examples, sources, draft, options, jobs):
            sources[example.source].corpus.fail(example.utterance.id, NOT_ALIGNED)
        write_json(draft / STORED_FAILURES, [corpus.failures for corpus, _ in sources])
        write_failures(draft, all_failures(sources))
        output.publish()
        remove(folder / "data/split1")  # Kaldi's scripts made it from the earlier features

    inputs = [package_digest("baseline_mfcc"), folder, options, fingerprint(sources) or uuid.uuid4().hex]
    products = [folder / name for name in (*MODEL_FILES, "ali.1.gz", "data/mfcc.ark", "lang/L.fst", STORED_FAILURES)]
    key = output.stage("train", inputs, products, run)
    restore_failures(sources, folder / STORED_FAILURES, folder)
    return key
