"""The command in a model's wav.scp: one utterance as 16-bit, 16 kHz WAV on standard output."""

import sys

from baseline_mfcc.corpus.audio import load, wav_bytes
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.runtime.errors import AspirationError

if __name__ == "__main__":
    source, start, end, channel, folder = sys.argv[1:]
    span = float(start), None if float(end) < 0 else float(end)
    utterance = Utterance("", "", "", source, *span, folder=folder, channel=int(channel) if channel != "None" else None)
    try:
        samples = load(utterance)
    except AspirationError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(wav_bytes(samples / (2 * abs(samples).max())))
