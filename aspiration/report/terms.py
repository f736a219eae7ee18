"""Plain explanations of what the pages show."""

from aspiration.assess.standings import NON_NATIVE_SHARE
from aspiration.assess.verdict_model import Limits

SCORE_TERMS = {
    "overall": "The whole reading: its sounds above all, then how much was read and how smoothly.",
    "accuracy": "How close the sounds were to the expected ones.",
    "articulation": "Of 100 sounds, how many were not replaced, left out or added to.",
    "completeness": "Of 100 words, how many were read, and not skipped or read as another.",
    "fluency": "The pace, and how few pauses and restarts there were.",
    "prosody": "The rhythm and the rise and fall of the voice.",
}
MISCUE_TERMS = {
    "substitution": "words read as another word",
    "omission": "words left out",
    "insertion": "words added",
    "repetition": "repetitions",
    "self_correction": "self-corrections",
}
CLASS_TERMS = {
    "pupils": {
        "Score": "the mean of a pupil's recordings, from 0 to 100. Recordings of other words or silence are left out.",
        "Words correct a minute": "reading speed, counting no word that was skipped or read as another. "
        "An accent costs nothing. It suits passages, not word lists.",
        "Habits": "errors that a pupil keeps making. Choose one to hear an example. "
        "“5 of 6” is five times in six tries at that sound.",
    },
    "how_often": "“Likely” is the range in which the pupil's true rate lies (a 95% interval): few tries leave it wide.",
    "aspiration": "Some consonants that begin a word are aspirated: a puff of breath follows them. "
    "The dot is the share that was said as it should be, from none at the left to all at the right, "
    "and the band is the range in which the true share likely lies (a 95% interval). Doubtful tries are counted apart. "
    f"A star (*) means that the whole band is left of the dashed line at {NON_NATIVE_SHARE:.0%}, "
    "which in Hindi is a strong sign of a non-native accent.",
}
PLOSIVE_TERMS = {
    "unvoiced_stop": "Unvoiced stops, like k and t",
    "voiced_stop": "Voiced stops, like g and d",
    "unvoiced_affricate": "Unvoiced affricates, like ch",
    "voiced_affricate": "Voiced affricates, like j",
}


def trust(limits: Limits) -> str:
    """How often a verdict is wrong, either way."""
    if limits.natives_marked > 0:
        rates = (
            f"In tests, about 1 in {1 / limits.natives_marked:.0f} words said by native speakers was marked wrong, "
            f"and about {100 * (1 - limits.errors_found):.0f} in 100 planted errors were missed."
        )
    else:
        rates = "How often has not been measured for this model."
    return f"The marks are a computer's, and can be mistaken. {rates} An error that repeats is likelier to be real."
