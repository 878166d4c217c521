"""Finding the column that a user means, and listing things in a message."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import pandas as pd


def listing(items: Iterable[str], limit: int = 8) -> str:
    items = list(items)
    shown = ", ".join(items[:limit])
    return f"{shown} and {len(items) - limit} more" if len(items) > limit else shown


def quoted(names: Iterable[object], limit: int = 8) -> str:
    return listing(map(repr, names), limit)


def with_counts(counts: Mapping[str, int] | pd.Series) -> str:
    """The names whose counts are not zero, each with its count."""
    return listing(f"{name!r} ({count:,})" for name, count in counts.items() if count)


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """For each wanted name that a table has, the table's spelling of it."""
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


def suggestion(wanted: str, names: Sequence[str], taken: Iterable[str] = ()) -> str:
    close = get_close_matches(wanted, set(names) - set(taken), n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The table has {quoted(names)}."


def find_column(names: Sequence[str], wanted: object, option: str) -> str:
    """By its name, or else its position from 1. `option` is the flag or parameter that asks."""
    wanted = " ".join(unicodedata.normalize("NFC", str(wanted)).split())
    if found := match_columns([wanted], names):
        return found[wanted]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ValueError(f"{option}: no column is named {wanted!r}. {suggestion(wanted, names)}")


def find_columns(names: Sequence[str], wanted: Iterable[str], option: str) -> list[str]:
    """Columns named one by one or in lists with commas. A name may itself hold a comma."""
    parts = []
    for text in map(str, wanted):
        parts += [text] if text in names else text.split(",")
    return [find_column(names, part, option) for part in parts]


def require_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    found = match_columns(wanted, names)
    if lacking := [name for name in wanted if name not in found]:
        raise ValueError(
            f"The table lacks {counted(len(lacking), 'column')} that the model needs: "
            f"{quoted(lacking)}. {suggestion(lacking[0], names, found.values())}"
        )
    return found
