"""Typed records in memory, and plain dicts and arrays in a file."""

# Each piece of an estimator's private fitted state is a *record*: a frozen dataclass. A file that
# named its class would break when the class moved, and skops would ask users to trust each one. So a
# record is stored as a dict of its fields, under a tag that never changes.
#
#     class Graph(Record, tag="Graph"):
#         adjacency: Array = stored_as("edges")  # renamed since it was first stored
#         directed: bool = False  # a new field needs only a default
#
# Moving or renaming a class needs nothing. Any change other than those above needs a migration.

from __future__ import annotations

from dataclasses import MISSING, dataclass, field, fields, replace
from datetime import date, datetime, timedelta
from pathlib import PurePath
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from scipy import sparse

from aecoc_nb._base.types import State

RECORDS: dict[str, type[Record]] = {}  # by tag
TAG = "__record__"  # the key under which a stored dict has its tag
TIME_PARSERS = {"Timestamp": pd.Timestamp, "Timedelta": pd.Timedelta, "date": date.fromisoformat}


def stored_as(name: str, *, default: object = MISSING) -> Any:
    """Declare a record's field that files hold under another name."""
    return field(default=default, metadata={"stored_as": name})


def until_fitted() -> Any:
    """Return None, as the default of a field that is not read until its record is fitted."""
    return None


@dataclass_transform(frozen_default=True, field_specifiers=(field, stored_as))
class Record:
    """Base class of frozen dataclasses. A subclass that is declared with a `tag` can be saved."""

    tag: ClassVar[str | None]

    def __init_subclass__(cls, tag: str | None = None) -> None:
        super().__init_subclass__()
        dataclass(cls, frozen=True, eq=False)
        cls.tag = tag
        # A notebook defines its page's records again, which must not displace the package's.
        if tag and (cls.__module__.startswith("aecoc_nb.") or tag not in RECORDS):
            RECORDS[tag] = cls

    @classmethod
    def stored_names(cls) -> dict[str, str]:
        """Map each field that is saved to its name in a file."""
        saved = (one for one in fields(cls) if one.init)  # type: ignore[arg-type]
        return {one.name: one.metadata.get("stored_as", one.name) for one in saved}

    def replace(self, **changes: object) -> Self:
        """Return a copy of the record with some fields changed."""
        return replace(self, **changes)  # type: ignore[type-var]

    def prepare_for_saving(self) -> Self:
        """Return the record to store in this one's place. By default that is the record itself."""
        return self

    def __getstate__(self) -> State:
        """Leave cached values behind when the record is sent to another process."""
        return {name: getattr(self, name) for name in self.stored_names()}


def record_to_plain(record: Record) -> State:
    """Convert a record to a dict of its tag and its fields, under their stored names."""
    if record.tag is None:
        raise TypeError(f"{type(record).__name__} cannot be saved: declare it with a tag.")
    record = record.prepare_for_saving()
    names = record.stored_names()
    return {TAG: record.tag} | {names[name]: to_plain(getattr(record, name)) for name in names}


def to_plain(value: object) -> Any:
    """Convert a record, or any value that skops would not store whole, to dicts and arrays."""
    if isinstance(value, Record):
        return record_to_plain(value)
    if isinstance(value, PurePath):  # which another system could not open
        return value.as_posix()
    if isinstance(value, pd.Interval):
        return {TAG: "Interval", "ends": to_plain([value.left, value.right, value.closed])}
    if isinstance(value, timedelta):
        return {TAG: "Timedelta", "text": str(pd.Timedelta(value))}
    if isinstance(value, date):
        tag = "Timestamp" if isinstance(value, datetime) else "date"
        return {TAG: tag, "text": value.isoformat()}
    if isinstance(value, sparse.csr_array):  # skops knows only SciPy's older sparse matrices
        parts = (value.data, value.indices, value.indptr)
        return {TAG: "csr_array", "parts": parts, "shape": value.shape}
    if isinstance(value, pd.DataFrame | pd.Series):
        axes = [to_plain(np.asarray(axis)) for axis in value.axes]
        return {TAG: "table", "values": value.to_numpy(), "axes": axes}
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        pairs = [(to_plain(key), item) for key, item in value.items()]
        return {TAG: "dict", "items": pairs}  # skops turns keys into text and back
    if type(value) is dict:
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
        return sequence_to_plain(value, "objects")
    return sequence_to_plain(value, "list") if isinstance(value, list) else value


def sequence_to_plain(items: list[object] | np.ndarray, tag: str) -> object:
    """Convert a list or an object array to a tagged dict, if any of its items needs converting."""
    converted = Record | pd.Interval | date | timedelta | sparse.csr_array
    if any(isinstance(item, converted) for item in items):
        return {TAG: tag, "items": [to_plain(item) for item in items]}
    return items


def from_plain(value: object) -> Any:
    """Deserialise a value from a model file, rebuilding any object stored as a tagged dict."""
    if type(value) is not dict:
        return value
    match value.get(TAG):
        case None:
            return {key: from_plain(item) for key, item in value.items()}
        case "csr_array":
            return sparse.csr_array(value["parts"], value["shape"])
        case "table":
            table_class = pd.DataFrame if value["values"].ndim == 2 else pd.Series
            return table_class(value["values"], *map(from_plain, value["axes"]))
        case "dict":
            return {from_plain(key): item for key, item in value["items"]}
        case "list":
            return [from_plain(item) for item in value["items"]]
        case "objects":
            return np.fromiter(map(from_plain, value["items"]), dtype=object)
        case "Interval":
            return pd.Interval(*from_plain(value["ends"]))
        case tag if tag in TIME_PARSERS:
            return TIME_PARSERS[tag](value["text"])
    record_class = RECORDS[value[TAG]]
    names = {stored_name: name for name, stored_name in record_class.stored_names().items()}
    return record_class(**{names[key]: from_plain(value[key]) for key in value.keys() - {TAG}})
