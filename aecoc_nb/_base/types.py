"""Type aliases. One that ends in `Like` is what a user may pass; the rest are validated input."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = sparse.csr_array | sparse.csr_matrix
Matrix: TypeAlias = Array | Sparse  # rows × features

MatrixLike: TypeAlias = ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix
LabelsLike: TypeAlias = ArrayLike | pd.Series
WeightsLike: TypeAlias = ArrayLike | None
CodeLike: TypeAlias = str | ArrayLike  # a name, or a classes × columns matrix
ClassWeight: TypeAlias = Mapping[Hashable, float] | Literal["balanced"] | None

Model = TypeVar("Model", bound=BaseEstimator)
Seed: TypeAlias = int | np.random.RandomState | None
Rng: TypeAlias = np.random.RandomState | np.random.Generator
State: TypeAlias = dict[str, Any]  # an estimator's attributes, by name

Split: TypeAlias = tuple[Array, Array]  # the positions of the training and the validation rows


class Splitter(Protocol):
    """A cross-validator, such as scikit-learn's `GroupKFold`."""

    def split(self, X: MatrixLike, y: Array, groups: LabelsLike = ...) -> Iterable[Split]:
        """Yield the positions of each fold's training and validation rows."""


FoldsLike: TypeAlias = int | Splitter | Iterable[Split] | None
