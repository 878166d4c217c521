"""Validate the parameters, labels and weights that every estimator accepts."""

import inspect
import sys
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import validate_data

from aecoc_nb._base.types import (
    Array,
    ClassWeight,
    LabelsLike,
    Matrix,
    MatrixLike,
    Seed,
    WeightsLike,
)


def check_number(
    name: str,
    value: object,
    low: float = 0,
    high: float = np.inf,
    *,
    integer: bool = False,
    strict: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Raise ValueError unless a parameter is a finite number in a range, or one of `also`.

    The range includes both ends, but `strict` excludes `low`.
    """
    if isinstance(value, str | None) and value in also:
        return
    if isinstance(value, Integral if integer else Real) and not isinstance(value, bool):
        number = cast(float, value)
        clears_low = number > low if strict else number >= low
        if np.isfinite(number) and clears_low and number <= high:
            return
    kind = "an integer" if integer else "a finite number"
    floor = f"above {low}" if strict else f"of at least {low}"
    ceiling = f" and at most {high}" if high < np.inf else ""
    others = "".join(f", or {other!r}" for other in also)
    raise ValueError(f"{name} must be {kind} {floor}{ceiling}{others}; got {value!r}.")


def draw_seed(random_state: Seed) -> int:
    """Draw an integer from a `random_state`, to seed other generators with."""
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Raise ValueError unless a parameter is one of the allowed strings."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


MISSING_LABEL = "y contains NaN or a missing label. Drop those rows, or label them."


def as_label_array(y: LabelsLike) -> Array:
    """Convert `y` to a one-dimensional array, without changing any label's value or type."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    # Left to itself, scikit-learn turns pandas' nullable integers and booleans into floats.
    labels = column_or_1d(np.asarray(y), warn=True)
    if isinstance(y, list | tuple) and labels.dtype.kind in "fUS":  # NumPy may have converted some
        given = np.ravel(np.array(y, dtype=object))
        if pd.isna(given).any():  # in a list of text, NaN becomes the word "nan"
            raise ValueError(MISSING_LABEL)
        if pd.api.types.infer_dtype(given) == "integer":  # which no one integer type holds
            return given
    return labels


def encode_labels(y: LabelsLike) -> tuple[Array, Array]:
    """Return the sorted distinct labels, and each row's position among them.

    Labels may be text, whole numbers, booleans, or other objects that sort, such as dates and
    intervals. Only the distinct ones are sorted, which is much quicker than `np.unique`.
    """
    labels, distinct = pd.factorize(as_label_array(y))
    if labels.min(initial=0) < 0:
        raise ValueError(MISSING_LABEL)
    if distinct.dtype == object:  # numbers held as objects become numbers
        distinct = pd.Series(distinct, dtype=object).infer_objects().to_numpy()
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        raise ValueError("y contains infinity. Drop those rows, or label them.")
    if distinct.dtype.kind == "f" and (distinct % 1).any():
        raise ValueError("Unknown label type: y is continuous. A classifier needs class labels.")
    try:
        classes, position = np.unique(distinct, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes text with numbers. Convert it with y.astype(str).") from None
    return classes, position[labels]


def get_label_order(y: object) -> Array | None:
    """Return the categories of labels that are an ordered Categorical, and otherwise None."""
    dtype = y.dtypes.iloc[0] if isinstance(y, pd.DataFrame) else getattr(y, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return dtype.categories.to_numpy()
    return None


def find_positions(labels: Iterable[Hashable], known: Iterable[Hashable]) -> Array:
    """Return the index of each label in a list of known labels, or -1 where it is absent."""
    position = {label: k for k, label in enumerate(pd.Index(known))}
    return np.array([position.get(label, -1) for label in pd.Index(labels)], dtype=int)


def rank_classes(classes: Array, label_order: Array | None) -> Array:
    """Return each sorted class's rank by `label_order`, which may list other labels too."""
    if label_order is None:
        return np.arange(len(classes))
    positions = find_positions(classes, label_order)
    if positions.min() < 0:
        raise ValueError(
            f"y's ordered categories, {label_order.tolist()}, lack the classes "
            f"{classes[positions < 0].tolist()}. Give y a dtype that lists every class."
        )
    return positions.argsort().argsort()


def align_to_classes(labels: pd.Index, classes: Array, what: str) -> Array:
    """Return the index of each class in a table's axis, and raise unless each is there once."""
    order = find_positions(classes, labels)
    problems = {
        "missing": pd.Index(classes)[order < 0],
        "unknown": labels[find_positions(labels, classes) < 0],
        "repeated": labels[labels.duplicated()],
    }
    found = ", ".join(f"{kind}: {names.tolist()}" for kind, names in problems.items() if len(names))
    if found:
        expected = pd.Index(classes).tolist()
        raise ValueError(f"{what} must name each of the classes {expected} once; {found}.")
    return order


def check_unambiguous(
    name: str, values: Array, classes: Array, label_order: Array | None, axes: Collection[str]
) -> None:
    """Raise ValueError if an array means one thing by sorted classes and another by `label_order`.

    `axes` names those that run over the classes, as pandas does: "index", and perhaps "columns".
    """
    ranks = rank_classes(classes, label_order)
    if np.array_equal(values, values[np.ix_(*[ranks] * len(axes))]):
        return
    kind = "Series" if values.ndim == 1 else "DataFrame"
    arguments = ", ".join(f"{axis}=labels" for axis in axes)
    raise ValueError(
        f"The order of {name} is ambiguous: y's categories run {classes[ranks.argsort()].tolist()}, "
        f"but the sorted classes are {classes.tolist()}. Pass pd.{kind}({name}, {arguments}), "
        """with the labels in the order that you mean."""
    )


def validate_numbers(model: BaseEstimator, X: MatrixLike, **options: object) -> Matrix:
    """Validate X as scikit-learn does, and name the cell of any integer too large for a float."""
    try:
        rows = validate_data(model, X, **options)
        return rows.astype(float) if rows.dtype == object else rows  # as integers past 64 bits are
    except OverflowError:
        cells = np.array(X, dtype=object, ndmin=2)
        row, column = np.argwhere(np.abs(cells) > sys.float_info.max)[0]
        raise ValueError(f"X[{row}, {column}] is too large for a float. Correct it.") from None


def count_rows(X: MatrixLike) -> int:
    """Return the number of rows in an array, a sparse matrix, a DataFrame or a list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)  # type: ignore[arg-type]


def check_length(labels: Array, n_rows: int) -> None:
    """Raise ValueError unless there is one label for each row."""
    if len(labels) != n_rows:
        raise ValueError(
            f"Inconsistent numbers of samples: X has {n_rows} rows and y has {len(labels)} labels."
        )


MIN_WEIGHT, MAX_WEIGHT = 1e-100, 1e100  # a product of three stays within float64


def check_weight_scale(name: str, largest: float) -> None:
    """Raise ValueError if a weight is so large or small that its products would overflow."""
    if largest > MAX_WEIGHT or 0 < largest < MIN_WEIGHT:
        raise ValueError(
            f"{name} is too {'large' if largest > 1 else 'small'} to compute with, at {largest:.0e}. "
            """Rescale the weights to a mean of about 1, and use 0 to leave rows out."""
        )


def as_sample_weights(sample_weight: WeightsLike, n_rows: int) -> Array:
    """Convert `sample_weight` to an array with one finite, non-negative weight for each row.

    A weight of 3 counts as three duplicates of the row, and a weight of 0 as no row.
    """
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; it needs shape ({n_rows},).")
    if weights.min() < 0:
        raise ValueError("sample_weight has negative values. Use 0 to leave a row out.")
    return weights


def check_weights(sample_weight: WeightsLike, n_rows: int) -> Array:
    """Validate sample weights, for a model to which their absolute size matters."""
    weights = as_sample_weights(sample_weight, n_rows)
    check_weight_scale("The largest sample_weight", weights.max())
    return weights


def relative_weights(sample_weight: WeightsLike, n_rows: int) -> Array:
    """Validate sample weights and divide by the largest, for a model that uses only their ratios."""
    weights = as_sample_weights(sample_weight, n_rows)
    return weights / (weights.max() or 1)


def resolve_class_weight(class_weight: ClassWeight, classes: Array, totals: Array) -> Array:
    """Turn the `class_weight` parameter into an array with a factor for each class.

    "balanced" equalises the classes' `totals` of sample weight, and not their row counts.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        mean_total = totals.sum() / max(np.count_nonzero(totals), 1)
        return mean_total / np.where(totals > 0, totals, 1)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")
    names = classes.tolist()
    unknown = [name for name in class_weight if name not in names]
    # A fold may lack a class, so a spare key is an error only if some class goes without one.
    if unknown and any(name not in class_weight for name in names):
        raise ValueError(f"class_weight names {unknown}, but the classes in y are {names}.")
    for name, factor in class_weight.items():
        check_number(f"class_weight[{name!r}]", factor)
        check_weight_scale(f"class_weight[{name!r}]", factor)
    return np.array([class_weight.get(name, 1) for name in names], dtype=float)


LIBRARIES = ("aecoc_nb", "sklearn", "joblib")  # ours, and those that call our estimators


def warn_caller(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the user's own line, however deep in a pipeline it arises."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in LIBRARIES:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
