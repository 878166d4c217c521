"""Export a fitted model to ONNX, to serve it without Python."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from aecoc_nb._base.wrapped import unwrap
from aecoc_nb._persist.training_rows import copy_without_rows
from aecoc_nb.auto import AutoAECOCClassifier
from aecoc_nb.costs import MinimumCostClassifier

__all__ = ["to_onnx"]

if TYPE_CHECKING:
    import onnx


def to_onnx(model: BaseEstimator) -> onnx.ModelProto:
    """Turn a compact model into a standard ONNX graph. It needs the extra `[onnx]`.

    The graph has an input of shape (n_rows, 1) for each column that the model uses, under its name.
    Categories are strings, and empty if missing. Numbers, flags as 1 or 0, durations in seconds and
    dates in seconds since 1970 are float64, and NaN if missing. A percentage is a fraction. A column
    with words among its numbers or dates is a string: the word, or that number in plain digits.
    The outputs are `label`, and `probabilities` in the order of `classes_`.

    Parameters
    ----------
    model : AutoAECOCClassifier or MinimumCostClassifier
        A compact `AutoAECOCClassifier`, alone or with costs around it. One that holds its training
        rows, or reads free text, is refused.

    Returns
    -------
    onnx.ModelProto
        Save it with `onnx.save`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from aecoc_nb import AutoAECOCClassifier
    >>> from aecoc_nb.export import to_onnx
    >>> model = AutoAECOCClassifier().fit(*load_iris(return_X_y=True, as_frame=True))
    >>> [output.name for output in to_onnx(model.compact()).graph.output]
    ['label', 'probabilities']
    """
    if not find_spec("onnx"):
        raise ImportError(
            "Exporting needs the onnx package. Install the extra [onnx], or pip install onnx."
        )
    from aecoc_nb._export.model import build_onnx_model

    has_costs = isinstance(model, MinimumCostClassifier)
    check_is_fitted(model)
    if not isinstance(unwrap(model) if has_costs else model, AutoAECOCClassifier):
        raise ValueError(
            f"Only an AutoAECOCClassifier can be exported, alone or in a MinimumCostClassifier; got a "
            f"{type(unwrap(model)).__name__}. It reads a table itself, and so needs no pipeline."
        )
    model = copy_without_rows(model)
    fitted = (model.estimator_ if has_costs else model)._get_model()  # noqa: SLF001
    decisions, costs = (model.decisions_, model.costs_) if has_costs else (model.classes_, None)
    return build_onnx_model(fitted, model.classes_, decisions, costs)
