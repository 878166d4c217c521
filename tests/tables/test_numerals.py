"""Numbers written as text: their marks, signs and units."""

from math import nan

import pytest
from numpy.testing import assert_allclose

from aecoc_nb._tables.numerals import (
    PLAIN_MARKS,
    Marks,
    find_better_marks,
    parse_numeral,
    split_quantity,
)


@pytest.mark.parametrize(
    ("marks", "expected"), [(Marks(",", "."), [1234.5, 2.5, nan]), (PLAIN_MARKS, [nan, nan, 1.5])]
)
def test_a_number_is_parsed_only_under_the_stated_marks(marks, expected):
    assert_allclose([parse_numeral(text, marks) for text in ["1.234,5", "2,5", "1.5"]], expected)


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        ("74%", 0.74, ""),
        ("-$3099.41", -3099.41, "$"),
        ("(5 €)", -5, "€"),
        ("１２．５", 12.5, ""),
        ("12.50-", -12.5, ""),
        ("4+", 4, "+"),
    ],
)
def test_signs_and_units(text, number, unit):
    quantity = split_quantity(text)
    assert (quantity.to_float(PLAIN_MARKS), quantity.unit) == (number, unit)


@pytest.mark.parametrize("text", ["V45", "10-19", "12O4"])
def test_codes_and_ranges_are_not_numbers(text):
    assert split_quantity(text) is None


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1.5", "2.5", "3,5"], []),
        (["1,5", "1,200"], [Marks(",")]),
        (["1,200"], [Marks(".", ","), Marks(",")]),
        (["$1,200"], [Marks(".", ",")]),
    ],
)
def test_marks_are_inferred_from_the_whole_column(texts, expected):
    assert find_better_marks([split_quantity(text) for text in texts], PLAIN_MARKS) == expected
