"""A record as a coloured summary. Marks repeat what the colours say."""

from typing import Any

from rich.console import Console
from rich.text import Text

from aspiration.assess.verdicts import FAIR, GOOD


def _styled(text: str, score: float) -> Text:
    return Text(text, "green" if score >= GOOD else "yellow" if score >= FAIR else "bold red")


def _phone_lines(phone: dict[str, Any]) -> list[Text]:
    lines, aspiration = [], phone.get("aspiration")
    if phone["heard"] != phone["phone"]:
        change = "left out" if phone["heard"] is None else f"heard as /{phone['heard']}/"
        lines.append(Text(f"    ✗ /{phone['phone']}/ {change}. {phone.get('advice', '')}".rstrip(), "red"))
    if aspiration and aspiration["vowel_onset"] is not None:
        wanted = {True: ", should be aspirated", False: ", should be unaspirated", None: ""}[aspiration["expected"]]
        met = aspiration["verdict"] == ("aspirated" if aspiration["expected"] else "unaspirated")
        figures = f"probability of aspiration {aspiration['probability']:.2f}, VOT {aspiration['vot_ms']:.0f} ms"
        lines.append(
            Text(
                f"    {'✓' if met else '·'} /{phone['phone']}/ {aspiration['verdict']}{wanted * (not met)} ({figures})",
                "dim",
            )
        )
    return lines


def print_record(record: dict[str, Any]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    console.print(Text("  ").join(_styled(f"{name} {score}", score) for name, score in record["scores"].items()))
    if record["reason"]:
        console.print(Text(record["reason"], "bold red"))
    for word in record["words"]:
        if word["error"] == "omission":
            console.print(Text(f"{word['text']}  not heard", "red"))
            continue
        phones = Text(" ").join(_styled(phone["phone"], phone["score"]) for phone in word["phones"])
        console.print(Text.assemble(_styled(f"{word['text']} {word['score']}", word["score"]), "  /", phones, "/"))
        for line in (line for phone in word["phones"] for line in _phone_lines(phone)):
            console.print(line)
        for added in word["inserted"]:
            console.print(Text(f"    ✗ /{added['phone']}/ added. {added['advice']}", "red"))
        if (stress := word.get("stress")) and stress["heard"] != stress["expected"]:
            console.print(
                Text(f"    ✗ Stress syllable {stress['expected'] + 1}, not syllable {stress['heard'] + 1}.", "red")
            )
    for extra in record["inserted_words"]:
        what = f"{extra['text']} repeated" if extra["text"] else "other speech"
        console.print(Text(f"{what} at {extra['start']:.1f} s", "yellow"))
