"""Option files such as conf/mfcc.conf and cmvn_opts, as data.

Kaldi's options can name commands to run and files to write, so only those listed here are passed on, and only with
plain values.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from baseline_mfcc.kaldi.model_files import ModelFile
from baseline_mfcc.runtime.errors import InputError

Options = dict[str, str]


class Kind(NamedTuple):
    """The values that an option may have: those that match `pattern` and, for numbers, lie within `bounds`."""

    pattern: str
    description: str
    bounds: tuple[float, float] | None = None

    def allows(self, value: str) -> bool:
        if not re.fullmatch(self.pattern, value, re.ASCII):
            return False
        return not self.bounds or self.bounds[0] <= float(value) <= self.bounds[1]


def number(least: float, most: float) -> Kind:
    return Kind(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", f"a number from {least:g} to {most:g}", (least, most))


def count(least: int, most: int) -> Kind:
    return Kind(r"\d{1,9}", f"a whole number from {least} to {most}", (least, most))


def _all(names: str, kind: Kind | None) -> dict[str, Kind | None]:
    return dict.fromkeys(names.split(), kind)


FLAG = Kind("(?i:true|t|1|false|f|0)", "true or false")
NUMBER = number(-1e6, 1e6)
Known = Mapping[str, Kind | None]  # None: it does not bear on the features, and is dropped

_FRAMES: Known = {
    "sample-frequency": number(4000, 96000),
    "frame-length": number(5, 200),
    "frame-shift": NUMBER,
    "snip-edges": FLAG,
}
SPECTRAL: Known = {
    **_FRAMES,
    **_all("htk-compat raw-energy remove-dc-offset round-to-power-of-two subtract-mean", FLAG),
    **_all("use-energy use-log-fbank use-power", FLAG),
    **_all("blackman-coeff cepstral-lifter cepstral-scale compress-factor dither energy-floor", NUMBER),
    **_all("high-freq low-freq preemphasis-coefficient vtln-high vtln-low vtln-warp", NUMBER),
    **_all("lpc-order num-ceps num-mel-bins", count(1, 512)),
    "window-type": Kind("hamming|hanning|povey|rectangular|sine|blackman", "the name of one of Kaldi's windows"),
    **_all("allow-downsample allow-upsample channel debug-mel max-feature-vectors min-duration", None),
}
PITCH: Known = {
    **_FRAMES,
    **_all("add-delta-pitch add-normalized-log-pitch add-pov-feature add-raw-log-pitch", FLAG),
    **_all("nccf-ballast-online simulate-first-pass-online", FLAG),
    **_all("delta-pitch-noise-stddev delta-pitch-scale nccf-ballast penalty-factor pitch-scale", NUMBER),
    **_all("pov-offset pov-scale preemphasis-coefficient soft-min-f0", NUMBER),
    **_all("lowpass-cutoff max-f0 min-f0 resample-frequency", number(10, 16000)),
    **_all("delay delta-window frames-per-chunk lowpass-filter-width max-frames-latency", count(0, 1000)),
    **_all("normalization-left-context normalization-right-context recompute-frame", count(0, 10000)),
    "upsample-filter-width": count(1, 100),
    "delta-pitch": number(0.001, 1),
}
CMVN: Known = {
    **_all("norm-means norm-vars", FLAG),
    "skip-dims": Kind(r"(\d{1,4}(:\d{1,4})*)?", "dimensions with colons between them"),
}
ONLINE_CMVN: Known = {**CMVN, **_all("cmn-window global-frames speaker-frames", count(0, 10**6))}
DELTAS: Known = {"delta-order": count(0, 5), "delta-window": count(1, 20), "truncate": count(0, 512)}
SPLICE: Known = _all("left-context right-context", count(0, 50))
IVECTORS: Known = {
    **_all("max-count max-remembered-frames min-post posterior-scale", NUMBER),
    **_all("ivector-period num-gselect", count(1, 1000)),
    "online-cmvn-iextractor": FLAG,
}
DECODING: Known = {"frame-subsampling-factor": count(1, 10)}
_LOGGING = ("print-args", "verbose")


def read_options(file: ModelFile | None, known: Known, skip_unknown: bool = False) -> Options:
    """The options in a file, which may be missing. `skip_unknown` suits a file that also configures other things."""
    if file is None:
        return {}
    options: Options = {}
    for line in file.text().splitlines():
        setting = re.sub(r"=[ \t]+(?!--)", "=", line.partition("#")[0])
        for word in setting.split():
            name, equals, value = word.removeprefix("--").partition("=")
            name = name.lower().replace("_", "-")
            if word.startswith("--") and name in known:
                options |= checked({name: value.strip("\"'") if equals else "true"}, known, file.name)
            elif not skip_unknown and name not in _LOGGING:
                usable = ", ".join(f"--{name}" for name in sorted(known) if known[name])
                raise InputError(f"{file.name} holds `{word[:60]}`. Remove it: the file may set only {usable}.")
    return options


def checked(options: Options, known: Known, source: str) -> Options:
    """Those of the options that bear on the features, if their values are plain."""
    for name, value in options.items():
        if (kind := known[name]) and not kind.allows(value):
            raise InputError(f"{source} sets --{name} to `{value[:60]}`. Make it {kind.description}.")
    return {name: value for name, value in options.items() if known[name]}


def is_set(options: Options, name: str, default: bool = False) -> bool:
    return options[name].lower() in ("true", "t", "1") if name in options else default


def as_arguments(options: Options) -> list[str]:
    return [f"--{name}={value}" for name, value in options.items()]


def as_config(options: Options) -> bytes:
    return "".join(f"{argument}\n" for argument in as_arguments(options)).encode()
