"""Migrations from format 3, which release 0.3.0 wrote."""

# Its AutoAECOCClassifier had a field for each member, where later formats have a list. Its model file
# held the model and the encoder apart.

from unicodedata import normalize

import numpy as np

from aecoc_nb._base.types import Array, State
from aecoc_nb._persist.records import TAG

QUADRATIC_DECODERS = ("matlab_quadratic", "matlab_quadratic_lossbased")


def as_list(records: list[State]) -> State:
    """Wrap a list of serialised records in the tagged dict that represents a list in a model file."""
    return {TAG: "list", "items": records}


def kernel_record(ensemble: State) -> State:
    """Convert the kernel ridge models in a format 3 ensemble to a saved KernelMember's state."""
    views = []
    for old in ensemble["kernels"]["items"]:
        view = {name: old[name] for name in ("points", "view", "map", "regions", "tree")}
        if isinstance(old["tree"], dict):
            view["routing_axes"] = old["axes"][:, : len(old["tree"]["direction"])]
        views.append({TAG: "KernelLearners"} | view)
    return {
        TAG: "KernelMember",
        "views": as_list(views),
        "n_classes": len(ensemble["shares"]),
        "blend": ensemble["blend"],
        "axes": ensemble["kernels"]["items"][0]["axes"],
    }


def linear_record(old: State) -> State:
    """Build the stored linear member from the whole estimator that format 3 kept."""
    solution = old["state"]["_solution"]
    kept = {name: solution[name] for name in ("components", "present", "density")}
    return {TAG: "LinearMember", "settings": old["settings"]} | kept


def ensemble_record(old: State) -> State:
    """Convert an ensemble saved in file format 3 to the newer layout, with a list of members."""
    # The mix always had four weights: two for the kernels, one for the linear member, and the prior's.
    members, terms = [], []
    if old["kernels"]:
        members.append(kernel_record(old))
        terms += [0, 1]
    if old["linear"]:
        members.append(linear_record(old["linear"]))
        terms += [2]
    bars = old["bars"]
    weights = np.diff(bars["coverages"], prepend=0)[:-1]
    no_labels = np.full(len(weights), -1)  # so every class shares one threshold
    thresholds = {"values": bars["heights"][:-1], "weights": weights, "labels": no_labels}
    kept = {name: old[name] for name in (TAG, "points", "shares", "mean_weights", "novelty_scale")}
    return kept | {
        "members": as_list(members),
        "mix": old["mix"][[*terms, 3]],
        "thresholds": {TAG: "Thresholds"} | thresholds,
    }


def encoding_record(encoder: State) -> State:
    """Build a stored encoding from the stored state of a `TableEncoder`."""
    unnamed = [f"x{k}" for k in range(encoder["n_features_in_"])]
    learned = encoder["_learned"]
    names = [
        " ".join(normalize("NFC", name).split())
        for name in encoder.get("feature_names_in_", unnamed)
    ]
    return {
        TAG: "Encoding",
        "names": [name or f"column {k}" for k, name in enumerate(names, 1)],
        "used": list(learned),
        "learned": as_list(list(learned.values())),
        "left_out": encoder["left_out_"],
        "missing": encoder["_missing"],
        "offset": encoder["offset_"],
        "scale": encoder["scale_"],
    }


def features_record(squashing: State, reduction: State | None) -> State:
    """Convert the scaler and any ridge reduction saved in file format 3 to the newer layout."""
    kept, encoders = np.arange(len(squashing["scales"])), []
    if reduction is not None:  # the members saw only the ridge's scores, unscaled
        weights, means = reduction["weights"], reduction["means"]
        scales = np.where(reduction["spreads"] > 0, reduction["spreads"], np.inf)
        encoders.append({TAG: "WideScorer", "scales": scales, "weights": weights, "means": means})
        kept, n_scores = np.arange(0), weights.shape[1]
        squashing = squashing | {"offsets": np.zeros(n_scores), "scales": np.ones(n_scores)}
    return {TAG: "Features", "kept": kept, "squashing": squashing, "scorers": as_list(encoders)}


def find_rare_features(means: Array, spreads: Array, n_rows: int) -> Array:
    """Find the features that only one or two rows can have, from their means and spreads."""
    # If k rows have a feature, its squared mean is at most k / N of its mean square.
    return np.flatnonzero(n_rows * means**2 < 2.5 * (means**2 + spreads**2))


def training_record(state: State) -> State:
    """Convert the training data in a format 3 model file to a `TrainingState` record.

    That format kept the ensemble's out-of-fold probabilities, but not each member's.
    """
    rows = state["_training"] | {"n_classes": len(state["classes_"]), "seed": 0}
    own, proba = np.arange(0), state["held_out_proba_"]
    if reduction := state["_reduction"]:
        own = find_rare_features(reduction["means"], reduction["spreads"], len(rows["labels"]))
    no_outputs = {"held_out": [], "positions": np.full(len(proba), -1), "other_proba": proba}
    return {TAG: "TrainingState", "rows": rows, "own_features": own} | no_outputs


def migrate_auto(state: State) -> None:
    """Regroup an AutoAECOCClassifier's state into members, an encoding and features."""
    state["_ensemble"] = ensemble_record(state["_ensemble"])
    if state["_training"]:
        state["_training"] = training_record(state)
    if state["_encoding"]:
        state["_encoding"] = encoding_record(state["_encoding"]["state"])
    state["_features"] = features_record(state.pop("_squashing"), state.pop("_reduction"))
    state["_held_out_proba"] = state.pop("held_out_proba_", None)
    state["_profile"] = None
    del state["members_"]


def join_encoder(state: State, encoder: State) -> State:
    """Merge a saved TableEncoder's state into that of the AutoAECOCClassifier that it fed."""
    shared = ("kinds", "missing", "n_features_in_", "feature_names_in_")
    own = {name: encoder[name] for name in shared if name in encoder}
    return state | own | {"_encoding": encoding_record(encoder), "_importances": None}


def migrate_kernel(state: State) -> None:
    """Mark a KernelAECOCClassifier's landmarks as training rows."""
    state["_landmarks_are_means"] = False


def migrate_ecoc(state: State) -> None:
    """List the decoders to which an ECOCClassifier gives its learners' probabilities."""
    reads_probabilities = state.pop("_reads_probabilities")
    state["_probability_decoders"] = QUADRATIC_DECODERS if reads_probabilities else ()


def migrate_prototypes(state: State) -> None:
    """Upgrade a saved prototype classifier by recording one training row for each prototype.

    That is the safe count, since it gives the most noise when the model is anonymised.
    """
    state["_prototype_rows"] = np.ones(state["prototypes_"].shape[:2])
