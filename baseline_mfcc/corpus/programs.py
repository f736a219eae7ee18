"""The arguments of the usual conversion programs, read as a file and edits to it. Nothing here runs them.

Each reader raises ValueError for an argument that it does not know, or that would write a file or name an address.
Changes of level and of sample format are passed over, since every utterance is scaled to one level.
"""

import getopt
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from baseline_mfcc.corpus import edits
from baseline_mfcc.corpus.decoding import FORMATS, FORMATS_OF_OLDER_CORPORA, HIGHEST_RATE, LOWEST_RATE, Headerless
from baseline_mfcc.corpus.edits import Edit, Position

STANDARD_STREAM = "-"
MOST_CHANNELS = 64
LOSSLESS_TYPES = {"wav", "wavpcm", "rif", "flac", "sph", "nist", "aiff", "aif", "au", "sox", "w64", "caf"}
HEADERLESS_CODINGS = {"s16le", "s16be", "s24le", "s24be", "s32le", "s32be", "f32le", "s8", "u8", "mulaw", "alaw"}


class Conversion(NamedTuple):
    path: str
    edits: tuple[Edit, ...] = ()
    headerless: Headerless | None = None


def require(condition: object) -> None:
    if not condition:
        raise ValueError


def _matched(pattern: str, text: str) -> re.Match[str]:
    match = re.fullmatch(pattern, text, re.ASCII)
    if not match:
        raise ValueError
    return match


def _value(words: Iterator[str]) -> str:
    word = next(words, None)
    if word is None:
        raise ValueError
    return word


def _clock_seconds(text: str) -> float:
    """[[hours:]minutes:]seconds"""
    _matched(r"(\d{1,9}:){0,2}(\d{1,15}\.?\d*|\.\d+)(e-\d+)?", text)
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def _hertz(text: str) -> int:
    number, kilo = _matched(r"(\d{1,6}\.?\d*)([kK]?)", text).groups()
    rate = round(float(number) * (1000 if kilo else 1))
    require(LOWEST_RATE <= rate <= HIGHEST_RATE)
    return rate


def _count(text: str) -> int:
    """A number of channels, or a channel's number from 1."""
    require(1 <= int(text) <= MOST_CHANNELS)
    return int(text)


def _pick(channel: int) -> Edit:
    return partial(edits.remix, [[channel]])


def _output_edits(channels: str | None, rate: str | None) -> list[Edit]:
    wanted: list[Edit] = [partial(edits.set_channels, _count(channels))] if channels else []
    return [*wanted, partial(edits.set_rate, _hertz(rate))] if rate else wanted


def _getopt(arguments: list[str], short: str, long: list[str]) -> tuple[dict[str, str], list[str]]:
    try:
        options, files = getopt.gnu_getopt(arguments, short, long)
    except getopt.GetoptError:
        raise ValueError from None
    return dict(options), files


def cat(arguments: list[str]) -> Conversion:
    _, files = _getopt(arguments, "", [])
    (path,) = files or [STANDARD_STREAM]
    return Conversion(path)


def sph2pipe(arguments: list[str]) -> Conversion:
    options, files = _getopt(arguments, "puaf:c:t:s:", [])
    (path,) = files
    require(options.get("-f", "sph") in LOSSLESS_TYPES)
    steps = [_pick(_count(options["-c"]) - 1)] if "-c" in options else []
    stretch = options.get("-t") or options.get("-s")
    if stretch:
        unit: Literal["seconds", "samples"] = "seconds" if "-t" in options else "samples"
        first, last = stretch.split(":")
        end = Position(_clock_seconds(last), unit) if last else None
        steps.insert(0, partial(edits.trim, Position(_clock_seconds(first or "0"), unit), end))
    return Conversion(path, tuple(steps))


ORIGINS: Mapping[str, Literal["start", "previous", "end"]] = {"=": "start", "+": "previous", "-": "end"}


def flac(arguments: list[str]) -> Conversion:
    long = ["decode", "stdout", "silent", "totally-silent", "force", "skip=", "until=", "output-name="]
    options, files = _getopt(arguments, "cdsfo:", long)
    (path,) = files or [STANDARD_STREAM]
    output = options.get("-o") or options.get("--output-name")
    require(options.keys() & {"-d", "--decode"})
    require(output == STANDARD_STREAM if output else options.keys() & {"-c", "--stdout"})
    if not options.keys() & {"--skip", "--until"}:
        return Conversion(path)
    end = _flac_position(options["--until"]) if "--until" in options else None
    return Conversion(path, (partial(edits.trim, _flac_position(options.get("--skip", "0")), end),))


def _flac_position(text: str) -> Position:
    sign, amount = _matched(r"([-+]?)(.+)", text).groups()
    return Position(_clock_seconds(amount), "seconds" if ":" in amount else "samples", ORIGINS[sign or "="])


