import pytest


@pytest.mark.points(1)
def test_even_count(student):
    """Private title about an even count"""
    assert student.median([60001, 60003]) == 60002, "Private advice about two middles."
