"""The command in a model's wav.scp: one utterance as 16-bit, 16 kHz WAV on standard output."""

import shlex
import sys

from baseline_mfcc.corpus.audio import load, wav_bytes
from baseline_mfcc.corpus.commands import CommandRunner
from baseline_mfcc.corpus.conversions import TO_WAV, to_wav_arguments
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.runtime.errors import AspirationError


def wav_command(utterance: Utterance) -> str:
    segment = utterance.start, utterance.end or -1, utterance.channel
    return shlex.join([sys.executable, "-m", TO_WAV, utterance.audio, *map(str, segment)]) + " |"


if __name__ == "__main__":
    source, start, end, channel = to_wav_arguments(sys.argv[1:])
    try:
        # Whoever runs this command runs the commands of its wav.scp, and so also the one that it wraps.
        samples = load(Utterance("", "", "", source, start, end, channel=channel, runner=CommandRunner()))
    except AspirationError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(wav_bytes(samples / (2 * abs(samples).max())))
