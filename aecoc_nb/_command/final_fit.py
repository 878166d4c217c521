"""Fit the final model to all of a table's rows, and package it for its model file."""

import re
from dataclasses import replace

import numpy as np
from sklearn.frozen import FrozenEstimator

from aecoc_nb._base.types import Array
from aecoc_nb._base.wrapped import replace_inner_estimator
from aecoc_nb._command.evaluate import OutOfFold, Result, make_cost_matrix, score_predictions
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.model_specs import MODEL_SPECS
from aecoc_nb._command.models import FitOptions, FittedPipeline, fit_rows
from aecoc_nb._decisions.min_cost import choose_min_cost
from aecoc_nb._persist.model_file import Layout, SavedModel, number_scales
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb.costs import MinimumCostClassifier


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


def make_saved_model(
    fitted: FittedPipeline, table: Table, options: FitOptions, read_options: ReadOptions
) -> SavedModel:
    """Bundle a fitted model with its costs, and with what `aecoc predict` needs to read a table."""
    encoder, classifier, _ = fitted
    labels = restore_label_type(table.classes)
    if (costs := make_cost_matrix(table, options)) is not None:
        order = labels.argsort()  # the model sorts its classes, and as text 10 comes before 9
        wrapper = MinimumCostClassifier(FrozenEstimator(classifier), costs[np.ix_(order, order)])
        wrapper.fit(table.typed, labels[table.labels])
        classifier = replace_inner_estimator(wrapper, classifier)
    has_header = read_options.header is not False
    return SavedModel(
        encoder,
        classifier,
        Layout(table.columns, list(table.kinds), table.target, has_header),
        ids=list(table.ids),
        scales=number_scales(encoder or table.make_encoder().fit(table.typed)),
        decimal=read_options.decimal,
        thousands=read_options.thousands,
        positive=None if table.positive is None else str(labels[table.positive]),
    )


def fit_model(key: str, table: Table, options: FitOptions, read_options: ReadOptions) -> SavedModel:
    """Fit the model that `key` names to all of a table's rows, and package it for saving."""
    fitted = fit_all_rows(key, table, options._replace(missing=read_options.missing))
    return make_saved_model(fitted, table, options, read_options)


def fit_with_own_estimate(
    table: Table, options: FitOptions, read_options: ReadOptions
) -> tuple[SavedModel, Result]:
    """Fit `AutoAECOCClassifier` to all the rows, and score it by its own out-of-fold predictions.

    So one fit gives both the model and its estimate, where cross-validation would take five more.
    """
    with_rows = options._replace(missing=read_options.missing, keep_rows=True)
    fitted = fit_all_rows("auto", table, with_rows)
    classifier, tested, probabilities = fitted.classifier._estimate_out_of_fold(  # noqa: SLF001
        not options.keep_rows
    )
    fitted = fitted._replace(classifier=classifier)
    class_positions = np.searchsorted(fitted.classifier.classes_, restore_label_type(table.classes))
    probabilities = probabilities[:, class_positions]
    costs = make_cost_matrix(table, options)
    predicted = (
        probabilities.argmax(axis=1) if costs is None else choose_min_cost(probabilities, costs)
    )
    held_out = OutOfFold(tested, table.labels[tested], predicted, probabilities)
    result = score_predictions(MODEL_SPECS["auto"].title, table, held_out, options)
    result = replace(result, fit_seconds=fitted.seconds)
    return make_saved_model(fitted, table, options, read_options), result
