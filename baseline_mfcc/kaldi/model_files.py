"""Kaldi's `final.mdl`, `tree` and `phones.txt`, read in process so that scoring starts no program."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.kaldi.binary import HEADER, Reader
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.runtime.errors import InputError

PDF_CLASS_KEY = -1
LARGEST_FILE = 1 << 30
Place = Path | zipfile.Path


class ModelFile(NamedTuple):
    """A file of a model's folder or zip. Its name serves only in messages."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: Place) -> "ModelFile":
        if not path.is_file():
            raise InputError(f"{path} is missing. Copy it in from where the model was trained.")
        try:
            size = path.stat().st_size if isinstance(path, Path) else path.root.getinfo(path.at).file_size
            if size > LARGEST_FILE:
                raise InputError(f"{path} is past the limit of {LARGEST_FILE >> 30} GB for a model's file.")
            data = path.read_bytes()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"Cannot read {path}: {error}. Copy the model again.") from None
        return cls(str(path), data)

    @classmethod
    def first_of(cls, *paths: Place) -> "ModelFile | None":
        return next((cls.read(path) for path in paths if path.is_file()), None)

    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{self.name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None

    def damaged(self, cause: object) -> InputError:
        return InputError(f"{self.name} is cut short or damaged ({cause}). Copy it again, or train the model again.")

    def in_binary(self, copier: str) -> "ModelFile":
        """Kaldi's text form becomes binary through `copier`, such as gmm-copy."""
        if not self.data.strip():
            raise self.damaged("it is empty")
        if self.data.startswith(HEADER):
            return self
        return self._replace(data=run_program(copier, Piped(self.text().encode()), "-", about=self.name))

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        try:
            reader = Reader(self.data)
            reader.header()
            yield reader
        except (ValueError, LookupError, RecursionError) as error:
            raise self.damaged(error) from None


class TopologyState(NamedTuple):
    pdf_class: int  # -1 for the final state, which emits nothing
    loop_pdf_class: int  # that of its self-loop, which only chain models set apart
    destinations: list[int]


class TransitionState(NamedTuple):
    phone: int
    state: int
    pdf: int
    loop_pdf: int


@dataclass(frozen=True)
class Transitions:
    topologies: dict[int, list[TopologyState]]  # by phone
    log_probs: dict[TransitionState, list[float]]  # one for each destination, in the order of transition ids

    @property
    def pdf_count(self) -> int:
        return 1 + max(max(state.pdf, state.loop_pdf) for state in self.log_probs)

    @property
    def is_chain(self) -> bool:
        return any(state.pdf != state.loop_pdf for state in self.log_probs)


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

    @property
    def pdf_count(self) -> int:
        highest, pending = -1, [self.root]
        while pending:
            node = pending.pop()
            if isinstance(node, int):
                highest = max(highest, node)
            elif node:
                pending += node[1] if len(node) == 2 else node[2:]
        return highest + 1


class KaldiModel(NamedTuple):
    transitions: Transitions
    tree: Tree
    symbols: dict[str, int]
    mixtures: Sequence[Mixture]  # none in a neural model


def read_kaldi_model(folder: Path) -> KaldiModel:
    transitions, mixtures = read_model(folder / "final.mdl")
    return assemble(transitions, ModelFile.read(folder / "tree"), ModelFile.read(folder / "phones.txt"), mixtures)


def assemble(
    transitions: Transitions, tree_file: ModelFile, phones_file: ModelFile, mixtures: Sequence[Mixture] = ()
) -> KaldiModel:
    """The parts of a model, if they belong together."""
    tree, symbols = parse_tree(tree_file), parse_symbols(phones_file)
    if unnamed := transitions.topologies.keys() - set(symbols.values()):
        raise phones_file.damaged(f"it names no phone {min(unnamed)}, which final.mdl has")
    if tree.pdf_count != transitions.pdf_count:
        raise InputError(
            f"{tree_file.name} has {tree.pdf_count} pdfs, but final.mdl has {transitions.pdf_count}. "
            "Copy in the tree that the model was trained with."
        )
    if not (0 <= tree.centre <= 1 and 1 <= tree.width - tree.centre <= 2):
        raise InputError(f"{tree_file.name} has wider contexts than triphones. Align in Kaldi, and use --alignments.")
    return KaldiModel(transitions, tree, symbols, mixtures)


def read_symbols(path: Path) -> dict[str, int]:
    return parse_symbols(ModelFile.read(path))


def parse_symbols(file: ModelFile) -> dict[str, int]:
    symbols = {}
    for number, line in enumerate(file.text().splitlines(), 1):
        match line.split():
            case [symbol, value] if value.isdecimal() and len(value) < 10:
                symbols[symbol] = int(value)
            case [_, *_]:
                raise file.damaged(f"line {number} is not a symbol and its number")
    if not symbols:
        raise file.damaged("it is empty")
    return symbols


def parse_tree(file: ModelFile) -> Tree:
    with file.in_binary("copy-tree").reading() as reader:
        reader.expect("ContextDependency")
        width, centre = reader.integer(), reader.integer()
        reader.expect("ToPdf")
        root = _event_map(reader)
        reader.expect("EndContextDependency")
        return Tree(width, centre, root)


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


def parse_matrix(file: ModelFile) -> np.ndarray:
    with file.in_binary("copy-matrix").reading() as reader:
        return reader.matrix()


def read_model(path: Path) -> tuple[Transitions, list[Mixture]]:
    return parse_gmm(ModelFile.read(path))


def parse_gmm(file: ModelFile) -> tuple[Transitions, list[Mixture]]:
    with file.in_binary("gmm-copy").reading() as reader:
        transitions = read_transitions(reader)
        if (token := reader.token()) == "<Nnet>":
            raise InputError(f"{file.name} is an nnet1 or nnet2 model. Align in Kaldi, and use --alignments.")
        if token != "<DIMENSION>":
            raise ValueError("no Gaussians follow its transitions")
        reader.integer()
        reader.expect("<NUMPDFS>")
        mixtures = [_mixture(reader) for _ in range(reader.integer())]
        if len(mixtures) < transitions.pdf_count:
            raise ValueError("it has fewer mixtures than pdfs")
        return transitions, mixtures


def read_transitions(reader: Reader) -> Transitions:
    reader.expect("<TransitionModel>")
    topologies = _topologies(reader)
    has_loop_pdfs = reader.expect("<Triples>", "<Tuples>") == "<Tuples>"
    states = []
    for _ in range(reader.integer()):
        phone, state, pdf = reader.integer(), reader.integer(), reader.integer()
        states.append(TransitionState(phone, state, pdf, reader.integer() if has_loop_pdfs else pdf))
    reader.expect("</Triples>", "</Tuples>")
    reader.expect("<LogProbs>")
    values = reader.vector().tolist()
    log_probs, next_id = {}, 1
    for key in states:
        arcs = len(topologies[key.phone][key.state].destinations)
        log_probs[key] = values[next_id : next_id + arcs]
        next_id += arcs
    if not states or next_id != len(values):
        raise ValueError("its transitions do not match its topology")
    reader.expect("</LogProbs>")
    reader.expect("</TransitionModel>")
    return Transitions(topologies, log_probs)


def _topologies(reader: Reader) -> dict[int, list[TopologyState]]:
    reader.expect("<Topology>")
    phones, entry_of_phone, count = reader.integers(), reader.integers(), reader.integer()
    has_loop_classes = count == -1
    if has_loop_classes:
        count = reader.integer()
    entries = [[_topology_state(reader, has_loop_classes) for _ in range(reader.integer())] for _ in range(count)]
    reader.expect("</Topology>")
    return {phone: entries[entry_of_phone[phone]] for phone in phones}


def _topology_state(reader: Reader, has_loop_class: bool) -> TopologyState:
    pdf_class = reader.integer()
    loop_pdf_class = reader.integer() if has_loop_class else pdf_class
    arcs = [(reader.integer(), reader.real()) for _ in range(reader.integer())]
    return TopologyState(pdf_class, loop_pdf_class, [destination for destination, _ in arcs])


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
