"""The base classes, which turn a score for each class into predictions and probabilities."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import wraps
from inspect import cleandoc
from typing import Any, Self, TypeVar, cast, dataclass_transform

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from aecoc_nb._base.anonymising import CaseSummary, summarise_cases
from aecoc_nb._base.folds import encode_groups
from aecoc_nb._base.inputs import as_label_array, validate_numbers
from aecoc_nb._base.resources import iter_blocks, stored_per_row
from aecoc_nb._base.rows import LabelledRows
from aecoc_nb._base.types import Array, LabelsLike, Matrix, MatrixLike, WeightsLike
from aecoc_nb._persist.estimators import SavableEstimator

TIE_TOLERANCE = 1e-12  # well above the rounding error of scores of ordinary size


def equalise_ties(scores: Array) -> Array:
    """Raise scores that are within rounding error of their row's best to that best, in place.

    So `predict`, `decision_function` and `predict_proba` agree on a tie: it goes to the first class.
    """
    best = scores.max(axis=1, keepdims=True)
    np.copyto(scores, best, where=scores >= best - TIE_TOLERANCE)
    return scores


def has_text_or_dates(table: MatrixLike) -> bool:
    """Return whether any cell of a table is a string, a date or a duration."""
    return any(isinstance(cell, str | date | timedelta) for cell in np.asarray(table, object).flat)


class ScoreClassifier(ClassifierMixin, SavableEstimator):
    """Base class of classifiers that supply `_class_scores(X)`, and inherit the ways to predict.

    Parameters
    ----------
    class_weight : dict or "balanced", default=None
        A weight for each label. `"balanced"` gives every class the same total weight.
    max_memory_gb : float, default=4.0
        A fit that needs more memory than this, beyond the data, is refused before it starts.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    """

    classes_: Array
    _takes_sparse = True
    _blurs_classes = True  # whether a model file has only blurred numbers about each class
    _case_summary: CaseSummary

    def _class_scores(self, X: Matrix) -> Array:
        """Score each class of validated rows, as log probabilities up to a shift for each row."""
        raise NotImplementedError

    def _check_rows(self, X: MatrixLike, reset: bool = False, finite: bool = True) -> Matrix:
        """Validate X against the features seen in `fit` or, with `reset`, record its features."""
        sparse = "csr" if self._takes_sparse else False
        try:
            return validate_numbers(
                self, X, reset=reset, accept_sparse=sparse, ensure_all_finite=finite
            )
        except (ValueError, TypeError) as error:
            if not hasattr(X, "columns") or not has_text_or_dates(X):
                raise
            raise ValueError(
                f"{type(self).__name__} takes only numbers, but X has text or dates. Use "
                """AutoAECOCClassifier, which takes any table, or put a TableEncoder first."""
            ) from error

    def _copy_with(self, **attributes: object) -> Self:
        """Return a shallow copy of the estimator, with some attributes replaced."""
        model = object.__new__(type(self))
        model.__dict__.update(vars(self) | attributes)
        return model

    def _note_cases(self, rows: LabelledRows, groups: LabelsLike = None) -> None:
        """Record what saving the model without its rows must know about the training cases."""
        numbers = None if groups is None else encode_groups(groups, len(rows.labels))
        self._case_summary = summarise_cases(rows, numbers, self._blurs_classes)

    def _iter_scores(self, X: MatrixLike) -> Iterator[Array]:
        """Validate X, and yield the class scores of consecutive blocks of its rows."""
        check_is_fitted(self, "classes_")
        yield equalise_ties(self._class_scores(self._check_rows(X)))

    def _scores(self, X: MatrixLike) -> Array:
        """Validate X, and return the class scores from which every prediction is made."""
        blocks = list(self._iter_scores(X))
        return blocks[0] if len(blocks) == 1 else np.vstack(blocks)

    def decision_function(self, X: MatrixLike) -> Array:
        """Score each class of each row. The prediction has the highest score.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes) or (n_rows,)
            With two classes, the second's score minus the first's.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: MatrixLike) -> Array:
        """Predict the class with the highest score.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels from `classes_`.
        """
        best = np.concatenate([scores.argmax(axis=1) for scores in self._iter_scores(X)])
        return self.classes_[best]

    def predict_proba(self, X: MatrixLike) -> Array:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are in the order of `classes_`.
        """
        return np.vstack([softmax(scores, axis=1) for scores in self._iter_scores(X)])

    def predict_log_proba(self, X: MatrixLike) -> Array:
        """Estimate the logarithm of each class's probability, however small that is.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are in the order of `classes_`.
        """
        return log_softmax(self._scores(X), axis=1)

    def score(self, X: MatrixLike, y: LabelsLike, sample_weight: WeightsLike = None) -> float:
        """Compute the share of rows that are predicted correctly.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.
        y : array-like of shape (n_rows,)
            Their labels.
        sample_weight : array-like of shape (n_rows,), default=None
            The rows' weights in that share.

        Returns
        -------
        float
            The accuracy.
        """
        labels = as_label_array(y)
        predicted = self.predict(X)
        if predicted.dtype == object:  # scikit-learn compares text, but not dates or intervals
            labels, predicted = labels.astype(object).astype(str), predicted.astype(str)
        return accuracy_score(labels, predicted, sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags


class ProjectingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ScoreClassifier):
    """Base class of classifiers that project rows onto a subspace, and score the classes there."""

    def _project(self, X: Matrix) -> Array:
        """Map validated rows to their coordinates in the subspace."""
        return X @ self.components_.T

    def _projected_scores(self, projected: Array) -> Array:
        """Score each class from the rows' coordinates in the subspace."""
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        """The dimension of the subspace, which scikit-learn reads to name the output features."""
        return len(self.components_)

    def _projected_blocks(self, X: Matrix) -> Iterator[tuple[slice, Array]]:
        """Yield each block's slice and its projection, so that a sparse or mapped X is never copied whole."""
        for block in iter_blocks(X.shape[0], stored_per_row(X) + self._n_features_out):
            yield block, self._project(X[block])

    def _class_scores(self, X: Matrix) -> Array:
        scores = np.empty((X.shape[0], len(self.classes_)))
        for block, projected in self._projected_blocks(X):
            scores[block] = self._projected_scores(projected)
        return scores

    def _iter_projections(self, X: MatrixLike) -> Iterator[Array]:
        """Validate X, and yield the coordinates of consecutive blocks of its rows."""
        check_is_fitted(self, "classes_")
        return (part for _, part in self._projected_blocks(self._check_rows(X)))

    def transform(self, X: MatrixLike) -> Array:
        """Project rows onto the learned subspace.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the features seen in `fit`.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            Their coordinates.
        """
        return np.vstack(list(self._iter_projections(X)))


