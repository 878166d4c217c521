"""The literal equations of the annealing paper, with a user's own functions and with bad input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from aecoc_nb._annealing import equations
from aecoc_nb._annealing.equations import anneal, free_energy, posteriors, risk

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 2))
y = (X @ rng.normal(size=(2, 3)) + rng.normal(size=(40, 3))).argmax(axis=1)
THETA = rng.normal(size=(3, 3))


def test_a_users_loss_and_discriminant_are_applied():
    def waves(X, theta):
        return np.sin(X @ theta.reshape(2, 3))

    theta = np.arange(6.0)
    g = waves(X, theta)
    u = g - g[np.arange(40), y, None] + 0.5 * (np.arange(3) != y[:, None])
    options = {"alpha": 0.1, "margin": 0.5, "loss": np.log1p, "discriminant": waves}
    penalty = 0.1 * theta @ theta / 2  # of every entry, since none is known to be an intercept
    assert_allclose(risk(theta, X, y, **options), np.log1p(u.max(axis=1)).mean() + penalty)
    soft = 0.3 * logsumexp(u / 0.3, axis=1)
    assert_allclose(free_energy(theta, X, y, 0.3, **options), np.log1p(soft).mean() + penalty)
    assert_allclose(posteriors(theta, X, 0.3, discriminant=waves), softmax(g / 0.3, axis=1))


def test_each_step_of_the_path_is_logistic_regression():
    start = np.zeros((3, 3))
    path = anneal(start, pd.DataFrame(X), pd.Series(y), [2, 0.1], alpha=0.2)
    for theta, T in zip(path, [2, 0.1], strict=True):
        peer = LogisticRegression(C=1 / (40 * 0.2 * T), solver="newton-cg", tol=1e-10).fit(X, y)
        assert_allclose(posteriors(theta, X, T), peer.predict_proba(X), atol=1e-6)
    assert not start.any()


def test_extreme_cold_does_not_overflow():
    assert_allclose(free_energy(1e3 * THETA, X, y, 1e-12), risk(1e3 * THETA, X, y))
    assert set(posteriors(1e3 * THETA, X, 1e-12).ravel()) == {0, 1}


def test_running_out_of_steps_warns_at_the_callers_line(monkeypatch):
    minimize = equations.minimize
    monkeypatch.setattr(
        equations, "minimize", lambda *a, **k: minimize(*a, **k, options={"maxiter": 1})
    )
    with pytest.warns(ConvergenceWarning, match="T = 0.5") as caught:
        anneal(THETA, X, y, [0.5])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"theta": THETA[:, :2]}, "intercept"),
        ({"X": X[:, 0]}, "X has shape"),
        ({"X": X[:0]}, "X has shape"),
        ({"X": X * np.nan}, "NaN"),
        ({"y": y[1:]}, "y has shape"),
        ({"y": y - 1}, "from 0 to 2"),
        ({"y": y + 1}, "from 0 to 2"),
        ({"y": y + 0.5}, "from 0 to 2"),
        ({"y": np.array(["ash", "elm", "oak"])[y]}, "LabelEncoder"),
        ({"temperatures": []}, "temperatures"),
        ({"temperatures": 1}, "temperatures"),
        ({"temperatures": [1, 0]}, "temperature"),
        ({"alpha": -1}, "alpha"),
        ({"margin": -1}, "margin"),
        ({"loss": "squared"}, "loss must be a function"),
        ({"penalty": "l1"}, "penalty must be a function"),
        ({"discriminant": "linear"}, "discriminant must be a function"),
        ({"loss": np.sum}, "one value a row"),
        ({"loss": lambda s: s * np.nan}, "finite"),
        ({"penalty": np.abs}, "single finite number"),
        ({"discriminant": lambda X, theta: theta[:, :2] @ X.T}, "discriminant gave shape"),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"theta": THETA, "X": X, "y": y, "temperatures": [1]}
    with pytest.raises(ValueError, match=message):
        anneal(**arguments | change)
