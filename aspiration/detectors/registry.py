"""The detectors by name: this package's, and users' own."""

import uuid
from collections.abc import Sequence

from aspiration import bundled
from aspiration.detectors import plugins
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.base import Calibrated, TokenDetector
from aspiration.detectors.contour import Contour
from aspiration.detectors.controls import ApMfccGmm, MfccGmm
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.neural import Neural, Probe, WhisperProbe
from aspiration.nets.layers import load_arrays
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.runtime.errors import InputError

BUILT_IN: tuple[type[TokenDetector], ...] = (ApGmm, MfccGmm, ApMfccGmm, Contour, WhisperProbe, Neural)
ALWAYS_COMPARED: tuple[type[TokenDetector], ...] = (ApGmm, MfccGmm, ApMfccGmm)
TRAINED = {detector.name: detector for detector in BUILT_IN}  # a program may add its own
DEFAULT = Contour.name
NO_OTHERS = "none"


def trainable(name: str) -> type[TokenDetector]:
    """A detector by its name, by its entry point's, or as `module:Class` or `file.py:Class`."""
    if name in TRAINED:
        if issubclass(known := TRAINED[name], Probe):
            known.encoder.prepare()  # now, so that a failed download is one error and not one for each utterance
        return TRAINED[name]
    reference = name if ":" in name else plugins.installed().get(name)
    if not reference:
        names = ", ".join([*TRAINED, MfccHmm.name, *plugins.installed()])
        raise InputError(
            f"There is no detector {name!r}. Use one of {names}, or your own as module:Class or file.py:Class."
        )
    detector = plugins.load(reference)
    if detector.name in (MfccHmm.name, NO_OTHERS) or TRAINED.get(detector.name, detector) is not detector:
        raise InputError(f"{reference} has the name {detector.name!r}, which is taken. Give it a name of its own.")
    return detector


def _compared_by_default() -> list[str]:
    """All that need no download, but for `neural`, which is slow."""
    left_out = [Neural.name, *[WhisperProbe.name] * WhisperProbe.encoder.needs_download()]
    return [name for name in [*TRAINED, *plugins.installed()] if name not in left_out]


def compared_detectors(names: Sequence[str] | None) -> list[type[TokenDetector]]:
    """ap-gmm and its controls, then those named."""
    named = [trainable(name) for name in names or _compared_by_default() if name not in (NO_OTHERS, MfccHmm.name)]
    by_name: dict[str, type[TokenDetector]] = {}
    for detector in (*ALWAYS_COMPARED, *named):
        if by_name.setdefault(detector.name, detector) is not detector:
            raise InputError(f"Two of the detectors have the name {detector.name!r}. Give each a name of its own.")
    return list(by_name.values())


def code_version(detector: type[TokenDetector] | None) -> str:
    """For a stage's inputs. A user's detector, or anything it imports, may have changed, so it always runs."""
    return "" if detector is None or detector in BUILT_IN else uuid.uuid4().hex


def detector_file(name: str) -> str:
    own_name = name if name in TRAINED or name == MfccHmm.name else trainable(name).name
    return f"detector-{own_name}.npz"


def load_detector(name: str, model: Model) -> Calibrated:
    """The model folder's own detector, or else the bundled one."""
    detector_class = None if name == MfccHmm.name else trainable(name)
    path = bundled.own_or_bundled(model.folder, detector_file(name))
    if not path.exists():
        raise InputError(
            f"The model {model.folder} has not learned the detector {name}. Run `aspiration learn detector "
            f"LANG:CORPUS --name {name} --model MODEL`, then score with that --model."
        )
    arrays = load_arrays(path)
    detector = detector_class.from_arrays(arrays) if detector_class else MfccHmm(model)
    return Calibrated(detector, float(arrays["scale"]), float(arrays["unsure"]))
