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
from benchmarks.common import load_uci, uci_folds, uci_names
from benchmarks.peers import FOREST

Finding = tuple[str, str, float]  # the measure, whose it is, and its value
COVERAGE = 0.9


def both_forms(X: np.ndarray, y: np.ndarray) -> dict[str, AutoAECOCClassifier]:
    model = AutoAECOCClassifier().fit(X, y)
    return {"full": model, "compact": model.compact()}


def with_one_threshold(model: AutoAECOCClassifier, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """The sets that the same probabilities would give if all the classes shared a threshold."""
    of_truth = np.sort(model.held_out_proba_[model.classes_ == y[:, None]])[::-1]
    return model.predict_proba(X_test) >= of_truth[int(np.ceil((len(y) + 1) * COVERAGE)) - 1]


def sets(fold: Fold) -> Iterator[Finding]:
    X, y, X_test, y_test = fold
    found = {}
    for form, model in both_forms(X, y).items():
        found[form] = model.classes_, model.predict_set(X_test, COVERAGE)
        yield "ordinary rows above 0.95", form, np.mean(model.novelty(X_test) > 0.95)
        if form == "full":
            found["one threshold"] = model.classes_, with_one_threshold(model, y, X_test)
            held_out = model.classes_[model.held_out_proba_.argmax(axis=1)]
            yield (
                "held-out accuracy less true accuracy",
                form,
                np.mean(held_out == y) - model.score(X_test, y_test),
            )
    is_held = np.random.default_rng(0).permutation(len(y)) % 4 == 0
    forest = clone(FOREST).fit(X[~is_held], y[~is_held])
    of_truth = np.sum(forest.predict_proba(X[is_held]) * (forest.classes_ == y[is_held, None]), 1)
    threshold = np.sort(of_truth)[::-1][int(np.ceil((len(of_truth) + 1) * COVERAGE)) - 1]
    found["peer"] = forest.classes_, forest.predict_proba(X_test) >= threshold
    for form, (classes, is_listed) in found.items():
        yield "coverage", form, np.sum(is_listed & (classes == y_test[:, None])) / len(y_test)
        yield "classes in a set", form, is_listed.sum() / len(y_test)
        for k, label in enumerate(classes):
            if (y_test == label).any():
                yield f"class {label}", form, is_listed[y_test == label, k].mean()


def novelty(fold: Fold) -> Iterator[Finding]:
    X, y, X_test, y_test = fold
    classes, sizes = np.unique(y, return_counts=True)
    withheld = classes[np.argsort(sizes, kind="stable")[len(sizes) // 2]]
    X, y, is_new = X[y != withheld], y[y != withheld], y_test == withheld
    scores = {form: model.novelty(X_test) for form, model in both_forms(X, y).items()}
    scores["peer"] = -LocalOutlierFactor(novelty=True).fit(X).score_samples(X_test)
    for form, score in scores.items():
        yield "AUROC for a withheld class", form, roc_auc_score(is_new, score)


def wrong_labels(fold: Fold) -> Iterator[Finding]:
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
        of_label = p[np.unique(y) == y[:, None]]
        yield "AUROC for wrong labels", form, roc_auc_score(is_wrong, -of_label)


def planted_columns() -> Iterator[Finding]:
    """1,200 rows of 20 columns. One tells alone, two tell only together, and 17 are noise."""
    X = np.random.default_rng(0).normal(size=(2200, 20))
    y = 2 * (X[:, 0] > 0) + (X[:, 1] * X[:, 2] > 0)
    forms = both_forms(X[:1200], y[:1200])
    for form, model in (forms | {"peer": clone(FOREST).fit(X[:1200], y[:1200])}).items():
        yield "importance of the planted columns", form, model.feature_importances_[:3].sum()
        yield "importance of the two that interact", form, model.feature_importances_[1:3].sum()
    for form, model in forms.items():
        started = perf_counter()
        model.explain(X[1200:])
        yield "seconds to explain 1,000 rows", form, perf_counter() - started


def run() -> pd.DataFrame:
    rows = []
    for name in uci_names():
        folds = list(uci_folds(*load_uci(name)))
        findings = [finding for fold in folds for finding in sets(fold)]
        n_tested = sum(len(fold[3]) for fold in folds)
        findings += [*novelty(folds[0]), *wrong_labels(folds[0])]
        labels = np.concatenate([fold[3] for fold in folds])
        n_rows = {f"class {label}": np.sum(labels == label) for label in np.unique(labels)}
        rows += [(name, n_rows.get(finding[0], n_tested), *finding) for finding in findings]
    rows += [("planted", 1000, *finding) for finding in planted_columns()]
    table = pd.DataFrame(rows, columns=["dataset", "rows", "measure", "model", "value"])
    return table.groupby(list(table)[:-1], sort=False, as_index=False).mean()
