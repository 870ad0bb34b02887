# fails: test_kernel_ridge
import numpy as np


def rbf(A, B, gamma):
    return np.exp(-gamma * np.linalg.norm(A[:, None] - B, axis=2) ** 2)


def kernel_ridge(X, y, X_new, alpha, gamma):
    return rbf(X_new, X, gamma) @ np.linalg.lstsq(rbf(X, X, gamma) + alpha, y)[0]
