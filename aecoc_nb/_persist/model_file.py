"""What `aecoc fit` and `save_model` write, and how it is opened without running anything."""

from collections.abc import Iterator
from copy import copy
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from aecoc_nb._base.wrapped import replace_inner_estimator, unfreeze
from aecoc_nb._persist.format_3 import join_encoder
from aecoc_nb._persist.migrations import LaterReleaseError
from aecoc_nb._persist.training_rows import copy_without_rows

FORMAT = 2  # goes up whenever an earlier release would misread the file
MARK = "aecoc_nb table model"  # tells it from any other skops file


def unwrap(classifier: BaseEstimator) -> BaseEstimator:
    """The classifier inside a wrapper, or else the classifier itself."""
    return unfreeze(getattr(classifier, "estimator_", classifier))


class Layout(NamedTuple):
    """The columns of the table that a model was fitted to."""

    columns: list[str]  # all of them, in the file's order
    features: list[str]
    target: str
    has_header: bool


class SavedModel(NamedTuple):
    encoder: BaseEstimator | None  # None if the classifier reads the table itself
    classifier: BaseEstimator
    layout: Layout
    ids: list[str]  # the columns that are copied beside the predictions
    scales: dict[str, list[float]]  # the centre and the spread of each column of numbers
    decimal: str | None = None  # the marks that the table's numbers were written with
    thousands: str | None = None
    positive: str | None = None  # the class of interest
    estimate: dict[str, float] | None = None  # how `aecoc fit` expected it to do, by each measure

    @property
    def model(self) -> BaseEstimator:
        """It predicts from a table."""
        if self.encoder is None:
            return self.classifier
        return Pipeline([("encoder", self.encoder), ("classifier", self.classifier)])

    @property
    def reader(self) -> BaseEstimator:
        """The part that reads the table. It has `columns_`, `categories_` and `missing`."""
        return unwrap(self.classifier) if self.encoder is None else self.encoder


def number_scales(encoder: BaseEstimator | None) -> dict[str, list[float]]:
    if encoder is None or not encoder.scaling:
        return {}
    columns, firsts = np.unique(encoder.feature_columns_, return_index=True)
    kinds = encoder.columns_["kind"].iloc[columns]
    return {
        name: [float(encoder.offset_[first]), float(encoder.scale_[first])]
        for (name, kind), first in zip(kinds.items(), firsts, strict=True)
        if kind == "numbers"
    }


def is_ours(part: object) -> bool:
    return type(part).__module__.startswith("aecoc_nb.")


def is_linear_peer(classifier: BaseEstimator) -> bool:
    return type(classifier) in (LinearDiscriminantAnalysis, LogisticRegression)


def weights_of(linear: BaseEstimator) -> dict[str, Any]:
    return {"coef": linear.coef_, "intercept": linear.intercept_, "classes": linear.classes_}


def from_weights(weights: dict[str, Any]) -> LogisticRegression:
    linear = LogisticRegression()
    linear.coef_ = weights["coef"]
    linear.intercept_ = weights["intercept"]
    linear.classes_ = weights["classes"]
    linear.n_features_in_ = linear.coef_.shape[1]
    return linear


def with_peer_as_weights(classifier: BaseEstimator) -> Any:
    if not is_ours(classifier):
        return weights_of(classifier)
    if not is_linear_peer(inner := unwrap(classifier)):
        return classifier
    wrapper = copy(classifier)
    wrapper.estimator, wrapper.estimator_ = None, weights_of(inner)
    return wrapper


def with_peer_restored(stored: Any) -> BaseEstimator:
    if not is_ours(stored):
        return from_weights(stored)
    inner = unwrap(stored)
    return (
        replace_inner_estimator(stored, from_weights(inner)) if isinstance(inner, dict) else stored
    )


def inner_models(model: BaseEstimator) -> Iterator[BaseEstimator]:
    """The model, and every estimator inside it."""
    yield model
    for value in vars(model).values():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, BaseEstimator):
                yield from inner_models(part)


def check_savable(
    classifier: BaseEstimator, keep_rows: bool, may_refit: bool = False
) -> BaseEstimator:
    """The classifier as a file will hold it."""
    classifier = unfreeze(classifier)
    if is_linear_peer(classifier):
        return classifier
    if (inner := unwrap(classifier)) is not classifier and is_ours(classifier):
        classifier = replace_inner_estimator(classifier, inner)
    if foreign := [type(part).__name__ for part in inner_models(classifier) if not is_ours(part)]:
        raise ValueError(f"A model file cannot hold a {foreign[0]}. Save this model with joblib.")
    if not hasattr(classifier, "predict_proba"):
        raise ValueError("A model file needs a classifier that has predict_proba.")
    return classifier if keep_rows else copy_without_rows(classifier, may_refit)


