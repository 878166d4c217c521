"""Migrations from format 4, which release 0.4.0 wrote."""

# That format had flags for what still older releases did differently. Each becomes ordinary state, or
# one of the records here, so that no other module knows of it.

from collections.abc import Iterable
from typing import ClassVar, NoReturn

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from aecoc_nb._base.types import Array, MatrixLike, State
from aecoc_nb._persist.format_3 import QUADRATIC_DECODERS
from aecoc_nb._persist.records import TAG, Record, to_plain

UNSPACED_SCRIPTS = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"  # as 0.4.0 split them
NO_SCRIPTS = "(?!)"  # a pattern that never matches


class MissingDriftProfile(Record, tag="MissingDriftProfile"):
    """Stands in for the training histograms, in a model from before 0.4.0."""

    periods: ClassVar[dict[str, list[float]]] = {}

    def drift(self, *_: object) -> NoReturn:
        """Refuse to test for drift, since there is nothing to compare with."""
        raise NotFittedError("This model is from a release that kept no histograms. Fit it again.")


class ScoresAsProbabilities(Record, tag="ScoresAsProbabilities"):
    """A binary learner from 0.1.0, whose quadratic loss read a score s as the probability (1 + s) / 2."""

    learner: BaseEstimator

    def decision_function(self, X: MatrixLike) -> Array:
        """Return the learner's scores, or ±1 if it only predicts."""
        if hasattr(self.learner, "decision_function"):
            return np.ravel(self.learner.decision_function(X))
        if hasattr(self.learner, "predict_proba"):
            return 2 * self.learner.predict_proba(X)[:, 1] - 1
        return 2.0 * self.learner.predict(X) - 1

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the probabilities that the scores stood for. They may lie outside 0 to 1."""
        scores = self.decision_function(X)
        return np.column_stack([1 - scores, 1 + scores]) / 2


def migrate_text_columns(columns: Iterable[State]) -> None:
    """Give each stored text column the pattern of the scripts that it was fitted to split."""
    for column in columns:
        if column[TAG] == "TextFeatures":
            was_split = column.pop("splits_unspaced", False)
            column["unspaced_pattern"] = UNSPACED_SCRIPTS if was_split else NO_SCRIPTS


def migrate_encoder(state: State) -> None:
    """Update a TableEncoder's text columns."""
    migrate_text_columns(state["_learned"].values())


def migrate_auto(state: State) -> None:
    """Update an AutoAECOCClassifier's text columns, and mark missing histograms."""
    if state["_encoding"]:
        migrate_text_columns(state["_encoding"]["learned"]["items"])
    state["_profile"] = state["_profile"] or to_plain(MissingDriftProfile())
    state.setdefault("_finds_columns_by_name", False)


def migrate_ecoc(state: State) -> None:
    """Keep the outputs of an ECOCClassifier whose quadratic loss read its learners' scores."""
    reads_probabilities = state.pop("_probability_decoders")
    if state["decoder"] in QUADRATIC_DECODERS and not reads_probabilities:
        state["estimators_"] = to_plain([*map(ScoresAsProbabilities, state["estimators_"])])
