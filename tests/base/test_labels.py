"""Labels come back as they were given, or are refused, by every way of fitting."""

import datetime

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from examples import ESTIMATORS, T_LABELS, T
from sklearn.base import clone

from aecoc_nb import AECOCClassifier, KernelAECOCClassifier, MinimumCostClassifier
from aecoc_nb.distributed import fit_dask

pytestmark = pytest.mark.filterwarnings("error")


def stream(y):
    """The first batch has one class, and the second brings the others."""
    return AECOCClassifier().partial_fit(T[:4], y[:4]).partial_fit(T[4:], y[4:])


def partitioned(estimator):
    def fit(y):
        rows = dd.from_pandas(pd.DataFrame(T), npartitions=3)
        return fit_dask(clone(estimator), rows, dd.from_pandas(pd.Series(y), npartitions=3))

    return fit


FITS = {type(e).__name__: lambda y, e=e: clone(e).fit(T, y) for e in ESTIMATORS} | {
    "costs": lambda y: MinimumCostClassifier(AECOCClassifier()).fit(T, y),
    "stream": stream,
    "dask": partitioned(AECOCClassifier()),
    "dask kernel": partitioned(KernelAECOCClassifier()),
    "dask, labels in memory": lambda y: fit_dask(AECOCClassifier(), da.from_array(T, (4, 2)), y),
}
each_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)

KEPT = {
    "Int64": (pd.Series(2**53 + T_LABELS, dtype="Int64"), np.int64),
    "UInt64": (pd.Series([2**63 + int(k) for k in T_LABELS], dtype="UInt64"), np.uint64),
    "categories": (pd.Series(2**53 + T_LABELS, dtype="Int64").astype("category"), np.int64),
    "boolean": (pd.Series(T_LABELS == 1, dtype="boolean"), np.bool_),
}


@each_fit
@pytest.mark.parametrize(("y", "dtype"), KEPT.values(), ids=KEPT)
def test_nullable_labels_keep_their_type_and_value(fit, y, dtype):
    model = fit(y)
    predicted = model.predict(T)
    assert model.classes_.dtype == predicted.dtype == dtype
    assert predicted.tolist() == y.tolist()


@pytest.mark.parametrize(("y", "dtype"), KEPT.values(), ids=KEPT)
def test_nullable_labels_are_scored_exactly(estimator, y, dtype):
    assert estimator.fit(T, y).score(T, y) == 1
    moved = y.iloc[np.roll(np.arange(12), 4)]  # as floats, neighbouring ids would be equal
    assert estimator.score(T, moved) == np.mean(moved.to_numpy(dtype) == y.to_numpy(dtype))


REFUSED = {
    "NaN among text": ([*"aaaabbbbccc", np.nan], "missing label"),
    "NA among integers": (pd.Series([*T_LABELS[:-1], None], dtype="Int64"), "missing label"),
}


@each_fit
@pytest.mark.parametrize(("y", "cause"), REFUSED.values(), ids=REFUSED)
def test_unusable_labels_are_refused(fit, y, cause):
    with pytest.raises(ValueError, match=cause):
        fit(y)


OBJECTS = {
    "intervals": pd.Series(pd.cut(T_LABELS, 3)),
    "dates": pd.Series([datetime.date(2020, 1, 1 + k) for k in T_LABELS]),
}


@each_fit
@pytest.mark.parametrize("y", OBJECTS.values(), ids=OBJECTS)
def test_other_objects_work_throughout(fit, y):
    with dask.config.set({"dataframe.convert-string": False}):  # or Dask makes text of dates
        model = fit(y)
    assert model.predict(T).tolist() == y.tolist()
    moved = y.iloc[np.roll(np.arange(12), 1)]
    assert model.score(T, moved) == np.mean(np.asarray(moved) == np.asarray(y)) < 1


def test_the_word_nan_is_a_label():
    y = [*"aaaabbbb", *["nan"] * 4]
    assert AECOCClassifier().fit(T, y).predict(T).tolist() == y
