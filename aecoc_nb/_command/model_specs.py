"""The models that the command can run, by the keys that its flags take."""

# A class is named here and imported only when it is used, so that `aecoc --help` is answered at once.

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class ModelSpec(NamedTuple):
    """A recipe for one of the command's models: its title, its class and its parameters."""

    title: str
    path: str  # the import path of its class
    params: Mapping[str, object] = {}
    wrapper: str | None = None  # the import path of a meta-estimator that wraps it
    scales_to_any_width: bool = False  # whether tens of thousands of sparse features suit it

    def build(self) -> "BaseEstimator":
        """Import the model's class, and return a new, unfitted estimator."""
        model = resolve_name(self.path)(**self.params)
        return resolve_name(self.wrapper)(model) if self.wrapper else model


# Each model is at its defaults, except that the forest has 300 trees, and logistic regression gets
# enough iterations to converge.
MODEL_SPECS = {
    "auto": ModelSpec("Auto AECOC", "aecoc_nb:AutoAECOCClassifier"),
    "forest": ModelSpec(
        "Random forest",
        "sklearn.ensemble:RandomForestClassifier",
        {"n_estimators": 300},
        scales_to_any_width=True,
    ),
    "boosting": ModelSpec("Gradient boosting", "sklearn.ensemble:HistGradientBoostingClassifier"),
    "density": ModelSpec("AECOC density, tuned", "aecoc_nb:AECOCClassifierCV"),
    "aecoc": ModelSpec("AECOC", "aecoc_nb:AECOCClassifier"),
    "annealed": ModelSpec(
        "Annealed linear", "aecoc_nb:AnnealedLinearClassifier", scales_to_any_width=True
    ),
    "prototypes": ModelSpec("Annealed prototypes", "aecoc_nb:AnnealedPrototypeClassifier"),
    "lda": ModelSpec("LDA", "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"),
    "logistic": ModelSpec(
        "Logistic regression",
        "sklearn.linear_model:LogisticRegression",
        {"max_iter": 2000},
        scales_to_any_width=True,
    ),
    "ovo-ridge": ModelSpec(
        "One-vs-one ridge",
        "sklearn.linear_model:RidgeClassifier",
        wrapper="sklearn.multiclass:OneVsOneClassifier",
    ),
    "aecoc-cv": ModelSpec("AECOC, tuned", "aecoc_nb:AECOCClassifierCV", {"decoder": "coupling"}),
    "kernel": ModelSpec("Kernel AECOC", "aecoc_nb:KernelAECOCClassifier"),
    "annealed-aecoc": ModelSpec("Annealed AECOC", "aecoc_nb:AnnealedAECOCClassifier"),
    "ecoc": ModelSpec("ECOC of ridges", "aecoc_nb:ECOCClassifier"),
}
DEFAULT_MODELS = ["auto", "forest", "boosting", "logistic"]  # ours, and the usual baselines
# A model file cannot hold the scikit-learn objects of which these are made.
UNSAVABLE_MODELS = ["forest", "boosting", "ovo-ridge", "ecoc"]
SAVABLE_MODELS = [key for key in MODEL_SPECS if key not in UNSAVABLE_MODELS]
ANNEALED_MODELS = ["annealed", "prototypes", "annealed-aecoc"]
SLOW_WITH_MANY_CLASSES = ["forest", "boosting", "ovo-ridge", "ecoc", *ANNEALED_MODELS]
