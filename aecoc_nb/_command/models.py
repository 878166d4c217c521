"""How each model is adapted to a table, and fitted to it."""

from collections.abc import Sequence
from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb._base.scaling import clip_outliers
from aecoc_nb._base.types import Array, MatrixLike
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.offers import MODEL_SPECS
from aecoc_nb._persist.model_file import check_savable, needs_an_encoder
from aecoc_nb._persist.training_rows import HoldsRowsError
from aecoc_nb.tables import TableEncoder

MANY_CLASSES = 300  # 44,850 pairs


class FitOptions(NamedTuple):
    seed: int = 0
    class_weight: Literal["balanced"] | None = None
    keep_rows: bool = True  # False for a model that is to be saved without them
    missing: Sequence[str | float] = ()  # the markers that a saved model remembers
    miss_cost: float | None = None  # in false alarms


def grouping(estimator: BaseEstimator, table: Table, rows: Array) -> dict[str, Array]:
    """The groups of those rows, as an argument of `fit`, if the model takes them and there are two."""
    if table.groups is None or not np.ptp(table.groups[rows]):
        return {}
    return {"groups": table.groups[rows]} if has_fit_parameter(estimator, "groups") else {}


def set_up(key: str, table: Table, rows: Array, options: FitOptions) -> BaseEstimator:
    """The model that is offered under `key`, ready to be fitted to those rows of the table."""
    estimator = MODEL_SPECS[key].build()
    params = estimator.get_params()
    if "random_state" in params:
        estimator.set_params(random_state=options.seed)
    if "kinds" in params:
        estimator.set_params(kinds=table.kinds, missing=list(options.missing))
    if "code" in params and len(table.classes) > MANY_CLASSES:
        estimator.set_params(code="adaptive")
    if options.class_weight and "priors" in params:
        n_classes = len(np.unique(table.labels[rows]))
        estimator.set_params(priors=np.full(n_classes, 1 / n_classes))
    elif options.class_weight:
        name = "class_weight" if "class_weight" in params else "estimator__class_weight"
        estimator.set_params(**{name: options.class_weight})
    return estimator


class Fitted(NamedTuple):
    encoder: TableEncoder | None  # None if the classifier reads the table itself
    classifier: BaseEstimator
    seconds: float  # that the classifier's fit took

    def inputs(self, features: pd.DataFrame) -> MatrixLike:
        return features if self.encoder is None else self.encoder.transform(features)


def training_rows(encoder: TableEncoder, table: Table, rows: Array) -> Array:
    """Fit the encoder to those rows, and return their features without wild cells."""
    X = encoder.fit_transform(table.features.iloc[rows], table.labels[rows])
    return clip_outliers(check_labelled_rows(X, table.labels[rows])).X


def without_its_rows(classifier: BaseEstimator) -> BaseEstimator:
    try:
        return check_savable(classifier, keep_rows=False, may_refit=True)
    except HoldsRowsError as error:
        raise HoldsRowsError(f"{error} To save it with its rows, use --keep-rows.") from None


def fit_rows(key: str, table: Table, rows: Array, y: Array, options: FitOptions) -> Fitted:
    """The model under `key`, fitted to those rows of the table, with the labels y."""
    classifier, encoder, X = set_up(key, table, rows, options), None, table.features.iloc[rows]
    if needs_an_encoder(classifier):
        encoder = table.encoder().set_params(missing=list(options.missing))
        X = training_rows(encoder, table, rows)
    started = perf_counter()
    classifier.fit(X, y, **grouping(classifier, table, rows))
    if not options.keep_rows:
        classifier = without_its_rows(classifier)
    return Fitted(encoder, classifier, perf_counter() - started)
