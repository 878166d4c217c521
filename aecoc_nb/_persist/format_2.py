"""Migrations from format 2, which release 0.2.0 wrote."""

import numpy as np

from aecoc_nb._base.types import State
from aecoc_nb._persist.records import TAG


def migrate_records(value: object) -> None:
    """Update the fields of every stored record in `value`, however deeply it is nested."""
    if not isinstance(value, dict):
        return
    if value.get(TAG) == "Scatters":
        value["has_matrix"] = value.pop("tall")
    if value.get(TAG) == "_Stream":
        value.pop("start", None)
    if "__axes__" in value:  # a table of costs
        value.update({TAG: "table", "axes": value.pop("__axes__")})
    for field in value.values():
        migrate_records(field)


def migrate_parameters_and_records(state: State) -> None:
    """Upgrade a format 2 estimator's saved fields, and replace the old default `poolings` by None."""
    migrate_records(state)
    if np.array_equal(state.get("poolings", ()), (0, 0.5, 1)):
        state["poolings"] = None


def migrate_search(state: State) -> None:
    """Drop an AECOCClassifierCV's own `temperature_`, which its solution also has."""
    state.pop("temperature_", None)


def migrate_kernel(state: State) -> None:
    """Mark a KernelAECOCClassifier's features as unscaled."""
    state["_scales"] = None


def migrate_ecoc(state: State) -> None:
    """Record whether an ECOCClassifier's quadratic loss decodes from the learners' probabilities.

    It does unless the model was saved by version 0.1.0.
    """
    state["_reads_probabilities"] = not state.pop("_is_from_format_1", False)


def migrate_encoder(state: State) -> None:
    """Turn a TableEncoder's medians and categories into a record for each column, numbers first."""
    medians, categories, pooled = map(state.pop, ["medians_", "categories_", "pooled_"])
    records = {}
    for name, median in medians.items():
        records[name] = {TAG: "NumberFeatures", "kind": "numbers", "median": median}
    for name, known in categories.items():
        fields = {"kind": "categories", "categories": known, "pools_others": name in pooled}
        records[name] = {TAG: "CategoryFeatures"} | fields
    state["_learned"] = records
