"""In a run whose output nobody sees, a plot that is a statement of its own is not drawn."""

from types import FunctionType, ModuleType
from typing import Any

from grader.core.learner.recorder.content import is_indexed
from grader.core.learner.recorder.taps import Site

_PLOTTERS = ("matplotlib.", "seaborn.", "pandas.plotting.")
_FRAME_PLOTS = ("plot", "hist", "boxplot")


class _Undrawn:
    def __getattr__(self, name: str) -> "_Undrawn":
        return self

    def __call__(self, *arguments: Any, **options: Any) -> None:
        return None


def unless_a_plot(site: Site, receiver: Any) -> Any:
    """A call's receiver or function, or something that does nothing in its place."""
    if isinstance(receiver, ModuleType | FunctionType):
        home = receiver.__name__ if isinstance(receiver, ModuleType) else receiver.__module__
    elif is_indexed(receiver):
        return _Undrawn() if site.name in _FRAME_PLOTS else receiver
    else:
        home = type(receiver).__module__
    return _Undrawn() if f"{home}.".startswith(_PLOTTERS) else receiver
