"""One cause, worded for whoever meets it."""

import shlex
from collections.abc import Callable
from typing import Self


class Remedy:
    """Options that would help, by their names in `ReadOptions`. A value of `...` is the user's to give."""

    def __init__(self, when: str = "", **options: object) -> None:
        self.when = when
        self.options = options


# From an option, its value and the column at fault, to how it is typed. None if it cannot be.
Spelling = Callable[[str, object, str], str | None]


def as_flag(option: str, value: object, column: str) -> str:
    name = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if value is ...:
        return f"--{name}"
    text = shlex.quote(str(value))
    return f"--{name}={text}" if text.startswith("-") else f"--{name} {text}"


def as_reader_parameter(option: str, value: object, column: str) -> str | None:
    """For `read_table`."""
    if option in ("dates", "numeric"):
        return None
    if option in ("categorical", "drop", "missing"):
        value = [value]
    return f"{option}=..." if value is ... else f"{option}={value!r}"


def as_encoder_parameter(option: str, value: object, column: str) -> str | None:
    """For `TableEncoder`, and the estimators that have its `kinds` and `missing`."""
    if option == "missing":
        return f"missing={[value]}"
    kinds = {
        "categorical": "categories",
        "numeric": "numbers",
        "dates": f"{value} dates",
        "decimal": "decimal-comma numbers" if value == "," else "decimal-point numbers",
    }
    return f"kinds={ {column: kinds[option]} }" if option in kinds else None


class Advice(Exception):
    """What is amiss, in whole sentences, and what would help."""

    def __init__(self, cause: str, *remedies: Remedy, column: object = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedies = remedies
        self.column = str(column)
        self.spelling: Spelling = as_encoder_parameter

    def worded(self, spelling: Spelling) -> Self:
        self.spelling = spelling
        return self

    def __str__(self) -> str:
        joint = " " if self.spelling is as_flag else ", "
        offers = []
        for remedy in self.remedies:
            typed = [self.spelling(*option, self.column) for option in remedy.options.items()]
            if settings := joint.join(filter(None, typed)):
                offers.append(f"{settings} {remedy.when}".strip())
        return f"{self.cause} Use {' or '.join(offers)}." if offers else self.cause


class TableError(Advice, ValueError):
    """A table cannot be read, or could be read in two ways."""


class ColumnWarning(Advice, UserWarning):
    """Some of what a table holds is not used."""
