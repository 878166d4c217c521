"""Which migrations bring each estimator's stored state up to date."""

# A stored state is a dict of attributes, in which records are tagged dicts. A migration edits that
# dict in place, from one format to the next, and uses stored names alone. Those that start from
# format N are in the module `format_N`.
#
#     Format   Written by
#     1        0.1.0, which did not mark it; and 0.2.0's TableEncoder
#     2        0.2.0
#     3        0.3.0
#     4        0.4.0
#     5        0.5.0

from collections.abc import Callable, Sequence

from aecoc_nb._base.types import State
from aecoc_nb._persist import format_1, format_2, format_3, format_4

EVERY_ESTIMATOR = "BaseEstimator"  # its migrations also apply to an estimator that is not fitted

# By format, and then by the name of the estimator's class or of one of its base classes.
MIGRATIONS: dict[int, dict[str, Callable[[State], None]]] = {
    1: {
        "AECOCClassifier": format_1.migrate_aecoc,
        "AECOCClassifierCV": format_1.migrate_search,
        "ECOCClassifier": format_1.migrate_ecoc,
        "KernelAECOCClassifier": format_1.migrate_solution,
    },
    2: {
        EVERY_ESTIMATOR: format_2.migrate_parameters_and_records,
        "AECOCClassifierCV": format_2.migrate_search,
        "ECOCClassifier": format_2.migrate_ecoc,
        "KernelAECOCClassifier": format_2.migrate_kernel,
        "TableEncoder": format_2.migrate_encoder,
    },
    3: {
        "AnnealedPrototypeClassifier": format_3.migrate_prototypes,
        "AutoAECOCClassifier": format_3.migrate_auto,
        "ECOCClassifier": format_3.migrate_ecoc,
        "KernelAECOCClassifier": format_3.migrate_kernel,
    },
    4: {
        "AECOCClassifier": format_4.add_case_summary,
        "AECOCClassifierCV": format_4.add_case_summary,
        "AnnealedAECOCClassifier": format_4.add_case_summary,
        "AnnealedLinearClassifier": format_4.add_case_summary,
        "AnnealedPrototypeClassifier": format_4.migrate_prototypes,
        "AutoAECOCClassifier": format_4.migrate_auto,
        "ECOCClassifier": format_4.migrate_ecoc,
        "TableEncoder": format_4.migrate_encoder,
    },
}
STATE_FORMAT = max(MIGRATIONS) + 1


class LaterReleaseError(ValueError):
    """Raised for a model whose format is newer than any that this release knows."""


def migrate(state: State, stored_format: int, tags: Sequence[str]) -> None:
    """Bring the stored state of an estimator with those class names to today's format, in place."""
    if stored_format > STATE_FORMAT:
        raise LaterReleaseError("This model was saved by a later release. Upgrade aecoc_nb.")
    is_fitted = any(name.endswith("_") for name in state)
    for old_format in range(stored_format, STATE_FORMAT):
        for tag, migration in MIGRATIONS[old_format].items():
            if tag in tags and (is_fitted or tag == EVERY_ESTIMATOR):
                migration(state)
