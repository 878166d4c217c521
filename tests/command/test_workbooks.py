"""Workbooks as people keep them: with hidden sheets, descriptions, merged cells and stray ones."""

import time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart

from aecoc_nb.tables import read_table

TABLE = pd.DataFrame(
    {
        "mass": np.arange(12) / 4 + 0.1,
        "site": ["north", "south"] * 6,
        "kind": ["ash"] * 6 + ["elm"] * 6,
    }
)
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
DESCRIPTIONS = {
    "prose": [["Spring survey"], [], ["Collected in March."], ["See the next sheet."]],
    "a list of the columns": [["Column", "Meaning"], *([name, "As it says"] for name in TABLE)],
    "nothing": [],
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def assert_reads_as_the_table(book, path, **options):
    book.save(path)
    assert read_table(path, **options).to_dict("list") == TABLE.to_dict("list")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    book = workbook(Old=ROWS + ROWS[1:], Data=ROWS)
    book["Old"].sheet_state = state
    book.active = 1
    assert_reads_as_the_table(book, tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx", sheet="Old")) == 24


def test_later_notes_and_charts_are_ignored(tmp_path):
    book = workbook(Data=ROWS, Notes=DESCRIPTIONS["prose"])
    book.create_chartsheet("Chart").add_chart(BarChart())
    assert_reads_as_the_table(book, tmp_path / "t.xlsx")


@pytest.mark.parametrize("description", DESCRIPTIONS.values(), ids=DESCRIPTIONS)
def test_a_description_on_the_first_sheet(command, description):
    workbook(About=description, Data=ROWS).save("t.xlsx")
    fit = "fit t.xlsx --out m.skops --model lda --folds 2"
    assert "'About', 'Data'. Use --sheet to name the table's" in command(fit, status=2)
    assert "'About', 'Data'" in command(f"{fit} --target kind --sheet Date", status=2)
    assert "12 rows, 2 features" in command(f"{fit} --target kind")
    command("predict m.skops t.xlsx --out p.csv")
    assert list(pd.read_csv("p.csv")["prediction"]) == list(TABLE["kind"])


def test_a_merged_cell_applies_to_all_its_rows(tmp_path):
    book = workbook(Data=[["Spring survey"], *ROWS])
    for cells in ("A1:C1", "C3:C8", "C9:C14", "F20:F22"):
        book["Data"].merge_cells(cells)
    assert_reads_as_the_table(book, tmp_path / "t.xlsx", skip_rows=1)


def test_a_stray_space_near_the_table_is_ignored(tmp_path):
    book = workbook(Data=ROWS)
    book["Data"]["Z2000"] = " "
    assert_reads_as_the_table(book, tmp_path / "t.xlsx")


@pytest.mark.parametrize("cell", ["XFD2000", "Z1048576", "CP1048576", "XFD1048576"])
def test_a_stray_space_far_away_is_refused_at_once(tmp_path, monkeypatch, cell):
    monkeypatch.delattr(pd, "ExcelFile")  # it would take memory for the whole span
    book = workbook(Data=ROWS)
    book["Data"][cell] = " "
    book.save(tmp_path / "t.xlsx")
    started = time.process_time()
    with pytest.raises(ValueError, match=r"over 20,000,000 cells\. Delete any stray cell"):
        read_table(tmp_path / "t.xlsx")
    assert time.process_time() - started < 10


def test_formatting_far_away_is_ignored(tmp_path):
    book = workbook(Data=ROWS)
    book["Data"]["Z1048576"].number_format = "0.00"
    assert_reads_as_the_table(book, tmp_path / "t.xlsx")


@pytest.mark.parametrize("cell", ["D5", "F2", "H40"])
def test_a_stray_cell_beside_the_table_is_named(tmp_path, cell):
    book = workbook(Data=ROWS)
    book["Data"][cell] = "."
    with pytest.warns(UserWarning, match=f"beside the table are not used: {cell}"):
        assert_reads_as_the_table(book, tmp_path / "t.xlsx")


def test_errors_and_formulas_without_values_are_named(command):
    book = workbook(Data=ROWS, Other=[["#REF!"]])
    book["Data"]["A3"], book["Data"]["A9"] = "#DIV/0!", "=A8+1"
    book.save("t.xlsx")
    for line in ("fit t.xlsx --out m.skops --model lda", "predict m.skops t.xlsx --out p.csv"):
        printed = command(line)
        assert "#DIV/0! are read as missing: A3." in printed
        assert "no stored value are read as missing: A9." in printed
        assert "'mass' (2)" in printed
