"""All that ECOCClassifier and MinimumCostClassifier assume of the classifier that they wrap."""

from copy import copy
from inspect import signature
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import has_fit_parameter

from aecoc_nb._base.types import Model, WeightsLike

Params = dict[str, Any]  # keyword arguments for `fit`


def check_classifier(model: object, name: str = "estimator") -> None:
    """Raise ValueError unless `model` is an instance of a scikit-learn classifier."""
    is_estimator = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not is_estimator or not is_classifier(model):
        raise ValueError(f"{name} must be a scikit-learn classifier; got {model!r}.")


def get_inner_estimator(model: BaseEstimator) -> BaseEstimator | None:
    """Return the estimator that a meta-estimator fits clones of, or None if there is none."""
    return None if isinstance(model, FrozenEstimator) else getattr(model, "estimator", None)


def unfreeze(model: BaseEstimator) -> BaseEstimator:
    """Return the estimator inside a FrozenEstimator, or any other estimator as it is."""
    return unfreeze(model.estimator) if isinstance(model, FrozenEstimator) else model


def unwrap(classifier: BaseEstimator) -> BaseEstimator:
    """Return the fitted `estimator_` inside a meta-estimator, or else the classifier itself."""
    return unfreeze(getattr(classifier, "estimator_", classifier))


def replace_inner_estimator(wrapper: Model, fitted: BaseEstimator) -> Model:
    """Copy a fitted meta-estimator, and put another fitted estimator inside the copy."""
    wrapper = copy(wrapper)
    wrapper.estimator_ = fitted
    wrapper.estimator = clone(fitted)  # the one that it was given may be fitted too, and hold rows
    return wrapper


def list_stages(model: BaseEstimator) -> list[BaseEstimator]:
    """List the estimators that rows pass through in nested pipelines and searches, classifier last."""
    if isinstance(model, Pipeline):
        *first, last = (step for _, step in model.steps)
        return first + list_stages(last)
    inner = get_inner_estimator(model)
    return [model] if inner is None else list_stages(inner)


def is_routing() -> bool:
    """Return whether scikit-learn's metadata routing is turned on."""
    return get_config()["enable_metadata_routing"]


def make_fit_router(model: BaseEstimator, **targets: object) -> MetadataRouter:
    """Route the metadata for `model.fit` to an `estimator`'s `fit`, or to a `splitter`'s `split`."""
    router = MetadataRouter(owner=type(model).__name__).add_self_request(model)
    for name, target in targets.items():
        mapping = MethodMapping().add(caller="fit", callee="split" if name == "splitter" else "fit")
        router.add(method_mapping=mapping, **{name: target})
    return router


def weight_keywords(model: BaseEstimator) -> list[str]:
    """List the keyword arguments through which `model.fit` takes sample weights.

    With metadata routing off, they reach every step of a pipeline that takes them.
    """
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
    """Raise ValueError, with the reason, if sample weights cannot reach a model's classifier."""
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
    """Raise ValueError if a model resamples its rows, so that sample weights cannot follow them."""
    for stage in list_stages(model):
        if hasattr(stage, "fit_resample"):
            raise ValueError(
                f"The sampler {type(stage).__name__} changes the rows, so sample_weight and "
                "class_weight cannot follow them. Use either the sampler or the weights."
            )


def make_weight_params(model: BaseEstimator, weights: WeightsLike) -> Params:
    """Build the keyword arguments that pass sample weights to `model.fit`."""
    check_keeps_rows(model)
    check_takes_weights(model)
    return dict.fromkeys(weight_keywords(model), weights)


def accept_weights(model: BaseEstimator) -> None:
    """Make `model.fit` request sample weights, even if it asked that none be routed to it.

    Class weights reach a learner as sample weights, even one that has declined the user's.
    """
    can_request = is_routing() and hasattr(model, "set_fit_request")
    if can_request and has_fit_parameter(model, "sample_weight"):
        model.set_fit_request(sample_weight=True)
