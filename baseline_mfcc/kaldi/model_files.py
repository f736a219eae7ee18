"""Kaldi's `final.mdl` and `tree`, read in process so that scoring starts no program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.kaldi.binary import Reader
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import numbered_lines

PDF_CLASS_KEY = -1


class TopologyState(NamedTuple):
    pdf_class: int  # -1 for the final state, which emits nothing
    destinations: list[int]


@dataclass(frozen=True)
class Transitions:
    topologies: dict[int, list[TopologyState]]  # by phone
    log_probs: dict[tuple[int, int, int], list[float]]  # by phone, state and pdf; one for each destination


class Mixture(NamedTuple):
    constants: np.ndarray
    means_over_variances: np.ndarray
    inverse_variances: np.ndarray


@dataclass(frozen=True)
class Tree:
    width: int
    centre: int
    root: Any  # a pdf, (key, children) or (key, values that answer yes, yes, no)

    def pdf(self, context: Sequence[int], pdf_class: int) -> int:
        node = self.root
        while not isinstance(node, int):
            value = pdf_class if node[0] == PDF_CLASS_KEY else context[node[0]]
            node = node[1][value] if len(node) == 2 else node[2 if value in node[1] else 3]
        return node


@contextmanager
def _reading(path: Path) -> Iterator[Reader]:
    try:
        yield Reader(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give --model a trained model folder.") from None
    except (ValueError, LookupError, StopIteration) as error:
        raise InputError(f"{path} is damaged or not a binary Kaldi GMM file ({error}). Train it again.") from None


def read_symbols(path: Path) -> dict[str, int]:
    try:
        return {symbol: int(number) for symbol, number in (line.split() for _, line in numbered_lines(path))}
    except ValueError:
        raise InputError(f"{path} has a line that is not a symbol and its number. Restore it.") from None


def read_tree(path: Path) -> Tree:
    with _reading(path) as reader:
        reader.expect("ContextDependency")
        width, centre = reader.integer(), reader.integer()
        reader.expect("ToPdf")
        return Tree(width, centre, _event_map(reader))


def _event_map(reader: Reader) -> Any:
    kind = reader.expect("CE", "TE", "SE", "NULL")
    if kind == "NULL":
        return None
    key = reader.integer()
    if kind == "CE":
        return key
    node: tuple[Any, ...]
    if kind == "TE":
        size = reader.integer()
        reader.expect("(")
        node = key, [_event_map(reader) for _ in range(size)]
    else:
        yes_values = frozenset(reader.integers())
        reader.expect("{")
        node = key, yes_values, _event_map(reader), _event_map(reader)
    reader.expect(")", "}")
    return node


def read_model(path: Path) -> tuple[Transitions, list[Mixture]]:
    with _reading(path) as reader:
        transitions = _transitions(reader, path)
        if reader.token() != "<DIMENSION>":
            raise _neural_model(path)
        reader.integer()
        reader.expect("<NUMPDFS>")
        return transitions, [_mixture(reader) for _ in range(reader.integer())]


def _neural_model(path: Path) -> InputError:
    return InputError(
        f"{path} is a neural (nnet3 or chain) model, and --model takes GMMs. "
        "Align with it in Kaldi, and pass that folder to --alignments."
    )


def _transitions(reader: Reader, path: Path) -> Transitions:
    reader.expect("<TransitionModel>")
    reader.expect("<Topology>")
    phones, entry_of_phone, count = reader.integers(), reader.integers(), reader.integer()
    if count == -1:  # marks separate self-loop pdfs, which only chain models have
        raise _neural_model(path)
    entries = [[_topology_state(reader) for _ in range(reader.integer())] for _ in range(count)]
    topologies = {phone: entries[entry_of_phone[phone]] for phone in phones}
    reader.expect("</Topology>")
    reader.expect("<Triples>")
    triples = [(reader.integer(), reader.integer(), reader.integer()) for _ in range(reader.integer())]
    reader.expect("</Triples>")
    reader.expect("<LogProbs>")
    values = iter(reader.vector()[1:].tolist())  # transition ids start at 1
    log_probs = {t: [next(values) for _ in topologies[t[0]][t[1]].destinations] for t in triples}
    reader.expect("</LogProbs>")
    reader.expect("</TransitionModel>")
    return Transitions(topologies, log_probs)


def _topology_state(reader: Reader) -> TopologyState:
    pdf_class = reader.integer()
    arcs = [(reader.integer(), reader.real()) for _ in range(reader.integer())]
    return TopologyState(pdf_class, [destination for destination, _ in arcs])


def _mixture(reader: Reader) -> Mixture:
    reader.expect("<DiagGMM>")
    reader.expect("<GCONSTS>")
    constants = reader.vector()
    reader.expect("<WEIGHTS>")
    reader.vector()
    reader.expect("<MEANS_INVVARS>")
    means_over_variances = reader.matrix()
    reader.expect("<INV_VARS>")
    mixture = Mixture(constants, means_over_variances, reader.matrix())
    reader.expect("</DiagGMM>")
    return mixture
