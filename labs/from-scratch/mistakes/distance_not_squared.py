# fails: test_rbf
import numpy as np


def rbf(A, B, gamma):
    return np.exp(-gamma * np.linalg.norm(A[:, None] - B, axis=2))
