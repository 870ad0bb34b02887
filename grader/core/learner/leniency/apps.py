"""A Streamlit app runs as it does when its page is first opened, but with its buttons pressed.

Of a menu's pages, it opens the one that evaluates a model.
"""

import re
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from grader.core.learner.leniency.charts import Chart


def stand_ins(code: str, note: Callable[[str], None]) -> dict[str, ModuleType]:
    if "streamlit" not in code:
        return {}
    page = _Page(code)

    def part(name: str) -> Any:
        found = getattr(page, name)
        note("streamlit is missing, so each widget gave one fixed answer")
        return found

    module = ModuleType("streamlit")
    vars(module).update(__path__=[], __getattr__=part)
    return {"streamlit": module}


class _State(dict[str, Any]):
    __setattr__ = dict.__setitem__

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class _Page(Chart):
    """Any part of the page, such as the sidebar or a column, has every widget."""

    def __init__(self, code: str) -> None:
        self.session_state, self._code = _State(), code

    def __enter__(self) -> "_Page":
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def columns(self, spec: Any, **_: Any) -> list["_Page"]:
        return [self] * (spec if isinstance(spec, int) else len(spec))

    def selectbox(self, label: str, options: Iterable[Any], index: int = 0, **_: Any) -> Any:
        options = list(options)
        return next(filter(self._leads_to_a_model, options), options[index or 0])

    def _leads_to_a_model(self, option: Any) -> bool:
        """Whether the block under an `if` that asks for it fits one."""
        test = rf"""^( *)(?:el)?if [^\n]*== *["']{re.escape(str(option))}["'].*\n"""
        blocks = re.finditer(test + r"(?:\1 .*\n| *\n)*", self._code + "\n", re.MULTILINE)
        return any(re.search(r"\.fit\(|cross_val", block[0]) for block in blocks)

    def select_slider(self, label: str, options: Iterable[Any], value: Any = None, **_: Any) -> Any:
        return next(iter(options)) if value is None else value

    def multiselect(
        self, label: str, options: Iterable[Any], default: Any = None, **_: Any
    ) -> list[Any]:
        chosen = options if default is None else default
        return [chosen] if isinstance(chosen, str) else list(chosen)

    def slider(
        self,
        label: str,
        min_value: Any = None,
        max_value: Any = None,
        value: Any = None,
        *_: Any,
        **__: Any,
    ) -> Any:
        return next(each for each in (value, min_value, 1) if each is not None)

    def text_input(self, label: str, value: str = "", *_: Any, **__: Any) -> str:
        return value or "1"

    def checkbox(self, label: str, value: bool = True, **_: Any) -> bool:
        return value

    def file_uploader(self, *_: Any, **__: Any) -> None:
        return None

    def cache(self, function: Any = None, **_: Any) -> Any:
        return function or self.cache

    def stop(self) -> None:
        raise SystemExit

    tabs, radio, number_input, text_area = columns, selectbox, slider, text_input
    toggle = checkbox
    cache_data = cache_resource = cache
