"""Arrays of arcs as an OpenFst graph, and the best path through one by Kaldi's decoder."""

import os
import struct
import tempfile
from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np

MOST_ACTIVE = 20000
# OpenFst's ConstFst file (fst.h and const-fst.h), which loads several times faster than its text form compiles.
MAGIC, UNALIGNED_VERSION, EXPANDED = 2125659606, 2, 1
STATE = np.dtype(
    [("final", "f4"), ("first", "u4"), ("arcs", "u4"), ("input_epsilons", "u4"), ("output_epsilons", "u4")]
)
ARC = np.dtype([("input", "i4"), ("output", "i4"), ("cost", "f4"), ("target", "i4")])


def make_fst(sources: np.ndarray, arcs: np.ndarray, state_count: int, start: int, finals: Sequence[int]) -> Any:
    """`arcs` are of type ARC, and have either both labels or neither."""
    import kaldifst

    states = np.empty(state_count, STATE)
    states["final"] = np.inf
    states["final"][finals] = 0
    counts = np.bincount(sources, minlength=state_count)
    states["arcs"] = counts
    states["first"] = counts.cumsum() - counts
    epsilons = np.bincount(sources[arcs["input"] == 0], minlength=state_count)
    states["input_epsilons"] = states["output_epsilons"] = epsilons

    kind = struct.pack("=ii5si8s", MAGIC, 5, b"const", 8, b"standard")
    header = struct.pack("=iiQqqq", UNALIGNED_VERSION, 0, EXPANDED, start, state_count, len(arcs))
    with _nameless_file() as file:
        file.write(kind + header + states.tobytes() + arcs.take(sources.argsort(kind="stable")).tobytes())
        file.seek(0)
        return kaldifst.StdConstFst.read(f"/dev/fd/{file.fileno()}")


def without_lone_epsilons(sources: np.ndarray, arcs: np.ndarray, kept: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The same paths at the same costs, without the states that one epsilon alone leads to.

    Their arcs leave from that epsilon's source, which spares the decoder a token at each phone's end.
    """
    targets, is_epsilon = arcs["target"], arcs["input"] == 0
    is_lone = np.bincount(targets, minlength=max(sources.max(), *kept) + 1) == 1
    is_lone[kept] = False
    is_lone[targets[~is_epsilon]] = False
    removed = is_lone[targets] & ~is_lone[sources]  # of a chain of them, the first
    origins, costs = np.arange(len(is_lone)), np.zeros(len(is_lone), np.float32)
    origins[targets[removed]] = sources[removed]
    costs[targets[removed]] = arcs["cost"][removed]
    left = np.flatnonzero(~removed)
    sources, arcs = sources[left], arcs.take(left)
    arcs["cost"] += costs[sources]
    return origins[sources], arcs


def _nameless_file() -> IO[bytes]:
    """kaldifst reads only from a path. On Linux this file is in memory."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("fst"), "w+b")
    return tempfile.TemporaryFile()


def best_path(fst: Any, chunks: Iterable[np.ndarray], beam: float) -> tuple[np.ndarray, float] | None:
    """The output labels of the best path that reaches the end, and its log-likelihood."""
    import kaldi_decoder
    import kaldifst

    decoder = kaldi_decoder.FasterDecoder(fst, kaldi_decoder.FasterDecoderOptions(beam, MOST_ACTIVE, min_active=0))
    decoder.init_decoding()
    for chunk in chunks:
        decoder.advance_decoding(kaldi_decoder.DecodableCtc(chunk, decoder.num_frames_decoded()))
    if not decoder.reached_final():
        return None
    _, _, labels, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    return np.array(labels), -(weight.value1 + weight.value2)
