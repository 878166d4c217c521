"""Store scikit-learn's LDA and logistic regression as plain coefficients."""

# An object of scikit-learn's may not open under another version of it. Both of these predict the
# softmax of linear scores, so either comes back as a logistic regression with the same coefficients.

from copy import copy

from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from aecoc_nb._base.types import State
from aecoc_nb._base.wrapped import replace_inner_estimator, unwrap


def is_linear_model(classifier: BaseEstimator) -> bool:
    """Return whether a classifier is scikit-learn's LDA or logistic regression."""
    return type(classifier) in (LinearDiscriminantAnalysis, LogisticRegression)


def store_linear_model(classifier: BaseEstimator) -> BaseEstimator | State:
    """Replace an LDA or a logistic regression, alone or in a wrapper, by a dict of its coefficients."""
    inner = unwrap(classifier)
    if not is_linear_model(inner):
        return classifier
    coefficients = {"coef": inner.coef_, "intercept": inner.intercept_, "classes": inner.classes_}
    if inner is classifier:
        return coefficients
    wrapper = copy(classifier)
    wrapper.estimator, wrapper.estimator_ = None, coefficients
    return wrapper


def restore_linear_model(stored: BaseEstimator | State) -> BaseEstimator:
    """Replace a dict of coefficients, alone or in a wrapper, by a logistic regression."""
    inner = unwrap(stored)
    if not isinstance(inner, dict):
        return stored
    linear = LogisticRegression()
    linear.coef_ = inner["coef"]
    linear.intercept_ = inner["intercept"]
    linear.classes_ = inner["classes"]
    linear.n_features_in_ = linear.coef_.shape[1]
    return linear if inner is stored else replace_inner_estimator(stored, linear)
