"""Errors and warnings about a table that name the options that would fix it."""

# A table is read by the command, by `read_table` and by `TableEncoder`, and each has its own syntax
# for an option. So an error carries its remedies as data, and each of the three formats those that
# it supports.

import shlex
from collections.abc import Callable
from typing import Self


class Remedy:
    """A suggested fix for a table: reading options, and the condition under which they apply.

    Options have their names in `ReadOptions`. A value of `...` is left for the user to choose.
    """

    def __init__(self, when: str = "", **options: object) -> None:
        self.when = when
        self.options = options


# Takes an option, its value and the column at fault. Returns what the user would type, or None if
# that interface has no such option.
OptionFormatter = Callable[[str, object, str], str | None]


def format_as_flag(option: str, value: object, column: str) -> str:
    """Format a reading option as a command-line flag, such as `--skip-rows 2`."""
    name = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if value is ...:
        return f"--{name}"
    text = shlex.quote(str(value))
    return f"--{name}={text}" if text.startswith("-") else f"--{name} {text}"


def format_as_reader_parameter(option: str, value: object, column: str) -> str | None:
    """Format a reading option as an argument of `read_table`, or return None if it has none."""
    if option in ("dates", "numeric"):
        return None
    if option in ("categorical", "drop", "missing"):
        value = [value]
    return f"{option}=..." if value is ... else f"{option}={value!r}"


def format_as_encoder_parameter(option: str, value: object, column: str) -> str | None:
    """Format a reading option as an argument of `TableEncoder`, or return None if it has none.

    The estimators that have `kinds` and `missing` take the same arguments.
    """
    if option == "missing":
        return f"missing={[value]}"
    kinds = {
        "categorical": "categories",
        "numeric": "numbers",
        "dates": f"{value} dates",
        "decimal": "decimal-comma numbers" if value == "," else "decimal-point numbers",
    }
    return f"kinds={ {column: kinds[option]} }" if option in kinds else None


class ProblemWithRemedies(Exception):
    """The base of errors and warnings whose message is a cause followed by suggested options.

    The cause is in whole sentences. By default the options are formatted for `TableEncoder`.
    """

    def __init__(self, cause: str, *remedies: Remedy, column: object = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedies = remedies
        self.column = str(column)
        self.format_option: OptionFormatter = format_as_encoder_parameter

    def use_formatter(self, format_option: OptionFormatter) -> Self:
        """Set the syntax in which the message shows its suggested options, and return self."""
        self.format_option = format_option
        return self

    def __str__(self) -> str:
        separator = " " if self.format_option is format_as_flag else ", "
        suggestions = []
        for remedy in self.remedies:
            formatted = [self.format_option(*item, self.column) for item in remedy.options.items()]
            if settings := separator.join(filter(None, formatted)):
                suggestions.append(f"{settings} {remedy.when}".strip())
        return f"{self.cause} Use {' or '.join(suggestions)}." if suggestions else self.cause


class TableError(ProblemWithRemedies, ValueError):
    """The error raised when a table cannot be read, or is ambiguous."""


class FileError(TableError):
    """A `TableError` about a file as a whole, whose message has the file's name."""


class ColumnWarning(ProblemWithRemedies, UserWarning):
    """The warning issued when some of a table's contents are ignored."""
