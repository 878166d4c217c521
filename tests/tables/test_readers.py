"""The steps from a file to named cells. tests/command/test_files.py tests them end to end."""

import pandas as pd
import pytest

from aecoc_nb._tables.cells import ReadOptions, normalise_cell
from aecoc_nb._tables.errors import TableError
from aecoc_nb._tables.files import normalise_arff_line, read_cells, sniff_separator
from aecoc_nb._tables.headers import apply_header
from aecoc_nb._tables.workbooks import check_sheet_size


def test_cells_are_normalised():
    assert [normalise_cell(cell) for cell in [" cafe\u0301 ", None, 2.5, True]] == [
        "café",
        "",
        2.5,
        "True",
    ]


@pytest.mark.parametrize(
    ("lines", "separator"),
    [
        (["5,1;3,5;a\n", "4,9;3,0;b\n"], ";"),
        (["petal length,tags,class\n", "1.4,red;tall,a\n", "1.3,red;low,b\n"], ","),
        (["AAT   0.49  cp\n", "ACEA  0.07  cp\n"], " "),
    ],
)
def test_the_separator_is_detected(lines, separator):
    assert sniff_separator(lines) == separator


def test_arff_lines_are_normalised():
    row = "1.5\t'5 % off'\tash, {2} % weighed twice\n"
    assert normalise_arff_line(row) == "1.5,'5 % off',ash,{2}"
    assert normalise_arff_line("@ATTRIBUTE mass real [0, 9.5]") == "@attribute mass numeric"


def test_a_title_is_not_taken_for_the_header():
    rows = [["Survey", ""], ["mass", "kind"], ["1.5", "a"], ["2.5", "b"]]
    grid = pd.DataFrame(rows, index=[1, 2, 3, 4], dtype=object)
    with pytest.raises(TableError, match="start on row 2"):
        next(apply_header(iter([grid]), ReadOptions()))
    assert list(next(apply_header(iter([grid[1:]]), ReadOptions()))) == ["mass", "kind"]


def test_cells_keep_their_row_numbers_in_an_untidy_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes('\ufefflength ; kind;\r\n\r\n1.5; "a";\r\n2.5;b ;\r\n;;\r\n'.encode())
    cells = read_cells(path, ReadOptions()).map(normalise_cell)
    assert cells.to_dict() == {"length": {3: "1.5", 4: "2.5"}, "kind": {3: "a", 4: "b"}}


def test_the_limit_on_a_sheets_size():
    check_sheet_size(1_000, 1_000)
    with pytest.raises(TableError, match="stray cell"):
        check_sheet_size(1_048_576, 26)
