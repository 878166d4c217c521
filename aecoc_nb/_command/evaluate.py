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
import pandas as pd
from scipy import sparse

from aecoc_nb._base.resources import iter_blocks
from aecoc_nb._base.types import Array, MatrixLike, Sparse, Split
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import RunningMetrics
from aecoc_nb._command.model_specs import DEFAULT_MODELS, MAX_BASELINE_SIZES, MODEL_SPECS
from aecoc_nb._command.models import (
    FitOptions,
    fit_all_rows,
    fit_model,
    fit_rows,
    locate_classes,
    make_cost_matrix,
    make_saved_model,
)
from aecoc_nb._command.probabilities import (
    MAX_LISTED_CLASSES,
    MIN_ROUTED_CLASSES,
    ProbabilitySummary,
    summarise_probabilities,
)
from aecoc_nb._command.workers import FitRunner, get_first_line
from aecoc_nb._decisions.min_cost import choose_min_cost, find_probability_floors
from aecoc_nb._persist.model_file import SavedModel
from aecoc_nb.auto import AutoAECOCClassifier


class OutOfFold(NamedTuple):
    """A model's predictions for the held-out rows. Under --time, the earliest rows are not there."""

    rows: Array  # positions in the table
    labels: Array
    predicted: Array
    probabilities: ProbabilitySummary | None  # None for a model without them


NO_ROWS = OutOfFold(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), None)


PRECISIONS = (0.9, 0.95, 0.99)  # at which the report says how many rows can be automated


class Routing(NamedTuple):
    """How many held-out rows `is_confident` took at one precision, and how many of those were right."""

    precision: float
    n_taken: int
    n_right: int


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
    routing: list[Routing] = field(default_factory=list)  # of Auto AECOC, on many classes
    final_model: SavedModel | None = None  # fitted to all the rows, by `aecoc fit`

    @property
    def confusion_matrix(self) -> Sparse:
        """The counts of held-out rows, as a sparse matrix of true classes × predicted classes."""
        _, labels, predicted, _ = self.held_out
        shape = len(self.recall), len(self.recall)
        return sparse.csr_array((np.ones_like(labels), (labels, predicted)), shape)

    @property
    def mistakes(self) -> pd.DataFrame:
        """The pairs of a `label` and another `predicted` class, with `n_rows`, commonest first."""
        cells = self.confusion_matrix.tocoo()
        pairs = pd.DataFrame({"label": cells.row, "predicted": cells.col, "n_rows": cells.data})
        return pairs[cells.row != cells.col].sort_values("n_rows", ascending=False, kind="stable")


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
    n_routed: (
        Array | None
    )  # at each of `PRECISIONS`, the rows taken and those of them that are right


def summarise_block(
    table: Table, rows: Array, probabilities: Array, classes: Array, costs: Array | None
) -> OutOfFold:
    """Summarise a block of held-out rows, given their probabilities of the `classes` that a model has.

    The prediction is the likeliest class, or the cheapest if there are `costs`.
    """
    of_every_class = np.zeros((len(rows), len(table.classes)))
    of_every_class[:, classes] = probabilities
    predicted = of_every_class.argmax(axis=1)
    if costs is not None:
        predicted = choose_min_cost(of_every_class, costs)
    labels = table.labels[rows]
    summary = summarise_probabilities(of_every_class, labels, predicted, table.positive, costs)
    return OutOfFold(rows, labels, predicted, summary)


def merge_predictions(parts: list[OutOfFold]) -> OutOfFold:
    """Join the predictions of several folds or blocks, with the rows in the table's order."""
    rows, labels, predicted, summaries = zip(*parts, strict=True)
    order = np.concatenate(rows).argsort()

    def join(arrays: tuple[Array, ...]) -> Array:
        return np.concatenate(arrays)[order]

    summary = None if summaries[0] is None else ProbabilitySummary.join(summaries).take(order)
    return OutOfFold(join(rows), join(labels), join(predicted), summary)


def count_routed_rows(
    model: AutoAECOCClassifier, X: MatrixLike, labels: Array, costs: Array | None
) -> Array:
    """Count the rows that a model takes at each of `PRECISIONS`, and those of them that are right."""
    fitted, classes = model._get_model(), model.classes_  # noqa: SLF001
    rows = fitted.assess(model._read(X))  # noqa: SLF001
    floors = None if costs is None else find_probability_floors(costs[np.ix_(classes, classes)])
    is_taken = np.array(
        [fitted.flag_confident(rows, precision, floors) for precision in PRECISIONS]
    )
    is_right = is_taken & (classes[rows.predicted] == labels)
    return np.column_stack([is_taken.sum(axis=1), is_right.sum(axis=1)])


