"""The speed and memory targets of the AECOC estimators, each beside its peer in the same run.

Times are the best of up to seven runs. Memory is the peak allocated beyond the data itself.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from aecoc_nb import AECOCClassifier, ECOCClassifier, KernelAECOCClassifier, make_code
from benchmarks.common import folds, gaussian_classes, load, peak_mb, seconds, waveform

Work = Callable[[], object]


def race(case: str, ours: Work, peer: str, theirs: Work, **more: float) -> dict:
    own, other = seconds(ours), seconds(theirs)
    row = {"case": case, "peer": peer, "seconds": own, "peer_seconds": other}
    return row | {"times_faster": other / own, "peak_mb": peak_mb(ours)} | more


def fit_and_predict(case: str, model, peer_name: str, peer, X, y, X_test, y_test) -> Iterator[dict]:
    fit = race(f"{case}: fit", lambda: model.fit(X, y), peer_name, lambda: peer.fit(X, y))
    yield fit | {
        "accuracy": model.score(X_test, y_test),
        "peer_accuracy": peer.score(X_test, y_test),
    }
    yield race(
        f"{case}: predict", lambda: model.predict(X_test), peer_name, lambda: peer.predict(X_test)
    )


def letter() -> Iterator[dict]:
    fold = next(folds(*load("letter")))
    peer = OneVsOneClassifier(RidgeClassifier())
    yield from fit_and_predict("letter", AECOCClassifier(), "one-vs-one ridge", peer, *fold)


def designs() -> Iterator[dict]:
    for name in ("dense_random", "sparse_random"):
        yield alone(
            f"{name} code for 1,000 classes", partial(make_code, name, 1000, random_state=0)
        )
    X, y = next(folds(*load("letter")))[:2]
    yield alone("ECOC with DECOC, letter: fit", lambda: ECOCClassifier(code="decoc").fit(X, y))


def projection() -> Iterator[dict]:
    def on(name: str) -> dict:
        X, y = (part[:3000] for part in next(folds(*load(name)))[:2])
        nca = NeighborhoodComponentsAnalysis(n_components=2, random_state=0)
        case = f"d = 2 on 3,000 rows of {name}: fit"
        return race(case, lambda: AECOCClassifier(2).fit(X, y), "NCA", lambda: nca.fit(X, y))

    return map(on, ["optdigits", "pendigits"])


def million_rows() -> Iterator[dict]:
    X, y = gaussian_classes(1_000_000, 64, 26)
    lda = LinearDiscriminantAnalysis(solver="eigen")
    for peer, theirs in {"X.T @ X": lambda: X.T @ X, "LDA": lambda: lda.fit(X, y)}.items():
        yield race(
            "1,000,000 × 64 (512 MB), 26 classes: fit",
            lambda: AECOCClassifier().fit(X, y),
            peer,
            theirs,
        )


def kernel() -> Iterator[dict]:
    X, y = waveform(70_000)
    X = minmax_scale(X)
    split = X[:50_000], y[:50_000], X[50_000:], y[50_000:]
    yield from fit_and_predict(
        "kernel, 50,000 waveforms", KernelAECOCClassifier(), "SVC", SVC(), *split
    )
    X, y = waveform(500_000)
    yield alone("kernel, 500,000 waveforms: fit", lambda: KernelAECOCClassifier().fit(X, y))


def alone(case: str, work: Work, **more: float) -> dict:
    return {"case": case, "seconds": seconds(work), "peak_mb": peak_mb(work)} | more


def wide() -> Iterator[dict]:
    X, y = gaussian_classes(400, 20_000, 5, spread=0.1)
    peer = OneVsOneClassifier(RidgeClassifier())
    split = X[:200], y[:200], X[200:], y[200:]
    yield from fit_and_predict("200 × 20,000", AECOCClassifier(), "one-vs-one ridge", peer, *split)


def many_classes() -> Iterator[dict]:
    X, y = gaussian_classes(30_000, 64, 300)
    case = "300 classes, 30,000 × 64"
    model = AECOCClassifier()
    name = "one-vs-one ridge"
    peer = OneVsOneClassifier(RidgeClassifier())
    yield race(f"{case}: fit", lambda: model.fit(X, y), name, lambda: peer.fit(X, y))
    yield race(
        f"{case}: predict one row", lambda: model.predict(X[:1]), name, lambda: peer.predict(X[:1])
    )
    yield alone(f"{case}: predict all rows", lambda: model.predict(X))


def thousand_classes() -> Iterator[dict]:
    train, test = gaussian_classes(100_000, 128, 1000), gaussian_classes(1000, 128, 1000, seed=1)
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    case = "1,000 classes, 100,000 × 128"
    yield from fit_and_predict(case, AECOCClassifier(), "LDA", lda, *train, *test)


def short_classes() -> Iterator[dict]:
    X, y = gaussian_classes(4000, 1536, 200)
    yield alone("200 classes, 4,000 × 1,536: fit", lambda: AECOCClassifier().fit(X, y))


def awkward_shapes() -> Iterator[dict]:
    """Where rows and features meet, and where the default dimension stops growing."""
    for shape, neighbour in [
        ((400, 399, 5), (3000, 400, 5)),
        ((5000, 129, 100), (5000, 128, 100)),
        ((5000, 257, 100), (5000, 256, 100)),
    ]:
        ours, theirs = (
            partial(AECOCClassifier().fit, *gaussian_classes(*s)) for s in (shape, neighbour)
        )
        case = "{:,} × {}, {} classes: fit".format(*shape)
        yield race(case, ours, "itself on {:,} × {}".format(*neighbour), theirs)


def stream() -> Iterator[dict]:
    """Ten different batches of 100,000 rows are fed in turn, so that making them is not timed."""
    batches = [gaussian_classes(100_000, 64, 26, seed=seed) for seed in range(10)]

    def feed(n_batches: int) -> np.ndarray:
        model = AECOCClassifier()
        for step in range(n_batches):
            model.partial_fit(*batches[step % 10])
        return model.components_

    yield alone("stream of 2,000,000 × 64", lambda: feed(20))
    yield alone("stream of 20,000,000 × 64", lambda: feed(200))


CASES = [
    letter,
    designs,
    projection,
    million_rows,
    kernel,
    wide,
    many_classes,
    thousand_classes,
    short_classes,
    awkward_shapes,
    stream,
]


def run() -> pd.DataFrame:
    rows = []
    for case in CASES:
        try:
            rows += case()
        except FileNotFoundError as error:
            print(f"Skipped {case.__name__}: {error}")
    return pd.DataFrame(rows)
