"""One list, which needs nothing heavy to be read."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple


class ModelSpec(NamedTuple):
    title: str
    path: str  # of its class
    params: Mapping[str, object] = {}
    wrapper: str | None = None  # the path of a class that goes around it
    is_savable: bool = True  # a model file holds no object of scikit-learn's
    is_slow_with_many_classes: bool = False

    def build(self) -> Any:
        model = resolve_name(self.path)(**self.params)
        return resolve_name(self.wrapper)(model) if self.wrapper else model


MODEL_SPECS = {
    "auto": ModelSpec("Auto AECOC", "aecoc_nb:AutoAECOCClassifier"),
    "forest": ModelSpec(
        "Random forest",
        "sklearn.ensemble:RandomForestClassifier",
        {"n_estimators": 300},
        is_savable=False,
        is_slow_with_many_classes=True,
    ),
    "boosting": ModelSpec(
        "Gradient boosting",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        is_savable=False,
        is_slow_with_many_classes=True,
    ),
    "density": ModelSpec("AECOC density, tuned", "aecoc_nb:AECOCClassifierCV"),
    "aecoc": ModelSpec("AECOC", "aecoc_nb:AECOCClassifier"),
    "annealed": ModelSpec(
        "Annealed linear", "aecoc_nb:AnnealedLinearClassifier", is_slow_with_many_classes=True
    ),
    "prototypes": ModelSpec(
        "Annealed prototypes",
        "aecoc_nb:AnnealedPrototypeClassifier",
        is_slow_with_many_classes=True,
    ),
    "lda": ModelSpec("LDA", "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"),
    "logistic": ModelSpec(
        "Logistic regression", "sklearn.linear_model:LogisticRegression", {"max_iter": 2000}
    ),
    "ovo-ridge": ModelSpec(
        "One-vs-one ridge",
        "sklearn.linear_model:RidgeClassifier",
        wrapper="sklearn.multiclass:OneVsOneClassifier",
        is_savable=False,
        is_slow_with_many_classes=True,
    ),
    "aecoc-cv": ModelSpec("AECOC, tuned", "aecoc_nb:AECOCClassifierCV", {"decoder": "coupling"}),
    "kernel": ModelSpec("Kernel AECOC", "aecoc_nb:KernelAECOCClassifier"),
    "annealed-aecoc": ModelSpec(
        "Annealed AECOC", "aecoc_nb:AnnealedAECOCClassifier", is_slow_with_many_classes=True
    ),
    "ecoc": ModelSpec(
        "ECOC of ridges",
        "aecoc_nb:ECOCClassifier",
        is_savable=False,
        is_slow_with_many_classes=True,
    ),
}
DEFAULT_MODELS = ["auto", "forest", "boosting", "logistic"]  # ours, and the usual rivals
SAVABLE = [key for key, offer in MODEL_SPECS.items() if offer.is_savable]
