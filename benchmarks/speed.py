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
from benchmarks.common import (
    iter_scaled_folds,
    load_study_dataset,
    make_gaussian_classes,
    make_waveforms,
    measure_peak_mb,
    time_best_run,
)

Work = Callable[[], object]


def time_against_peer(case: str, ours: Work, peer: str, theirs: Work, **more: float) -> dict:
    """Time our function and a peer's, and return a row with both times and our peak memory."""
    own, other = time_best_run(ours), time_best_run(theirs)
    row = {"case": case, "peer": peer, "seconds": own, "peer_seconds": other}
    return row | {"times_faster": other / own, "peak_mb": measure_peak_mb(ours)} | more


def time_fit_and_predict(
    case: str, model, peer_name: str, peer, X, y, X_test, y_test
) -> Iterator[dict]:
    """Time a model against a peer, and yield one row for fitting and one for predicting."""
    fit = time_against_peer(
        f"{case}: fit", lambda: model.fit(X, y), peer_name, lambda: peer.fit(X, y)
    )
    yield fit | {
        "accuracy": model.score(X_test, y_test),
        "peer_accuracy": peer.score(X_test, y_test),
    }
    yield time_against_peer(
        f"{case}: predict", lambda: model.predict(X_test), peer_name, lambda: peer.predict(X_test)
    )


def time_letter() -> Iterator[dict]:
    """Time AECOC against one-vs-one ridge on the letter data set."""
    fold = next(iter_scaled_folds(*load_study_dataset("letter")))
    peer = OneVsOneClassifier(RidgeClassifier())
    yield from time_fit_and_predict("letter", AECOCClassifier(), "one-vs-one ridge", peer, *fold)


def time_code_designs() -> Iterator[dict]:
    """Time the design of random codes for 1,000 classes, and a fit with DECOC on letter."""
    for name in ("dense_random", "sparse_random"):
        yield time_alone(
            f"{name} code for 1,000 classes", partial(make_code, name, 1000, random_state=0)
        )
    X, y = next(iter_scaled_folds(*load_study_dataset("letter")))[:2]
    yield time_alone("ECOC with DECOC, letter: fit", lambda: ECOCClassifier(code="decoc").fit(X, y))


def time_projection() -> Iterator[dict]:
    """Time AECOC against NCA at learning a 2-D projection of 3,000 rows."""

    def time_on(name: str) -> dict:
        X, y = (part[:3000] for part in next(iter_scaled_folds(*load_study_dataset(name)))[:2])
        nca = NeighborhoodComponentsAnalysis(n_components=2, random_state=0)
        case = f"d = 2 on 3,000 rows of {name}: fit"
        return time_against_peer(
            case, lambda: AECOCClassifier(2).fit(X, y), "NCA", lambda: nca.fit(X, y)
        )

    return map(time_on, ["optdigits", "pendigits"])


def time_million_rows() -> Iterator[dict]:
    """Time an AECOC fit on a million rows against LDA, and against one product XᵀX."""
    X, y = make_gaussian_classes(1_000_000, 64, 26)
    lda = LinearDiscriminantAnalysis(solver="eigen")
    for peer, theirs in {"X.T @ X": lambda: X.T @ X, "LDA": lambda: lda.fit(X, y)}.items():
        yield time_against_peer(
            "1,000,000 × 64 (512 MB), 26 classes: fit",
            lambda: AECOCClassifier().fit(X, y),
            peer,
            theirs,
        )


def time_kernel() -> Iterator[dict]:
    """Time kernel AECOC against SVC on 50,000 waveforms, and alone on 500,000."""
    X, y = make_waveforms(70_000)
    X = minmax_scale(X)
    split = X[:50_000], y[:50_000], X[50_000:], y[50_000:]
    yield from time_fit_and_predict(
        "kernel, 50,000 waveforms", KernelAECOCClassifier(), "SVC", SVC(), *split
    )
    X, y = make_waveforms(500_000)
    yield time_alone("kernel, 500,000 waveforms: fit", lambda: KernelAECOCClassifier().fit(X, y))


