"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%"))
    except ValueError:
        share = -1
    if not 0 <= share <= 100:
        raise BadParameter("give a share such as 0.05 or 5%")
    return share / 100 if text.endswith("%") or share > 1 else share


CorpusPath = Annotated[
    Path,
    Argument(
        metavar="CORPUS",
        help="A Kaldi data directory, a folder of audio with transcripts, a CSV, Lhotse manifests, or a TIMIT, "
        "LibriSpeech or Common Voice tree.",
    ),
]
Lang = Annotated[str, Option(metavar="L", help="hi, mr, sa, bn or en, or the path of your own language folder.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
ModelPath = Annotated[
    Path | None,
    Option(
        "--model",
        metavar="PATH",
        help="A model folder, or the zip of an MFA or Vosk model, in place of the bundled one.",
    ),
]
LexiconPath = Annotated[
    Path | None,
    Option("--lexicon", metavar="FILE", help="Lines `word phone phone ...` that override the spelling rules."),
]
Alignments = Annotated[
    Path | None,
    Option(metavar="PATH", help="Your own alignments: a Kaldi folder with ali.*.gz, a CTM, or TextGrids."),
]
PhoneMap = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="ipa, arpabet, timit, cls, mfa or a file. [default: the one that fits]"),
]
Context = Annotated[Literal["mono", "tri"], Option(help="Monophones or triphones.")]
Gaussians = Annotated[int | None, Option(min=1, metavar="N", help="The model's total. [default: 8 a monophone state]")]
Nj = Annotated[int | None, Option(min=1, metavar="N", help="Jobs at a time. [default: one a core]")]
Cmd = Annotated[
    str,
    Option(
        envvar="ASPIRATION_CMD",
        help="local, `slurm [srun options]`, or Kaldi's run.pl, queue.pl or slurm.pl.",
    ),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace the results of another command or corpus. Your own files still stay.")
]
AllowCommands = Annotated[
    bool, Option("--allow-commands", help="Run any shell command that the corpus gives for its audio.")
]
MaxFailed = Annotated[
    float,
    Option(parser=lambda text: _share(str(text)), metavar="SHARE", help="Exit with 1 if more utterances fail."),
]
MAX_FAILED = 0.05
