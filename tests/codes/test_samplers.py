"""ECOCClassifier with imbalanced-learn's samplers inside its learner."""

import numpy as np
import pytest
from examples import blobs
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from aecoc_nb import ECOCClassifier

make_pipeline = pytest.importorskip("imblearn.pipeline").make_pipeline
SMOTE = pytest.importorskip("imblearn.over_sampling").SMOTE
RandomUnderSampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler

X, Y = blobs()
WEIGHTS = 1.0 + np.arange(len(Y)) % 3


@pytest.mark.parametrize("code", ["one_vs_one", "decoc", "forest", "ecoc_one"])
def test_a_sampler_in_the_learner(code):
    iris = load_iris(return_X_y=True)
    learner = make_pipeline(StandardScaler(), SMOTE(k_neighbors=2), LogisticRegression())
    assert ECOCClassifier(learner, code=code, random_state=0).fit(*iris).score(*iris) > 0.9


def test_a_strategy_that_names_classes_is_warned_of():
    learner = make_pipeline(RandomUnderSampler(sampling_strategy={0: 5}), SVC())
    with pytest.warns(UserWarning, match="ECOCClassifier's own class_weight") as caught:
        ECOCClassifier(learner).fit(X, Y)
    assert [warning.filename for warning in caught] == [__file__]


def test_weights_that_cannot_reach_the_learner_name_the_sampler():
    pipeline = make_pipeline(SMOTE(), LogisticRegression())
    for learner in (pipeline, GridSearchCV(pipeline, {})):
        with pytest.raises(ValueError, match="SMOTE changes the rows"):
            ECOCClassifier(learner, class_weight={0: 3}).fit(X, Y)


@config_context(enable_metadata_routing=True)
def test_routing_takes_weights_past_a_sampler():
    last = LogisticRegression(C=10).set_fit_request(sample_weight=True)
    model = ECOCClassifier(make_pipeline(SMOTE(), last), random_state=0)
    with pytest.raises(ValueError, match="SMOTE changes the rows"):
        model.fit(X, Y, WEIGHTS)
    last.set_fit_request(sample_weight=False)
    assert_allclose(model.fit(X, Y, WEIGHTS).learner_scores(X), model.fit(X, Y).learner_scores(X))
