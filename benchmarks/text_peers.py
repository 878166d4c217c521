"""The peers for texts of many classes, each on one thread. They take a DataFrame of one column."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def make_tfidf() -> ColumnTransformer:
    """Create sublinear TF-IDF of words and bigrams, beside that of character 2- to 5-grams."""
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=r"\w+")
    ngrams = TfidfVectorizer(sublinear_tf=True, ngram_range=(2, 5), analyzer="char_wb")
    return make_column_transformer((words, 0), (ngrams, 0), sparse_threshold=1)


class NapkinXC(ClassifierMixin, BaseEstimator):
    """napkinXC's hierarchical softmax, at its defaults."""

    def fit(self, X: sparse.csr_matrix, y: np.ndarray) -> Self:
        from napkinxc.models import HSM

        self.classes_, labels = np.unique(y, return_inverse=True)
        self.folder_ = TemporaryDirectory()
        self.model_ = HSM(self.folder_.name, threads=1, seed=0)
        self.model_.fit(sparse.csr_matrix(X, dtype=np.float32), labels[:, None].tolist())
        return self

    def predict(self, X: sparse.csr_matrix) -> np.ndarray:
        best = self.model_.predict(sparse.csr_matrix(X, dtype=np.float32), top_k=1)
        return self.classes_[np.ravel(best)]


class FastText(ClassifierMixin, BaseEstimator):
    """fastText with bigrams and character n-grams. At its defaults it has too few epochs to learn."""

    @staticmethod
    def make_lines(X: pd.DataFrame) -> list[str]:
        """Put each text in lower case, on one line."""
        return [" ".join(text.lower().split()) for text in X.iloc[:, 0]]

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        import fasttext

        self.classes_, labels = np.unique(y, return_inverse=True)
        lines = [
            f"__label__{k} {line}\n" for k, line in zip(labels, self.make_lines(X), strict=True)
        ]
        settings = {"lr": 1, "epoch": 50, "wordNgrams": 2, "minn": 3, "maxn": 5, "dim": 64}
        with TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text("".join(np.random.default_rng(0).permutation(lines)), encoding="utf-8")
            self.model_ = fasttext.train_supervised(str(path), thread=1, verbose=0, **settings)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        best, _ = self.model_.predict(self.make_lines(X))
        return self.classes_[[int(labels[0].removeprefix("__label__")) for labels in best]]


def make_text_peers() -> dict[str, BaseEstimator]:
    """Create the installed peers for texts of many classes, by name."""
    peers = {"LinearSVC": make_pipeline(make_tfidf(), LinearSVC(random_state=0))}
    if find_spec("napkinxc"):
        peers["napkinXC"] = make_pipeline(make_tfidf(), NapkinXC())
    if find_spec("fasttext"):
        peers["fastText"] = FastText()
    return peers
