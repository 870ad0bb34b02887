"""Wrap scikit-learn once, so that a listener hears of each split, fit, prediction and score.

With no listener a wrapper only calls through. Classes defined later, by an import or by the
learner, are wrapped as they appear.
"""

import sys
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any, Protocol

FITS = frozenset({"fit", "partial_fit", "fit_transform", "fit_predict"})
PREDICTIONS = frozenset({"predict", "predict_proba", "predict_log_proba", "decision_function"})
_OTHER_USES = frozenset(
    {
        "transform",
        "score",
        "score_samples",
        "kneighbors",
        "kneighbors_graph",
        "radius_neighbors",
        "staged_predict",
        "staged_predict_proba",
        "staged_decision_function",
        "staged_score",
        "predict_joint_log_proba",
    }
)
_CROSS_VALIDATORS = (
    "cross_validate",
    "cross_val_predict",
    "validation_curve",
    "learning_curve",
    "permutation_test_score",
)

Function = Callable[..., Any]
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


class Listener(Protocol):
    def hear(self, topic: str, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        """Make the call, and return its result."""


listener: Listener | None = None
_wrapped_classes: set[type] = set()


def _wrap(function: Function, topic: str) -> Function:
    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if listener is None:
            return function(*args, **kwargs)
        return listener.hear(topic, function, args, kwargs)

    return wrapper


def _wrap_function(name: str, topic: str, *modules: Any) -> None:
    wrapper = _wrap(getattr(modules[0], name), topic)
    # So that pickle finds the wrapper, and scikit-learn's own references keep the original.
    wrapper.__module__ = getattr(modules[-1], "__module__", modules[-1].__name__)
    for module in modules:
        setattr(module, name, wrapper)


def _wrap_class(estimator: type) -> None:
    for owner in estimator.__mro__[:-1]:
        if owner in _wrapped_classes:
            continue
        if owner.__module__.startswith("sklearn."):  # a learner's classes must stay collectable
            _wrapped_classes.add(owner)
        elif owner is not estimator:
            continue
        # A search is heard through the fits that it makes.
        is_search = owner.__name__ in ("BaseSearchCV", "BaseSuccessiveHalving")
        for name in ({"fit"} if is_search else FITS | PREDICTIONS | _OTHER_USES) & vars(
            owner
        ).keys():
            member = vars(owner)[name]
            topic = "cross_validation" if is_search else name
            if isinstance(member, FunctionType):
                setattr(owner, name, _wrap(member, topic))
            elif isinstance(getattr(member, "fn", None), FunctionType):  # from `available_if`
                member.fn = _wrap(member.fn, topic)


def _wrap_family(estimator: Any) -> None:
    _wrap_class(estimator)
    for child in estimator.__subclasses__():
        _wrap_family(child)


@cache
def install() -> None:
    from sklearn import metrics, model_selection
    from sklearn.base import BaseEstimator
    from sklearn.model_selection import _search, _split, _validation

    def init_subclass(cls: Any, /, **kwargs: Any) -> None:
        super(BaseEstimator, cls).__init_subclass__(**kwargs)
        _wrap_class(cls)

    _wrap_family(BaseEstimator)
    BaseEstimator.__init_subclass__ = classmethod(init_subclass)

    _wrap_function("train_test_split", "split", _split, model_selection)
    _wrap_function("split", "folds", _split.BaseCrossValidator)
    for name in _CROSS_VALIDATORS:
        _wrap_function(name, "cross_validation", _validation, model_selection)
    _wrap_function("_fit_and_score", "candidate", _validation, _search)
    _wrap_function("_score", "scorer", _validation)
    for name in metrics.__all__:
        if name.endswith(("_score", "_error", "_loss", "corrcoef")):
            _wrap_function(name, "metric", metrics)


@cache
def install_loader(name: str) -> None:
    from sklearn import datasets

    _wrap_function(name, "load", datasets)


@cache
def install_file_watch() -> None:
    """An audit hook sees every way of opening a file. It cannot be removed, so it is opt-in."""

    def audit(event: str, args: Arguments) -> None:
        if event == "open" and listener is not None:
            listener.hear("open", lambda *_: None, args, {})

    sys.addaudithook(audit)
