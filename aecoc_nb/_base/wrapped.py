"""What a wrapper needs to know about the model inside it."""

from copy import copy
from inspect import signature
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from aecoc_nb._base.types import WeightsLike

Params = dict[str, Any]  # keyword arguments for `fit`


def check_classifier(model: object) -> None:
    is_estimator = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not is_estimator or not is_classifier(model):
        raise ValueError(f"estimator must be a scikit-learn classifier; got {model!r}.")


def get_inner_estimator(model: BaseEstimator) -> BaseEstimator | None:
    """The model that `model` fits copies of, if there is one."""
    return None if isinstance(model, FrozenEstimator) else getattr(model, "estimator", None)


def unfreeze(model: BaseEstimator) -> BaseEstimator:
    return unfreeze(model.estimator) if isinstance(model, FrozenEstimator) else model


def replace_inner_estimator(wrapper: Any, fitted: BaseEstimator) -> Any:
    """A copy of a fitted wrapper, with another model inside."""
    wrapper = copy(wrapper)
    wrapper.estimator_ = fitted
    wrapper.estimator = clone(fitted)  # the one that it was given may be fitted too, and hold rows
    return wrapper


def list_stages(model: BaseEstimator) -> list[BaseEstimator]:
    """All that the rows pass through, in order, ending with the classifier itself."""
    if isinstance(model, Pipeline):
        *first, last = (step for _, step in model.steps)
        return first + list_stages(last)
    inner = get_inner_estimator(model)
    return [model] if inner is None else list_stages(inner)


def is_routing() -> bool:
    return get_config()["enable_metadata_routing"]


def weight_keywords(model: BaseEstimator) -> list[str]:
    """The arguments of `model.fit` that take sample weights."""
    if isinstance(model, Pipeline):
        if not weight_keywords(model.steps[-1][1]):
            return []
        if is_routing():
            return ["sample_weight"]
        return [f"{name}__{key}" for name, step in model.steps for key in weight_keywords(step)]
    parameters = signature(model.fit).parameters.values() if hasattr(model, "fit") else []
    if any(p.name == "sample_weight" for p in parameters):
        return ["sample_weight"]
    passes_on = any(p.kind == p.VAR_KEYWORD for p in parameters) and hasattr(model, "predict")
    inner = get_inner_estimator(model)
    arrives = inner is None or weight_keywords(inner) == ["sample_weight"]
    return ["sample_weight"] if passes_on and arrives else []


def check_takes_weights(model: BaseEstimator) -> None:
    if weight_keywords(model):
        return
    classifier = list_stages(model)[-1]
    if weight_keywords(classifier):
        raise ValueError(
            f"sample_weight and class_weight cannot pass through this {type(model).__name__} to "
            "the pipeline inside it. Make the search the last step of the pipeline, or turn on "
            "metadata routing and request sample_weight for the steps."
        )
    raise ValueError(
        f"{type(classifier).__name__} takes no sample_weight, so sample_weight and class_weight "
        "cannot reach it. Leave them out, or choose another classifier."
    )


def check_keeps_rows(model: BaseEstimator) -> None:
    """Refuse to weight the rows of a model that resamples them."""
    for stage in list_stages(model):
        if hasattr(stage, "fit_resample"):
            raise ValueError(
                f"The sampler {type(stage).__name__} changes the rows, so sample_weight and "
                "class_weight cannot follow them. Use either the sampler or the weights."
            )


def make_weight_params(model: BaseEstimator, weights: WeightsLike) -> Params:
    """The arguments that give `weights` to `model.fit`."""
    check_keeps_rows(model)
    check_takes_weights(model)
    return dict.fromkeys(weight_keywords(model), weights)


def accept_weights(model: BaseEstimator) -> None:
    """Let `model.fit` be handed weights, even if it asked that none be routed to it."""
    can_request = is_routing() and hasattr(model, "set_fit_request")
    if can_request and has_fit_parameter(model, "sample_weight"):
        model.set_fit_request(sample_weight=True)
