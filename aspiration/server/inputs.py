"""A request's prompt and audio. A refusal says what its sender can change, who has no command line."""

import re

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.lexicon.words import Lexicon, Word
from baseline_mfcc.runtime.errors import UtteranceError

OPTION = re.compile(r"--(lang|lexicon)\b")
DECODER_REMARK = re.compile(r" \([^()]*\)(?=\. )")


def prompt_words(prompt: str, lexicon: Lexicon) -> list[Word]:
    try:
        return lexicon.words(prompt)
    except UtteranceError as error:
        cause, _, next_step = str(error).partition(". ")
        if OPTION.search(next_step):
            raise UtteranceError(f"{cause}. Correct the prompt, or choose the language that it is in.") from None
        raise


def upload_samples(upload: bytes, longest_s: float) -> np.ndarray:
    """Raises `audio.TooLong` without decoding much more than `longest_s`."""
    try:
        return audio.read_upload(upload, longest_s)
    except UtteranceError as error:
        raise type(error)(DECODER_REMARK.sub("", str(error))) from None
