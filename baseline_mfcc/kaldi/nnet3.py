"""The network of an nnet3 or chain `final.mdl`, run by Kaldi's nnet3-compute."""

import re
from dataclasses import dataclass

import numpy as np

from baseline_mfcc.kaldi.binary import HEADER, Reader, from_archive, to_archive
from baseline_mfcc.kaldi.model_files import ModelFile, Transitions, read_transitions
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.runtime.errors import InputError, UtteranceError

END_OF_TRANSITIONS = b"</TransitionModel>"
NETWORK_START = re.compile(rb"\s*<Nnet3> \r?\n(.*?\n)\r?\n", re.DOTALL)
NODE_LINES = (b"input-node ", b"output-node ", b"component-node ", b"dim-range-node ")
# Recurrent layers need a run-up to each chunk. These are the usual values of Kaldi's LSTM recipes.
RECURRENT_CHUNKS = ("--frames-per-chunk=150", "--extra-left-context=50", "--extra-left-context-initial=0")


@dataclass(frozen=True)
class Network:
    name: str
    raw: bytes  # without the transition model
    log_priors: np.ndarray | None  # chain models have none
    input_dimension: int
    ivector_dimension: int
    is_recurrent: bool

    def outputs(self, features: np.ndarray, ivectors: np.ndarray | None, period: int, subsampling: int) -> np.ndarray:
        """A row for every `subsampling` frames. `ivectors` has one for every `period`."""
        options: list[str | Piped] = ["--use-gpu=no", f"--frame-subsampling-factor={subsampling}"]
        if self.is_recurrent:
            options += RECURRENT_CHUNKS
        if ivectors is not None:
            options += [f"--online-ivector-period={period}", Piped(to_archive([ivectors]), "--online-ivectors=ark:")]
        inputs = Piped(self.raw), Piped(to_archive([features]), "ark:")
        outputs = from_archive(run_program("nnet3-compute", *options, *inputs, "ark:-", about=self.name))[0]
        if not np.isfinite(outputs).all():
            raise UtteranceError(f"The network of {self.name} gives values that are not numbers. Train it again.")
        return outputs


def is_nnet3(file: ModelFile) -> bool:
    after = file.data.find(END_OF_TRANSITIONS) + len(END_OF_TRANSITIONS)
    return b"<Nnet3>" in file.data[after : after + 100]


def parse_nnet3(file: ModelFile) -> tuple[Transitions, ModelFile, Network]:
    """Its transitions, a file of those alone, and its network."""
    if not file.data.startswith(HEADER):
        _nodes(file, file.data.find(END_OF_TRANSITIONS) + len(END_OF_TRANSITIONS))
        file = file.in_binary("nnet3-am-copy")
    with file.reading() as reader:
        transitions = read_transitions(reader)
        start = reader.position
        nodes = _nodes(file, start)
        priors = _priors(file.data)
    dimensions = {name: int(size) for name, size in re.findall(r"(?m)^input-node name=(\S+) dim=(\d{1,6})\b", nodes)}
    if "input" not in dimensions:
        raise file.damaged("its network has no node named input")
    if len(priors) not in (0, transitions.pdf_count):
        raise file.damaged("its priors do not match its pdfs")
    network = Network(
        name=file.name,
        raw=HEADER + file.data[start:],
        log_priors=np.log(np.maximum(priors, 1e-20), dtype=np.float32) if len(priors) else None,
        input_dimension=dimensions["input"],
        ivector_dimension=dimensions.get("ivector", 0),
        is_recurrent="IfDefined" in nodes,
    )
    return transitions, file._replace(data=file.data[:start]), network


def _nodes(file: ModelFile, start: int) -> str:
    """The config lines that open a network.

    Kaldi writes only nodes there, but on reading it would obey a line such as `component ... matrix="command |"`.
    """
    found = NETWORK_START.match(file.data, start)
    if not found:
        raise file.damaged("its network has no list of nodes")
    for line in found[1].split(b"\n")[:-1]:
        if not line.startswith(NODE_LINES):
            raise InputError(
                f"{file.name} has the line `{line[:60].decode(errors='replace')}` among its network's nodes. "
                "Kaldi never writes such a line, and it could run a command. Get the model from its maker again."
            )
    return found[1].decode(errors="replace")


def _priors(data: bytes) -> np.ndarray:
    """They end the file, so finding them also shows that it is whole."""
    start = data.rfind(b"<Priors> ")
    if start < 0:
        raise ValueError("it ends early")
    reader = Reader(data, start)
    reader.expect("<Priors>")
    return reader.vector()
