"""The exported graph, in onnxruntime, beside the model in Python."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.frozen import FrozenEstimator

from aecoc_nb import AECOCClassifier, AutoAECOCClassifier, MinimumCostClassifier
from aecoc_nb._auto import ensemble, kernel_member
from aecoc_nb._command.main import main
from aecoc_nb.export import to_onnx
from aecoc_nb.tables import load_model
from benchmarks.serving import make_onnx_inputs

pytestmark = pytest.mark.filterwarnings("ignore::aecoc_nb._tables.errors.ColumnWarning")


@pytest.fixture(autouse=True)
def every_member(monkeypatch):
    monkeypatch.setattr(
        ensemble, "select_members", lambda trials, _: [one.member for one in trials]
    )


def assert_agree(model, table):
    graph = to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} <= {"", "ai.onnx.ml"}
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    inner = getattr(model, "estimator_", model)
    for rows in (table, table[:1]):
        label, probabilities = session.run(
            ["label", "probabilities"], make_onnx_inputs(session, inner, rows)
        )
        assert_allclose(probabilities, model.predict_proba(rows), atol=1e-4)
        assert list(map(str, label)) == list(map(str, model.predict(rows)))


def orders(n_rows, seed):
    """A column of every kind but text, each of which tells a little."""
    rng = np.random.default_rng(seed)
    placed = pd.Timestamp("2023-01-01", tz="UTC") + pd.to_timedelta(
        rng.integers(10**6, size=n_rows), "min"
    )
    shop, van = rng.integers(60, size=n_rows), rng.integers(14, size=n_rows)
    table = pd.DataFrame(
        {
            "order_id": np.arange(n_rows),
            "price €": np.where(rng.random(n_rows) < 0.1, np.nan, rng.lognormal(3, 1, n_rows)),
            "t0": rng.choice([1, 2, 3, -999], n_rows),
            "p": 10 ** rng.uniform(-20, 0, n_rows),
            "gift": rng.choice(["yes", "no", None], n_rows),
            "plan": rng.choice(["free", "pro", "team", None], n_rows),
            "rooms": rng.choice(["1", "2", "3", "4+", ">9", "unknown", None], n_rows),
            "shop": [f"s{k}" for k in shop],
            "van": [f"v{k}" for k in van],
            "placed": placed.tz_convert("America/Chicago"),
            "wait": pd.to_timedelta(rng.integers(9000, size=n_rows), "s"),
        }
    )
    hints = [
        shop % 2,
        van % 2,
        table["p"] < 1e-12,
        table["placed"].dt.hour < 9,
        table["rooms"] == "4+",
    ]
    return table, np.array(["low", "mid", "top"])[
        np.clip(sum(hints) + rng.integers(2, size=n_rows) - 1, 0, 2)
    ]


def test_every_kind_of_column_with_missing_and_unseen_values():
    model = (
        AutoAECOCClassifier(missing=[-999], class_weight={"top": 2}).fit(*orders(500, 0)).compact()
    )
    assert len(model.members_) == 5
    new, _ = orders(300, 1)
    new.loc[:20, ["plan", "shop", "van", "rooms"]] = "unheard of"
    new.loc[21:40, ["shop", "p", "placed", "wait"]] = None
    new.loc[41, "price €"] = np.inf
    assert_agree(model, new)
    assert_agree(model, new.assign(rooms=None, plan=None)[:3])


def test_plain_numbers_agree_closely():
    table, labels = load_wine(return_X_y=True, as_frame=True)
    model = AutoAECOCClassifier().fit(table[::2], labels[::2]).compact()
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    inputs = {name: table[[name]].to_numpy(float) for name in table}
    label, probabilities = session.run(None, inputs)
    assert_allclose(probabilities, model.predict_proba(table), atol=1e-5)
    assert (label == model.predict(table)).all()


def test_costs_and_abstentions():
    table, labels = orders(200, 0)
    table = table[["plan", "p", "van"]]
    fitted = FrozenEstimator(AutoAECOCClassifier().fit(table, labels == "top"))
    model = MinimumCostClassifier(fitted, [[0, 1], [5, 0]], abstain_cost=0.6).fit(
        table, labels == "top"
    )
    assert len(set(map(str, model.predict(table)))) > 1
    assert_agree(model.compact(), table)


def test_regions(monkeypatch):
    monkeypatch.setattr(kernel_member, "MAX_REGION_ROWS", 250)
    X = np.random.default_rng(0).normal(size=(900, 4))
    model = AutoAECOCClassifier().fit(X[:600], np.digitize(X[:600, 0] * X[:600, 1], [-0.3, 0.3]))
    X[600:610, 0] = np.nan
    assert_agree(model.compact(), X[600:])


def test_a_hundred_classes():
    rng, labels = np.random.default_rng(0), np.arange(700) % 100
    X = 2 * rng.normal(size=(100, 6))[labels] + rng.normal(size=(700, 6))
    assert_agree(AutoAECOCClassifier().fit(X[:500], labels[:500]).compact(), X[500:])


def test_a_wide_table():
    X = np.random.default_rng(0).normal(size=(200, 600))
    model = AutoAECOCClassifier().fit(X[:150], np.digitize(X[:150, 0], [0]))
    assert model.members_[0] == "ridge"
    assert_agree(model.compact(), X[150:])


def test_what_is_refused():
    table, labels = orders(100, 0)
    numbers = table[["t0", "p"]]
    with pytest.raises(ValueError, match=r"training rows.*compact\(\)"):
        to_onnx(AutoAECOCClassifier().fit(numbers, labels))
    with pytest.raises(ValueError, match="Only an AutoAECOCClassifier"):
        to_onnx(AECOCClassifier().fit(numbers, labels))
    with pytest.raises(ValueError, match="output named 'label'"):
        to_onnx(AutoAECOCClassifier().fit(numbers.rename(columns={"p": "label"}), labels).compact())
    with_text = load_model(Path(__file__).parents[1] / "saved_models/command/0.3.0/model.skops")
    with pytest.raises(ValueError, match=r"free text.*'note'.*without that column"):
        to_onnx(with_text)


@pytest.mark.skipif("AECOC_DATA_DIR" not in os.environ, reason="needs the public data sets")
@pytest.mark.parametrize("name", ["anneal", "Marketing_Campaign"])
def test_real_tables(name):
    path = Path(os.environ["AECOC_DATA_DIR"], "whole", f"{name}.csv.gz")
    if not path.exists():
        pytest.skip("needs the whole tables")
    table = pd.read_csv(path).sample(800, random_state=0)
    labels = table.pop("class")
    assert_agree(AutoAECOCClassifier().fit(table[:500], labels[:500]).compact(), table[500:])


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, labels = orders(150, 0)
    table = table[["plan", "p", "gift", "rooms"]]
    table.assign(kind=labels).to_csv("t.csv", index=False)
    fit = ["fit", "t.csv", "--out", "m.skops", "--positive", "top", "--miss-cost", "5"]
    assert main(fit) == main(["export", "m.skops", "--out", "m.onnx"]) == 0
    model, session = load_model("m.skops"), onnxruntime.InferenceSession("m.onnx")
    label, _ = session.run(None, make_onnx_inputs(session, model.estimator_, table))
    assert list(label) == list(model.predict(table))

    assert main([*fit, "--keep-rows"]) == 0
    assert main(["export", "m.skops", "--out", "n.onnx"]) == 2
    assert "without --keep-rows" in capsys.readouterr().err
    assert not Path("n.onnx").exists()


def test_a_category_in_another_case_is_the_same_category():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"side": rng.choice(["North", "north", "NORTH", "South"], 150)})
    table["size"] = rng.normal(size=150)
    assert_agree(AutoAECOCClassifier().fit(table, table["side"].str.lower()).compact(), table)


def test_a_word_among_numbers_in_another_case_is_the_same_word():
    cells = np.resize([*(f"{k} kg" for k in range(6)), "refused", "not asked", "3 lb", "2 m"], 100)
    table = pd.DataFrame({"mass": cells})
    model = AutoAECOCClassifier().fit(table, np.arange(100) % 10 // 2).compact()
    spellings = ["Refused", "REFUSED", "Not asked", "Not Asked", "5 KG", "3 Lb", "2 m", "2 M", ""]
    assert_agree(model, pd.DataFrame({"mass": spellings}))
