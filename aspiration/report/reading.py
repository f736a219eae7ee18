"""What templates/reading.js draws one reading from, in the class report and on the practice page."""

from base64 import b64encode
from typing import Any

import numpy as np

from aspiration.assess.prosody import Norms
from aspiration.assess.scorer import Assessment
from aspiration.assess.verdicts import FAIR, GOOD
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.streams import NO_POSITION, expected_streams
from baseline_mfcc.lexicon.articulators import stream_classes

MARGIN_S = 0.25  # of audio kept around the speech
EMPHASIS = 0.9  # undone after decoding, so that the codec's noise falls with frequency as speech does
BLOCK_BYTES = 1024
PEAK = 30000
TRACK_STEPS, TRACK_GAP = 8, -128  # as templates/charts.js reads them


def legend(norms: Norms) -> dict[str, Any]:
    """What all of a language's readings are drawn against."""
    return {"good": GOOD, "fair": FAIR, "natives": norms.get("plosives", {}), "streams": stream_classes()}


def _packed(values: np.ndarray) -> str:
    """A signed byte for each value, in base 64."""
    steps = np.where(np.isnan(values), TRACK_GAP, np.rint(values * TRACK_STEPS).clip(-127, 127))
    return b64encode(steps.astype(np.int8).tobytes()).decode()


def tracks(assessment: Assessment) -> dict[str, Any]:
    """Contours with a value for each 10 ms, and `reference_pitch` as [time, semitones] pairs."""
    reading, match = assessment.reading, assessment.match
    expected = expected_streams(reading.alignment, len(reading.streams))
    sides = {"expected": expected, "heard": reading.streams}
    sides = {name: np.where(expected == NO_POSITION, np.nan, values) for name, values in sides.items()}
    return {
        "pitch": _packed(reading.prosody.pitch),
        "reference_pitch": np.round(match.overlay, 2).tolist() if match else None,
        "articulators": {
            stream: {name: _packed(values[:, s]) for name, values in sides.items()}
            for s, stream in enumerate(stream_classes())
        },
    }


def _adpcm(samples: np.ndarray) -> bytes:
    """IMA ADPCM blocks. Twice the size of Opus, but several times faster to make, and no burst moves or smears."""
    import av

    emphasised = np.roll(samples, 1)  # worked on in place: a recording may last an hour
    emphasised *= -EMPHASIS
    emphasised += samples
    emphasised *= PEAK / max(float(emphasised.max()), -float(emphasised.min()), 1e-9)
    emphasised = emphasised.astype(np.int16)
    codec: Any = av.CodecContext.create("adpcm_ima_wav", "w")
    codec.sample_rate, codec.layout, codec.format = RATE, "mono", "s16p"
    codec.options = {"block_size": str(BLOCK_BYTES)}
    frame = av.AudioFrame.from_ndarray(emphasised[None], "s16p", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    return b"".join(map(bytes, [*codec.encode(frame), *codec.encode(None)]))


def sound(assessment: Assessment) -> dict[str, Any]:
    """The audio as the scorer heard it, without the silence at its ends."""
    samples, record = assessment.reading.speech.samples, assessment.record
    said = [part for part in record["words"] + record["inserted_words"] if part["start"] is not None]
    first, last = 0, len(samples)
    if said and not record["reason"]:
        first = max(first, round((min(part["start"] for part in said) - MARGIN_S) * RATE))
        last = min(last, round((max(part["end"] for part in said) + MARGIN_S) * RATE))
    blocks = b64encode(_adpcm(samples[first:last])).decode()
    return {
        "rate": RATE,
        "first": first,
        "last": last,
        "emphasis": EMPHASIS,
        "block_bytes": BLOCK_BYTES,
        "blocks": blocks,
    }
