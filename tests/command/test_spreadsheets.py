"""Text in a CSV file or a workbook that we write never runs as a formula."""

from io import BytesIO

import pandas as pd
import pytest

from aecoc_nb._command.spreadsheets import encode_workbook, escape_formula


@pytest.mark.parametrize(
    ("text", "escaped"),
    [("=1+1", "'=1+1"), ("-1", "-1"), ("-a", "'-a"), ("$x$", "$x$"), ("x;=1+1;", "x;'=1+1;")],
)
def test_formulas_are_escaped_in_csv(text, escaped):
    assert escape_formula(text) == escaped


def test_text_round_trips_through_a_workbook():
    texts = ["=1+1", "#N/A", "007", "a\x1bb", "_x0041_"]
    content = encode_workbook([pd.DataFrame({"=text": texts})])
    loaded = pd.read_excel(BytesIO(content), engine="calamine", dtype=str, keep_default_na=False)
    assert list(loaded["=text"]) == texts


@pytest.mark.parametrize(("letter", "n_fitting"), [("😀", 16_383), ("𠮷", 16_383), ("花", 32_767)])
def test_a_cells_length_is_counted_as_excel_counts_it(letter, n_fitting):
    encode_workbook([pd.DataFrame({"text": [letter * n_fitting]})])
    with pytest.raises(ValueError, match="longer than a workbook's cell"):
        encode_workbook([pd.DataFrame({"text": [letter * (n_fitting + 1)]})])
