# fails: test_m_step
import numpy as np


def m_step(x, responsibilities):
    means = np.array([np.average(x, weights=shares) for shares in responsibilities.T])
    variances = np.average((x[:, None] - means) ** 2, axis=0, weights=responsibilities)
    return responsibilities.mean(axis=0), means, variances
