"""The default ECOCClassifier beside scikit-learn's one-vs-one wrapper, with and without calibration.

Without it, the decoder is Hamming's and the peer is OneVsOneClassifier(RidgeClassifier()). With it,
the peer is CalibratedClassifierCV around that, on the same three folds. The method is that of `speed`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsOneClassifier

from aecoc_nb import ECOCClassifier
from benchmarks.common import make_gaussian_classes
from benchmarks.speed import time_fit_and_predict

N_WORDS = 6000
WORDS_IN_A_TEXT = 60
WORDS_IN_A_TOPIC = 100


def make_tfidf_texts(n_rows: int, n_classes: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Generate TF-IDF features of labelled texts.

    One word in ten is from the class's topic, and the rest follow Zipf's law.
    """
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    shape = (n_rows, WORDS_IN_A_TEXT)
    frequencies = 1 / np.arange(1, N_WORDS + 1)
    common = rng.choice(N_WORDS, shape, p=frequencies / frequencies.sum())
    topics = rng.integers(N_WORDS, size=(n_classes, WORDS_IN_A_TOPIC))
    topical = topics[y[:, None], rng.integers(WORDS_IN_A_TOPIC, size=shape)]
    words = np.where(rng.random(shape) < 0.1, topical, common).ravel()
    rows = np.repeat(np.arange(n_rows), WORDS_IN_A_TEXT)
    counts = sparse.csr_matrix((np.ones(len(words)), (rows, words)), shape=(n_rows, N_WORDS))
    return TfidfTransformer().fit_transform(counts), y


def compare(case: str, X, y) -> Iterator[dict]:
    """Time ECOCClassifier against one-vs-one ridge, with half of the rows held out."""
    half = len(y) // 2
    X_test, y_test = X[half:], y[half:]
    split = X[:half], y[:half], X_test, y_test
    pairs = OneVsOneClassifier(RidgeClassifier())
    voting = ECOCClassifier(decoder="hamming", calibrate=False)
    yield from time_fit_and_predict(f"{case}, votes", voting, "one-vs-one ridge", pairs, *split)

    model, peer = ECOCClassifier(), CalibratedClassifierCV(pairs, cv=3)
    fit, predict = time_fit_and_predict(
        f"{case}, calibrated", model, "the same, calibrated", peer, *split
    )
    fit["log_loss"] = log_loss(y_test, model.predict_proba(X_test))
    fit["peer_log_loss"] = log_loss(y_test, peer.predict_proba(X_test))
    yield from (fit, predict)


def run() -> pd.DataFrame:
    """Time ECOCClassifier against scikit-learn on generated dense and sparse problems."""
    problems = {
        "400 × 20, 10 classes": make_gaussian_classes(800, 20, 10),
        "20,000 × 64, 26 classes": make_gaussian_classes(40_000, 64, 26),
        "2,400 sparse texts, 51 classes": make_tfidf_texts(4800, 51),
        "10,000 sparse texts, 10 classes": make_tfidf_texts(20_000, 10),
    }
    return pd.DataFrame(row for case, data in problems.items() for row in compare(case, *data))
