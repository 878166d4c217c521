"""A model of all the rows, as its file will hold it."""

import re
from dataclasses import replace

import numpy as np
from sklearn.frozen import FrozenEstimator

from aecoc_nb._base.types import Array
from aecoc_nb._base.wrapped import replace_inner_estimator
from aecoc_nb._command.evaluate import OutOfFold, Result, costs_for, scored
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.measures import cheapest
from aecoc_nb._command.models import FitOptions, Fitted, fit_rows
from aecoc_nb._command.offers import MODEL_SPECS
from aecoc_nb._persist.model_file import Layout, SavedModel, number_scales
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb.costs import MinimumCostClassifier


def class_labels(classes: list[str]) -> Array:
    if sorted(map(str.lower, classes)) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in classes])
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in classes)
    return np.array([int(name) for name in classes] if are_integers else classes)


def fit_all_rows(key: str, table: Table, options: FitOptions) -> Fitted:
    rows, y = np.arange(len(table.labels)), class_labels(table.classes)[table.labels]
    return fit_rows(key, table, rows, y, options)


def for_its_file(
    fitted: Fitted, table: Table, options: FitOptions, reading: ReadOptions
) -> SavedModel:
    encoder, classifier, _ = fitted
    labels = class_labels(table.classes)
    if (costs := costs_for(table, options)) is not None:
        order = labels.argsort()
        deciding = MinimumCostClassifier(FrozenEstimator(classifier), costs[np.ix_(order, order)])
        classifier = replace_inner_estimator(
            deciding.fit(table.features, labels[table.labels]), classifier
        )
    return SavedModel(
        encoder,
        classifier,
        Layout(table.columns, list(table.features), table.target, reading.header is not False),
        ids=list(table.ids),
        scales=number_scales(encoder or table.encoder().fit(table.features)),
        decimal=reading.decimal,
        thousands=reading.thousands,
        positive=None if table.positive is None else str(labels[table.positive]),
    )


def fit_model(key: str, table: Table, options: FitOptions, reading: ReadOptions) -> SavedModel:
    """Fit the model that is offered under `key` to all the rows."""
    fitted = fit_all_rows(key, table, options._replace(missing=reading.missing))
    return for_its_file(fitted, table, options, reading)


def fit_with_own_estimate(
    table: Table, options: FitOptions, reading: ReadOptions
) -> tuple[SavedModel, Result]:
    fitted = fit_all_rows("auto", table, options._replace(missing=reading.missing, keep_rows=True))
    classifier, tested, probabilities = fitted.classifier._estimate_out_of_fold(  # noqa: SLF001
        not options.keep_rows
    )
    fitted = fitted._replace(classifier=classifier)
    in_model = np.searchsorted(fitted.classifier.classes_, class_labels(table.classes))
    probabilities = probabilities[:, in_model]
    costs = costs_for(table, options)
    predicted = probabilities.argmax(axis=1) if costs is None else cheapest(probabilities, costs)
    held_out = OutOfFold(tested, table.labels[tested], predicted, probabilities)
    result = scored(MODEL_SPECS["auto"].title, table, held_out, options)
    return for_its_file(fitted, table, options, reading), replace(
        result, fit_seconds=fitted.seconds
    )
