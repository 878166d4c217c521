"""Every code and decoder of ECOCClassifier, beside scikit-learn's wrappers, on the 18 sets.

The learner is RidgeClassifier(), and the folds and scaling are `common.iter_scaled_folds`. Each model is
fitted once a fold, and read with each decoder. OutputCodeClassifier gets as many columns as
`dense_random`. One-vs-one has 4,950 columns on plants_margin, so there only the first fold is used.
"""

from itertools import islice

import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsOneClassifier, OutputCodeClassifier

from aecoc_nb import ECOCClassifier
from aecoc_nb._codes.decoding import DECODERS
from aecoc_nb._study.cross_validation import Fold
from benchmarks.common import ALL_DATASETS, iter_scaled_folds, load_study_dataset

CODES = ["one_vs_one", "one_vs_all", "ordinal", "dense_random", "sparse_random"]
CODES += ["decoc", "forest", "ecoc_one"]
# The couplings that optimise have a benchmark of their own.
SHOWN_DECODERS = [
    name for name in DECODERS if not (name.startswith("matlab") or name.endswith("_coupling"))
]
SHOWN_DECODERS += ["matlab_hinge"]


def measure_fold(fold: Fold, seed: int) -> list[dict]:
    """Score every code under every decoder on one fold, and scikit-learn's wrappers too."""
    X, y, X_test, y_test = fold
    rows = []
    n_columns = {}
    for code in CODES:
        model = ECOCClassifier(RidgeClassifier(), code=code, random_state=seed).fit(X, y)
        n_columns[code] = model.code_book_.shape[1]
        loss = log_loss(y_test, model.predict_proba(X_test), labels=model.classes_)
        for decoder in SHOWN_DECODERS:
            accuracy = model.set_params(decoder=decoder).score(X_test, y_test)
            rows.append({"code": code, "decoder": decoder, "accuracy": accuracy})
            rows[-1]["log_loss"] = loss if decoder == "coupling" else None
    code_size = (n_columns["dense_random"] + 0.5) / len(set(y))  # it rounds the length down
    peers = {
        "one_vs_one": OneVsOneClassifier(RidgeClassifier()),
        "dense_random": OutputCodeClassifier(
            RidgeClassifier(), code_size=code_size, random_state=seed
        ),
    }
    for code, peer in peers.items():
        accuracy = peer.fit(X, y).score(X_test, y_test)
        rows.append({"code": code, "decoder": type(peer).__name__, "accuracy": accuracy})
    return rows


def run() -> pd.DataFrame:
    """Return the mean scores of each code and decoder on each data set."""
    rows = []
    for name in ALL_DATASETS:
        n_folds = 1 if name == "plants_margin" else 5
        for seed, fold in enumerate(islice(iter_scaled_folds(*load_study_dataset(name)), n_folds)):
            rows += [{"dataset": name, **row} for row in measure_fold(fold, seed)]
    groups = pd.DataFrame(rows).groupby(["dataset", "code", "decoder"], sort=False)
    return groups.mean().reset_index()
