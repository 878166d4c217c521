"""The models that the command can run, by the keys that its flags take."""

# A class is named here and imported only when it is used, so that `aecoc --help` is answered at once.

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


MAX_CLASSES = 20_000  # that the command takes
MANY_CLASSES = 300  # one-vs-one then has 44,850 learners, and at 1,000 classes half a million


class ModelSpec(NamedTuple):
    """A recipe for one of the command's models: its title, its class and its parameters."""

    title: str
    path: str  # the import path of its class
    params: Mapping[str, object] = {}
    wrapper: str | None = None  # the import path of a meta-estimator that wraps it
    scales_to_any_width: bool = False  # whether tens of thousands of sparse features suit it
    max_classes: int = 1_000  # past this it would take hours, or all the memory

    def build(self) -> "BaseEstimator":
        """Import the model's class, and return a new, unfitted estimator."""
        model = resolve_name(self.path)(**self.params)
        return resolve_name(self.wrapper)(model) if self.wrapper else model


# Each model is at its defaults, except that the forest has 300 trees, and logistic regression gets
# enough iterations to converge.
MODEL_SPECS = {
    "auto": ModelSpec("Auto AECOC", "aecoc_nb:AutoAECOCClassifier", max_classes=MAX_CLASSES),
    "forest": ModelSpec(
        "Random forest",
        "sklearn.ensemble:RandomForestClassifier",
        {"n_estimators": 300},
        scales_to_any_width=True,
        max_classes=MANY_CLASSES,
    ),
    "boosting": ModelSpec(
        "Gradient boosting",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        max_classes=MANY_CLASSES,
    ),
    "density": ModelSpec("AECOC density, tuned", "aecoc_nb:AECOCClassifierCV"),
    "aecoc": ModelSpec("AECOC", "aecoc_nb:AECOCClassifier"),
    "annealed": ModelSpec(
        "Annealed linear",
        "aecoc_nb:AnnealedLinearClassifier",
        scales_to_any_width=True,
        max_classes=MANY_CLASSES,
    ),
    "prototypes": ModelSpec(
        "Annealed prototypes", "aecoc_nb:AnnealedPrototypeClassifier", max_classes=MANY_CLASSES
    ),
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
        max_classes=MANY_CLASSES,
    ),
    "aecoc-cv": ModelSpec("AECOC, tuned", "aecoc_nb:AECOCClassifierCV", {"decoder": "coupling"}),
    "kernel": ModelSpec("Kernel AECOC", "aecoc_nb:KernelAECOCClassifier"),
    "annealed-aecoc": ModelSpec(
        "Annealed AECOC", "aecoc_nb:AnnealedAECOCClassifier", max_classes=MANY_CLASSES
    ),
    "ecoc": ModelSpec("ECOC of ridges", "aecoc_nb:ECOCClassifier", max_classes=MANY_CLASSES),
}
DEFAULT_MODELS = ["auto", "forest", "boosting", "logistic"]  # ours, and the usual baselines
# Past a few dozen classes, a baseline runs unasked only up to so many rows × classes. At that size the
# forest takes 3 GB. Boosting grows a hundred trees for each class, and takes minutes on any table.
MAX_BASELINE_SIZES = {"forest": 1_000_000, "boosting": 0, "logistic": 5_000_000}
# A model file cannot hold the scikit-learn objects of which these are made.
UNSAVABLE_MODELS = ["forest", "boosting", "ovo-ridge", "ecoc"]
SAVABLE_MODELS = [key for key in MODEL_SPECS if key not in UNSAVABLE_MODELS]
