"""What `aspiration check` prints."""

from aspiration.report.tables import Table, spaced
from baseline_mfcc.corpus.records import Corpus
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES, describe
from baseline_mfcc.train.survey import Contents

EXAMPLES_SHOWN = 3


def describe_corpus(corpus: Corpus, contents: Contents) -> str:
    def count(kind: str, initial: bool, aspirated: bool) -> str:
        wanted = kind, aspirated, initial
        return str(
            sum(
                n
                for (p, first), n in contents.plosives.items()
                if (describe(p).kind, describe(p).aspirated, first) == wanted
            )
        )

    rows = [
        [spaced(kind), *(count(kind, i, a) for i in (True, False) for a in (False, True))] for kind in PLOSIVE_CLASSES
    ]
    header = ["class", "initial, unaspirated", "initial, aspirated", "other, unaspirated", "other, aspirated"]
    lines = [
        f"{corpus.path}: {corpus.layout}",
        f"{corpus.size} utterances, {len(corpus.usable())} usable, {contents.seconds / 60:.1f} minutes",
        f"{len(contents.speakers)} speakers, {len(contents.prompts)} different prompts, "
        f"{len(contents.words)} different words",
        "",
        str(Table("Plosives, as spelled", header, rows)),
    ]
    if len(contents.speakers) == 1:
        lines.append("Warning: with one speaker, `compare` cannot cross-validate.")
    for warning, utts in contents.warnings.items():
        lines.append(f"Warning: {len(utts)} usable but {warning}, such as {', '.join(utts[:EXAMPLES_SHOWN])}")
    lines += [f"Unusable: {utt}: {reason}" for utt, reason in sorted(corpus.failures)]
    return "\n".join([*lines, f"{len(corpus.failures)} unusable"])
