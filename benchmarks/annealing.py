"""The annealed classifiers beside their peers, and the annealing paper's claims.

The parts share one table, whose `part` column names the function that made each row. Unless a part
says otherwise, there are five stratified folds, each imputed and standardised by its training rows.
"""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from aecoc_nb import AnnealedLinearClassifier, AnnealedPrototypeClassifier
from aecoc_nb._annealing.distances import prototype_energy, prototype_logits
from aecoc_nb._annealing.prototype_fit import (
    PrototypeSettings,
    initialise_prototypes,
    refine_prototypes,
)
from aecoc_nb._base.calibration import fit_temperature
from aecoc_nb._study.cross_validation import Fold, make_shuffled_splits, score_fold
from benchmarks.common import (
    ALL_DATASETS,
    find_data_file,
    iter_scaled_folds,
    load_study_dataset,
    measure_peak_mb,
)

PEERS_GRID = {"C": [0.01, 0.1, 1, 10]}


def standardised_folds(X: np.ndarray, y: np.ndarray) -> Iterator[Fold]:
    """Return the standardised folds, with the labels numbered from 0."""
    return iter_scaled_folds(X, np.unique(y, return_inverse=True)[1], "standard")


def compare(models: list[str], sets: Iterable[tuple[str, Iterable[Fold]]]) -> pd.DataFrame:
    """Return each model's mean scores on each set, and its speed as a multiple of the peer's."""
    estimators = {
        "linear": AnnealedLinearClassifier(),
        "prototypes": AnnealedPrototypeClassifier(),
        "logistic": LogisticRegressionCV(scoring="neg_log_loss"),
    }
    rows = []
    for name, parts in sets:
        for fold, label in product(parts, models):
            # The peer warns of its iteration limit, of small classes and of future defaults.
            with warnings.catch_warnings(action="ignore" if label == "logistic" else None):
                scores = score_fold(estimators[label], fold)
            rows.append({"data": name, "model": label, **scores})
    table = pd.DataFrame(rows).rename(columns={"fit_seconds": "seconds"})
    groups = table.groupby(["data", "model"], sort=False, as_index=False)
    means = groups[["accuracy", "log_loss", "seconds"]].mean()
    peer = means[means.model == "logistic"].set_index("data").seconds
    return means.assign(times_faster=means.data.map(peer) / means.seconds)


def tables() -> pd.DataFrame:
    """Compare both classifiers at their defaults with LogisticRegressionCV selecting by log loss.

    Times are of one whole fit, tuning included.
    """
    sets = ((name, standardised_folds(*load_study_dataset(name))) for name in ALL_DATASETS)
    return compare(["linear", "prototypes", "logistic"], sets)


def texts() -> pd.DataFrame:
    """Score the linear classifier on the Debian package descriptions, as TF-IDF and as embeddings.

    Neither is rescaled, and only the first two folds are used.
    """
    stored = np.load(find_data_file("debian_sections.npz"))
    X, texts = stored["X"].astype(float), stored["texts"]
    y = np.unique(stored["y"], return_inverse=True)[1]
    sets: dict[str, list[Fold]] = {"TF-IDF": [], "embeddings": []}
    for train, test in list(make_shuffled_splits(y))[:2]:
        words = TfidfVectorizer().fit(texts[train]).transform(texts)
        for name, rows in [("TF-IDF", words), ("embeddings", X)]:
            sets[name].append(Fold(rows[train], y[train], rows[test], y[test]))
    return compare(["linear", "logistic"], sets.items())


def exactness() -> pd.DataFrame:
    """Measure a default fit's peak memory and the error in its posteriors, on each first fold.

    The error is the largest difference from the posteriors of LogisticRegression solved to 1e-10.
    """
    rows = []
    for name in ALL_DATASETS:
        X, y, X_test, _ = next(standardised_folds(*load_study_dataset(name)))
        model = AnnealedLinearClassifier(alpha=1)  # a number, so that it adds no scaling
        memory = measure_peak_mb(partial(model.fit, X, y))
        temperature = model.temperature_
        model.set_params(temperature=temperature).fit(X, y)
        exact = LogisticRegression(C=1 / (len(y) * temperature), solver="newton-cg", tol=1e-10)
        both = np.vstack([X, X_test])
        error = abs(model.predict_proba(both) - exact.fit(X, y).predict_proba(both)).max()
        rows.append((name, temperature, error, memory))
    return pd.DataFrame(rows, columns=["data", "temperature", "posterior_error", "peak_mb"])


