"""Cross-validate one model on a table, and score its out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import confusion_matrix

from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import METRIC_TITLES, RunningMetrics
from aecoc_nb._command.model_specs import MODEL_SPECS
from aecoc_nb._command.models import MANY_CLASSES, FitOptions, fit_rows
from aecoc_nb._command.workers import FitRunner, get_first_line
from aecoc_nb._decisions.min_cost import choose_min_cost
from aecoc_nb._persist.model_file import SavedModel


class OutOfFold(NamedTuple):
    """A model's predictions for the held-out rows. Under --time, the earliest rows are not there."""

    rows: Array  # positions in the table
    labels: Array
    predicted: Array
    probabilities: Array | None  # rows × classes; None for a model without them

    @property
    def is_correct(self) -> Array:
        """A mask of the held-out rows whose predicted class is their true class."""
        return self.predicted == self.labels


NO_ROWS = OutOfFold(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), None)


@dataclass
class Result:
    """One model's metrics and out-of-fold predictions, or the error that stopped it.

    A metric is None where it does not apply. The fields before `held_out` name the columns and keys
    of the result files, in their order.
    """

    model: str
    accuracy: float | None = None
    accuracy_sd: float | None = None
    log_loss: float | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    error: str | None = None
    was_skipped: bool = False  # and did not fail
    warnings: list[str] = field(default_factory=list)
    balanced_accuracy: float | None = None
    auc: float | None = None
    average_precision: float | None = None
    top_tenth_precision: float | None = None
    top_tenth_recall: float | None = None
    cost: float | None = None
    cost_of_everyone: float | None = None
    cost_of_no_one: float | None = None
    recall: list[float | None] = field(default_factory=list)  # None for a class that is not tested
    precision: list[float | None] = field(default_factory=list)  # None if it is never predicted
    held_out: OutOfFold = NO_ROWS
    final_model: SavedModel | None = None  # fitted to all the rows, by `aecoc fit`

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics that apply to this model, by name."""
        values = {name: getattr(self, name) for name in METRIC_TITLES}
        return {name: float(value) for name, value in values.items() if value is not None}

    @property
    def confusion_matrix(self) -> Array:
        """The counts of held-out rows, as true classes × predicted classes."""
        classes = np.arange(len(self.recall))
        return confusion_matrix(self.held_out.labels, self.held_out.predicted, labels=classes)


def make_cost_matrix(table: Table, options: FitOptions) -> Array | None:
    """Build the cost matrix for --miss-cost, as true classes × decisions, or return None without it.

    A miss is a row of the positive class that is taken for another. Any other mistake costs 1.
    """
    if options.miss_cost is None or table.positive is None:
        return None
    costs = 1 - np.eye(len(table.classes))
    costs[table.positive] *= options.miss_cost
    return costs


def score_predictions(title: str, table: Table, held_out: OutOfFold, options: FitOptions) -> Result:
    """Score a model's out-of-fold predictions, and return them as a `Result`.

    All the rows are scored together, since one fold may hold few rows of a small class, or none.
    """
    metrics = RunningMetrics(len(table.classes), table.positive, make_cost_matrix(table, options))
    metrics.add(held_out.labels, held_out.predicted, held_out.probabilities)
    recall = metrics.divide_correct_by(metrics.n_true)
    precision = metrics.divide_correct_by(metrics.n_predicted)
    values: dict[str, Any] = metrics.compute()  # mypy cannot tell which fields these are
    return Result(title, recall=recall, precision=precision, held_out=held_out, **values)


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


def cross_validate(
    key: str,
    table: Table,
    splits: list[Split],
    options: FitOptions,
    runner: FitRunner,
    final_fit: Callable[[], SavedModel] | None = None,
) -> Result:
    """Cross-validate one of the command's models. A failure becomes the result's `error`.

    `final_fit`, which fits the model to all the rows, runs alongside the folds if it is given.
    """
    spec = MODEL_SPECS[key]
    if spec.is_slow_with_many_classes and len(table.classes) > MANY_CLASSES:
        reason = f"skipped, as it is too slow for over {MANY_CLASSES} classes"
        return Result(spec.title, error=reason, was_skipped=True)
    fits: list[Callable[[], FoldResult | SavedModel]]
    fits = [partial(run_fold, key, table, split, options) for split in splits]
    if final_fit:
        fits.append(final_fit)
    try:
        outcomes = runner.run(fits, spec.title)
    except Exception as error:  # whatever stops one model must not stop the rest
        return Result(spec.title, error=get_first_line(error) or type(error).__name__)
    returned, warnings = zip(*outcomes, strict=True)
    folds: tuple[FoldResult, ...] = returned[: len(splits)]
    accuracies = [fold.held_out.is_correct.mean() for fold in folds]
    return replace(
        score_predictions(
            spec.title, table, merge_folds([fold.held_out for fold in folds]), options
        ),
        accuracy_sd=float(np.std(accuracies, ddof=1)) if len(folds) > 1 else None,
        fit_seconds=float(np.mean([fold.fit_seconds for fold in folds])),
        predict_seconds=float(np.mean([fold.predict_seconds for fold in folds])),
        warnings=list(dict.fromkeys(chain(*warnings))),
        final_model=returned[-1] if final_fit else None,
    )
