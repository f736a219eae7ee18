"""The Montreal Forced Aligner's acoustic models, whose settings are in meta.json."""

import json
from typing import Any

from baseline_mfcc.hmm.stock.front_end import FrontEnd
from baseline_mfcc.kaldi.model_files import ModelFile
from baseline_mfcc.kaldi.options import PITCH, SPECTRAL, SPLICE, Known, Options, checked

META = "meta.json"
# Kaldi's option, MFA's name for it, and what MFA takes where meta.json is silent.
MFCC_SETTINGS = [
    ("sample-frequency", "sample_frequency", 16000),
    ("frame-shift", "frame_shift", 10),
    ("frame-length", "frame_length", 25),
    ("dither", "dither", 0.0001),
    ("preemphasis-coefficient", "preemphasis_coefficient", 0.97),
    ("num-mel-bins", "num_mel_bins", 23),
    ("low-freq", "low_frequency", 20),
    ("high-freq", "high_frequency", 7800),
    ("num-ceps", "num_coefficients", 13),
    ("use-energy", "use_energy", False),
    ("energy-floor", "energy_floor", 1.0),
    ("raw-energy", "raw_energy", True),
    ("cepstral-lifter", "cepstral_lifter", 22),
]
PITCH_SETTINGS = [
    ("frame-length", "frame_length", 25),
    ("min-f0", "min_f0", 50),
    ("max-f0", "max_f0", 800),
    ("penalty-factor", "penalty_factor", 0.1),
    ("delta-pitch", "delta_pitch", 0.005),
    ("add-pov-feature", "use_voicing", True),
    ("add-normalized-log-pitch", "normalize_pitch", True),
]
SPLICE_SETTINGS = [("left-context", "splice_left_context", 3), ("right-context", "splice_right_context", 3)]


class Meta:
    def __init__(self, file: ModelFile) -> None:
        self._name = file.name
        try:
            stored = json.loads(file.text())
            self._features = dict(stored["features"])
            self._phone_ids = dict(stored.get("phone_mapping") or {})
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise file.damaged(f"it has no readable `features`: {error}") from None

    def _options(self, settings: list[tuple[str, str, Any]], known: Known) -> Options:
        options = {option: json.dumps(self._features.get(name, default)) for option, name, default in settings}
        return checked(options, known, self._name)

    def phones(self) -> ModelFile | None:
        lines = "".join(f"{phone} {number}\n" for phone, number in self._phone_ids.items())
        return ModelFile(self._name, lines.encode(errors="replace")) if lines else None

    def front_ends(self) -> list[FrontEnd]:
        mfcc = self._options(MFCC_SETTINGS, SPECTRAL)
        if not self._features.get("use_pitch"):
            return [FrontEnd(self._name, "mfcc", mfcc)]
        pitch = self._options(PITCH_SETTINGS, PITCH)
        pitch["add-raw-log-pitch"] = json.dumps(pitch["add-normalized-log-pitch"] == "false")
        # meta.json does not say whether delta pitch was used, so the model's dimension decides.
        return [FrontEnd(self._name, "mfcc", mfcc, pitch | {"add-delta-pitch": delta}) for delta in ("false", "true")]

    def cmvn(self) -> Options:
        """MFA normalises the MFCCs before it appends pitch."""
        cepstra = int(self._options(MFCC_SETTINGS, SPECTRAL)["num-ceps"])
        uses_cmvn = bool(self._features.get("uses_cmvn", True))
        return {"norm-means": json.dumps(uses_cmvn), "skip-dims": ":".join(map(str, range(cepstra, cepstra + 3)))}

    def splice(self) -> Options:
        return self._options(SPLICE_SETTINGS, SPLICE)
