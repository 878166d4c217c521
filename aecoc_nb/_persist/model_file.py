"""What `aecoc fit` and `save_model` write, and how it is opened without running anything."""

# skops writes the file: JSON and plain arrays in a zip, which is never unpickled. It holds one dict,
# whose keys are the field names of `SavedModel` and `Layout`, so those names are part of the format.

from collections.abc import Iterator
from copy import copy
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from aecoc_nb._base.types import State
from aecoc_nb._base.wrapped import replace_inner_estimator, unfreeze, unwrap
from aecoc_nb._persist.format_3 import join_encoder
from aecoc_nb._persist.migrations import LaterReleaseError
from aecoc_nb._persist.training_rows import copy_without_rows

FORMAT = 3  # goes up whenever an earlier release would misread the file
MARK = "aecoc_nb table model"  # tells it from any other skops file


class Layout(NamedTuple):
    """The columns of the table that a model was fitted to."""

    columns: list[str]  # all of them, in the file's order
    features: list[str]
    target: str
    has_header: bool


class SavedModel(NamedTuple):
    """The contents of a model file: a classifier, any encoder, and facts about its table."""

    encoder: BaseEstimator | None  # None if the classifier reads the table itself
    classifier: BaseEstimator
    layout: Layout
    ids: list[str]  # the columns that are copied beside the predictions
    decimal: str | None = None  # the table's number marks, for the columns that are only copied
    thousands: str | None = None
    positive: str | None = None  # the class of interest
    estimate: dict[str, float] | None = None  # how `aecoc fit` expected it to do, by each measure

    @property
    def model(self) -> BaseEstimator:
        """The classifier, in a pipeline after its encoder if it has one, so that it takes a table."""
        if self.encoder is None:
            return self.classifier
        return Pipeline([("encoder", self.encoder), ("classifier", self.classifier)])

    @property
    def reader(self) -> BaseEstimator:
        """The estimator that reads the table, and so has `columns_`, `categories_` and `missing`."""
        return unwrap(self.classifier) if self.encoder is None else self.encoder


# An object of scikit-learn's may not open under another version of it. Both of these predict the
# softmax of linear scores, so either comes back as a logistic regression with the same coefficients.


def is_linear_model(classifier: BaseEstimator) -> bool:
    """Return whether a classifier is scikit-learn's LDA or logistic regression."""
    return type(classifier) in (LinearDiscriminantAnalysis, LogisticRegression)


def store_linear_model(classifier: BaseEstimator) -> BaseEstimator | State:
    """Replace an LDA or a logistic regression, alone or in a wrapper, by a dict of its coefficients."""
    inner = unwrap(classifier)
    if not is_linear_model(inner):
        return classifier
    coefficients = {"coef": inner.coef_, "intercept": inner.intercept_, "classes": inner.classes_}
    if inner is classifier:
        return coefficients
    wrapper = copy(classifier)
    wrapper.estimator, wrapper.estimator_ = None, coefficients
    return wrapper


def restore_linear_model(stored: BaseEstimator | State) -> BaseEstimator:
    """Replace a dict of coefficients, alone or in a wrapper, by a logistic regression."""
    inner = unwrap(stored)
    if not isinstance(inner, dict):
        return stored
    linear = LogisticRegression()
    linear.coef_ = inner["coef"]
    linear.intercept_ = inner["intercept"]
    linear.classes_ = inner["classes"]
    linear.n_features_in_ = linear.coef_.shape[1]
    return linear if inner is stored else replace_inner_estimator(stored, linear)


def is_ours(part: object) -> bool:
    """Return whether an object's class is defined in this package."""
    return type(part).__module__.startswith("aecoc_nb.")


