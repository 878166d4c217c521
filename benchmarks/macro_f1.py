"""Macro-F1 on the whole tables whose largest class is at least three times the smallest.

The folds are those of `whole_tables`. Auto has each of its three class weights, and LightGBM its two.
"""

import warnings

import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score

from aecoc_nb import AutoAECOCClassifier
from benchmarks.common import iter_whole_table_folds, list_whole_tables, load_whole_table
from benchmarks.peers import make_table_peers

MIN_SIZE_RATIO = 3


def run() -> pd.DataFrame:
    """Return each model's mean macro-F1 on each table of unequal classes."""
    models = {
        str(weight): AutoAECOCClassifier(class_weight=weight)
        for weight in (None, "balanced", "macro_f1")
    }
    if lightgbm := make_table_peers().get("LightGBM"):
        balanced = clone(lightgbm).set_params(lgbmclassifier__class_weight="balanced")
        models |= {"LightGBM": lightgbm, "LightGBM, balanced": balanced}
    rows = []
    for name in list_whole_tables():
        table, labels = load_whole_table(name)
        sizes = pd.Series(labels).value_counts()
        if sizes.max() < MIN_SIZE_RATIO * sizes.min() or table.shape[1] == 1:  # which is free text
            continue
        for X, y, X_test, y_test in iter_whole_table_folds(table, labels):
            for label, model in models.items():
                with warnings.catch_warnings(action="ignore"):
                    predicted = clone(model).fit(X, y).predict(X_test)
                score = f1_score(y_test, predicted, average="macro")
                rows.append(
                    {"dataset": name, "model": label.replace("None", "default"), "macro_f1": score}
                )
    return pd.DataFrame(rows).groupby(["dataset", "model"], sort=False, as_index=False).mean()
