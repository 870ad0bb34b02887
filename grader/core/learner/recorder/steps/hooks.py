"""Wraps scikit-learn once, so that a listener hears of each split, fit, prediction and score.

With no listener a wrapper only calls through. Classes defined later, by an import or by the
learner, are wrapped as they appear.
"""

import sys
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any, Protocol

from grader.core.learner import off_record

FITS = frozenset({"fit", "partial_fit", "fit_transform", "fit_predict", "fit_resample"})
PREDICTIONS = frozenset({"predict", "predict_proba", "predict_log_proba", "decision_function"})
STAGED = frozenset(f"staged_{name}" for name in (*PREDICTIONS, "score"))
_METHODS = (
    FITS
    | PREDICTIONS
    | STAGED
    | {"transform", "score", "score_samples", "kneighbors", "kneighbors_graph", "radius_neighbors"}
)
_CROSS_VALIDATORS = (
    "cross_val_score",
    "cross_validate",
    "cross_val_predict",
    "validation_curve",
    "learning_curve",
)
# scikit-learn refuses a metric as `scoring=` only if it comes from a module inside its package.
_METRICS = "sklearn.metrics._heard"

Function = Callable[..., Any]
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


class Listener(Protocol):
    def hear(self, topic: str, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        """Make the call, and return its result."""

    def opened(self, path: Any, flags: int) -> None: ...


listener: Listener | None = None
_wrapped_classes: set[type] = set()


def _wrap(function: Function, topic: str) -> Function:
    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if listener is None or off_record.is_on:
            return function(*args, **kwargs)
        return listener.hear(topic, function, args, kwargs)

    return wrapper


def _wrap_function(name: str, topic: str, *modules: Any) -> None:
    wrapper = _wrap(getattr(modules[0], name), topic)
    # So that pickle finds the wrapper, and scikit-learn's own references keep the original.
    wrapper.__module__ = modules[-1].__name__
    for module in modules:
        setattr(module, name, wrapper)


def wrap_class(estimator: type) -> None:
    for owner in estimator.__mro__[:-1]:
        if owner in _wrapped_classes:
            continue
        if owner.__module__ != "__main__":  # a learner's classes must stay collectable
            _wrapped_classes.add(owner)
        elif owner is not estimator:
            continue
        for name in _METHODS & vars(owner).keys():
            member = vars(owner)[name]
            if isinstance(member, FunctionType):
                setattr(owner, name, _wrap(member, name))
            elif isinstance(getattr(member, "fn", None), FunctionType):  # from `available_if`
                member.fn = _wrap(member.fn, name)


def _wrap_family(estimator: Any) -> None:
    wrap_class(estimator)
    for child in estimator.__subclasses__():
        _wrap_family(child)


@cache
def install() -> None:
    from sklearn import metrics, model_selection
    from sklearn.base import BaseEstimator
    from sklearn.model_selection import _search, _split, _validation

    def init_subclass(cls: Any, /, **kwargs: Any) -> None:
        super(BaseEstimator, cls).__init_subclass__(**kwargs)
        wrap_class(cls)

    _wrap_family(BaseEstimator)
    BaseEstimator.__init_subclass__ = classmethod(init_subclass)

    _wrap_function("train_test_split", "split", _split, model_selection)
    splitters: list[Any] = [each for each in vars(_split).values() if isinstance(each, type)]
    for splitter in splitters:
        if isinstance(vars(splitter).get("split"), FunctionType):
            splitter.split = _wrap(splitter.split, "folds")
    for name in _CROSS_VALIDATORS:
        _wrap_function(name, "validation", model_selection)
    _wrap_function("_fit_and_score", "fold", _validation, _search)
    _wrap_function("_fit_and_predict", "fold", _validation)
    for name in metrics.__all__:
        is_score = name.endswith(("_score", "_error", "_loss", "corrcoef", "_deviance"))
        if is_score or name.endswith(("_report", "confusion_matrix", "_curve", "_support")):
            _wrap_function(name, "metric", metrics)
            getattr(metrics, name).__module__ = _METRICS
    sys.modules[_METRICS] = metrics


@cache
def install_file_watch() -> None:
    """An audit hook sees every way of opening a file. It cannot be removed, so it is opt-in."""

    def audit(event: str, args: Arguments) -> None:
        if event == "open" and listener is not None and not off_record.is_on:
            listener.opened(args[0], args[2])

    sys.addaudithook(audit)
