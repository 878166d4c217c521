"""Estimate a fit's memory, and compare it with `max_memory_gb` before anything is allocated."""

from typing import NamedTuple

import numpy as np

from aecoc_nb._base.inputs import check_number
from aecoc_nb._base.types import Array

FEWER_FEATURES = "Drop unused features or reduce them first, with VarianceThreshold or TruncatedSVD"


class MemoryLimitError(ValueError):
    """Raised when a fit would need more than `max_memory_gb`."""


def check_memory(n_bytes: float, max_memory_gb: float, what: str, fix: str) -> None:
    """Raise MemoryLimitError if `n_bytes` is past the limit, with a message that names the fix."""
    check_number("max_memory_gb", max_memory_gb, strict=True)
    if n_bytes > max_memory_gb * 1e9:
        raise MemoryLimitError(
            f"{what} would take {n_bytes / 1e9:,.3f} GB, past the limit of {max_memory_gb:g} GB. "
            f"{fix}, or raise max_memory_gb."
        )


class Footprint(NamedTuple):
    """How many arrays of each kind a fit holds at its peak, from which its memory follows.

    Every fit holds the same few kinds, whose sizes are known once the labels have been counted.
    """

    class_sizes: Array  # (C,) numbers of rows
    n_features: int  # D
    per_row: float  # the numbers stored for a row, which are fewer than D if it is sparse
    width: int  # the dimension in which the problem is solved, at most D
    row_copies: float = 0
    floats_per_row: float = 0  # such as its scores
    moments: float = 0  # copies of the class means and scatters
    squares: float = 0  # width × width matrices
    floats_per_feature: float = 0  # such as its coefficients
    floats_per_class: float = 0
    n_learners: int = 0
    floats_per_learner: float = 0

    def bytes_by_fix(self, fewer_features: str = FEWER_FEATURES) -> dict[str, float]:
        """Estimate the bytes of each group of arrays, keyed by the advice that would shrink it."""
        sizes, D = self.class_sizes.astype(float), self.n_features
        n_rows, n_classes = sizes.sum(), len(sizes)
        # A class has a mean, and a scatter or its rows, whichever is smaller.
        moments = n_classes * D + np.where(sizes < D, sizes * self.per_row, D * D).sum()
        of_features = self.squares * self.width**2 + self.floats_per_feature * D
        floats = {
            "Use fewer rows": n_rows * (self.row_copies * self.per_row + self.floats_per_row),
            fewer_features: self.moments * moments + of_features,
            "Use fewer classes or dimensions": n_classes * self.floats_per_class,
            # The code takes one byte for each class and learner.
            "Use a shorter code": self.n_learners * (self.floats_per_learner + n_classes / 8),
        }
        return {fix: 8 * count for fix, count in floats.items()}

    @property
    def gigabytes(self) -> float:
        """The estimated peak memory of the fit, in GB."""
        return sum(self.bytes_by_fix().values()) / 1e9

    def check(self, max_memory_gb: float, fewer_features: str = FEWER_FEATURES) -> None:
        """Raise MemoryLimitError if the fit is past the limit, with advice on its largest part."""
        parts, sizes = self.bytes_by_fix(fewer_features), self.class_sizes
        what = f"A fit of {sizes.sum():,} rows, {self.n_features:,} features and {len(sizes):,} classes"
        check_memory(sum(parts.values()), max_memory_gb, what, max(parts, key=parts.__getitem__))
