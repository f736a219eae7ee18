"""The detectors by name. A new one is a module beside this, and an entry here."""

from collections.abc import Sequence
from importlib.util import find_spec

from aspiration import bundled
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.base import Calibrated, TokenDetector
from aspiration.detectors.contour import Contour
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.neural import Neural
from aspiration.nets.layers import load_arrays
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.runtime.errors import InputError

TRAINED: dict[str, type[TokenDetector]] = {detector.name: detector for detector in (ApGmm, Contour, Neural)}
DEFAULT = Contour.name
NEURAL_PACKAGES = ("torch", "safetensors", "huggingface_hub")


def neural_installed() -> bool:
    return all(map(find_spec, NEURAL_PACKAGES))


def trainable(name: str) -> type[TokenDetector]:
    if name not in TRAINED:
        raise InputError(f"There is no detector {name!r}. Use one of {', '.join([*TRAINED, MfccHmm.name])}.")
    if name == Neural.name and not neural_installed():
        raise InputError('The neural detector needs its extra. In the checkout, run: pip install ".[neural]"')
    return TRAINED[name]


def compared_detectors(names: Sequence[str] | None) -> list[type[TokenDetector]]:
    """ap-gmm and those named, or by default all that can run here."""
    names = names or [name for name in TRAINED if name != Neural.name or neural_installed()]
    return [trainable(name) for name in dict.fromkeys([ApGmm.name, *names]) if name not in ("none", MfccHmm.name)]


def detector_file(name: str) -> str:
    return f"detector-{name}.npz"


def load_detector(name: str, model: Model) -> Calibrated:
    """The model folder's own detector, or else the bundled one."""
    detector_class = None if name == MfccHmm.name else trainable(name)
    arrays = load_arrays(bundled.own_or_bundled(model.folder, detector_file(name)))
    detector = detector_class.from_arrays(arrays) if detector_class else MfccHmm(model)
    return Calibrated(detector, float(arrays["scale"]), float(arrays["unsure"]))