def starts() -> pd.DataFrame:
    """Run the same final descent from the cooled prototypes, from k-means and from random rows.

    Each set is cut at random to at most 1,500 rows, and each fold has its own seed.
    """
    names = "glass vehicle vowel segmentation satimage pendigits waveform21 letter"
    rows = []
    for name in names.split():
        X, y = load_study_dataset(name)
        kept = np.random.default_rng(0).permutation(len(y))[:1500]
        for seed, (X_train, labels, X_test, y_test) in enumerate(
            standardised_folds(X[kept], y[kept])
        ):
            rng = np.random.default_rng(seed)
            settings = PrototypeSettings(
                3, None, shrinkage=0.05, alpha=0.01, loss="identity", seed=seed
            )
            start = initialise_prototypes(X_train, labels, np.ones(len(labels)), settings)
            groups = [start.problem.rows[labels == c] for c in np.unique(labels)]
            centres_by_start = {
                "cooled": start.stages[-1].prototypes,
                "k-means": [KMeans(3, random_state=seed).fit(Z).cluster_centers_ for Z in groups],
                "random": [rng.choice(Z, 3, replace=False) for Z in groups],
            }
            Z_test = (X_test - start.mean) @ start.whitening
            for label, centres in centres_by_start.items():
                stage = start.stages[-1]._replace(prototypes=np.array(centres))
                prototypes, *_ = refine_prototypes(start._replace(stages=[stage]), 1.0, 1e-7, 5000)
                energy, *_ = prototype_energy(start.problem._replace(temperature=1.0), prototypes)
                logits = prototype_logits(Z_test, prototypes, np.bincount(labels), 1.0)
                predicted = logits.argmax(axis=1)
                rows.append((name, seed, label, energy, np.mean(predicted == y_test)))
    return pd.DataFrame(rows, columns=["data", "fold", "model", "free_energy", "accuracy"])


def many_classes() -> pd.DataFrame:
    """Test the claim of a win over the one-vs-all SVM, above all when classes are many.

    Each set is cut at random to at most 1,000 rows, and two are also cut down to fewer classes.
    """
    fewer_classes = {"letter": [3, 6, 13], "plants_margin": [3, 10, 30]}
    models = {
        "linear": AnnealedLinearClassifier(),
        "logistic": GridSearchCV(LogisticRegression(max_iter=100), PEERS_GRID, cv=3),
        "svm": GridSearchCV(LinearSVC(dual=False, tol=1e-3), PEERS_GRID, cv=3),
    }
    rows = []
    for name in ALL_DATASETS:
        X, y = load_study_dataset(name)
        rng = np.random.default_rng(0)
        sample = rng.permutation(len(y))[:1000]
        classes = rng.permutation(np.unique(y))
        for n_classes in [len(classes), *fewer_classes.get(name, [])]:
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


def iter_probabilities(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the test probabilities of the annealed model and of four calibrated SVMs."""
    annealed = AnnealedLinearClassifier(alpha=1).fit(X, y)
    yield "annealed", annealed.predict_proba(X_test)
    search = GridSearchCV(LinearSVC(dual=False, tol=1e-3, max_iter=10**4), PEERS_GRID, cv=3)
    svm = search.fit(X, y).best_estimator_
    for method in ["sigmoid", "isotonic"]:
        calibrated = CalibratedClassifierCV(svm, method=method, cv=3, ensemble=False)
        yield method, calibrated.fit(X, y).predict_proba(X_test)
    held_out = cross_val_predict(svm, X, y, cv=3, method="decision_function")
    T = fit_temperature(held_out, y, np.ones(len(y)), len(y))
    yield "softmax", softmax(svm.decision_function(X_test) / T, axis=1)
    machine = AnnealedLinearClassifier(alpha=annealed.temperature_, temperature=0.01, margin=1)
    yield "multiclass SVM", machine.fit(X, y).predict_proba(X_test)


def posteriors() -> pd.DataFrame:
    """Test the claim that annealed posteriors beat those fitted to an SVM's scores, by Brier score.

    Each set is split three times, with half of its rows to test on and at most 300 to train on.
    """
    sets = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "8 round classes": datasets.make_blobs(2000, 5, centers=8, cluster_std=4, random_state=0),
        "4 classes of 2 clumps": datasets.make_classification(
            2000, 10, n_informative=5, n_classes=4, random_state=0
        ),
    }
    runs = []
    for name, (X, y) in sets.items():
        halves = StratifiedShuffleSplit(
            3, train_size=min(300, len(y) // 2), test_size=0.5, random_state=0
        )
        for train, test in halves.split(X, y):
            scaled = StandardScaler().fit(X[train]).transform(X)
            truth = np.eye(y.max() + 1)[y[test]]
            for method, p in iter_probabilities(scaled[train], y[train], scaled[test]):
                runs.append((name, method, ((p - truth) ** 2).sum(axis=1).mean()))
    table = pd.DataFrame(runs, columns=["data", "model", "brier"])
    return table.groupby(["data", "model"], sort=False, as_index=False).mean()


PARTS = [tables, texts, exactness, starts, many_classes, posteriors]


def run() -> pd.DataFrame:
    """Run every part of the benchmark, and stack their results in one table."""
    by_part = {part.__name__: part() for part in PARTS}
    return pd.concat(by_part, names=["part"]).reset_index("part")
