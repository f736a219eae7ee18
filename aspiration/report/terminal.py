"""A record as a coloured summary. Marks repeat what the colours say."""

from rich.console import Console
from rich.text import Text

from aspiration.assess.record_types import Grade, PhoneRecord, Record, WordRecord
from aspiration.assess.scores import NO_SPEECH, OTHER_WORDS

STYLES: dict[Grade | None, str] = {"right": "green", "doubtful": "yellow", "wrong": "bold red", None: "dim"}
MARKS: dict[Grade | None, str] = {"right": "✓", "doubtful": "?", "wrong": "✗", None: " "}
UNREAD = {"omission": "not heard", "substitution": "another word was heard"}


def _phone_lines(phone: PhoneRecord) -> list[Text]:
    lines, aspiration = [], phone.get("aspiration")
    if phone["verdict"] == "wrong":
        change = "left out" if phone["heard"] is None else f"heard as /{phone['heard']}/"
        lines.append(Text(f"    ✗ /{phone['phone']}/ {change}. {phone.get('advice', '')}".rstrip(), "red"))
    elif phone["verdict"] == "doubtful":
        lines.append(Text(f"    ? /{phone['phone']}/ was not clear enough to judge.", "yellow"))
    if aspiration and aspiration["vot_ms"] is not None:
        figures = f"probability of aspiration {aspiration['probability']:.2f}, VOT {aspiration['vot_ms']:.0f} ms"
        lines.append(Text(f"      /{phone['phone']}/ {figures}", "dim"))
    return lines


def _word_lines(word: WordRecord) -> list[Text]:
    heading = Text(f"{MARKS[word['verdict']]} {word['text']}", STYLES[word["verdict"]])
    if word["verdict"] is None or word["error"] in UNREAD:
        return [Text.assemble(heading, "  ", UNREAD.get(word["error"] or "", "not reached"))]
    phones = Text(" ").join(Text(phone["phone"], STYLES[phone["verdict"]]) for phone in word["phones"])
    lines = [Text.assemble(heading, f" {word['score']}  /", phones, "/")]
    lines += [line for phone in word["phones"] for line in _phone_lines(phone)]
    lines += [Text(f"    ✗ /{added['phone']}/ added. {added['advice']}", "red") for added in word["inserted"]]
    if (stress := word.get("stress")) and stress["heard"] != stress["expected"]:
        where = f"syllable {stress['heard'] + 1}; it belongs on syllable {stress['expected'] + 1}"
        lines.append(Text(f"    ? The stress seemed to fall on {where}.", "yellow"))
    return lines


def print_record(record: Record) -> None:
    console = Console(highlight=False, soft_wrap=True)
    console.print(Text("  ".join(f"{name} {score}" for name, score in record["scores"].items()), "bold"))
    if record["reason"]:
        console.print(Text(record["reason"], "bold red"))
    if record["reason"] in (NO_SPEECH, OTHER_WORDS):
        return
    for word in record["words"]:
        console.print(*_word_lines(word), sep="\n")
    for extra in record["inserted_words"]:
        what = f"{extra['text']} said twice" if extra["text"] else "other speech"
        console.print(Text(f"{what} at {extra['start']:.1f} s", "yellow"))
    reading = record["reading"]
    counts = f"{reading['words_correct']} of {reading['words_attempted']} words read"
    console.print(Text(f"{counts}, {reading['wcpm']:.0f} correct per minute", "dim"))
