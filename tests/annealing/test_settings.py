"""The settings that the annealed estimators pass to the functions that fit them."""

import doctest
from dataclasses import fields

import pytest

from aecoc_nb import annealing, prototypes
from aecoc_nb._annealing.prototype_fit import PrototypeSettings
from aecoc_nb._annealing.schedule import LinearSettings


@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        (annealing.AnnealedLinearClassifier(), LinearSettings),
        (prototypes.AnnealedPrototypeClassifier(), PrototypeSettings),
    ],
)
def test_every_parameter_reaches_the_settings(estimator, settings):
    assert {field.name for field in fields(settings)} == estimator.get_params().keys()


def test_a_subclass_may_add_parameters():
    class Named(annealing.AnnealedLinearClassifier):
        def __init__(self, name="mine"):
            super().__init__(temperature=0.5)
            self.name = name

    assert Named().fit([[0], [1], [2], [3]], [0, 0, 1, 1]).temperature_ == 0.5


@pytest.mark.parametrize("module", [annealing, prototypes])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0 and failed == 0
