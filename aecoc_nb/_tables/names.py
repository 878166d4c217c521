"""Looking up columns by name, and formatting lists and counts for messages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import pandas as pd

from aecoc_nb._tables.cells import normalise_cell


def format_list(items: Iterable[str], limit: int = 8) -> str:
    """Join strings with commas for a message, ending in "and N more" if there are too many."""
    items = list(items)
    shown = ", ".join(items[:limit])
    return f"{shown} and {len(items) - limit} more" if len(items) > limit else shown


def format_names(names: Iterable[object], limit: int = 8) -> str:
    """Join quoted names with commas for a message, ending in "and N more" if there are too many."""
    return format_list(map(repr, names), limit)


def format_counts(counts: Mapping[str, int] | pd.Series) -> str:
    """Format names with their counts for a message, as in `'a' (3), 'b' (1)`, omitting zeros."""
    return format_list(f"{name!r} ({count:,})" for name, count in counts.items() if count)


def pluralise(number: int, noun: str) -> str:
    """Format a count with its noun in the singular or plural, as in "1 row" or "2 classes"."""
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Map each wanted column name to the table's spelling of it, omitting names with no match.

    An exact match comes first. Otherwise case is ignored, if that leaves only one candidate.
    """
    exact = set(wanted) & set(names)
    others = [name for name in names if name not in exact]
    counts = Counter(name.casefold() for name in others)
    folded = {name.casefold(): name for name in others if counts[name.casefold()] == 1}
    found = {}
    for name in wanted:
        if name in exact:
            found[name] = name
        elif name.casefold() in folded:
            found[name] = folded.pop(name.casefold())
    return found


def suggest_column(wanted: str, names: Sequence[str], taken: Iterable[str] = ()) -> str:
    """Return a sentence that suggests the closest column name, or else lists the columns."""
    close = get_close_matches(wanted, set(names) - set(taken), n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The table has {format_names(names)}."


def find_column(names: Sequence[str], wanted: object, option: str) -> str:
    """Return the name of the column that a user gave by name or by position from 1.

    If there is none, raise a ValueError that names `option`, the flag or parameter that asked.
    """
    wanted = str(normalise_cell(str(wanted)))
    if found := match_columns([wanted], names):
        return found[wanted]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ValueError(f"{option}: no column is named {wanted!r}. {suggest_column(wanted, names)}")


def find_columns(names: Sequence[str], wanted: Iterable[str], option: str) -> list[str]:
    """Return the names of the columns that a user gave singly or in comma-separated lists.

    A string that is exactly a column's name is not split, since a name may contain a comma.
    """
    parts = []
    for text in map(str, wanted):
        parts += [text] if text in names else text.split(",")
    return [find_column(names, part, option) for part in parts]


def require_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Map each column that a model needs to the table's spelling, and raise if one is absent."""
    found = match_columns(wanted, names)
    if absent := [name for name in wanted if name not in found]:
        raise ValueError(
            f"The table lacks {pluralise(len(absent), 'column')} that the model needs: "
            f"{format_names(absent)}. {suggest_column(absent[0], names, found.values())}"
        )
    return found
