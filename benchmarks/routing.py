"""How many rows `is_confident` takes at a precision of 0.95, and how many of those are right.

It runs on each set of many classes, and on the folds of the small UCI sets. `hindsight` is the share
that the best threshold on the test rows would take. clinc150 also has queries of no class.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from benchmarks import common

PRECISION = 0.95


def measure_routing(model: AutoAECOCClassifier, fold: Fold) -> dict[str, float]:
    """Count a fitted model's test rows, those that it takes, and those of them that are right."""
    X_test, y_test = fold[2:]
    labels, probabilities = model.predict_top(X_test)
    is_right, is_taken = labels[:, 0] == y_test, model.is_confident(X_test, PRECISION)
    so_far = np.cumsum(is_right[np.argsort(-probabilities[:, 0])]) / np.arange(1, len(y_test) + 1)
    return {
        "tested": len(y_test),
        "taken": is_taken.sum(),
        "right": (is_taken & is_right).sum(),
        "hindsight": (np.flatnonzero(so_far >= PRECISION).max(initial=-1) + 1) / len(y_test),
        "top_3_accuracy": (labels == y_test[:, None]).any(axis=1).mean(),
        "macro_f1": f1_score(y_test, labels[:, 0], average="macro"),
    }


def measure_out_of_scope(model: AutoAECOCClassifier, name: str) -> dict[str, float]:
    """Return the AUC of `novelty` for a set's rows of no class, and the share of them taken."""
    inside, outside = (common.load_many_classes(name, part)[2] for part in ("test", "outside"))
    if outside.empty:
        return {}
    is_outside = np.repeat([False, True], [len(inside), len(outside)])
    return {
        "outside_auc": roc_auc_score(is_outside, model.novelty(pd.concat([inside, outside]))),
        "outside_taken": model.is_confident(outside, PRECISION).mean(),
    }


def run() -> pd.DataFrame:
    """Measure the full and the compact model on each set of many classes, and on each small fold."""
    many = [*common.MANY_CLASS_TEXTS, "employees", "leaves"]
    cases = [("many", name, common.load_many_classes(name)) for name in many]
    for name in common.list_uci_datasets():
        cases += [("small", name, fold) for fold in common.iter_uci_folds(*common.load_uci(name))]
    rows = []
    for suite, name, fold in cases:
        with warnings.catch_warnings(action="ignore"):  # of small classes
            model = AutoAECOCClassifier().fit(*fold[:2])
            for form, each in [("full", model), ("compact", model.compact())]:
                row = {"suite": suite, "dataset": name, "model": form} | measure_routing(each, fold)
                rows.append(row | (measure_out_of_scope(each, name) if suite == "many" else {}))
    return pd.DataFrame(rows)
