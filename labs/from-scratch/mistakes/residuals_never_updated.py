# fails: test_boosting
import numpy as np
from sklearn.tree import DecisionTreeRegressor


def boost(X, y, X_new, rounds, rate, depth):
    residuals = y - y.mean()
    trees = [DecisionTreeRegressor(max_depth=depth).fit(X, residuals) for _ in range(rounds)]
    return y.mean() + rate * np.sum([tree.predict(X_new) for tree in trees], axis=0)
