"""Whatever JSON can carry in a cell is read, and spoils no other row of its batch."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from aecoc_nb import AutoAECOCClassifier
from aecoc_nb.tables import TableEncoder

pytestmark = pytest.mark.filterwarnings("ignore::aecoc_nb._tables.errors.ColumnWarning")
RNG = np.random.default_rng(0)
WORDS = ["good", "bad", "slow", "fine", "app", "great", "very", "so"]
ROWS = [
    {"size": RNG.normal(), "shop": "ab"[k % 2], "review": " ".join(RNG.choice(WORDS, 6))}
    for k in range(60)
]


@pytest.fixture(scope="module")
def model():
    return AutoAECOCClassifier(random_state=0).fit(ROWS, np.arange(60) % 2)


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("review", r'"good app \ud83d"', "good app \ufffd"),
        ("shop", r'"\udc00"', "unknown"),
        ("size", r'"\ud83d"', None),
        ("size", "1" + "0" * 400, None),
        ("size", "-1" + "0" * 400, None),
        ("shop", "9" * 400, "unknown"),
    ],
    ids=range(6),
)
def test_half_an_emoji_and_huge_integers(model, name, sent, meant):
    rows = [*ROWS[:2], ROWS[2] | {name: json.loads(sent)}]
    expected = model.predict_proba([*ROWS[:2], ROWS[2] | {name: meant}])
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    for X in (rows, columns, pd.DataFrame(columns, dtype=object)):
        assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert_allclose(model.predict_proba(rows[2]), expected[2:], atol=1e-6)
    assert len(TableEncoder().fit_transform([[*row.values()] for row in rows + ROWS])) == 63
