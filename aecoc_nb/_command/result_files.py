"""Make the CSV and JSON files of `aecoc evaluate`, for other programs to read."""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.joining import locate_rows
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.metrics import METRIC_TITLES
from aecoc_nb._command.probabilities import MAX_LISTED_CLASSES
from aecoc_nb._command.report import format_table_warnings
from aecoc_nb._command.spreadsheets import encode_csv, prepend_input_columns
from aecoc_nb._decisions.styling import MAX_LABELS

# The columns of results.csv that come before the remaining metrics.
FIRST_COLUMNS = ["model", "accuracy", "accuracy_sd", "log_loss", "fit_seconds", "predict_seconds"]
RESULT_COLUMNS = [*FIRST_COLUMNS, "error", "was_skipped", "warnings", *METRIC_TITLES]


def select_values(result: Result, names: Iterable[str]) -> dict[str, object]:
    """Return the named fields and metrics of a result, with None for a metric that it lacks."""
    values = vars(result) | result.metrics
    return {name: values.get(name) for name in names}


def make_csv_results(table: Table, results: Sequence[Result]) -> dict[str, bytes]:
    """Return the contents of results.csv, with a row for each model, and classes.csv, by name."""
    models = pd.DataFrame(select_values(result, RESULT_COLUMNS) for result in results)
    models["warnings"] = models["warnings"].map(" ".join)
    classes = {"class": table.classes, "rows": np.bincount(table.labels)}
    succeeded = [result for result in results if not result.error]
    recalls = {f"{result.model} recall": result.recall for result in succeeded}
    precisions = {f"{result.model} precision": result.precision for result in succeeded}
    by_class = pd.DataFrame(classes | recalls | precisions)
    return {"results.csv": encode_csv(models), "classes.csv": encode_csv(by_class)}


def make_json_results(
    table: Table, results: Sequence[Result], run: Mapping[str, object]
) -> dict[str, bytes]:
    """Return the content of results.json, by name: the table's summary, the flags and the metrics."""
    keys = [name for name in [*RESULT_COLUMNS, "recall", "precision"] if name != "was_skipped"]
    report = {
        "source": table.source,
        "target": table.target,
        "rows": len(table.labels),
        "features": list(table.typed.columns),
        "classes": table.classes,
        "class_counts": np.bincount(table.labels).tolist(),
        "positive": table.positive_label,
        "notes": [*table.notes, *format_table_warnings(table)],
        **run,
        "results": [select_values(result, keys) for result in results],
    }
    text = json.dumps(report, indent=2, ensure_ascii=False) + "\n"
    return {"results.json": text.encode(errors="replace")}


def make_confusion_csv(table: Table, result: Result) -> bytes:
    """Return a model's out-of-fold confusion matrix as CSV, with a row for each true class.

    With many classes nearly every count is 0, so it has a row for each count that is not.
    """
    if len(table.classes) > MAX_LABELS:
        names, cells = np.array(table.classes, dtype=object), result.confusion_matrix.tocoo()
        pairs = {"true": names[cells.row], "predicted": names[cells.col], "rows": cells.data}
        return encode_csv(pd.DataFrame(pairs))
    counts = pd.DataFrame(result.confusion_matrix.toarray(), columns=table.classes)
    counts.insert(0, "true \\ predicted", table.classes, allow_duplicates=True)
    return encode_csv(counts)


def make_probability_columns(table: Table, result: Result) -> dict[str, Array]:
    """Return a model's out-of-fold probabilities as named columns, one for each class.

    With many classes that would make the file enormous. Only the positive class then has its own
    column, beside the probabilities of each row's label and of its prediction.
    """
    probabilities, prefix = result.held_out.probabilities, f"{result.model} probability"
    if probabilities is None:
        return {}
    if len(table.classes) <= MAX_LISTED_CLASSES:
        in_order = np.take_along_axis(
            probabilities.of_likeliest, probabilities.likeliest.argsort(), 1
        )
        return {f"{prefix}_{name}": in_order[:, k] for k, name in enumerate(table.classes)}
    columns = {}
    if table.positive is not None:
        columns[f"{prefix}_{table.positive_label}"] = probabilities.of_positive
    columns[f"{prefix} of label"] = probabilities.of_label
    columns[f"{prefix} of prediction"] = probabilities.of_prediction
    return columns


def make_out_of_fold_csv(table: Table, results: Sequence[Result], splits: Sequence[Split]) -> bytes:
    """Return a CSV of each held-out row's ids, position, fold and label, and every prediction."""
    names = np.array(table.classes, dtype=object)
    folds = np.zeros(len(table.labels), dtype=int)
    for number, (_, test) in enumerate(splits, 1):
        folds[test] = number
    tested = np.flatnonzero(folds)
    columns = {"fold": folds[tested], "label": names[table.labels[tested]]}
    succeeded = [result for result in results if not result.error]
    for result in succeeded:
        columns[f"{result.model} prediction"] = names[result.held_out.predicted]
    for result in succeeded:
        columns |= make_probability_columns(table, result)
    rows = table.typed.index[tested]
    output = pd.concat([locate_rows(rows), pd.DataFrame(columns, rows)], axis=1)
    return encode_csv(prepend_input_columns(table.ids.iloc[tested], output))