def time_alone(case: str, work: Work, **more: float) -> dict:
    """Return a row with the time and peak memory of a function that has no peer."""
    return {"case": case, "seconds": time_best_run(work), "peak_mb": measure_peak_mb(work)} | more


def time_wide_data() -> Iterator[dict]:
    """Time AECOC against one-vs-one ridge on 200 rows of 20,000 features."""
    X, y = make_gaussian_classes(400, 20_000, 5, spread=0.1)
    peer = OneVsOneClassifier(RidgeClassifier())
    split = X[:200], y[:200], X[200:], y[200:]
    yield from time_fit_and_predict(
        "200 × 20,000", AECOCClassifier(), "one-vs-one ridge", peer, *split
    )


def time_many_classes() -> Iterator[dict]:
    """Time AECOC against one-vs-one ridge on 300 classes."""
    X, y = make_gaussian_classes(30_000, 64, 300)
    case = "300 classes, 30,000 × 64"
    model = AECOCClassifier()
    name = "one-vs-one ridge"
    peer = OneVsOneClassifier(RidgeClassifier())
    yield time_against_peer(f"{case}: fit", lambda: model.fit(X, y), name, lambda: peer.fit(X, y))
    yield time_against_peer(
        f"{case}: predict one row", lambda: model.predict(X[:1]), name, lambda: peer.predict(X[:1])
    )
    yield time_alone(f"{case}: predict all rows", lambda: model.predict(X))


def time_thousand_classes() -> Iterator[dict]:
    """Time AECOC against LDA on 1,000 classes."""
    train = make_gaussian_classes(100_000, 128, 1000)
    test = make_gaussian_classes(1000, 128, 1000, seed=1)
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    case = "1,000 classes, 100,000 × 128"
    yield from time_fit_and_predict(case, AECOCClassifier(), "LDA", lda, *train, *test)


def time_small_classes() -> Iterator[dict]:
    """Time an AECOC fit on classes that have far fewer rows than features."""
    X, y = make_gaussian_classes(4000, 1536, 200)
    yield time_alone("200 classes, 4,000 × 1,536: fit", lambda: AECOCClassifier().fit(X, y))


def time_boundary_shapes() -> Iterator[dict]:
    """Time AECOC on both sides of the shapes at which its cost could jump.

    These are where rows and features meet, and where the default dimension stops growing.
    """
    for shape, neighbour in [
        ((400, 399, 5), (3000, 400, 5)),
        ((5000, 129, 100), (5000, 128, 100)),
        ((5000, 257, 100), (5000, 256, 100)),
    ]:
        ours, theirs = (
            partial(AECOCClassifier().fit, *make_gaussian_classes(*s)) for s in (shape, neighbour)
        )
        case = "{:,} × {}, {} classes: fit".format(*shape)
        yield time_against_peer(case, ours, "itself on {:,} × {}".format(*neighbour), theirs)


def time_stream() -> Iterator[dict]:
    """Time `partial_fit` on streams of 2 and 20 million rows.

    Ten different batches of 100,000 rows are fed in turn, so that making them is not timed.
    """
    batches = [make_gaussian_classes(100_000, 64, 26, seed=seed) for seed in range(10)]

    def feed(n_batches: int) -> np.ndarray:
        model = AECOCClassifier()
        for step in range(n_batches):
            model.partial_fit(*batches[step % 10])
        return model.components_

    yield time_alone("stream of 2,000,000 × 64", lambda: feed(20))
    yield time_alone("stream of 20,000,000 × 64", lambda: feed(200))


CASES = [
    time_letter,
    time_code_designs,
    time_projection,
    time_million_rows,
    time_kernel,
    time_wide_data,
    time_many_classes,
    time_thousand_classes,
    time_small_classes,
    time_boundary_shapes,
    time_stream,
]


def run() -> pd.DataFrame:
    """Run every timing whose data is available, and return them in one table."""
    rows = []
    for case in CASES:
        try:
            rows += case()
        except FileNotFoundError as error:
            print(f"Skipped {case.__name__}: {error}")
    return pd.DataFrame(rows)
