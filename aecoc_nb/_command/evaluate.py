"""Cross-validate the models on a table, and score their out-of-fold predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from math import prod
from statistics import fmean
from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.metrics import confusion_matrix

from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import RunningMetrics
from aecoc_nb._command.model_specs import MODEL_SPECS, SLOW_WITH_MANY_CLASSES
from aecoc_nb._command.models import (
    MANY_CLASSES,
    FitOptions,
    fit_all_rows,
    fit_model,
    fit_rows,
    locate_classes,
    make_cost_matrix,
    make_saved_model,
)
from aecoc_nb._command.workers import FitRunner, get_first_line
from aecoc_nb._decisions.min_cost import choose_min_cost
from aecoc_nb._persist.model_file import SavedModel


class OutOfFold(NamedTuple):
    """A model's predictions for the held-out rows. Under --time, the earliest rows are not there."""

    rows: Array  # positions in the table
    labels: Array
    predicted: Array
    probabilities: Array | None  # rows × classes; None for a model without them


NO_ROWS = OutOfFold(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), None)


@dataclass
class Result:
    """One model's metrics and out-of-fold predictions, or the error that stopped it."""

    model: str
    metrics: dict[str, float] = field(default_factory=dict)  # those that apply, by name
    held_out: OutOfFold = NO_ROWS
    recall: list[float | None] = field(default_factory=list)  # None for a class that is not tested
    precision: list[float | None] = field(default_factory=list)  # None if it is never predicted
    accuracy_sd: float | None = None  # between the folds
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    error: str | None = None
    was_skipped: bool = False  # and did not fail
    warnings: list[str] = field(default_factory=list)
    final_model: SavedModel | None = None  # fitted to all the rows, by `aecoc fit`

    @property
    def confusion_matrix(self) -> Array:
        """The counts of held-out rows, as true classes × predicted classes."""
        classes = np.arange(len(self.recall))
        return confusion_matrix(self.held_out.labels, self.held_out.predicted, labels=classes)


def score_predictions(key: str, table: Table, held_out: OutOfFold, options: FitOptions) -> Result:
    """Score a model's out-of-fold predictions, and return them as a `Result`.

    All the rows are scored together, since one fold may hold few rows of a small class, or none.
    """
    _, labels, predicted, probabilities = held_out
    metrics = RunningMetrics(len(table.classes), table.positive, make_cost_matrix(table, options))
    metrics.add(labels, predicted, probabilities)
    n_predicted = np.bincount(predicted, minlength=len(table.classes))
    recall, precision = (
        [hits / n if n else None for hits, n in zip(metrics.n_correct, counts, strict=True)]
        for counts in (metrics.n_true, n_predicted)
    )
    return Result(MODEL_SPECS[key].title, metrics.compute(), held_out, recall, precision)


class FoldResult(NamedTuple):
    """The predictions for one fold's test rows, and how long the fit and the prediction took."""

    held_out: OutOfFold
    fit_seconds: float
    predict_seconds: float


def run_fold(key: str, table: Table, split: Split, options: FitOptions) -> FoldResult:
    """Fit a model to one split's training rows, and predict its test rows."""
    train, test = split
    fitted = fit_rows(key, table, train, table.labels[train], options)
    model, X_test = fitted.classifier, fitted.make_inputs(table.typed[test])

    started = perf_counter()
    predicted = model.predict(X_test)
    predict_seconds = perf_counter() - started
    probabilities = None
    if hasattr(model, "predict_proba"):
        probabilities = np.zeros((len(test), len(table.classes)))  # training may lack a class
        probabilities[:, model.classes_] = model.predict_proba(X_test)
    if (costs := make_cost_matrix(table, options)) is not None:
        if probabilities is None:
            raise ValueError("--miss-cost needs probabilities, and it gives none")
        predicted = choose_min_cost(probabilities, costs)
    held_out = OutOfFold(test, table.labels[test], predicted, probabilities)
    return FoldResult(held_out, fitted.seconds, predict_seconds)


def merge_folds(folds: list[OutOfFold]) -> OutOfFold:
    """Join the predictions of all the folds, with the rows in the table's order."""
    order = np.concatenate([fold.rows for fold in folds]).argsort()

    def join(name: str) -> Array:
        return np.concatenate([getattr(fold, name) for fold in folds])[order]

    probabilities = None if folds[0].probabilities is None else join("probabilities")
    return OutOfFold(join("rows"), join("labels"), join("predicted"), probabilities)


def summarise_folds(key: str, table: Table, folds: list[FoldResult], options: FitOptions) -> Result:
    """Score the predictions of all of a model's folds, and average the folds' times."""
    held_out = [fold.held_out for fold in folds]
    result = score_predictions(key, table, merge_folds(held_out), options)
    accuracies = [np.mean(fold.predicted == fold.labels) for fold in held_out]
    result.accuracy_sd = float(np.std(accuracies, ddof=1)) if len(folds) > 1 else None
    result.fit_seconds = fmean(fold.fit_seconds for fold in folds)
    result.predict_seconds = fmean(fold.predict_seconds for fold in folds)
    return result


def cross_validate(
    keys: list[str], table: Table, splits: list[Split], options: FitOptions, refit: bool = False
) -> Iterator[Result]:
    """Cross-validate each model that `keys` names. A failure becomes that result's `error`.

    With `refit`, each model is also fitted to all the rows, alongside its folds.
    """
    with FitRunner(len(keys) * (len(splits) + refit), prod(table.typed.shape)) as runner:
        for key in keys:
            title = MODEL_SPECS[key].title
            if key in SLOW_WITH_MANY_CLASSES and len(table.classes) > MANY_CLASSES:
                reason = f"skipped, as it is too slow for over {MANY_CLASSES} classes"
                yield Result(title, error=reason, was_skipped=True)
                continue
            fits: list[Callable[[], FoldResult | SavedModel]]
            fits = [partial(run_fold, key, table, split, options) for split in splits]
            if refit:
                fits.append(partial(fit_model, key, table, options))
            try:
                returned, warnings = zip(*runner.run(fits, title), strict=True)
            except Exception as error:  # whatever stops one model must not stop the rest
                yield Result(title, error=get_first_line(error) or type(error).__name__)
                continue
            result = summarise_folds(key, table, list(returned[: len(splits)]), options)
            result.warnings = list(dict.fromkeys(chain(*warnings)))
            result.final_model = returned[-1] if refit else None
            yield result


def fit_with_own_estimate(table: Table, options: FitOptions) -> Result:
    """Fit `AutoAECOCClassifier` to all the rows, and score it by its own out-of-fold predictions.

    So one fit gives both the model and its estimate, where cross-validation would take five more.
    """
    fitted = fit_all_rows("auto", table, options._replace(keep_rows=True))
    compact = not options.keep_rows
    classifier, tested, own_probabilities = fitted.classifier._estimate_out_of_fold(compact)  # noqa: SLF001
    probabilities = np.zeros((len(tested), len(table.classes)))  # a class may have been left out
    probabilities[:, locate_classes(classifier, table)] = own_probabilities
    is_scored = table.is_scored[tested]
    tested, probabilities = tested[is_scored], probabilities[is_scored]
    predicted = probabilities.argmax(axis=1)
    if (costs := make_cost_matrix(table, options)) is not None:
        predicted = choose_min_cost(probabilities, costs)
    held_out = OutOfFold(tested, table.labels[tested], predicted, probabilities)
    result = score_predictions("auto", table, held_out, options)
    result.fit_seconds = fitted.seconds
    result.final_model = make_saved_model(fitted._replace(classifier=classifier), table, options)
    return result
