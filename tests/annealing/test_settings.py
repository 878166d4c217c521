"""The annealed estimators can be subclassed, and their examples run."""

import doctest

import pytest

from aecoc_nb import annealing, prototypes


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
