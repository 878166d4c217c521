"""The check that a model file holds no training row."""

# A model file is often passed on, and many models hold their training rows in some form. An estimator
# that can be saved has a method `_copy_without_rows(may_refit)`. It returns a copy that holds none, or
# raises `HoldsRowsError`. One that lacks the method is refused.

from aecoc_nb._base.types import Model


class HoldsRowsError(ValueError):
    """Raised when training rows could be read from a model. Callers add how to save it anyway."""


def copy_without_rows(model: Model, may_refit: bool = False) -> Model:
    """Return a copy of a fitted estimator that holds no training row.

    A model that predicts from its rows must be refitted to do without them, and loses some accuracy.
    That is done only if `may_refit`. The command allows that, because it then measures the result.
    """
    if not hasattr(model, "_copy_without_rows"):
        name = type(model).__name__
        raise HoldsRowsError(f"A {name} does not say that it holds no training row.")
    return model._copy_without_rows(may_refit)  # noqa: SLF001
