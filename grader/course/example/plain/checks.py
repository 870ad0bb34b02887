"""Ordinary pytest. `student` holds the names that the learner's program defines.

A check's docstring is its title, and an assertion's message is the advice that the learner gets.
"""

import pytest


@pytest.mark.points(2)
def test_accuracy(student):
    """accuracy gives the share of right predictions"""
    share = student.accuracy(["a", "b", "b", "a"], ["a", "b", "a", "a"])
    assert share is not None, "Make accuracy return its result."
    assert share == pytest.approx(0.75), "Count the matches, and divide by the number of labels."


# A hidden check shows its title and advice, but not its code or the values that it compares.
@pytest.mark.hidden
def test_majority(student):
    """majority is the most common training label"""
    assert student.majority == "dry", "Count the labels in y_train, and leave y_test alone."


# `after` holds a check back until others pass, so that one mistake gives one message.
@pytest.mark.hidden
@pytest.mark.after("test_accuracy", "test_majority")
def test_baseline_accuracy(student):
    """baseline_accuracy is the baseline's score on the test days"""
    assert student.baseline_accuracy == pytest.approx(0.4), "Score the baseline on y_test."
