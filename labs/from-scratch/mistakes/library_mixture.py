# fails: test_em
import numpy as np
from sklearn.mixture import GaussianMixture


def e_step(x, weights, means, sds):
    claims = weights / sds * np.exp(-0.5 * ((x[:, None] - means) / sds) ** 2)
    return claims / claims.sum(axis=1, keepdims=True)


def m_step(x, responsibilities):
    means = np.array([np.average(x, weights=shares) for shares in responsibilities.T])
    variances = np.average((x[:, None] - means) ** 2, axis=0, weights=responsibilities)
    return responsibilities.mean(axis=0), means, np.sqrt(variances)


def em(x, weights, means, sds, steps):
    model = GaussianMixture(len(means), covariance_type="spherical", max_iter=steps, tol=0)
    model.set_params(weights_init=weights, means_init=means[:, None], precisions_init=sds**-2)
    model.fit(x[:, None])
    return model.weights_, model.means_.ravel(), np.sqrt(model.covariances_)
