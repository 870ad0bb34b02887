"""Do once, before a snapshot, what the first traced run would otherwise pay for."""

import warnings

import numpy as np

from grader.core.method.recorder import recording


def warm_up() -> None:
    from sklearn.model_selection import cross_val_score
    from sklearn.naive_bayes import GaussianNB

    features = np.random.default_rng(0).normal(size=(40, 2))
    labels = np.arange(40) % 2
    config = {
        "role": "fresh",
        "tables": [features.astype(np.float32)],
        "labels": [labels],
        "loaders": [],
        "supplied": {},
        "files": [],
        "watched": [],
    }
    with warnings.catch_warnings(action="ignore"), recording(config, {}):
        cross_val_score(GaussianNB(), 2 * features, labels, cv=2)
    np.percentile(features, 50)
