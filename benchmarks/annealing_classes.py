"""The annealing paper's claim: a win over the one-vs-all SVM, above all when classes are many.

Every data set, cut at random to at most 1,000 rows; and letter and plants_margin cut down to fewer
classes. Five standardised folds. The linear one-vs-all SVM and logistic regression each choose C from
0.01, 0.1, 1 and 10 by three-fold accuracy; the annealed linear classifier is at its defaults.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from aecoc_nb import AnnealedLinearClassifier
from aecoc_nb._study.cross_validation import score_fold
from benchmarks.annealing import standardised_folds
from benchmarks.common import ALL_SETS, load

MAX_ROWS = 1000
FEWER_CLASSES = {"letter": [3, 6, 13], "plants_margin": [3, 10, 30]}


def run() -> pd.DataFrame:
    grid = {"C": [0.01, 0.1, 1, 10]}
    models = {
        "linear": AnnealedLinearClassifier(),
        "logistic": GridSearchCV(LogisticRegression(max_iter=100), grid, cv=3),
        "svm": GridSearchCV(LinearSVC(dual=False, tol=1e-3), grid, cv=3),
    }
    rows = []
    for name in ALL_SETS:
        X, y = load(name)
        rng = np.random.default_rng(0)
        sample = rng.permutation(len(y))[:MAX_ROWS]
        classes = rng.permutation(np.unique(y))
        for n_classes in [len(classes), *FEWER_CLASSES.get(name, [])]:
            kept = sample[np.isin(y[sample], classes[:n_classes])]
            is_whole = n_classes == len(classes)
            for fold in standardised_folds(X[kept], y[kept]):
                for label, model in models.items():
                    with warnings.catch_warnings(action=None if label == "linear" else "ignore"):
                        scores = score_fold(model, fold, with_log_loss=False)
                    rows.append((name, n_classes, is_whole, label, scores["accuracy"]))
    keys = ["data", "classes", "all_classes", "model"]
    table = pd.DataFrame(rows, columns=[*keys, "accuracy"])
    return table.groupby(keys, sort=False, as_index=False).mean()
