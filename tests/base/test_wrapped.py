"""How sample weights reach a classifier inside pipelines and searches."""

import pytest
from sklearn import config_context
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from aecoc_nb._base.wrapped import accept_weights, check_classifier, list_stages, make_weight_params

SCALER, RIDGE = StandardScaler(), RidgeClassifier()
PIPELINE = make_pipeline(Normalizer(), SCALER, RIDGE)


def test_the_stages_end_with_the_classifier():
    assert list_stages(GridSearchCV(PIPELINE, {}))[1:] == [SCALER, RIDGE]


def test_a_transformer_is_not_a_classifier():
    with pytest.raises(ValueError, match="must be a scikit-learn classifier"):
        check_classifier(SCALER)


def test_weights_reach_every_step_that_takes_them():
    keywords = ["standardscaler__sample_weight", "ridgeclassifier__sample_weight"]
    assert list(make_weight_params(PIPELINE, [1, 2])) == keywords
    assert make_weight_params(GridSearchCV(RIDGE, {}), [1, 2]) == {"sample_weight": [1, 2]}


@pytest.mark.parametrize(
    ("model", "reason"),
    [(GridSearchCV(PIPELINE, {}), "last step"), (KNeighborsClassifier(), "takes no sample_weight")],
)
def test_weights_that_cannot_arrive_are_refused(model, reason):
    with pytest.raises(ValueError, match=reason):
        make_weight_params(model, [1, 2])


def test_a_learner_that_declined_weights_can_be_given_class_weights():
    with config_context(enable_metadata_routing=True):
        learner = RidgeClassifier().set_fit_request(sample_weight=False)
        accept_weights(learner)
    assert learner.get_metadata_routing().fit.requests["sample_weight"] is True
