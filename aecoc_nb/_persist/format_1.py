"""Migrations from format 1, which release 0.1.0 wrote."""

# It kept the parts of a solution as separate attributes, and a matrix for every class's scatter. It
# had no density decoder, but a model that kept its moments can be given one.

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from aecoc_nb._base.types import Array, State
from aecoc_nb._persist.records import TAG


def moments_record(stored: State, means: Array, matrices: Array) -> State:
    """Convert class means and scatter matrices saved in file format 1 to the newer layout."""
    no_rows = {"rows": means[:0], "labels": np.zeros(0, int), "weights": np.zeros(0)}
    scatters = {TAG: "Scatters", "tall": np.ones(len(means), bool), "matrices": matrices}
    return stored | {TAG: "Moments", "means": means, "scatters": scatters | no_rows}


def codebook_record(decoding: State) -> State:
    """Build a stored codebook from format 1's dict of decoding arrays."""
    marks = np.ones(len(decoding["marks"])), decoding["marks"], decoding["starts"]
    sides = sparse.csr_array(marks, shape=(len(decoding["priors"]), 2 * len(decoding["slopes"])))
    names = ["priors", "slopes", "offsets", "accuracy", "temperature"]
    return {TAG: "Codebook", "sides": sides} | {name: decoding[name] for name in names}


def migrate_solution(state: State) -> None:
    """Gather an AECOC estimator's weights and code into one solution, or None if it is unsolved."""
    if not (decoding := state.pop("_decoding", None)):
        state["_solution"] = None
        return
    del state["n_iter_"]
    is_kernel = "dual_coef_" in state
    state["_solution"] = {
        TAG: "Solution",
        "components": state.pop("dual_coef_").T if is_kernel else state.pop("components_"),
        "learner_weights": state.pop("learner_weights_"),
        "intercepts": state.pop("intercept_"),
        "code": state.pop("code_book_"),
        "present": decoding["present"],
        "codebook": codebook_record(decoding),
        "objective_path": state.pop("objective_path_"),
    }


def migrate_aecoc(state: State) -> None:
    """Convert an old AECOCClassifier's class moments to the state that `partial_fit` updates.

    If the model has a solution, also build its density decoder from those moments.
    """
    migrate_solution(state)
    stored, classes_are_fixed = state.pop("_moments"), not state.pop("_more_classes")
    if not stored:
        state["_stream"] = None
        return
    moments = moments_record(stored, stored["means"], stored["scatters"])
    stream = {TAG: "_Stream", "moments": moments, "classes_are_fixed": classes_are_fixed}
    stream |= {"code": None, "design": ""}  # the next batch draws a code
    if solution := state["_solution"]:
        A, present = solution["components"].T, solution["present"]
        seen = {name: values[present] for name, values in stored.items()}
        projected = moments_record(seen, seen["means"] @ A, A.T @ seen["scatters"] @ A)
        density = {"priors": solution["codebook"]["priors"], "alpha": np.mean(state["alpha"])}
        solution["density"] = {TAG: "Density", "moments": projected} | density
        if present.all() and isinstance(state["code"], str):
            stream |= {"code": solution["code"], "design": f"{state['code']} {state['n_columns']}"}
    state["_stream"] = stream


def migrate_search(state: State) -> None:
    """Add the attributes that an AECOCClassifierCV's `cv_results_` imply."""
    migrate_solution(state)
    results = state["cv_results_"]
    state["shrinkage_"] = None
    state["best_index_"] = results["params"].index(state["best_params_"])
    state["n_splits_"] = sum(name.startswith("split") for name in results)


def migrate_ecoc(state: State) -> None:
    """Turn an ECOCClassifier's decoding arrays into a codebook."""
    decoding = state.pop("_decoding")
    state["_codebook"] = codebook_record(decoding)
    state["_temperatures"] = {"coupling": decoding["temperature"]}
    state["_is_from_format_1"] = True


def resume_stream(model: BaseEstimator) -> None:
    """Upgrade an old model saved between `partial_fit` calls, so that it can be solved.

    Fitting one row of weight 0 gives it the code matrix and the settings that it lacks.
    """
    state = vars(model)
    if not state.get("_stream") or state["_solution"]:
        return
    n_features, classes = state["n_features_in_"], state["classes_"]
    names = ["n_components", "random_state", "decoder", "feature_names_in_"]
    saved = {name: state.pop(name) for name in names if name in state}
    d = saved["n_components"] or np.clip(len(classes) - 1, 1, min(n_features, 64))
    state.update(n_components=d, random_state=saved["random_state"] or 0, decoder="coupling")
    model.partial_fit(np.zeros((1, n_features)), classes[:1], sample_weight=0)
    vars(model).update(saved)
