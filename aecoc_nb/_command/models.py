"""Configure each of the command's models for a table, fit it, and package it for its model file."""

import re
from functools import partial
from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from aecoc_nb._base.anonymising import (
    announce_left_out,
    can_blur_hide,
    describe_small_classes,
    find_small_classes,
    summarise_cases,
)
from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb._base.scaling import clip_outliers
from aecoc_nb._base.types import Array, Matrix, MatrixLike
from aecoc_nb._base.wrapped import replace_inner_estimator
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.model_specs import MANY_CLASSES, MODEL_SPECS
from aecoc_nb._persist.model_file import (
    Layout,
    SavedModel,
    check_savable,
    is_linear_model,
    needs_an_encoder,
)
from aecoc_nb._persist.training_rows import HoldsRowsError
from aecoc_nb._tables.features import MAX_VOCABULARY, TextFitter, fit_lsa_encoder, fit_tfidf_encoder
from aecoc_nb._tables.typed import TypedTable
from aecoc_nb.costs import MinimumCostClassifier
from aecoc_nb.tables import TableEncoder

MAX_COST_CLASSES = 1_000  # a model holds a cost for each pair of classes
MAX_SPARSE_VOCABULARY = 30_000  # words


class FitOptions(NamedTuple):
    """The command's options that affect how a model is fitted and how it decides."""

    seed: int = 0
    class_weight: Literal["balanced"] | None = None
    keep_rows: bool = True  # False for a model that is to be saved without them
    miss_cost: float | None = None  # of a false negative, where a false positive costs 1
    text_model: str | None = None


def make_cost_matrix(table: Table, options: FitOptions) -> Array | None:
    """Build the cost matrix for --miss-cost, as true classes × decisions, or return None without it.

    A miss is a row of the positive class that is taken for another. Any other mistake costs 1.
    """
    if options.miss_cost is None or table.positive is None:
        return None
    costs = 1 - np.eye(len(table.classes))
    costs[table.positive] *= options.miss_cost
    return costs


def make_group_params(estimator: BaseEstimator, table: Table, rows: Array) -> dict[str, Array]:
    """Return the `groups` argument for a model's `fit`, if it takes one and there are several.

    Without the groups, a model that tunes itself would tune itself to recognise subjects.
    """
    if table.groups is None or not np.ptp(table.groups[rows]):
        return {}
    return {"groups": table.groups[rows]} if has_fit_parameter(estimator, "groups") else {}


def build_model(key: str, table: Table, rows: Array, options: FitOptions) -> BaseEstimator:
    """Build the unfitted model that `key` names, with parameters to suit the table and the options."""
    estimator = MODEL_SPECS[key].build()
    params = estimator.get_params()
    if "random_state" in params:
        estimator.set_params(random_state=options.seed)
    if "text_model" in params:
        estimator.set_params(text_model=options.text_model)
    if "kinds" in params:
        estimator.set_params(kinds=table.kinds, missing=list(table.options.missing))
    if "code" in params and len(table.classes) > MANY_CLASSES:
        estimator.set_params(code="adaptive")
    if options.class_weight and "priors" in params:  # LDA balances its classes by equal priors
        n_classes = len(np.unique(table.labels[rows]))
        estimator.set_params(priors=np.full(n_classes, 1 / n_classes))
    elif options.class_weight:
        name = "class_weight" if "class_weight" in params else "estimator__class_weight"
        estimator.set_params(**{name: options.class_weight})
    return estimator


class FittedPipeline(NamedTuple):
    """A fitted classifier, with the table encoder that it needs and the time that its fit took."""

    encoder: TableEncoder | None  # None if the classifier reads the table itself
    classifier: BaseEstimator
    seconds: float  # that the classifier's fit took

    def make_inputs(self, table: TypedTable) -> MatrixLike:
        """Return the classifier's X for a typed table: its encoded features, or the table itself."""
        return table if self.encoder is None else self.encoder.transform(table)


def choose_text_encoder(key: str, classifier: BaseEstimator) -> TextFitter:
    """Choose how free text is encoded for a model: as that model's own users would encode it.

    One that takes sparse input gets TF-IDF, of fewer words if it could not hold them all.
    Any other gets a few dense features, by latent semantic analysis.
    """
    # scikit-learn 1.6.0 does not tag its own models as taking sparse input.
    if not (MODEL_SPECS[key].scales_to_any_width or get_tags(classifier).input_tags.sparse):
        return fit_lsa_encoder
    max_words = MAX_SPARSE_VOCABULARY if MODEL_SPECS[key].scales_to_any_width else MAX_VOCABULARY
    return partial(fit_tfidf_encoder, max_words=max_words, is_sparse=True)


def encode_training_rows(
    encoder: TableEncoder, table: Table, rows: Array, fit_text: TextFitter = fit_lsa_encoder
) -> Matrix:
    """Fit an encoder to some rows of a table, and return their features with outliers clipped."""
    typed, labels = table.typed[rows], table.labels[rows]
    X = encoder._fit(typed, labels, None, fit_text).transform(typed)  # noqa: SLF001
    return clip_outliers(check_labelled_rows(X, labels)).X


