"""How an estimator's attributes go into a pickle, joblib or skops file, and come back."""

from inspect import signature
from typing import ClassVar

from sklearn.base import BaseEstimator

from aecoc_nb._base.types import State
from aecoc_nb._persist import migrations
from aecoc_nb._persist.format_1 import resume_stream
from aecoc_nb._persist.records import from_plain, to_plain


class SavableEstimator(BaseEstimator):
    """Base class of estimators that are saved as plain arrays, and open in every later release.

    A file names the estimator's public class, which is its tag. To rename an attribute without a
    migration, map the new name to the old one in the class's `_stored_names`.
    """

    _stored_names: ClassVar[dict[str, str]] = {}

    @classmethod
    def _get_stored_names(cls) -> dict[str, str]:
        """Merge the `_stored_names` of the class and its base classes."""
        mappings = (vars(base).get("_stored_names", {}) for base in cls.__mro__)
        return {name: stored for mapping in mappings for name, stored in mapping.items()}

    def __getstate__(self) -> State:
        names = self._get_stored_names()
        state = {names.get(name, name): value for name, value in super().__getstate__().items()}
        return to_plain(state) | {"_format": migrations.STATE_FORMAT}

    def __setstate__(self, stored: State) -> None:
        state = dict(stored)
        stored_format = state.pop("_format", 1)
        migrations.migrate(
            state, stored_format, tags=[base.__name__ for base in type(self).__mro__]
        )

        # A parameter that the file lacks takes its default.
        parameters = signature(type(self)).parameters.values()
        self.__dict__.update({p.name: p.default for p in parameters if p.default is not p.empty})
        names = {stored_name: name for name, stored_name in self._get_stored_names().items()}
        self.__dict__.update(
            {names.get(key, key): from_plain(value) for key, value in state.items()}
        )
        if stored_format == 1:
            resume_stream(self)
