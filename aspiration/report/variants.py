"""What `aspiration variants` prints."""

import math
from collections.abc import Sequence

from aspiration.align.variant_decoding import Hypothesis
from aspiration.report.tables import Table
from baseline_mfcc.hmm.search import NOT_ALIGNED
from baseline_mfcc.lexicon.variants import Variant
from baseline_mfcc.runtime.errors import UtteranceError


def _phones(words: Sequence[Sequence[str]]) -> str:
    return " | ".join(" ".join(word) for word in words)


def listed_variants(variants: Sequence[Variant], count: int) -> Table:
    total = f"{count:,}" if count < 10**9 else f"about 10^{math.log10(count):.0f}"
    rows = [[f"{variant.cost:.1f}", _phones(variant.words), ", ".join(variant.rules) or "-"] for variant in variants]
    return Table(
        f"The {len(rows)} cheapest consistent variants, of {total} paths in the graph",
        ["cost", "phones", "rules"],
        rows,
    )


def decoded_variants(hypotheses: Sequence[Hypothesis]) -> Table:
    if not hypotheses:
        raise UtteranceError(NOT_ALIGNED)
    rows = [[f"{h.log_likelihood:.2f}", _phones(h.words), ", ".join(h.rules) or "-"] for h in hypotheses]
    return Table(f"The {len(rows)} variants that fit best", ["log-likelihood", "phones", "rules"], rows)
