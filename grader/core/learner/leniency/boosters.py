"""Where XGBoost, LightGBM or CatBoost cannot be had, a decision tree takes its models' place.

An audit asks which rows a model saw, and that does not depend on what kind of model it is.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Self

_PREFIXES = {"xgboost": "XGB", "lightgbm": "LGBM", "catboost": "CatBoost"}


def stand_ins(code: str, on_fit: Callable[[str], None]) -> dict[str, ModuleType]:
    """`on_fit` is told what did not run, so that the report can say so."""
    modules = {}
    for package, prefix in _PREFIXES.items():
        if package in code and package not in sys.modules and not find_spec(package):
            module = modules[package] = modules[f"{package}.sklearn"] = ModuleType(package)
            vars(module).update(_models(package, prefix, on_fit), __path__=[])
    return modules


def _models(package: str, prefix: str, on_fit: Callable[[str], None]) -> dict[str, type]:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    class Booster(BaseEstimator):  # type: ignore[misc]
        def __init__(self, **settings: Any) -> None:
            self.settings = settings

        @classmethod
        def _get_param_names(cls) -> list[str]:
            return ["settings"]

        def get_params(self, deep: bool = True) -> dict[str, Any]:
            return dict(self.settings)

        def set_params(self, **settings: Any) -> Self:
            self.settings = self.settings | settings
            return self

        def fit(self, X: Any, y: Any, **_: Any) -> Self:
            on_fit(f"{package} is missing, so a decision tree ran in its place")
            kind = DecisionTreeClassifier if is_classifier(self) else DecisionTreeRegressor
            self.tree_ = kind(max_depth=6, random_state=0).fit(X, y)
            self.classes_ = getattr(self.tree_, "classes_", None)
            self.feature_importances_ = self.tree_.feature_importances_
            return self

        def predict(self, X: Any) -> Any:
            return self.tree_.predict(X)

        def predict_proba(self, X: Any) -> Any:
            return self.tree_.predict_proba(X)

    mixins = {f"{prefix}Classifier": ClassifierMixin, f"{prefix}Regressor": RegressorMixin}
    mixins |= {name.replace("XGB", "XGBRF"): mixin for name, mixin in mixins.items()}
    return {
        name: type(name, (mixin, Booster), {"__module__": package})
        for name, mixin in mixins.items()
    }