SOX_VALUED = {"-t": "type", "-r": "rate", "-c": "channels", "-b": "bits", "-e": "encoding", "-v": "volume"}
SOX_VALUED |= {f"--{name}": name for name in [*SOX_VALUED.values(), "endian"]} | {"--vol": "volume"}
SOX_SWITCHES = {"-L": ("endian", "little"), "-B": ("endian", "big"), "-x": ("endian", "swap")}
SOX_IGNORED = r"-[qDGR]|-V\d?|--(no-dither|no-show-progress|guard|ignore-length|norm(=.*)?)"
SOX_LEVEL_EFFECTS = ("vol", "gain", "norm", "dither")
SOX_EFFECTS = ("trim", "remix", "channels", "rate", "speed", *SOX_LEVEL_EFFECTS)


def sox(arguments: list[str]) -> Conversion:
    words = iter(arguments)
    path, given = _sox_file(words)
    output, wanted = _sox_file(words)
    require(output == STANDARD_STREAM and wanted.get("type", "wav") in LOSSLESS_TYPES)
    require(not path.startswith("|") and "://" not in path)
    headerless = _sox_headerless(path, given)
    steps: list[Edit] = []
    if "rate" in given and not headerless:
        steps.append(partial(_relabel_rate, _hertz(given["rate"])))
    for name, *values in _sox_effects(words):
        steps += [] if name in SOX_LEVEL_EFFECTS else [_sox_effect(name, values)]
    return Conversion(path, (*steps, *_output_edits(wanted.get("channels"), wanted.get("rate"))), headerless)


def _relabel_rate(rate: int, sound: edits.Sound) -> edits.Sound:
    """A rate before the input's name overrides its header."""
    return edits.change_speed(rate / sound.file_rate, sound)._replace(file_rate=rate)


def _sox_file(words: Iterator[str]) -> tuple[str, dict[str, str]]:
    """The next file's name, and the options before it."""
    options: dict[str, str] = {}
    while True:
        word = _value(words)
        if word in ("-p", "--sox-pipe"):
            return STANDARD_STREAM, options
        if word == STANDARD_STREAM or not word.startswith("-"):
            return word, options
        flag, attached = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
        if flag in SOX_VALUED:
            options[SOX_VALUED[flag]] = (attached or _value(words)).lower().lstrip(".")
        elif word in SOX_SWITCHES:
            options.update([SOX_SWITCHES[word]])
        else:
            _matched(SOX_IGNORED, word)


def _sox_headerless(path: str, given: dict[str, str]) -> Headerless | None:
    kind = given.get("type") or path.rpartition(".")[2].lower()
    encoding = {"s16": "si", "sw": "si", "ul": "u-", "al": "a-", "raw": given.get("encoding", "?")[:2]}.get(kind)
    if encoding is None:
        return None
    bits = given.get("bits", "16")
    order = "" if bits == "8" else "le" if given.get("endian", "little") == "little" else "be"
    codings = {"si": f"s{bits}{order}", "un": f"u{bits}{order}", "fl": f"f32{order}"}
    coding = (codings | {"u-": "mulaw", "mu": "mulaw", "a-": "alaw"}).get(encoding, "")
    require(coding in HEADERLESS_CODINGS)
    return Headerless(coding, _hertz(given.get("rate", "8000")), _count(given.get("channels", "1")))


def _sox_effects(words: Iterator[str]) -> list[list[str]]:
    effects: list[list[str]] = []
    for word in words:
        if word in SOX_EFFECTS:
            effects.append([word])
        else:
            require(effects and (word == "dB" or not word[:1].isalpha()) and word != ":")
            effects[-1].append(word)
    return effects


def _sox_effect(name: str, values: list[str]) -> Edit:
    if name == "trim":
        require(1 <= len(values) <= 2)
        start, *end = map(_sox_position, values)
        return partial(edits.trim, start, end[0] if end else None)
    if name == "remix":
        require(1 <= len(values) <= MOST_CHANNELS)
        if values == ["-"]:
            return partial(edits.set_channels, 1)
        return partial(edits.remix, [_sox_channels(value) for value in values])
    (value,) = [value for value in values if not re.fullmatch("-[qlmhvsIMLa]", value)]
    if name == "channels":
        return partial(edits.set_channels, _count(value))
    if name == "rate":
        return partial(edits.set_rate, _hertz(value))
    require(0.5 <= float(value) <= 2)
    return partial(edits.change_speed, float(value))


def _sox_position(text: str) -> Position:
    sign, amount, unit = _matched(r"([-+=]?)(.+?)([st]?)", text).groups()
    return Position(_clock_seconds(amount), "samples" if unit == "s" else "seconds", ORIGINS[sign or "+"])


