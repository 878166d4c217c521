"""Adaptive error-correcting output codes and deterministic annealing for scikit-learn."""

__version__ = "0.2.0"

from ._codes.coding import code_report
from ._codes.decoding import decode
from ._codes.random_codes import make_code
from .aecoc import AECOCClassifier
from .annealed_aecoc import AnnealedAECOCClassifier
from .annealing import AnnealedLinearClassifier
from .costs import MinimumCostClassifier
from .ecoc import ECOCClassifier
from .kernel import KernelAECOCClassifier
from .prototypes import AnnealedPrototypeClassifier
from .selection import AECOCClassifierCV

__all__ = [
    "AECOCClassifier",
    "AECOCClassifierCV",
    "AnnealedAECOCClassifier",
    "AnnealedLinearClassifier",
    "AnnealedPrototypeClassifier",
    "ECOCClassifier",
    "KernelAECOCClassifier",
    "MinimumCostClassifier",
    "code_report",
    "decode",
    "make_code",
]
