"""From phones' verdicts to the scores of words and of the whole reading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from aspiration.align.confusions import FAR, NEAR, NEAR_VOWEL
from aspiration.assess.cues import DELETION
from aspiration.assess.evidence import WordEvidence
from aspiration.assess.expert_model import SENTENCE_SCORES, Prediction
from aspiration.assess.miscues import Miscues, find_miscues
from aspiration.assess.record_types import Grade, Scores
from aspiration.assess.verdict_model import Limits
from aspiration.assess.verdicts import SCORE_BANDS, Verdict, judge, withheld, worst_error
from baseline_mfcc.hmm.alignment import Alignment

NO_SPEECH = "No speech was heard. Check the microphone, and read the prompt aloud."
OTHER_WORDS = "This does not sound like the prompt. Read the words as they are shown."
INCOMPLETE = "Only {said} of the prompt's {count} words were heard. Read all of it."
LEAST_COMPLETENESS = 0.7  # below it, the learner is asked to read the rest
WORST_PHONE_WEIGHT = 0.5  # in a word's score
# The most that each can take off `overall`. Learners hesitate, and a pause must not make a right reading look wrong.
FLUENCY_WEIGHT, PROSODY_WEIGHT = 0.02, 0.15
NO_ACCENT = (NEAR, NEAR_VOWEL, FAR, DELETION)  # errors that point to another word rather than to an accent
# Experts forgive much of an accent. Their scores stand as far as they tell the verdict's story.
EXPERT_BANDS: dict[Grade, tuple[int, int]] = {"right": (50, 100), "doubtful": (50, 100), "wrong": (0, 69)}
MARKED_WEIGHT = 0.15  # the most that wrong words take off their `overall`
POOREST_READING = 0.27  # of their accuracy, over the whole prompt. They give a learner's worst readings 0.3
GRADES: tuple[Grade, ...] = ("right", "doubtful", "wrong")


class WordVerdicts(NamedTuple):
    phones: list[Verdict]  # one for each expected phone
    added: list[Verdict]  # only those that are wrong


@dataclass(frozen=True)
class WordScore:
    verdicts: WordVerdicts
    grade: Grade | None  # None after the end of a timed reading
    score: float
    error: Literal["mispronunciation", "omission", "substitution"] | None = None
    expert_score: float | None = None


class Delivery(NamedTuple):
    fluency: float
    prosody: float
    against_reference: bool = False  # the prosody was set against a model speaker's reading

    @property
    def factor(self) -> float:
        return 1 - FLUENCY_WEIGHT * (1 - self.fluency / 100) - PROSODY_WEIGHT * (1 - self.prosody / 100)


class Scored(NamedTuple):
    words: list[WordScore]
    scores: Scores
    reason: str | None
    miscues: Miscues


def judge_word(word: WordEvidence, limits: Limits) -> WordVerdicts:
    added = [judge(phone, limits) for phone in word.added]
    return WordVerdicts(
        [judge(phone, limits) for phone in word.phones], [verdict for verdict in added if verdict.error]
    )


def _clamped(score: float, band: tuple[int, int]) -> float:
    return min(max(score, band[0]), band[1])


def _is_another_word(word: WordVerdicts) -> bool:
    strange = sum(bool(phone.error and phone.error.kind in NO_ACCENT) for phone in word.phones)
    return strange >= max(2, len(word.phones) / 2)


def score_word(word: WordVerdicts, expert: float | None = None) -> WordScore:
    """A word is as good as its worst sound, and one wrong sound costs more than half its score."""
    verdicts = word.phones + word.added
    grade = max((verdict.grade for verdict in verdicts), key=GRADES.index)
    scores = [verdict.score for verdict in verdicts]
    if expert is not None:
        score = _clamped(expert, EXPERT_BANDS[grade])
    else:
        score = (1 - WORST_PHONE_WEIGHT) * sum(scores) / len(scores) + WORST_PHONE_WEIGHT * min(scores)
        score = _clamped(score if grade != "wrong" else score * SCORE_BANDS["wrong"][1] / 75, SCORE_BANDS[grade])
    return WordScore(word, grade, score, "mispronunciation" if grade == "wrong" else None, expert)


def _with_experts(words: Sequence[WordVerdicts], experts: Prediction) -> list[WordVerdicts]:
    scores = iter((100 * experts.phones).tolist())

    def rescored(verdict: Verdict, score: float) -> Verdict:
        if score < EXPERT_BANDS["right"][0] and not (verdict.error or verdict.evidence.guessed):
            # The verdict networks learn from planted errors, and miss real ones that fit no phone well.
            error, _ = worst_error(verdict.evidence)
            verdict = replace(verdict, grade="wrong", error=error) if error else verdict
        left_out = verdict.evidence.phone.start is None and verdict.grade != "right"
        in_band = verdict.score if left_out else _clamped(score, EXPERT_BANDS[verdict.grade])
        return replace(verdict, score=in_band, expert_score=score)

    return [word._replace(phones=[rescored(verdict, next(scores)) for verdict in word.phones]) for word in words]


def _score_words(words: Sequence[WordVerdicts], miscues: Miscues, experts: Prediction | None) -> list[WordScore]:
    scored = []
    for index, (word, miscue) in enumerate(zip(words, miscues.by_word, strict=True)):
        expert = None if experts is None else 100 * float(experts.words[index])
        if index >= miscues.reading["words_attempted"]:
            scored.append(WordScore(word, None, 0))
        elif miscue == "omission" or miscue == "substitution":
            scored.append(WordScore(WordVerdicts(list(map(withheld, word.phones)), []), "wrong", 0, miscue, expert))
        else:
            scored.append(score_word(word, expert))
    return scored


def _sentence(words: Sequence[WordScore], delivery: Delivery, experts: Prediction | None) -> Scores:
    attempted = [word for word in words if word.grade]
    read = [word for word in attempted if word.error not in ("omission", "substitution")]
    if not read:
        return Scores(overall=0, accuracy=0, completeness=0, fluency=0, prosody=0, articulation=0)
    completeness = len(read) / len(attempted)
    if experts:
        accuracy, fluency, prosody, overall = (100 * experts.sentence).tolist()
        overall *= 1 - MARKED_WEIGHT * sum(word.grade == "wrong" for word in read) / len(read)
        if delivery.against_reference:
            prosody = delivery.prosody
            overall *= Delivery(100, prosody).factor
        delivery = Delivery(fluency, prosody)
    else:
        accuracy = sum(word.score for word in read) / len(read)
        # Delivery can lower a score but not raise it: fluent wrong sounds are still wrong.
        overall = accuracy * delivery.factor
    said_well = sum(verdict.grade != "wrong" for word in read for verdict in word.verdicts.phones)
    added = sum(len(word.verdicts.added) for word in read)
    expected = sum(len(word.verdicts.phones) for word in attempted)
    return Scores(
        overall=round(overall * completeness),
        accuracy=round(accuracy),
        completeness=round(100 * completeness),
        fluency=round(delivery.fluency),
        prosody=round(delivery.prosody),
        articulation=round(100 * max(0, said_well - added) / expected),
    )


def _is_poor_reading(alignment: Alignment, experts: Prediction) -> bool:
    """Rather than other words. The experts' networks have learned from both, and from very poor readers."""
    found = sum(bool(word.span()) for word in alignment.words) / len(alignment.words)
    return found * experts.sentence[SENTENCE_SCORES.index("accuracy")] > POOREST_READING


def score_reading(
    words: Sequence[WordVerdicts],
    alignment: Alignment,
    delivery: Delivery,
    refusal: str | None = None,
    timed: bool = False,
    experts: Prediction | None = None,
) -> Scored:
    """`refusal` is NO_SPEECH or OTHER_WORDS. With `timed`, words after the last one read cost nothing."""
    if refusal == OTHER_WORDS and experts and _is_poor_reading(alignment, experts):
        refusal = None
    others = {index for index, word in enumerate(words) if refusal or _is_another_word(word)}
    miscues = find_miscues(alignment, timed, others)
    scored = _score_words(_with_experts(words, experts) if experts else words, miscues, experts)
    attempted = miscues.reading["words_attempted"]
    said = attempted - miscues.reading["miscues"]["omission"]
    incomplete = INCOMPLETE.format(said=said, count=attempted) if said < LEAST_COMPLETENESS * attempted else None
    return Scored(scored, _sentence(scored, delivery, experts), refusal or incomplete, miscues)
