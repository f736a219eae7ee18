"""Errors meant for users: each message names the input, the cause and the next step."""


class AspirationError(Exception):
    """Base of every error that is reported without a traceback."""


class InputError(AspirationError):
    """A wrong call, or a corpus, model or table that cannot be used."""


class UtteranceError(InputError):
    """One utterance cannot be processed. In a corpus it becomes a row of failed.tsv."""


class KaldiError(AspirationError):
    """Kaldi is missing, or a job failed."""