def _sox_channels(text: str) -> list[int]:
    """Such as `2`, `1,2` or `1-4`."""
    channels: set[int] = set()
    for part in text.split(","):
        first, _, last = part.partition("-")
        channels.update(range(_count(first) - 1, _count(last or first)))
    require(channels)
    return sorted(channels)


FFMPEG_SWITCHES = {"-y", "-n", "-nostdin", "-hide_banner", "-nostats", "-vn", "-sn", "-dn", "-bitexact"}
FFMPEG_IGNORED = {"-v", "-loglevel", "-threads", "-ab", "-b:a", "-sample_fmt", "-map_metadata", "-fflags", "-flags"}
FFMPEG_VALUED = {"-f", "-ss", "-t", "-to", "-ar", "-ac", "-acodec", "-af", "-map", "-map_channel"}
FFMPEG_SYNONYMS = {"-c": "-acodec", "-c:a": "-acodec", "-codec:a": "-acodec", "-filter:a": "-af"}
FFMPEG_TYPES = {*FORMATS, *FORMATS_OF_OLDER_CORPORA, "mp4", "m4a", "webm"}


def ffmpeg(arguments: list[str]) -> Conversion:
    words = iter(arguments)
    marker, given = _ffmpeg_options(words)
    path = _value(words)
    output, wanted = _ffmpeg_options(words)
    require(marker == "-i" and output in (STANDARD_STREAM, "pipe:", "pipe:1", "/dev/stdout"))
    require(_ffmpeg_options(words) == ("", {}))
    require(wanted.get("-f") in LOSSLESS_TYPES and wanted.get("-map", "0:a") in ("0", "0:0", "0:a", "0:a:0", "a"))
    _matched(r"pcm_\w+|flac|copy", wanted.get("-acodec", "copy"))
    path = STANDARD_STREAM if path in ("pipe:", "pipe:0") else path
    require(not re.match(r"[\w+.-]+[:,]", path.removeprefix("file:"), re.ASCII) or path.startswith("file:"))

    steps = _ffmpeg_trim(given)
    if "-map_channel" in wanted:
        steps.append(_pick(int(_matched(r"0\.0\.(\d\d?)", wanted["-map_channel"])[1])))
    for text in wanted["-af"].split(",") if "-af" in wanted else ():
        steps += _ffmpeg_filter(text)
    steps += _ffmpeg_trim(wanted) + _output_edits(wanted.get("-ac"), wanted.get("-ar"))
    return Conversion(path.removeprefix("file:"), tuple(steps), _ffmpeg_headerless(given))


def _ffmpeg_options(words: Iterator[str]) -> tuple[str, dict[str, str]]:
    """The next `-i` or output, and the options before it."""
    options: dict[str, str] = {}
    for word in words:
        flag = FFMPEG_SYNONYMS.get(word, word)
        if flag in FFMPEG_VALUED:
            require(flag not in options or flag not in ("-map", "-map_channel"))
            options[flag] = _value(words)
        elif flag in FFMPEG_IGNORED:
            _value(words)
        elif flag not in FFMPEG_SWITCHES:
            return word, options
    return "", options


def _ffmpeg_headerless(given: dict[str, str]) -> Headerless | None:
    kind = given.get("-f", "wav")
    if kind in HEADERLESS_CODINGS:
        return Headerless(kind, _hertz(given.get("-ar", "44100")), _count(given.get("-ac", "1")))
    require(kind in FFMPEG_TYPES and given.keys() <= {"-f", "-ss", "-t", "-to"})
    return None


def _ffmpeg_position(text: str, origin: Literal["start", "previous"] = "start") -> Position:
    amount, unit = _matched(r"(.+?)(s|ms|us)?", text).groups()
    return Position(_clock_seconds(amount) / {"ms": 1e3, "us": 1e6}.get(unit, 1), "seconds", origin)


def _ffmpeg_trim(options: dict[str, str]) -> list[Edit]:
    if not options.keys() & {"-ss", "-t", "-to"}:
        return []
    end = _ffmpeg_position(options["-to"]) if "-to" in options else None
    end = _ffmpeg_position(options["-t"], "previous") if "-t" in options else end
    return [partial(edits.trim, _ffmpeg_position(options.get("-ss", "0")), end)]


def _ffmpeg_filter(text: str) -> list[Edit]:
    name, _, value = text.replace(" ", "").partition("=")
    if name == "pan":
        channel = _matched(r"(?:mono|1c)\|(?:c0|FC)=(c\d\d?|FL|FR)", value)[1]
        return [_pick(int({"FL": "c0", "FR": "c1"}.get(channel, channel)[1:]))]
    if name == "aresample":
        return _output_edits(None, value)
    require(name == "volume")
    _matched(r"-?[\d.]+(dB)?", value)
    return []
