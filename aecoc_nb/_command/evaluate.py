"""One model's figures on a table, or the reason that it has none."""

import sys
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.metrics import log_loss, precision_recall_fscore_support

from aecoc_nb._base.resources import progress_bar
from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.measures import (
    MEASURES,
    cheapest,
    cost_matrix,
    ranking_measures,
    total_costs,
)
from aecoc_nb._command.models import MANY_CLASSES, FitOptions, fit_rows
from aecoc_nb._command.offers import MODEL_SPECS
from aecoc_nb._command.workers import first_line, with_warnings


class OutOfFold(NamedTuple):
    """The rows that were tested. Under --time, the earliest never are."""

    rows: Array  # positions in the table
    labels: Array
    predicted: Array
    probabilities: Array | None  # rows × classes; None for a model without them

    @property
    def is_right(self) -> Array:
        return self.predicted == self.labels


NO_ROWS = OutOfFold(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), None)


@dataclass
class Result:
    """A figure is None where it does not apply. The files have these fields, up to `recall`."""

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

    def measures(self) -> dict[str, float]:
        found = {name: getattr(self, name) for name in MEASURES}
        return {name: float(value) for name, value in found.items() if value is not None}


def costs_for(table: Table, options: FitOptions) -> Array | None:
    if options.miss_cost is None or table.positive is None:
        return None
    return cost_matrix(len(table.classes), table.positive, options.miss_cost)


def scored(title: str, table: Table, held_out: OutOfFold, options: FitOptions) -> Result:
    _, labels, predicted, probabilities = held_out
    classes, positive = np.arange(len(table.classes)), table.positive
    figures = {}
    if probabilities is not None:
        figures["log_loss"] = log_loss(labels, probabilities, labels=classes)
        if positive is not None:
            figures |= ranking_measures(labels == positive, probabilities[:, positive])
        if (costs := costs_for(table, options)) is not None:
            totals = total_costs(labels, predicted, probabilities, costs, positive)
            figures |= {name: total / len(labels) for name, total in totals.items()}
    precision, recall, _, _ = precision_recall_fscore_support(
        labels, predicted, labels=classes, average=None, zero_division=np.nan
    )
    return Result(
        title,
        accuracy=held_out.is_right.mean(),
        balanced_accuracy=np.nanmean(recall),
        recall=[None if np.isnan(share) else share for share in recall],
        precision=[None if np.isnan(share) else share for share in precision],
        held_out=held_out,
        **figures,
    )


class FoldOutcome(NamedTuple):
    held_out: OutOfFold
    fit_seconds: float
    predict_seconds: float


def run_fold(key: str, table: Table, split: Split, options: FitOptions) -> FoldOutcome:
    train, test = split
    fitted = fit_rows(key, table, train, table.labels[train], options)
    model, X_test = fitted.classifier, fitted.inputs(table.typed[test])

    started = perf_counter()
    predicted = model.predict(X_test)
    seconds = perf_counter() - started
    probabilities = None
    if hasattr(model, "predict_proba"):
        probabilities = np.zeros((len(test), len(table.classes)))  # training may lack a class
        probabilities[:, model.classes_] = model.predict_proba(X_test)
    if (costs := costs_for(table, options)) is not None:
        if probabilities is None:
            raise ValueError("--miss-cost needs probabilities, and it gives none")
        predicted = cheapest(probabilities, costs)
    held_out = OutOfFold(test, table.labels[test], predicted, probabilities)
    return FoldOutcome(held_out, fitted.seconds, seconds)


def in_table_order(folds: list[OutOfFold]) -> OutOfFold:
    order = np.concatenate([fold.rows for fold in folds]).argsort()

    def gathered(name: str) -> Array:
        return np.concatenate([getattr(fold, name) for fold in folds])[order]

    probabilities = None if folds[0].probabilities is None else gathered("probabilities")
    return OutOfFold(gathered("rows"), gathered("labels"), gathered("predicted"), probabilities)


def evaluate(
    key: str, table: Table, splits: list[Split], options: FitOptions, pool: Executor
) -> Result:
    """Cross-validate the model that is offered under `key`."""
    title = MODEL_SPECS[key].title
    if MODEL_SPECS[key].is_slow_with_many_classes and len(table.classes) > MANY_CLASSES:
        reason = f"skipped, as it is too slow for over {MANY_CLASSES} classes"
        return Result(title, error=reason, was_skipped=True)
    jobs = [pool.submit(with_warnings, run_fold, key, table, split, options) for split in splits]
    try:
        done = [job.result() for job in progress_bar(sys.stdout.isatty(), title, jobs, leave=False)]
    except Exception as error:  # whatever stops one model must not stop the rest
        return Result(title, error=first_line(error) or type(error).__name__)
    folds = [outcome for outcome, _ in done]
    accuracies = [fold.held_out.is_right.mean() for fold in folds]
    return replace(
        scored(title, table, in_table_order([fold.held_out for fold in folds]), options),
        accuracy_sd=float(np.std(accuracies, ddof=1)) if len(folds) > 1 else None,
        fit_seconds=float(np.mean([fold.fit_seconds for fold in folds])),
        predict_seconds=float(np.mean([fold.predict_seconds for fold in folds])),
        warnings=[*dict.fromkeys(text for _, messages in done for text in messages)],
    )
