"""What templates/reading.js draws one reading from, in the class report and on the practice page."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import numpy as np

from aspiration.assess.record_types import WordRecord
from aspiration.assess.scorer import Assessment, Scorer
from aspiration.assess.standings import reads_prompt
from aspiration.report.corrections import corrections
from aspiration.report.terms import MISCUE_TERMS, SCORE_TERMS
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.streams import NO_POSITION, expected_streams
from baseline_mfcc.lexicon.articulators import stream_classes
from baseline_mfcc.lexicon.languages import language
from baseline_mfcc.lexicon.letters import letter_spans, phone_name, roman

SCRIPTS = ("elements.js", "sound.js", "charts.js", "measurements.js", "reading.js")
PIECE = 60 * RATE
MARGIN_S = 0.25  # of audio kept around the speech
EMPHASIS = 0.9  # undone after decoding, so that the codec's noise falls with frequency as speech does
BLOCK_BYTES = 1024
PEAK = 30000
TRACK_STEPS, TRACK_GAP = 8, -128  # as templates/charts.js reads them


def legend(scorer: Scorer) -> dict[str, Any]:
    """What all of a language's readings are drawn against."""
    return {
        "natives": scorer.norms.get("plosives", {}),
        "streams": stream_classes(),
        "score_terms": SCORE_TERMS,
        "miscue_terms": MISCUE_TERMS,
    }


def drawing(assessment: Assessment, lang: str) -> dict[str, Any]:
    """All that is drawn of one reading, but for its sound. `lang` is a code or a folder."""
    record = assessment.record
    found = corrections(record, lang)
    return {
        "record": record,
        "reads_prompt": reads_prompt(record),
        "corrections": [correction.fault._asdict() | {"places": correction.places} for correction in found],
        "spelling": [_spelling(word, lang) for word in record["words"]],
        "tracks": _tracks(assessment),
    }


def _spelling(word: WordRecord, lang: str) -> dict[str, Any]:
    """A word in Roman letters, and for each of its sounds a letter and where the word spells it."""
    text, phones = word["text"], [phone["phone"] for phone in word["phones"]]
    sounds = []
    for phone, span in zip(phones, letter_spans(text, phones, lang), strict=True):
        written = text[span[0] : span[1]] if span else phone
        # The names of English phones are whole phrases, too long for a label.
        letters = written if language(lang).is_english else phone_name(phone, lang)
        sounds.append({"letters": letters, "span": span})
    return {"roman": roman(phones, lang), "sounds": sounds}


def _packed(values: np.ndarray) -> str:
    """A signed byte for each value, in base 64."""
    steps = np.where(np.isnan(values), TRACK_GAP, np.rint(values * TRACK_STEPS).clip(-127, 127))
    return b64encode(steps.astype(np.int8).tobytes()).decode()


def _tracks(assessment: Assessment) -> dict[str, Any]:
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


def _emphasised(samples: np.ndarray) -> Iterator[np.ndarray]:
    """In pieces: a recording may last an hour."""
    for first in range(0, len(samples), PIECE):
        piece = samples[first : first + PIECE]
        yield piece - EMPHASIS * np.append(samples[first - 1], piece[:-1])


def _adpcm(samples: np.ndarray) -> bytes:
    """IMA ADPCM blocks. Twice the size of Opus, but several times faster to make, and no burst moves or smears."""
    import av

    gain = PEAK / max(1e-9, *(float(np.abs(piece).max()) for piece in _emphasised(samples)))
    codec: Any = av.CodecContext.create("adpcm_ima_wav", "w")
    codec.sample_rate, codec.layout, codec.format = RATE, "mono", "s16p"
    codec.options = {"block_size": str(BLOCK_BYTES)}
    packets: list[bytes] = []
    for number, piece in enumerate(_emphasised(samples)):
        frame = av.AudioFrame.from_ndarray((gain * piece).astype(np.int16)[None], "s16p", "mono")
        frame.sample_rate, frame.pts = RATE, number * PIECE
        packets += map(bytes, codec.encode(frame))
    return b"".join([*packets, *map(bytes, codec.encode(None))])


def sound(assessment: Assessment) -> dict[str, Any]:
    """The audio as the scorer heard it, without the silence at its ends."""
    samples, record = assessment.reading.speech.samples, assessment.record
    spans = [(word["start"], word["end"]) for word in record["words"]]
    spans += [(extra["start"], extra["end"]) for extra in record["inserted_words"]]
    times = [time for span in spans for time in span if time is not None]
    first, last = 0, len(samples)
    if times and not record["reason"]:
        first = max(first, round((min(times) - MARGIN_S) * RATE))
        last = min(last, round((max(times) + MARGIN_S) * RATE))
    return packed_sound(samples[first:last], first)


def packed_sound(samples: np.ndarray, first: int = 0) -> dict[str, Any]:
    """As templates/sound.js reads it. `first` is the place of the first sample in its recording."""
    return {
        "rate": RATE,
        "first": first,
        "last": first + len(samples),
        "emphasis": EMPHASIS,
        "block_bytes": BLOCK_BYTES,
        "blocks": b64encode(_adpcm(samples)).decode(),
    }
