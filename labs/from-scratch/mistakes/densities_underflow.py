# fails: test_far_point
import numpy as np


def e_step(x, weights, means, sds):
    claims = weights / sds * np.exp(-0.5 * ((x[:, None] - means) / sds) ** 2)
    return claims / claims.sum(axis=1, keepdims=True)
