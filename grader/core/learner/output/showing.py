"""Shows values as a notebook does: figures, tables and text. It imports no library for that."""

import base64
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from grader.core.learner.global_state import Patches
from grader.core.learner.output.console import MAX_DISPLAYS, Console
from grader.core.learner.output.diagram import diagram
from grader.core.learner.output.tables import MAX_CELL, table
from grader.core.protocol import ImageOutput

_MAX_PIXELS, _MAX_INSPECTED = 1800, 5000
NO_IMAGE: ImageOutput = {"type": "image", "png": "", "alt": ""}


class Media:
    """One of IPython's display classes, such as `HTML`. It is shown as its text."""

    def __init__(self, data: object = "", *_: object, **options: object) -> None:
        self.data = options.get("filename") or options.get("url") or data

    def __repr__(self) -> str:
        return f"<{len(self.data)} bytes>" if isinstance(self.data, bytes) else str(self.data)


class Markdown(Media):
    """The page draws this one."""


class Screen:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.figures: list[Any] = []
        self.draws_diagrams = self.shows_inspections = False
        self.unrendered: list[Any] | None = None
        """While this is a list, figures wait in it, and the output gets NO_IMAGE for each."""

    def adapt_pyplot(self, pyplot: Any, patches: Patches) -> None:
        patches.set(pyplot, "show", lambda *_, **__: self.show_open_figures())
        patches.set(pyplot, "pause", lambda *_, **__: None)
        patches.set(pyplot.Figure, "show", lambda figure, *_, **__: self._show_figure(figure))

    def display(
        self, *values: object, display_id: object = None, **_: object
    ) -> "DisplayHandle | None":
        for value in values:
            if _is(value, "matplotlib.figure", "Figure"):
                self._show_figure(value)
            elif show := self._rich_display(value):
                show()
            elif self._console.is_read:
                self._console.write("stdout", f"{value!r}\n")
        return DisplayHandle(self, display_id) if display_id else None

    def show_result(self, value: object) -> None:
        """Show a cell's last expression, unless it is the artist that a plotting call returned."""
        if _is(value, "matplotlib.figure", "Figure") or not (value is None or is_drawing(value)):
            self.display(value)

    def show_inspection(self, code: str, value: object) -> None:
        """Jupyter would not have shown it, so a value that cannot be shown is no error."""
        with suppress(Exception):
            show = self._rich_display(value)
            text = "" if show else repr(value)
            text = text[:_MAX_INSPECTED] + "…" * (len(text) > _MAX_INSPECTED)
            self._console.display(
                lambda: {"type": "value", "code": code[:MAX_CELL], "text": text}, is_large=False
            )
            if show:
                show()

    def show_open_figures(self) -> None:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):
            for _, manager in sorted(helpers.Gcf.figs.items()):
                self._show_figure(manager.canvas.figure)

    def close_figures(self) -> None:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):
            helpers.Gcf.destroy_all()

    def _rich_display(self, value: object) -> Callable[[], None] | None:
        if _is(value, "pandas.io.formats.style", "Styler"):
            value = vars(value)["data"]
        if _is(value, "pandas", "DataFrame"):
            return partial(self._console.display, partial(table, value))
        if isinstance(value, Markdown):
            return partial(self._console.write, "markdown", f"{value!r}\n")
        if self.draws_diagrams and _is(value, "sklearn.base", "BaseEstimator"):
            return partial(self._show_estimator, value)
        return None

    def _show_estimator(self, estimator: object) -> None:
        try:
            self._console.display(partial(diagram, estimator))
        except Exception:  # It was put together wrongly, which only `fit` should complain of.
            self._console.write("stdout", f"{estimator!r}\n")

    def _show_figure(self, figure: Any) -> None:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):
            helpers.Gcf.destroy_fig(figure)
        if figure.axes or figure.texts or figure.images:
            if figure not in self.figures and len(self.figures) < MAX_DISPLAYS:
                self.figures.append(figure)
            self._console.display(lambda: self._image_or_gap(figure))

    def _image_or_gap(self, figure: Any) -> ImageOutput:
        if self.unrendered is None:
            return image(figure)
        self.unrendered.append(figure)
        return NO_IMAGE


class DisplayHandle:
    """An update is shown below the earlier output, and not in its place."""

    def __init__(self, screen: Screen, display_id: object = None) -> None:
        self._screen, self.display_id = screen, display_id

    def __repr__(self) -> str:
        return "<DisplayHandle>"

    def update(self, value: object, **_: object) -> None:
        self._screen.display(value)

    display = update


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_drawing(value: Any) -> bool:
    """Whether it is a part of a plot, or holds some."""
    if type(value) in (list, tuple):
        return any(_is_artist(each) or (type(each) is list and _has_artist(each)) for each in value)
    if _is(value, "numpy", "ndarray") and value.dtype == object:
        return _has_artist(value.ravel())
    return _is_artist(value)


def _has_artist(values: Any) -> bool:
    return any(map(_is_artist, values[:1]))


def _is_artist(value: object) -> bool:
    module = str(type(value).__module__)
    return module.startswith(("matplotlib.", "mpl_toolkits.", "seaborn.")) or "._plot" in module


def image(figure: Any) -> ImageOutput:
    png = io.BytesIO()
    dpi = min(figure.dpi, _MAX_PIXELS / max(figure.get_size_inches()))
    figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
    words = [figure.get_suptitle()]
    for axes in figure.axes:
        words += [axes.get_title(), axes.get_xlabel(), axes.get_ylabel()]
    alt = ", ".join(dict.fromkeys(filter(None, words)))[:500]
    return {"type": "image", "png": base64.b64encode(png.getvalue()).decode(), "alt": alt}
