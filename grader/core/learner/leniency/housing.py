"""The two housing tables of many courses are gone or need a download. Made-up ones stand in."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.core.learner.global_state import Patches

_BOSTON = "CRIM ZN INDUS CHAS NOX RM AGE DIS RAD TAX PTRATIO B LSTAT"
_CALIFORNIA = "MedInc HouseAge AveRooms AveBedrms Population AveOccup Latitude Longitude"
_TABLES = {
    "load_boston": (_BOSTON, "MEDV", 506),
    "fetch_california_housing": (_CALIFORNIA, "MedHouseVal", 2000),
}


def adapt(datasets: Any, patches: Patches, note: Callable[[str], None]) -> None:
    for name in _TABLES:
        patches.set(datasets, name, _loader(name, note))


def _loader(name: str, note: Callable[[str], None]) -> Callable[..., Any]:
    columns, target, size = _TABLES[name]

    def load(*, return_X_y: bool = False, as_frame: bool = False, **_: Any) -> Any:
        import pandas as pd
        from sklearn.utils import Bunch

        note(f"the data of {name} is missing, so made-up numbers took its place")
        rng, names = np.random.default_rng(0), columns.split()
        X: Any = rng.gamma(4, size=(size, len(names)))
        y: Any = X.mean(axis=1) + rng.uniform(size=size)
        frame = None
        if as_frame:
            X, y = pd.DataFrame(X, columns=names), pd.Series(y, name=target)
            frame = X.join(y)
        labels = {"feature_names": names, "target_names": [target], "DESCR": ""}
        return (X, y) if return_X_y else Bunch(data=X, target=y, frame=frame, **labels)

    load.__name__ = name  # the recorder knows a loader by its name
    return load
