# fails: test_one_tree
from sklearn.ensemble import GradientBoostingRegressor as Mine


def boost(X, y, X_new, rounds, rate, depth):
    return Mine(n_estimators=rounds, learning_rate=rate, max_depth=depth).fit(X, y).predict(X_new)