def find_left_out_classes(key: str, table: Table) -> Array:
    """Return a mask of the classes that a model's file would give away, and so must do without."""
    is_small = find_small_classes(table.labels, table.related.cases, len(table.classes))
    classifier = MODEL_SPECS[key].build()
    if is_small.any() and getattr(classifier, "_blurs_classes", False):
        rows, fit_text = np.arange(len(table.labels)), choose_text_encoder(key, classifier)
        X = encode_training_rows(table.make_encoder(), table, rows, fit_text)
        return is_small & (not can_blur_hide(X))
    return is_small


def remove_training_rows(
    classifier: BaseEstimator, X: MatrixLike, y: Array, cases: Array
) -> BaseEstimator:
    """Return a fitted classifier as its file will hold it, given the cases that the table has."""
    try:
        if is_linear_model(classifier):
            rows = check_labelled_rows(X, y)
            summarise_cases(rows, cases, is_blurred=False).check_weights(rows.classes)
        elif needs_an_encoder(classifier):
            # It saw neither the typed table nor, perhaps, the groups.
            classifier._note_cases(check_labelled_rows(X, y), cases)  # noqa: SLF001
        return check_savable(classifier, keep_rows=False, may_refit=True)
    except HoldsRowsError as error:
        raise HoldsRowsError(f"{error} To save it with its rows, use --keep-rows.") from None


def has_thinned_class(table: Table, rows: Array) -> bool:
    """Return whether some of a table's rows have under three cases of a class that has more."""
    labels, cases, n_classes = table.labels, table.related.cases, len(table.classes)
    is_small_here = find_small_classes(labels[rows], cases[rows], n_classes)
    return bool(np.any(is_small_here & ~find_small_classes(labels, cases, n_classes)))


def fit_rows(key: str, table: Table, rows: Array, y: Array, options: FitOptions) -> FittedPipeline:
    """Fit the model that `key` names, and any encoder that it needs, to some rows of a table.

    A model that is to be saved without its rows is returned in that form, and so is tested in it.
    The exception is a fold that would lose a class which the saved model keeps.
    """
    if not options.keep_rows and (is_left_out := find_left_out_classes(key, table)).any():
        announce_left_out(restore_label_type(table.classes), is_left_out)
        is_kept = ~is_left_out[table.labels[rows]]
        rows, y = rows[is_kept], y[is_kept]
    classifier = build_model(key, table, rows, options)
    encoder = table.make_encoder() if needs_an_encoder(classifier) else None
    X: MatrixLike = table.typed[rows]
    if encoder is not None:
        X = encode_training_rows(encoder, table, rows, choose_text_encoder(key, classifier))
    started = perf_counter()
    classifier.fit(X, y, **make_group_params(classifier, table, rows))
    if not options.keep_rows and not has_thinned_class(table, rows):
        classifier = remove_training_rows(classifier, X, y, table.related.cases[rows])
    return FittedPipeline(encoder, classifier, perf_counter() - started)


def restore_label_type(classes: list[str]) -> Array:
    """Convert the class names to booleans or integers if all are written so, or else keep text."""
    if sorted(map(str.lower, classes)) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in classes])
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in classes)
    return np.array([int(name) for name in classes] if are_integers else classes)


def fit_all_rows(key: str, table: Table, options: FitOptions) -> FittedPipeline:
    """Fit the model that `key` names to every row, so that it predicts the labels themselves."""
    rows, y = np.arange(len(table.labels)), restore_label_type(table.classes)[table.labels]
    return fit_rows(key, table, rows, y, options)


def locate_classes(classifier: BaseEstimator, table: Table) -> Array:
    """Return the position in a table's classes of each of a model's, which are sorted and may be fewer."""
    return pd.Index(restore_label_type(table.classes)).get_indexer(classifier.classes_)


def make_saved_model(fitted: FittedPipeline, table: Table, options: FitOptions) -> SavedModel:
    """Bundle a fitted model with its costs, and with what `aecoc predict` needs to read a table."""
    encoder, classifier, _ = fitted
    labels = restore_label_type(table.classes)
    order = locate_classes(classifier, table)
    if table.positive is not None and table.positive not in order:
        cause = describe_small_classes(labels[[table.positive]])
        raise HoldsRowsError(f"{cause} It is the class of interest, so use --keep-rows.")
    if (costs := make_cost_matrix(table, options)) is not None:
        wrapper = MinimumCostClassifier(FrozenEstimator(classifier), costs[np.ix_(order, order)])
        wrapper.fit(table.typed, labels[table.labels])
        classifier = replace_inner_estimator(wrapper, classifier)
    has_header = table.options.header is not False
    return SavedModel(
        encoder,
        classifier,
        Layout(table.columns, list(table.kinds), table.target, has_header),
        ids=list(table.ids),
        decimal=table.options.decimal,
        thousands=table.options.thousands,
        positive=None if table.positive is None else str(labels[table.positive]),
    )


def fit_model(key: str, table: Table, options: FitOptions) -> SavedModel:
    """Fit the model that `key` names to all of a table's rows, and package it for saving."""
    return make_saved_model(fit_all_rows(key, table, options), table, options)
