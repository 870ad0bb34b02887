"""Do once, before a snapshot, what the first traced run would otherwise pay for."""

import numpy as np

from grader.core.method.evidence.starter import traced_here

_PROGRAM = """\
import numpy as np
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
X, y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
X_train, X_test, y_train, y_test = train_test_split(X - X.mean(axis=0), y)
cross_val_score(GaussianNB(), X_train, y_train, cv=2)
np.mean(GaussianNB().fit(X_train, y_train).predict(X_test) == y_test)
"""


def warm_up() -> None:
    config = {
        "sources": [],
        "rows": 0,
        "files": [],
        "discovers": True,
        "is_first": True,
    }
    traced_here(_PROGRAM, {}, config | {"keeps_going": False, "replays": False, "memo": "keep"})
    np.percentile(np.arange(9), 50)
