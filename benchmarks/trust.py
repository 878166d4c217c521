"""Prediction sets, novelty, explanations and wrong labels, each beside the usual tool.

Sets use every fold of `accuracy`. The forest's are split-conformal: it holds out a quarter of its rows.
Novelty and wrong labels use each set's first fold. Novelty withholds the class of median size.
Wrong labels are 5% of the rows, each moved to another class at random.
"""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import LocalOutlierFactor

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import iter_uci_folds, list_uci_datasets, load_uci
from benchmarks.peers import FOREST

Measurement = tuple[str, str, float]  # the measure, whose it is, and its value
COVERAGE = 0.9


def fit_full_and_compact(X: np.ndarray, y: np.ndarray) -> dict[str, AutoAECOCClassifier]:
    """Fit an AutoAECOCClassifier, and return it and its compact form by name."""
    model = AutoAECOCClassifier().fit(X, y)
    return {"full": model, "compact": model.compact()}


def predict_marginal_sets(
    model: AutoAECOCClassifier, y: np.ndarray, X_test: np.ndarray
) -> np.ndarray:
    """Return the conformal prediction sets that one threshold shared by all classes would give."""
    true_proba = np.sort(model.held_out_proba_[model.classes_ == y[:, None]])[::-1]
    return model.predict_proba(X_test) >= true_proba[int(np.ceil((len(y) + 1) * COVERAGE)) - 1]


def measure_prediction_sets(fold: Fold) -> Iterator[Measurement]:
    """Yield the coverage and size of our prediction sets and a split-conformal forest's."""
    X, y, X_test, y_test = fold
    prediction_sets = {}
    for form, model in fit_full_and_compact(X, y).items():
        prediction_sets[form] = model.classes_, model.predict_set(X_test, COVERAGE)
        yield "ordinary rows above 0.95", form, np.mean(model.novelty(X_test) > 0.95)
        if form == "full":
            marginal = predict_marginal_sets(model, y, X_test)
            prediction_sets["one threshold"] = model.classes_, marginal
            held_out = model.classes_[model.held_out_proba_.argmax(axis=1)]
            yield (
                "held-out accuracy less true accuracy",
                form,
                np.mean(held_out == y) - model.score(X_test, y_test),
            )
    is_calibration = np.random.default_rng(0).permutation(len(y)) % 4 == 0
    forest = clone(FOREST).fit(X[~is_calibration], y[~is_calibration])
    is_true_class = forest.classes_ == y[is_calibration, None]
    true_proba = np.sum(forest.predict_proba(X[is_calibration]) * is_true_class, axis=1)
    threshold = np.sort(true_proba)[::-1][int(np.ceil((len(true_proba) + 1) * COVERAGE)) - 1]
    prediction_sets["peer"] = forest.classes_, forest.predict_proba(X_test) >= threshold
    for form, (classes, in_set) in prediction_sets.items():
        yield "coverage", form, np.sum(in_set & (classes == y_test[:, None])) / len(y_test)
        yield "classes in a set", form, in_set.sum() / len(y_test)
        for k, label in enumerate(classes):
            if (y_test == label).any():
                yield f"class {label}", form, in_set[y_test == label, k].mean()


def measure_novelty(fold: Fold) -> Iterator[Measurement]:
    """Yield the AUROC of our novelty score and of LocalOutlierFactor for a withheld class."""
    X, y, X_test, y_test = fold
    classes, sizes = np.unique(y, return_counts=True)
    withheld = classes[np.argsort(sizes, kind="stable")[len(sizes) // 2]]
    X, y, is_new = X[y != withheld], y[y != withheld], y_test == withheld
    scores = {form: model.novelty(X_test) for form, model in fit_full_and_compact(X, y).items()}
    scores["peer"] = -LocalOutlierFactor(novelty=True).fit(X).score_samples(X_test)
    for form, score in scores.items():
        yield "AUROC for a withheld class", form, roc_auc_score(is_new, score)


def measure_label_noise(fold: Fold) -> Iterator[Measurement]:
    """Yield the AUROC with which out-of-fold probabilities detect 5% of corrupted labels."""
    rng, X = np.random.default_rng(0), fold[0]
    classes, y = np.unique(fold[1], return_inverse=True)
    is_wrong = rng.permutation(len(y)) % 20 == 0
    y = (y + is_wrong * rng.integers(1, len(classes), len(y))) % len(classes)
    folds = KFold(5, shuffle=True, random_state=0)
    held_out = {
        "full": AutoAECOCClassifier().fit(X, y).held_out_proba_,
        "peer": cross_val_predict(FOREST, X, y, cv=folds, method="predict_proba"),
    }
    for form, p in held_out.items():
        label_proba = p[np.unique(y) == y[:, None]]
        yield "AUROC for wrong labels", form, roc_auc_score(is_wrong, -label_proba)


def measure_importances() -> Iterator[Measurement]:
    """Yield the importance given to three informative columns among 20, and the time to explain.

    There are 1,200 rows. One column is informative alone, two only together, and 17 are noise.
    """
    X = np.random.default_rng(0).normal(size=(2200, 20))
    y = 2 * (X[:, 0] > 0) + (X[:, 1] * X[:, 2] > 0)
    forms = fit_full_and_compact(X[:1200], y[:1200])
    for form, model in (forms | {"peer": clone(FOREST).fit(X[:1200], y[:1200])}).items():
        yield "importance of the planted columns", form, model.feature_importances_[:3].sum()
        yield "importance of the two that interact", form, model.feature_importances_[1:3].sum()
    for form, model in forms.items():
        started = perf_counter()
        model.explain(X[1200:])
        yield "seconds to explain 1,000 rows", form, perf_counter() - started


def run() -> pd.DataFrame:
    """Measure prediction sets, novelty, label noise and importances beside the usual tools."""
    rows = []
    for name in list_uci_datasets():
        folds = list(iter_uci_folds(*load_uci(name)))
        measurements = [
            measurement for fold in folds for measurement in measure_prediction_sets(fold)
        ]
        n_tested = sum(len(fold[3]) for fold in folds)
        measurements += [*measure_novelty(folds[0]), *measure_label_noise(folds[0])]
        labels = np.concatenate([fold[3] for fold in folds])
        n_rows = {f"class {label}": np.sum(labels == label) for label in np.unique(labels)}
        rows += [
            (name, n_rows.get(measurement[0], n_tested), *measurement)
            for measurement in measurements
        ]
    rows += [("planted", 1000, *measurement) for measurement in measure_importances()]
    table = pd.DataFrame(rows, columns=["dataset", "rows", "measure", "model", "value"])
    return table.groupby(list(table)[:-1], sort=False, as_index=False).mean()
