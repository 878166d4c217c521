"""The three couplings of one-vs-one learners, ridge and SVC, on the 18 sets.

The folds and scaling are `common.iter_scaled_folds`. Sets are subsampled to 2,000 rows at most, in
the classes' proportions. One-vs-one has 4,950 columns on plants_margin, so there only the first
fold is used. Each decoder is read with and without its temperature.
"""

from collections.abc import Iterator
from itertools import islice
from time import process_time

import pandas as pd
from scipy.special import softmax
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from aecoc_nb import ECOCClassifier
from aecoc_nb._codes.decoding import decode_scores
from aecoc_nb._study.cross_validation import Fold, draw_stratified_sample
from benchmarks.common import ALL_DATASETS, iter_scaled_folds, load_study_dataset

MAX_ROWS = 2000
COUPLINGS = ["coupling", "kl_coupling", "quadratic_coupling"]
LEARNERS = {"ridge": None, "SVC": SVC(C=10)}


def measure_fold(fold: Fold) -> Iterator[dict]:
    """Yield the accuracy, log loss and decoding time of each learner and coupling on one fold."""
    X, y, X_test, y_test = fold
    for name, learner in LEARNERS.items():
        for decoder in COUPLINGS:
            model = ECOCClassifier(learner, decoder=decoder).fit(X, y)
            learner_scores = model.learner_scores(X_test).T
            start = process_time()
            scores = decode_scores(learner_scores, model._codebook, decoder)
            seconds = process_time() - start
            untempered = softmax(scores, axis=1)
            tempered = softmax(scores / model._temperatures[decoder], axis=1)
            yield {
                "learner": name,
                "decoder": decoder,
                "accuracy": (model.classes_[scores.argmax(axis=1)] == y_test).mean(),
                "log_loss": log_loss(y_test, tempered, labels=model.classes_),
                "log_loss_without_temperature": log_loss(y_test, untempered, labels=model.classes_),
                "microseconds_a_row": 1e6 * seconds / len(y_test),
            }


def measure(name: str) -> pd.DataFrame:
    """Return the mean scores of each learner and coupling on one data set."""
    X, y = load_study_dataset(name)
    kept = draw_stratified_sample(y, MAX_ROWS, seed=0)
    chosen = islice(iter_scaled_folds(X[kept], y[kept]), 1 if name == "plants_margin" else 5)
    rows = pd.DataFrame({"dataset": name} | row for fold in chosen for row in measure_fold(fold))
    return rows.groupby(["dataset", "learner", "decoder"], sort=False).mean().reset_index()


def run() -> pd.DataFrame:
    """Compare the three couplings on every data set."""
    return pd.concat(map(measure, ALL_DATASETS), ignore_index=True)