TRUSTED = [
    "aecoc_nb.aecoc.AECOCClassifier",
    "aecoc_nb.annealed_aecoc.AnnealedAECOCClassifier",
    "aecoc_nb.annealing.AnnealedLinearClassifier",
    "aecoc_nb.auto.AutoAECOCClassifier",
    "aecoc_nb.costs.MinimumCostClassifier",
    "aecoc_nb.ecoc.ECOCClassifier",
    "aecoc_nb.kernel.KernelAECOCClassifier",
    "aecoc_nb.prototypes.AnnealedPrototypeClassifier",
    "aecoc_nb.selection.AECOCClassifierCV",
    "aecoc_nb.tables.TableEncoder",
]


def dump_model(model: SavedModel) -> bytes:
    import skops.io  # it imports all of scikit-learn, so it waits until it is needed

    content = model._asdict() | {
        "mark": MARK,
        "format": FORMAT,
        "release": version("aecoc_nb"),
        "classifier": with_peer_as_weights(model.classifier),
        "layout": model.layout._asdict(),
    }
    data = skops.io.dumps(content, compression=ZIP_DEFLATED)
    if unknown := set(skops.io.get_untrusted_types(data=data)) - set(TRUSTED):
        raise ValueError(
            f"A model file cannot hold a {min(unknown)}. If the labels are of that type, fit to "
            "them as text. If a parameter is, set it to None. Or save this model with joblib."
        )
    return data


def needs_an_encoder(model: BaseEstimator) -> bool:
    return not isinstance(model, Pipeline) and not get_tags(model).input_tags.string


def from_file_format_1(content: dict[str, Any]) -> dict[str, Any]:
    encoder, classifier = content["encoder"], content["classifier"]
    content = content | {"scales": number_scales(encoder)}
    model = unwrap(classifier)
    if not hasattr(model, "members_"):
        return content
    only_passes_through = np.isnan(list(encoder.medians_.values())).any()
    if not only_passes_through:
        model.__setstate__(join_encoder(model.__getstate__(), encoder.__getstate__()))
    return content | {"encoder": None}


def try_out(saved: SavedModel) -> None:
    is_named = hasattr(saved.classifier, "feature_names_in_")
    if saved.encoder is None:
        row = pd.DataFrame(np.nan, index=[0], columns=saved.reader.columns_.index)
    else:
        saved.encoder.set_output(transform="pandas" if is_named else "default")
        row = pd.DataFrame(0.0, index=[0], columns=saved.encoder.get_feature_names_out())
    saved.classifier.predict_proba(row if is_named else row.to_numpy())


def unpack(content: dict[str, Any]) -> SavedModel:
    if content["format"] > FORMAT:
        raise LaterReleaseError
    if content["encoder"] is not None and not is_ours(content["encoder"]):
        raise TypeError("its encoder is not this package's")
    if content["format"] == 1:
        content = from_file_format_1(content)
    parts = {name: content[name] for name in SavedModel._fields if name in content}
    parts["layout"] = Layout(**parts["layout"])
    parts["classifier"] = with_peer_restored(parts["classifier"])
    saved = SavedModel(**parts)
    # A file is given other people's tables, so its model takes its columns in any order.
    if hasattr(model := unwrap(saved.classifier), "_finds_columns_by_name"):
        model._finds_columns_by_name = True  # noqa: SLF001
    try_out(saved)
    return saved


def read_model(path: Path) -> SavedModel:
    import skops.io

    if not path.is_file():
        raise ValueError(f"There is no file at {path}.")
    foreign = f"{path.name} is not a model from aecoc fit"
    try:
        unknown = sorted(set(skops.io.get_untrusted_types(file=path)) - set(TRUSTED))
        if unknown and all(name.startswith("aecoc_nb.") for name in unknown):
            raise LaterReleaseError
        content: Any = None if unknown else skops.io.load(path, trusted=TRUSTED)
        if isinstance(content, dict) and content.get("mark") == MARK:
            return unpack(content)
    except LaterReleaseError:
        raise ValueError(
            f"{path.name} was saved by a later release. Upgrade aecoc_nb to use it."
        ) from None
    except Exception as error:  # a damaged file can fail anywhere, and in any way
        cause = "or it is damaged, or from a later release of aecoc_nb or skops"
        raise ValueError(f"{foreign}, {cause}. Fit the model again.") from error
    raise ValueError(f"{foreign}: it holds {unknown[0]!r}." if unknown else f"{foreign}.")
