"""Adaptive error-correcting output codes and deterministic annealing for scikit-learn."""

__version__ = "0.5.0"

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported at its first use, so that the command starts by handling Ctrl-C.
_MODULES = {
    "AECOCClassifier": ".aecoc",
    "AECOCClassifierCV": ".selection",
    "AnnealedAECOCClassifier": ".annealed_aecoc",
    "AnnealedLinearClassifier": ".annealing",
    "AnnealedPrototypeClassifier": ".prototypes",
    "AutoAECOCClassifier": ".auto",
    "ECOCClassifier": ".ecoc",
    "KernelAECOCClassifier": ".kernel",
    "MinimumCostClassifier": ".costs",
    "code_report": "._codes.coding",
    "decode": "._codes.decoding",
    "make_code": "._codes.random_codes",
}

if TYPE_CHECKING:
    from ._codes.coding import code_report as code_report
    from ._codes.decoding import decode as decode
    from ._codes.random_codes import make_code as make_code
    from .aecoc import AECOCClassifier as AECOCClassifier
    from .annealed_aecoc import AnnealedAECOCClassifier as AnnealedAECOCClassifier
    from .annealing import AnnealedLinearClassifier as AnnealedLinearClassifier
    from .auto import AutoAECOCClassifier as AutoAECOCClassifier
    from .costs import MinimumCostClassifier as MinimumCostClassifier
    from .ecoc import ECOCClassifier as ECOCClassifier
    from .kernel import KernelAECOCClassifier as KernelAECOCClassifier
    from .prototypes import AnnealedPrototypeClassifier as AnnealedPrototypeClassifier
    from .selection import AECOCClassifierCV as AECOCClassifierCV
else:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted([*globals(), *_MODULES])
