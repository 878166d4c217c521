"""What an estimator inherits from the base classifier."""

import numpy as np
import pytest

from aecoc_nb._base.classifier import ScoreClassifier, restore_on_error, with_parameters


@with_parameters
class Echo(ScoreClassifier):
    """Its scores are its features.

    {class_weight}
    """

    gain: float = 1.0
    class_weight: None = None

    @restore_on_error
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self._check_rows(X, reset=True)
        return self

    def _class_scores(self, X):
        return self.gain * X


def test_a_near_tie_goes_to_the_first_class():
    model, near_tie = Echo().fit(np.eye(3), list("abc")), [[0, 1e-17, -1]]
    assert model.predict(near_tie) == ["a"]
    assert model.predict_proba(near_tie).argmax() == model.decision_function(near_tie).argmax() == 0


def test_parameters_and_their_docs_are_written_once():
    assert Echo(gain=2).get_params() == {"gain": 2, "class_weight": None}
    assert "A weight for each label" in Echo.__doc__


def test_a_failed_fit_is_undone():
    model = Echo().fit(np.eye(3), list("abc"))
    with pytest.raises(ValueError, match="NaN"):
        model.fit([[np.nan], [0]], [1, 2])
    assert list(model.classes_) == ["a", "b", "c"]