def run_fold(key: str, table: Table, split: Split, options: FitOptions) -> FoldResult:
    """Fit a model to one split's training rows, and predict its test rows a block at a time."""
    train, test = split
    fitted = fit_rows(key, table, train, table.labels[train], options)
    model, costs = fitted.classifier, make_cost_matrix(table, options)
    has_probabilities = hasattr(model, "predict_proba")
    if costs is not None and not has_probabilities:
        raise ValueError("--miss-cost needs probabilities, and it gives none")

    blocks, predict_seconds = [], 0.0
    for block in iter_blocks(len(test), len(table.classes)):
        rows = test[block]
        X = fitted.make_inputs(table.typed[rows])
        started = perf_counter()
        outputs = model.predict_proba(X) if has_probabilities else model.predict(X)
        predict_seconds += perf_counter() - started
        if has_probabilities:
            blocks.append(summarise_block(table, rows, outputs, model.classes_, costs))
        else:
            blocks.append(OutOfFold(rows, table.labels[rows], outputs, None))
    n_routed = None
    if key == "auto" and len(table.classes) >= MIN_ROUTED_CLASSES:
        n_routed = count_routed_rows(model, table.typed[test], table.labels[test], costs)
    return FoldResult(merge_predictions(blocks), fitted.seconds, predict_seconds, n_routed)


def summarise_folds(key: str, table: Table, folds: list[FoldResult], options: FitOptions) -> Result:
    """Score the predictions of all of a model's folds, and average the folds' times."""
    held_out = [fold.held_out for fold in folds]
    result = score_predictions(key, table, merge_predictions(held_out), options)
    accuracies = [np.mean(fold.predicted == fold.labels) for fold in held_out]
    result.accuracy_sd = float(np.std(accuracies, ddof=1)) if len(folds) > 1 else None
    if by_fold := [fold.n_routed for fold in folds if fold.n_routed is not None]:
        result.routing = [*map(Routing, PRECISIONS, *np.sum(by_fold, axis=0).T.tolist())]
    result.fit_seconds = fmean(fold.fit_seconds for fold in folds)
    result.predict_seconds = fmean(fold.predict_seconds for fold in folds)
    return result


def skip_model(key: str, reason: str) -> Result:
    """Return the result of a model that is not run, and the reason why."""
    return Result(MODEL_SPECS[key].title, error=reason, was_skipped=True)


def cross_validate_defaults(table: Table, splits: list[Split], options: FitOptions) -> list[Result]:
    """Cross-validate the default models, but skip the baselines that many classes would make slow."""
    n_rows, n_classes = len(table.labels), len(table.classes)
    results = {}
    for key, max_size in MAX_BASELINE_SIZES.items():
        is_too_large = n_rows * n_classes > max_size or n_classes > MODEL_SPECS[key].max_classes
        if n_classes > MAX_LISTED_CLASSES and is_too_large:
            results[key] = skip_model(key, f"too slow for {n_rows:,} rows of {n_classes:,} classes")
    keys = [key for key in DEFAULT_MODELS if key not in results]
    results |= zip(keys, cross_validate(keys, table, splits, options), strict=True)
    return [results[key] for key in DEFAULT_MODELS]


def cross_validate(
    keys: list[str], table: Table, splits: list[Split], options: FitOptions, refit: bool = False
) -> Iterator[Result]:
    """Cross-validate each model that `keys` names. A failure becomes that result's `error`.

    With `refit`, each model is also fitted to all the rows, alongside its folds.
    """
    with FitRunner(len(keys) * (len(splits) + refit), prod(table.typed.shape)) as runner:
        for key in keys:
            title = MODEL_SPECS[key].title
            if len(table.classes) > (max_classes := MODEL_SPECS[key].max_classes):
                yield skip_model(key, f"too slow for over {max_classes:,} classes")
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
    classifier, tested, blocks = fitted.classifier._estimate_out_of_fold(compact)  # noqa: SLF001
    classes, costs = locate_classes(classifier, table), make_cost_matrix(table, options)
    parts = []
    for probabilities in blocks:
        rows, tested = np.split(tested, [len(probabilities)])
        is_scored = table.is_scored[rows]
        parts.append(
            summarise_block(table, rows[is_scored], probabilities[is_scored], classes, costs)
        )
    held_out = merge_predictions(parts)
    result = score_predictions("auto", table, held_out, options)
    result.fit_seconds = fitted.seconds
    result.final_model = make_saved_model(fitted._replace(classifier=classifier), table, options)
    return result
