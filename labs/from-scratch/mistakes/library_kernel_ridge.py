# fails: test_kernel_ridge
import numpy as np
from sklearn.kernel_ridge import KernelRidge


def rbf(A, B, gamma):
    return np.exp(-gamma * np.linalg.norm(A[:, None] - B, axis=2) ** 2)


def kernel_ridge(X, y, X_new, alpha, gamma):
    model = KernelRidge(alpha=alpha, kernel="precomputed").fit(rbf(X, X, gamma), y)
    return model.predict(rbf(X_new, X, gamma))