def iter_estimators(model: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield a model, and every estimator nested in its attributes."""
    yield model
    for value in vars(model).values():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, BaseEstimator):
                yield from iter_estimators(part)


def check_savable(
    classifier: BaseEstimator, keep_rows: bool, may_refit: bool = False
) -> BaseEstimator:
    """Return a classifier as a model file will hold it, or raise ValueError if none can.

    Every route to a file passes here. Unless `keep_rows`, the result holds no training row.
    """
    classifier = unfreeze(classifier)
    if is_linear_model(classifier):
        return classifier
    if (inner := unwrap(classifier)) is not classifier and is_ours(classifier):
        classifier = replace_inner_estimator(classifier, inner)
    for part in iter_estimators(classifier):
        if callable(getattr(part, "decoder", None)):
            raise ValueError(
                "A model file holds no code, so it cannot hold a decoder that is a function. "
                "Set a decoder by name, or save this model with joblib."
            )
        if not is_ours(part):
            name = type(part).__name__
            raise ValueError(f"A model file cannot hold a {name}. Save this model with joblib.")
    if not hasattr(classifier, "predict_proba"):
        raise ValueError("A model file needs a classifier that has predict_proba.")
    return classifier if keep_rows else copy_without_rows(classifier, may_refit)


# Beyond skops' own list of harmless types, a file may hold only these.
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
    """Serialise a model and its table's layout to the bytes of a model file."""
    import skops.io  # it imports all of scikit-learn, so it waits until it is needed

    content = model._asdict() | {
        "mark": MARK,
        "format": FORMAT,
        "release": version("aecoc_nb"),
        "classifier": store_linear_model(model.classifier),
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
    """Return whether a model takes only numbers, and so cannot read a table itself."""
    return not isinstance(model, Pipeline) and not get_tags(model).input_tags.string


def get_number_scales(encoder: BaseEstimator | None) -> dict[str, list[float]]:
    """Map each numeric column to the offset and the scale that a fitted TableEncoder gives it."""
    if encoder is None or not encoder.scaling:
        return {}
    columns, firsts = np.unique(encoder.feature_columns_, return_index=True)
    kinds = encoder.columns_["kind"].iloc[columns]
    return {
        name: [float(encoder.offset_[first]), float(encoder.scale_[first])]
        for (name, kind), first in zip(kinds.items(), firsts, strict=True)
        if kind == "numbers"
    }


def migrate_file_format_1(content: State) -> State:
    """Update the contents of a format 1 file, which held AutoAECOCClassifier and its encoder apart.

    If the model was fitted on an array, that encoder only passed numbers through, and is dropped.
    """
    encoder, classifier = content["encoder"], content["classifier"]
    content = content | {"scales": get_number_scales(encoder)}
    model = unwrap(classifier)
    if not hasattr(model, "members_"):
        return content
    only_passes_through = np.isnan(list(encoder.medians_.values())).any()
    if not only_passes_through:
        model.__setstate__(join_encoder(model.__getstate__(), encoder.__getstate__()))
    if model is not classifier:
        classifier = replace_inner_estimator(classifier, model)
    return content | {"encoder": None, "classifier": classifier}


def migrate_file_format_2(content: State, reader: BaseEstimator) -> None:
    """Copy the number marks and scales, which a format 2 file held apart, to its model's columns."""
    state = reader.__getstate__()
    if encoding := state.get("_encoding"):
        columns = dict(zip(encoding["used"], encoding["learned"]["items"], strict=True))
    else:
        columns = state.get("_learned", {})
    for name, column in columns.items():
        if column["kind"] == "numbers":
            column["decimal"] = content.get("decimal") or "."
            column["thousands"] = content.get("thousands") or ""
            _, column["spread"] = content["scales"].get(name, (0.0, np.inf))
    reader.__setstate__(state)


def check_predicts(saved: SavedModel) -> None:
    """Predict one blank row, to catch a file whose encoder and classifier do not belong together."""
    is_named = hasattr(saved.classifier, "feature_names_in_")
    if saved.encoder is None:
        row = pd.DataFrame(np.nan, index=[0], columns=saved.reader.columns_.index)
    else:
        saved.encoder.set_output(transform="pandas" if is_named else "default")
        row = pd.DataFrame(0.0, index=[0], columns=saved.encoder.get_feature_names_out())
    saved.classifier.predict_proba(row if is_named else row.to_numpy())


def build_saved_model(content: State) -> SavedModel:
    """Validate and migrate the dict that a model file holds, and build its SavedModel."""
    if content["format"] > FORMAT:
        raise LaterReleaseError
    encoder, classifier = content["encoder"], content["classifier"]
    if not (encoder is None or is_ours(encoder)):
        raise TypeError("its encoder is not this package's")
    if not (isinstance(classifier, dict) or is_ours(classifier)):
        raise TypeError("its classifier is not this package's")
    if content["format"] == 1:
        content = migrate_file_format_1(content)
    parts = {name: content[name] for name in SavedModel._fields if name in content}
    parts["layout"] = Layout(**parts["layout"])
    parts["classifier"] = restore_linear_model(parts["classifier"])
    saved = SavedModel(**parts)
    if content["format"] <= 2:
        migrate_file_format_2(content, saved.reader)
    # A file is given other people's tables, so its model takes its columns in any order.
    if hasattr(model := unwrap(saved.classifier), "_finds_columns_by_name"):
        model._finds_columns_by_name = True  # noqa: SLF001
    check_predicts(saved)
    return saved


def read_model(path: Path) -> SavedModel:
    """Open a model file. Raise ValueError if it is damaged, foreign or from a later release."""
    import skops.io

    if not path.is_file():
        raise ValueError(f"There is no file at {path}.")
    foreign = f"{path.name} is not a model from aecoc fit"
    try:
        unknown = sorted(set(skops.io.get_untrusted_types(file=path)) - set(TRUSTED))
        if unknown and all(name.startswith("aecoc_nb.") for name in unknown):
            raise LaterReleaseError
        content = None if unknown else skops.io.load(path, trusted=TRUSTED)
        if isinstance(content, dict) and content.get("mark") == MARK:
            return build_saved_model(content)
    except LaterReleaseError:
        raise ValueError(
            f"{path.name} was saved by a later release. Upgrade aecoc_nb to use it."
        ) from None
    except Exception as error:  # a damaged file can fail anywhere, and in any way
        cause = "or it is damaged, or from a later release of aecoc_nb or skops"
        raise ValueError(f"{foreign}, {cause}. Fit the model again.") from error
    raise ValueError(f"{foreign}: it holds {unknown[0]!r}." if unknown else f"{foreign}.")
