"""Kaldi's lang/ directory, as its prepare_lang.sh lays it out, with position-independent phones."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.runtime.files import write_lines, write_text

OOV = "<unk>"
PAUSE_PROBABILITY = 0.5
Prons = Mapping[str, Sequence[tuple[str, ...]]]


def topology(phone_ids: Sequence[int], states: int = 3) -> str:
    """Left-to-right HMMs."""
    lines = ["<Topology>", "<TopologyEntry>", "<ForPhones>", " ".join(map(str, phone_ids)), "</ForPhones>"]
    lines += [
        f"<State> {state} <PdfClass> {state} <Transition> {state} 0.75 <Transition> {state + 1} 0.25 </State>"
        for state in range(states)
    ]
    return "\n".join([*lines, f"<State> {states} </State>", "</TopologyEntry>", "</Topology>", ""])


def write_lang(folder: Path, lexicon: Prons, units: Sequence[str]) -> None:
    """`units` are the model's phones, without silence."""
    entries = [(word, pron) for word, prons in sorted({**lexicon, OOV: [(SILENCE,)]}.items()) for pron in prons]
    marked, marks = _disambiguated(entries)
    pause_mark = f"#{marks + 1}"
    disambiguation = [f"#{number}" for number in range(marks + 2)]
    phones = _write_symbols(folder / "phones.txt", ["<eps>", SILENCE, *units, *disambiguation])
    words = _write_symbols(folder / "words.txt", ["<eps>", *sorted({*lexicon, OOV}), "#0", "<s>", "</s>"])
    lists = {"silence": [SILENCE], "optional_silence": [SILENCE], "context_indep": [SILENCE]}
    for name, members in (lists | {"nonsilence": list(units), "disambig": disambiguation}).items():
        write_lines(folder / f"phones/{name}.txt", members)
        write_lines(folder / f"phones/{name}.int", (str(phones[member]) for member in members))
        write_lines(folder / f"phones/{name}.csl", [":".join(str(phones[member]) for member in members)])
    for suffix, label in (".txt", str), (".int", lambda phone: str(phones[phone])):
        write_lines(folder / f"phones/sets{suffix}", map(label, [SILENCE, *units]))
        write_lines(folder / f"phones/roots{suffix}", (f"shared split {label(unit)}" for unit in [SILENCE, *units]))
        write_lines(folder / f"phones/extra_questions{suffix}", [label(SILENCE)])
    single_lines = {"oov.txt": OOV, "oov.int": words[OOV], "phones/wdisambig.txt": "#0"}
    single_lines |= {"phones/wdisambig_phones.int": phones["#0"], "phones/wdisambig_words.int": words["#0"]}
    for name, value in single_lines.items():
        write_lines(folder / name, [str(value)])
    write_lines(folder / "lexicon.txt", (" ".join([word, *pron]) for word, pron in entries))
    write_text(folder / "topo", topology(range(1, len(units) + 2)))
    _write_lexicon_fst(folder / "L.fst", entries, phones, words, None)
    _write_lexicon_fst(folder / "L_disambig.fst", marked, phones, words, pause_mark)


def _write_symbols(path: Path, symbols: Sequence[str]) -> dict[str, int]:
    write_lines(path, (f"{symbol} {number}" for number, symbol in enumerate(symbols)))
    return {symbol: number for number, symbol in enumerate(symbols)}


def _disambiguated(
    entries: list[tuple[str, tuple[str, ...]]],
) -> tuple[list[tuple[str, tuple[str, ...]]], int]:
    """Mark pronunciations that repeat or begin another, so that the lexicon can be determinised."""
    counts = Counter(pron for _, pron in entries)
    prefixes = {pron[:length] for pron in counts for length in range(1, len(pron))}
    used = Counter[tuple[str, ...]]()
    marked = []
    for word, pron in entries:
        if counts[pron] > 1 or pron in prefixes:
            used[pron] += 1
            pron = (*pron, f"#{used[pron]}")
        marked.append((word, pron))
    return marked, max(used.values(), default=0)


def _write_lexicon_fst(
    path: Path,
    entries: list[tuple[str, tuple[str, ...]]],
    phones: dict[str, int],
    words: dict[str, int],
    pause_mark: str | None,
) -> None:
    start, between_words, before_pause, after_pause = range(4)
    ends = (between_words, -math.log(1 - PAUSE_PROBABILITY)), (before_pause, -math.log(PAUSE_PROBABILITY))
    arcs = [f"{start} {state} 0 0 {cost}" for state, cost in ends]
    if pause_mark:
        arcs.append(f"{before_pause} {after_pause} {phones[SILENCE]} 0")
        arcs.append(f"{after_pause} {between_words} {phones[pause_mark]} 0")
        arcs.append(f"{between_words} {between_words} {phones['#0']} {words['#0']}")
    else:
        arcs.append(f"{before_pause} {between_words} {phones[SILENCE]} 0")
    newest = after_pause
    for word, pron in entries:
        state, label = between_words, words[word]
        for phone in pron[:-1]:
            newest += 1
            arcs.append(f"{state} {newest} {phones[phone]} {label}")
            state, label = newest, 0
        arcs += [f"{state} {end} {phones[pron[-1]]} {label} {cost}" for end, cost in ends]
    write_fst(path, [*arcs, str(between_words)])


def write_fst(path: Path, lines: Sequence[str]) -> None:
    """From OpenFst's text form, sorted for composition on its output side."""
    import kaldifst

    fst = kaldifst.compile("\n".join(lines))
    kaldifst.arcsort(fst, sort_type="olabel")
    if not fst.write(str(path)):
        raise OSError(f"Could not write {path}")
