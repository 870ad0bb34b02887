"""Checks in private/ are never published. Only `foldlab grade` runs them."""

import pytest


@pytest.mark.after("test_accuracy")
def test_accuracy_on_other_labels(student):
    """accuracy works on labels that the learner has not seen"""
    share = student.accuracy([3, 1, 4, 1, 5], [3, 0, 0, 0, 0])
    assert share == pytest.approx(0.2), "Compute the share from the two arguments."
