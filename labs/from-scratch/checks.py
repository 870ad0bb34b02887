import warnings

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture

from grader.core.borrowing import by_hand


def own(name):
    """The learner's function. It is given copies, in case it changes them."""
    function = by_hand(name, without=["sklearn.ensemble" if name == "boost" else "sklearn"])
    return lambda *given: function(*(np.copy(one) if np.ndim(one) else one for one in given))


def same(found, expected):
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, 1e-5, 1e-6)


def regression(rng, columns, rows=70):
    X, X_new = rng.uniform(-2, 2, (rows, columns)), rng.uniform(-2, 2, (40, columns))
    return X, 5 + np.sin(2 * X[:, 0]) + X[:, -1] + rng.normal(0, 0.2, rows), X_new


def boosts_alike(data, rounds, rate, depth):
    X, y, X_new = data
    found = own("boost")(X, y, X_new, rounds, rate, depth)
    assert np.shape(found) == (len(X_new),), "Return one prediction for each row of `X_new`."
    model = GradientBoostingRegressor(
        n_estimators=rounds, learning_rate=rate, max_depth=depth, random_state=0
    )
    # Two splits can be equally good, and then a few new rows may land on either side.
    return np.isclose(found, model.fit(X, y).predict(X_new), 1e-5).mean() >= 0.7


@pytest.mark.points(1)
def test_one_tree(rng):
    """boost matches scikit-learn after one round"""
    data = regression(rng, 1)
    assert boosts_alike(data, 1, 1.0, 1), (
        "With one round and a rate of 1, the result is the mean of `y` plus one tree of depth "
        "`depth` that is fitted to the residuals."
    )
    assert boosts_alike(data, 1, 0.25, 2), (
        "Start from the mean of `y`, not from zero. Give the tree `max_depth=depth`, and multiply "
        "its prediction, but not the mean, by `rate`."
    )


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_one_tree")
def test_boosting(rng):
    """boost matches scikit-learn after many rounds"""
    for columns, rounds, depth in [(1, 15, 3), (3, 10, 1)]:
        assert boosts_alike(regression(rng, columns), rounds, rng.uniform(0.1, 0.4), depth), (
            "One round is right, but later ones drift. Fit each tree to what is still unexplained "
            "after all the earlier trees, each of them shrunk by `rate`."
        )


@pytest.mark.points(1)
def test_rbf(rng):
    """rbf matches scikit-learn's kernel"""
    A, B, gamma = rng.normal(size=(4, 3)), rng.normal(size=(6, 3)), rng.uniform(0.2, 0.4)
    found = own("rbf")(A, B, gamma)
    assert np.shape(found) == (4, 6), "Return a row for each row of `A`, a column for each of `B`."
    expected = rbf_kernel(A, B, gamma=gamma)
    assert same(found, expected), (
        "Use the squared distance, summed over the columns, with no square root. Multiply it by "
        "`-gamma` before you take the exponential."
    )


def ridge_is_alike(data, alpha, gamma):
    X, y, X_new = data
    found = own("kernel_ridge")(X, y, X_new, alpha, gamma)
    assert np.shape(found) == (len(X_new),), "Return one prediction for each row of `X_new`."
    return same(found, KernelRidge(alpha=alpha, kernel="rbf", gamma=gamma).fit(X, y).predict(X_new))


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_rbf")
def test_kernel_ridge(rng):
    """kernel_ridge matches scikit-learn"""
    for columns in (1, 3):
        assert ridge_is_alike(regression(rng, columns), *rng.uniform(0.1, 0.8, 2)), (
            "Add `alpha` to the diagonal of the training rows' kernel, and nowhere else. Solve for "
            "`y` as it is, without centring it, and predict with the kernel of `X_new` and `X`."
        )


def mixture(rng, components):
    """Points from overlapping bell curves, and a poor first guess at those curves."""
    centres = 3.0 * np.arange(components)
    x = rng.normal(rng.choice(centres, 150), 1)
    weights = rng.dirichlet(np.full(components, 8))
    return x, weights, centres + rng.uniform(-1, 1, components), rng.uniform(1.2, 2.5, components)


def library_mixture(weights, means, sds, steps=1):
    model = GaussianMixture(
        len(means),
        covariance_type="spherical",
        weights_init=weights,
        means_init=means[:, None],
        precisions_init=sds**-2,
        max_iter=steps,
        tol=0,
        reg_covar=0,
    )
    model.weights_, model.means_, model.precisions_cholesky_ = weights, means[:, None], 1 / sds
    return model


def library_em(x, *start, steps):
    with warnings.catch_warnings(action="ignore"):  # it is not meant to converge
        model = library_mixture(*start, steps).fit(x[:, None])
    return model.weights_, model.means_[:, 0], np.sqrt(model.covariances_)


@pytest.mark.points(1)
def test_e_step(rng):
    """e_step matches scikit-learn's responsibilities"""
    x, *start = mixture(rng, 3)
    found = own("e_step")(x[:5], *start)
    assert np.shape(found) == (5, 3), "Return a row for each point and a column for each component."
    assert same(np.sum(found, axis=1), np.ones(5)), (
        "Each point's responsibilities must add up to 1."
    )
    expected = library_mixture(*start).predict_proba(x[:5, None])
    assert same(found, expected), (
        "A component's claim is its weight times its density. The density divides by the standard "
        "deviation twice: once inside the square, and once in front of the exponential."
    )


@pytest.mark.hidden
@pytest.mark.points(1)
@pytest.mark.after("test_e_step")
def test_far_point(rng):
    """e_step copes with a point that is far from every component"""
    _, *start = mixture(rng, 2)
    x = np.array([1.0, 500.0, -700.0])
    assert same(own("e_step")(x, *start), library_mixture(*start).predict_proba(x[:, None])), (
        "Far from every mean, all the densities round to zero. Work with their logarithms, and "
        "subtract each row's largest before you take the exponential."
    )


@pytest.mark.points(1)
def test_m_step(rng):
    """m_step matches scikit-learn's update"""
    x, *start = mixture(rng, 2)
    found = own("m_step")(x, library_mixture(*start).predict_proba(x[:, None]))
    assert np.shape(found) == (3, 2), "Return (weights, means, sds), with a value per component."
    weights, means, sds = library_em(x, *start, steps=1)
    assert same(found[0], weights), "A weight is the component's mean responsibility."
    assert same(found[1], means), "Divide each weighted sum by that component's own total."
    assert not same(found[2], sds**2), "These are variances. Return their square roots."
    assert same(found[2], sds), (
        "Weight the squared distances from the new mean, and divide by the component's total "
        "responsibility, without subtracting 1."
    )


@pytest.mark.hidden
@pytest.mark.points(1)
@pytest.mark.after("test_e_step", "test_m_step")
def test_em(rng):
    """em matches scikit-learn after several rounds"""
    for components, steps in [(2, 3), (3, 12)]:
        x, *start = mixture(rng, components)
        assert same(own("em")(x, *start, steps), library_em(x, *start, steps=steps)), (
            "Do exactly `steps` rounds of an E step and then an M step. Each round starts from all "
            "three results of the round before."
        )
