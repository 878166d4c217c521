"""Columns are found by name, and an error's remedies are in the syntax of whoever meets it."""

import pytest

from aecoc_nb._tables.errors import Remedy, TableError, format_as_flag, format_as_reader_parameter
from aecoc_nb._tables.names import find_column, find_columns, match_columns, require_columns

NAMES = ["id", "Mass, kg", "Class", "site"]


def test_columns_are_found_by_name_by_position_and_in_lists():
    assert find_columns(NAMES, ["Mass, kg", "1,SITE"], "--drop") == ["Mass, kg", "id", "site"]


def test_case_is_ignored_unless_the_column_has_an_exact_match():
    assert match_columns(["class", "site", "Site"], NAMES) == {"class": "Class", "site": "site"}


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(ValueError, match=r"Did you mean 'site'\?"):
        find_column(NAMES, "sight", "--target")
    with pytest.raises(ValueError, match=r"Did you mean 'Mass, kg'\?"):
        require_columns(["Mass (kg)"], NAMES)


def test_remedies_are_formatted_for_each_interface():
    remedies = Remedy(dates="day-first"), Remedy("if it is no date", categorical="seen on")
    error = TableError("Unclear.", *remedies, column="seen on")
    assert str(error).startswith("Unclear. Use kinds={'seen on': 'day-first dates'} or kinds=")
    for_command = "Unclear. Use --dates day-first or --categorical 'seen on' if it is no date."
    assert str(error.use_formatter(format_as_flag)) == for_command
    for_reader = "Unclear. Use categorical=['seen on'] if it is no date."
    assert str(error.use_formatter(format_as_reader_parameter)) == for_reader
