import numpy as np
import pytest
from checks import boosts_alike, library_em, mixture, own, regression, ridge_is_alike, same


@pytest.mark.points(1)
@pytest.mark.after("test_boosting", "test_kernel_ridge")
def test_awkward_regressions(rng):
    """Both regressors cope with whole-number targets and repeated rows"""
    X, y, X_new = regression(rng, 1, rows=30)
    data = X.repeat(2, axis=0), np.rint(10 * y).astype(int).repeat(2), X_new
    assert boosts_alike(data, 8, 0.5, 2), (
        "`boost` goes wrong when `y` holds integers. Keep its running predictions as floats."
    )
    assert ridge_is_alike(data, 0.01, 2.0), (
        "`kernel_ridge` goes wrong when `y` holds integers and rows repeat."
    )


@pytest.mark.points(1)
@pytest.mark.after("test_em")
def test_other_mixtures(rng):
    """em copes with one component, with five, and with other units"""
    for components, unit in [(1, 1), (5, 1000)]:
        x, weights, means, sds = mixture(rng, components)
        x, start = unit * x, (weights, unit * means, unit * sds)
        assert same(own("em")(x, *start, 6), library_em(x, *start, steps=6)), (
            "`em` should work for any number of components, and at any scale."
        )
