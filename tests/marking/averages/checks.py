import pytest


@pytest.mark.points(2)
def test_mean(student):
    """mean adds up and divides"""
    assert student.mean([1, 2, 6]) == 3, "Divide the sum by the count."


@pytest.mark.hidden
@pytest.mark.points(3)
def test_median(student):
    """median finds the middle"""
    hidden_values = [90417, 1, 70123]
    assert student.median(hidden_values) == 70123, "Sort the values first."
