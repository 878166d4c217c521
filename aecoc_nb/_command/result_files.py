"""Every figure of a comparison, for other programs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array, Split
from aecoc_nb._command.evaluate import Result
from aecoc_nb._command.joining import places
from aecoc_nb._command.labelled import Table
from aecoc_nb._command.report import MAX_LISTED, confusion_counts, table_warnings
from aecoc_nb._command.spreadsheets import csv_bytes, with_copied


def csv_files(table: Table, results: Sequence[Result]) -> dict[str, bytes]:
    """One table with a row for each model, and one with a row for each class."""
    models = pd.DataFrame(map(vars, results)).drop(columns=["recall", "precision", "held_out"])
    models["warnings"] = models["warnings"].map(" ".join)
    classes = {"class": table.classes, "rows": np.bincount(table.labels)}
    recalls = {f"{one.model} recall": one.recall for one in results if one.recall}
    precisions = {f"{one.model} precision": one.precision for one in results if one.recall}
    by_class = pd.DataFrame(classes | recalls | precisions)
    return {"results.csv": csv_bytes(models), "classes.csv": csv_bytes(by_class)}


def json_files(table: Table, results: Sequence[Result], run: Mapping[str, Any]) -> dict[str, bytes]:
    unsaved = ("held_out", "was_skipped")
    report = {
        "source": table.source,
        "target": table.target,
        "rows": len(table.labels),
        "features": list(table.features.columns),
        "classes": table.classes,
        "class_counts": np.bincount(table.labels).tolist(),
        "positive": None if table.positive is None else table.classes[table.positive],
        "notes": [*table.notes, *table_warnings(table)],
        **run,
        "results": [{k: v for k, v in vars(one).items() if k not in unsaved} for one in results],
    }
    text = json.dumps(report, indent=2, ensure_ascii=False) + "\n"
    return {"results.json": text.encode(errors="replace")}


def confusion_csv(table: Table, result: Result) -> bytes:
    counts = pd.DataFrame(confusion_counts(table, result), columns=table.classes)
    counts.insert(0, "true \\ predicted", table.classes, allow_duplicates=True)
    return csv_bytes(counts)


def probability_columns(table: Table, result: Result) -> dict[str, Array]:
    rows, labels, predicted, probabilities = result.held_out
    if probabilities is None:
        return {}
    columns = {
        f"{result.model} probability_{name}": probabilities[:, k]
        for k, name in enumerate(table.classes)
        if len(table.classes) <= MAX_LISTED or k == table.positive
    }
    if len(table.classes) > MAX_LISTED:
        for name, classes in {"label": labels, "prediction": predicted}.items():
            chances = probabilities[np.arange(len(rows)), classes]
            columns[f"{result.model} probability of {name}"] = chances
    return columns


def out_of_fold_csv(table: Table, results: Sequence[Result], splits: Sequence[Split]) -> bytes:
    """For each tested row: its ids, its place, its fold, its label, and what each model said."""
    names = np.array(table.classes, dtype=object)
    folds = np.zeros(len(table.labels), dtype=int)
    for number, (_, test) in enumerate(splits, 1):
        folds[test] = number
    tested = np.flatnonzero(folds)
    columns = {"fold": folds[tested], "label": names[table.labels[tested]]}
    ran = [result for result in results if not result.error]
    columns |= {f"{one.model} prediction": names[one.held_out.predicted] for one in ran}
    for result in ran:
        columns |= probability_columns(table, result)
    rows = table.features.index[tested]
    ours = pd.concat([places(rows), pd.DataFrame(columns, rows)], axis=1)
    return csv_bytes(with_copied(table.ids.iloc[tested], ours))
