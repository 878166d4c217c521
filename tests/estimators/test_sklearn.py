"""scikit-learn's own estimator checks, with no expected failures."""

import pytest
from examples import ESTIMATORS
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import estimator_checks

from aecoc_nb import (
    AECOCClassifier,
    AECOCClassifierCV,
    AnnealedLinearClassifier,
    AnnealedPrototypeClassifier,
    AutoAECOCClassifier,
)

VARIANTS = [
    AECOCClassifier(trace_weight=1, decoder="loss_weighted", code="one_vs_all"),
    AECOCClassifier(code="adaptive", pooling=1),
    AnnealedLinearClassifier(penalty="l1", alpha=0.01, temperature=1),
    AnnealedPrototypeClassifier(n_components=1, temperature=1),
    AutoAECOCClassifier(members=["ridge", GaussianNB()], class_weight="macro_f1"),
]
# The search at its defaults is checked once. With its other decoder, a short search will do.
SHORT_SEARCH = AECOCClassifierCV(alphas=[0.1, 1], poolings=0, cv=2, decoder="coupling")
QUICK = [e for e in ESTIMATORS if not isinstance(e, AECOCClassifierCV)]


@estimator_checks.parametrize_with_checks([*QUICK, AECOCClassifierCV(), SHORT_SEARCH, *VARIANTS])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_weights_are_repeats_with_a_tuned_l1_penalty():
    model = AnnealedLinearClassifier(penalty="l1")
    estimator_checks.check_sample_weight_equivalence_on_sparse_data(type(model).__name__, model)


def test_column_names(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "transformer", [e for e in [*QUICK, SHORT_SEARCH] if hasattr(e, "transform")], ids=str
)
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_output_names(transformer, check):
    getattr(estimator_checks, check)(type(transformer).__name__, transformer)
