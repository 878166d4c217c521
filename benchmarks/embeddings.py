"""The Debian package embeddings: 51 classes of 384 features, with few rows in each.

Three stratified splits for each share of training rows. The features are not rescaled. A time is
the best of up to seven runs, or of one if it is long. A size is that of the pickled model, compact
where that is offered. The last rows use the same texts as TF-IDF, on the first split.
"""

import os
import pickle
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from aecoc_nb import AECOCClassifier, AECOCClassifierCV, ECOCClassifier
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import time_best_run

ON_EMBEDDINGS = {
    "AECOCClassifierCV": AECOCClassifierCV(),
    "AECOCClassifier": AECOCClassifier(),
    "shrinkage LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "LogisticRegressionCV": LogisticRegressionCV(scoring="neg_log_loss"),
}
ON_TFIDF = {
    "AECOCClassifier": AECOCClassifier(),
    "ECOC of LinearSVC": ECOCClassifier(LinearSVC(), code="one_vs_all"),
}


def measure(models: dict[str, BaseEstimator], fold: Fold, **labels: object) -> Iterator[dict]:
    """Yield each model's accuracy, log loss, fit time and pickled size on one fold."""
    X, y, X_test, y_test = fold
    for name, model in models.items():
        time = time_best_run(lambda model=model: model.fit(X, y), budget=1)
        saved = model.compact() if hasattr(model, "compact") else model
        yield labels | {
            "model": name,
            "accuracy": np.mean(model.predict(X_test) == y_test),
            "log_loss": log_loss(y_test, model.predict_proba(X_test)),
            "seconds": time,
            "saved_mb": len(pickle.dumps(saved)) / 1e6,
        }


def run() -> pd.DataFrame:
    """Compare the linear models on the Debian packages' embeddings and TF-IDF features."""
    stored = np.load(Path(os.environ.get("AECOC_DATA_DIR", "."), "debian_sections.npz"))
    X, y, texts = stored["X"].astype(float), stored["y"], stored["texts"]
    rows = []
    warnings.simplefilter("ignore")  # LogisticRegressionCV's, about its next defaults
    for share in (0.3, 0.7):
        for seed in range(3):
            train, test = train_test_split(
                range(len(y)), train_size=share, stratify=y, random_state=seed
            )
            fold = Fold(X[train], y[train], X[test], y[test])
            rows += measure(ON_EMBEDDINGS, fold, features="embeddings", share=share, split=seed)
    train, test = train_test_split(range(len(y)), train_size=0.7, stratify=y, random_state=0)
    words = TfidfVectorizer().fit(texts[train])
    fold = Fold(words.transform(texts[train]), y[train], words.transform(texts[test]), y[test])
    rows += measure(ON_TFIDF, fold, features="TF-IDF", share=0.7, split=0)
    return pd.DataFrame(rows)