Estimator = TypeVar("Estimator", bound=type)
DOC_ENTRY = re.compile(r"^((\w+) : .*(?:\n    .*)+)", re.MULTILINE)  # the whole, and its name


@dataclass_transform(eq_default=False)
def with_parameters(cls: Estimator) -> Estimator:
    """Generate an estimator's `__init__` from its annotated fields, as a dataclass does.

    A line such as `{tol}` in its docstring becomes the entry of that name in a base class's.
    """
    dataclass(cls, repr=False, eq=False, match_args=False)
    # Dask knows a dataclass by its fields alone, and would take two different fits for one.
    delattr(cls, "__dataclass_fields__")
    inherited = "\n".join(cleandoc(base.__doc__ or "") for base in reversed(cls.__mro__[1:]))
    entries = {name: entry for entry, name in DOC_ENTRY.findall(inherited)}
    own = cleandoc(cls.__doc__ or "")
    cls.__doc__ = re.sub(r"(?m)^{(\w+)}$", lambda line: entries[line[1]], own)
    return cls


Method = TypeVar("Method", bound=Callable[..., Any])


def restore_on_error(method: Method) -> Method:
    """Wrap a fitting method so that, if it raises, the estimator's attributes are left as they were.

    Fitting replaces attributes and never edits their arrays, so keeping references is enough.
    """

    @wraps(method)
    def guarded(self: BaseEstimator, *args: object, **kwargs: object) -> object:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)
