"""Loops, lists and a tree of its own."""

import math
import numpy as np


def grow(X, r, depth):
    best = None
    for column in range(X.shape[1] if depth else 0):
        values = np.unique(X[:, column])
        for cut in (values[1:] + values[:-1]) / 2:
            left = X[:, column] <= cut
            gain = r[left].sum() ** 2 / left.sum() + r[~left].sum() ** 2 / (~left).sum()
            if best is None or gain > best[0]:
                best = gain, column, cut, left
    if best is None:
        return lambda row: r.mean()
    _, column, cut, left = best
    low, high = grow(X[left], r[left], depth - 1), grow(X[~left], r[~left], depth - 1)
    return lambda row: low(row) if row[column] <= cut else high(row)


def boost(X, y, X_new, rounds, rate, depth):
    trees, left = [], y - y.mean()
    for _ in range(rounds):
        trees.append(grow(X, left, depth))
        left = left - rate * np.array([trees[-1](row) for row in X])
    return [y.mean() + rate * sum(tree(row) for tree in trees) for row in X_new]


def rbf(A, B, gamma):
    return [[math.exp(-gamma * math.dist(a, b) ** 2) for b in B] for a in A]


def kernel_ridge(X, y, X_new, alpha, gamma):
    inverse = np.linalg.inv(np.array(rbf(X, X, gamma)) + np.diag([alpha] * len(y)))
    return np.array(rbf(X_new, X, gamma)) @ inverse @ y


def e_step(x, weights, means, sds):
    rows = []
    for point in x:
        parts = zip(weights, means, sds, strict=True)
        logs = [math.log(w / s) - (point - m) ** 2 / 2 / s**2 for w, m, s in parts]
        claims = [math.exp(one - max(logs)) for one in logs]
        rows.append([claim / sum(claims) for claim in claims])
    return rows


def m_step(x, responsibilities):
    shares = np.transpose(responsibilities)
    means = [np.average(x, weights=some) for some in shares]
    return (
        [some.mean() for some in shares],
        means,
        [np.cov(x, aweights=some, ddof=0) ** 0.5 for some in shares],
    )


def em(x, weights, means, sds, steps):
    for _ in range(steps):
        weights[:], means[:], sds[:] = m_step(x, e_step(x, weights, means, sds))
    return [weights, means, sds]
