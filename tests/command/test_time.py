"""Several tables as one, and testing on later rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from aecoc_nb._command.labelled import make_table
from aecoc_nb._command.splits import make_splits
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb.tables import load_model

OUT = Path("aecoc-results")


def history(n_rows=240):
    """Rows in no order, with several on each day."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=n_rows)
    days = pd.Timestamp("2023-12-10") + pd.to_timedelta(rng.integers(40, size=n_rows), "D")
    columns = {"day": days, "u": rng.normal(labels).round(3), "v": rng.normal(size=n_rows).round(3)}
    return pd.DataFrame(columns).assign(kind=np.array(["no", "yes"])[labels])


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y", "%Y%m%d"])
def test_each_row_is_predicted_from_earlier_rows_alone(command, spelling):
    table = history()
    table.assign(day=table["day"].dt.strftime(spelling)).to_csv("t.csv", index=False)
    assert "in 5 periods" in command("evaluate t.csv --time day --models lda")
    rows = pd.read_csv(OUT / "out_of_fold.csv")
    for _, fold in rows.groupby("fold"):
        test = table.loc[fold["row"] - 2]
        assert len(test) == table["day"].between(test["day"].min(), test["day"].max()).sum()
        train = table[table["day"] < test["day"].min()]
        model = LinearDiscriminantAnalysis().fit(train[["u", "v"]], train["kind"])
        expected = model.predict_proba(test[["u", "v"]])[:, 1]
        assert_allclose(fold["LDA probability_yes"], expected, atol=1e-5)
    assert len(rows) == pytest.approx(200, abs=6)


def test_the_saved_model_has_every_row_and_needs_no_time(command):
    history().to_csv("t.csv", index=False)
    printed = command("fit t.csv --time day --folds 2 --out m.skops")
    assert "in 2 periods" in printed and "Fitted to all 240 rows" in printed
    assert list(load_model("m.skops").feature_names_in_) == ["u", "v"]


def test_with_groups_only_new_subjects_are_tested():
    cells = history().sort_values("day", ignore_index=True)
    cells["who"] = np.arange(240) // 10 + np.arange(240) % 3
    options = ReadOptions(target="kind", groups="who", time="day")
    for train, test in make_splits(make_table(cells, "t", options), 5, seed=0):
        assert cells["day"][train].max() < cells["day"][test].min()
        assert set(cells["who"][train]).isdisjoint(cells["who"][test])
    with pytest.raises(ValueError, match="--drop in place of --groups"):
        make_splits(make_table(cells.assign(who=cells.index % 5), "t", options), 5, 0)


def test_classes_that_come_late_or_only_early(command):
    table = history().sort_values("day", ignore_index=True)
    table.loc[:49, "kind"] = "no"  # nothing can be learned from the first period
    table.loc[52:55, "kind"] = "early"
    table.loc[230:, "kind"] = "late"
    table.to_csv("t.csv", index=False)
    printed = command("evaluate t.csv --time day --models logistic --positive late --miss-cost 3")
    assert "in 4 periods" in printed and "no tested row is of 'early'" in printed
    recalls = pd.read_csv(OUT / "classes.csv", index_col="class")["Logistic regression recall"]
    assert np.isnan(recalls["early"]) and recalls["late"] == 0


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["2024-01-05"], "nothing to test"),
        (["2024-01-05", "2024-02-05", ""], "Row 4 of 'day' is empty"),
        (["March", "April"], "Row 2 of 'day' holds 'March'"),
        (["01/02/2024", "03/04/2024"], "--dates day-first"),
    ],
)
def test_times_that_give_no_order(command, days, message):
    history().assign(day=np.resize(days, 240)).to_csv("t.csv", index=False)
    assert message in command("fit t.csv --time day --out m.skops", status=2)


def test_tables_are_joined_by_their_columns_names(command):
    table = history()
    table.to_csv("all.csv", index=False)
    table[:80].to_csv("a.csv", index=False, sep=";")
    table[80:160].iloc[:, ::-1].rename(columns=str.upper).to_excel("b.xlsx", index=False)
    table[160:].assign(remark="new").to_parquet("c.parquet")
    command("evaluate all.csv --time day --models lda --out whole")
    line = "evaluate a.csv b.xlsx c.parquet --time day --models lda"
    assert "a.csv lacks 'remark'" in command(line, status=2)
    command(f"{line} --drop remark")
    whole, parts = pd.read_csv("whole/out_of_fold.csv"), pd.read_csv(OUT / "out_of_fold.csv")
    same = ["day", "fold", "label", "LDA probability_yes"]
    pd.testing.assert_frame_equal(parts[same], whole[same])
    rows_before = parts["file"].map(
        {"a.csv": 0, "b.xlsx": 80, "c.parquet": 161}
    )  # it has no header
    assert list(parts["row"] + rows_before) == list(whole["row"])


def test_messages_name_the_file_and_no_input_is_replaced(command):
    for folder in ("old", "new"):
        Path(folder).mkdir()
        history()[:30].to_csv(f"{folder}/t.csv", index=False)
    line = "fit old/t.csv new/t.csv --model lda --time day --out"
    assert "would replace new/t.csv" in command(f"{line} new/t.csv", status=2)
    assert "given twice" in command("fit old/t.csv ./old/t.csv --out m.skops", status=2)
    history()[:30].assign(day="").to_csv("new/t.csv", index=False)
    assert "Row 2 (new/t.csv) of 'day' is empty" in command(f"{line} m.skops", status=2)


@pytest.mark.parametrize("n_first", [10, 120, 230])
def test_tables_that_write_a_column_differently_are_refused(command, n_first):
    first, second = history()[:n_first], history()[n_first:]
    first.to_csv("a.csv", index=False)
    second.to_csv("b.csv", index=False, sep=";", decimal=",")
    line = "fit a.csv b.csv --model lda --out m.skops"
    assert "(b.csv) of 'u'" in command(line, status=2)
    assert "(a.csv) of 'u'" in command(f"{line} --decimal ,", status=2)
    second.assign(day=45_000 + second.index).to_csv("b.csv", index=False)
    for flags in ("", "--time day"):
        assert "dates in a.csv, but numbers in b.csv" in command(f"{line} {flags}", status=2)
