"""Everything fitted that stands between an acoustic model's evidence and a verdict. `learn verdicts` fits it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aspiration import bundled
from aspiration.align.encoder_model import EncoderModel
from aspiration.align.hybrid import HybridModel
from aspiration.nets.layers import Network, ensemble_arrays, load_arrays, read_ensemble
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.lexicon.phones import Language
from baseline_mfcc.runtime.errors import InputError

STRICTNESSES: tuple[str, ...] = ("lenient", "normal", "strict")
MOST_LONE_WORDS = 2


class Limits(NamedTuple):
    """The log odds of an error above which a phone is doubtful, and wrong; and the rates measured there."""

    doubtful: float
    wrong: float
    natives_marked: float  # share of their words
    errors_found: float  # share of planted ones


def with_kinds(cues: np.ndarray, own_kinds: Sequence[str], kinds: Sequence[str]) -> np.ndarray:
    """A kind that was added to the table after fitting is weighed as `near`."""
    columns = [kinds.index(kind if kind in kinds else "near") for kind in own_kinds]
    return np.hstack([cues, np.eye(len(kinds), dtype=np.float32)[columns]])


def mean_output(networks: Sequence[Network], inputs: np.ndarray) -> np.ndarray:
    return np.mean([network(inputs[None])[0, :, 0] for network in networks], axis=0)


@dataclass(frozen=True)
class VerdictModel:
    kinds: list[str]  # of confusion, in the order that `errors` takes them
    errors: list[Network]  # from `error_candidates` to the log odds of that error
    fusion: np.ndarray  # from `aspiration_cues` to a log-likelihood ratio
    scales: Mapping[str, tuple[float, float]]  # slope and offset, for the errors of english_errors.py
    match: list[Network]  # from `match_cues` to a figure that is below 0 for other words
    limits: dict[str, Limits]  # by strictness
    learned_for: int = 0  # the `acoustic_checksum` of the model whose evidence it weighs
    lone_caution: float = 0.0  # taken from the log odds in a word or two said alone, where margins run larger

    def error_odds(self, cues: np.ndarray, kinds: Sequence[str], lone: bool = False) -> np.ndarray:
        if not kinds:
            return np.zeros(0)
        return mean_output(self.errors, with_kinds(cues, kinds, self.kinds)) - lone * self.lone_caution

    def match_figure(self, cues: np.ndarray) -> float:
        return float(mean_output(self.match, cues[None])[0])

    def is_prompt(self, cues: np.ndarray) -> bool:
        return self.match_figure(cues) > 0

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {f"errors.{name}": value for name, value in ensemble_arrays(self.errors).items()}
        arrays |= {f"match.{name}": value for name, value in ensemble_arrays(self.match).items()}
        arrays |= {name: np.array(getattr(self, name)) for name in ("kinds", "fusion", "learned_for", "lone_caution")}
        if self.scales:
            arrays |= {"scale_keys": np.array(list(self.scales)), "scales": np.array(list(self.scales.values()))}
        return arrays | {"limits": np.array([self.limits[name] for name in STRICTNESSES])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def ensemble(prefix: str) -> list[Network]:
            return read_ensemble({name: value for name, value in arrays.items() if name.startswith(prefix)})

        scales = (
            zip(arrays["scale_keys"].tolist(), arrays["scales"].tolist(), strict=True) if "scales" in arrays else ()
        )
        return cls(
            arrays["kinds"].tolist(),
            ensemble("errors."),
            arrays["fusion"],
            dict(scales),
            ensemble("match."),
            {name: Limits(*row) for name, row in zip(STRICTNESSES, arrays["limits"].tolist(), strict=True)},
            int(arrays["learned_for"]),
            float(arrays.get("lone_caution", 0)),
        )


def verdicts_file(model: Model, language: Language) -> str:
    """Each way of scoring the states has its own, and so has English, whose aspiration is no phoneme."""
    scored_by = "encoder" if isinstance(model, EncoderModel) else "network" if isinstance(model, HybridModel) else "gmm"
    return f"verdicts-{scored_by}{'' if language.aspiration == 'phonemic' else '-en'}.npz"


def acoustic_checksum(model: Model) -> int:
    return zlib.crc32((model.folder / (model.file if isinstance(model, HybridModel) else "final.mdl")).read_bytes())


def load_verdict_model(model: Model, language: Language) -> VerdictModel:
    """The model folder's own, or else the bundled one for that kind of model."""
    path = bundled.own_or_bundled(model.folder, verdicts_file(model, language))
    verdicts = VerdictModel.from_arrays(load_arrays(path))
    if path.parent == model.folder and verdicts.learned_for != acoustic_checksum(model):
        raise InputError(
            f"{path} was learned before the model was last trained. "
            "Run `aspiration learn verdicts` again, or remove it."
        )
    return verdicts
