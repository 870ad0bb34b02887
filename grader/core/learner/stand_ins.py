"""Stand-ins for modules that notebooks import: IPython, Colab, Otter and nose."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.core.learner.shell import Shell
from grader.core.learner.showing import Screen
from grader.core.learner.source import FILENAME


class _Rich:
    """Markup is only ever shown as its text."""

    def __init__(self, data: object = "", *_: object, **__: object) -> None:
        self.data = data

    def __repr__(self) -> str:
        return str(self.data)


class _OtterNotebook:
    """Does nothing. An imported lab runs its own copy of a test where the program calls `check`."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    check = check_all = export = to_pdf = run_plugin = add_plugin_files = __init__


def stand_in_modules(
    code: str, shell: Shell, screen: Screen, files: Mapping[str, bytes]
) -> dict[str, ModuleType]:
    def nothing(*_: object, **__: object) -> None:
        pass

    # Libraries call this too, and must not take the run for a real notebook.
    def get_ipython() -> Shell | None:
        return shell if sys._getframe(1).f_code.co_filename == FILENAME else None

    def upload(*_: object, **__: object) -> dict[str, bytes]:
        return {Path(name).name: content for name, content in files.items()}

    contents: dict[str, dict[str, Any]] = {}
    if "IPython" in code:
        rich = ("HTML", "Markdown", "Latex", "Math", "Image", "IFrame", "YouTubeVideo", "JSON")
        display = {"display": screen.display, "clear_output": nothing, **dict.fromkeys(rich, _Rich)}
        contents["IPython"] = {"get_ipython": get_ipython, "version_info": (9, 0, 0)}
        contents["IPython.display"] = contents["IPython.core"] = display
        contents["IPython.core.display"] = display
        contents["IPython.core.interactiveshell"] = {"InteractiveShell": SimpleNamespace()}
    if "colab" in code:
        contents["google"] = contents["google.colab"] = {}
        contents["google.colab.drive"] = {"mount": nothing, "flush_and_unmount": nothing}
        contents["google.colab.files"] = {"upload": upload, "download": nothing}
    return _as_modules(contents) | testing_modules(code)


def _as_modules(contents: Mapping[str, Mapping[str, Any]]) -> dict[str, ModuleType]:
    modules = {name: ModuleType(name) for name in contents}
    for name, module in modules.items():
        vars(module).update(contents[name], __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    return modules


def testing_modules(code: str) -> dict[str, ModuleType]:
    """`otter` and `nose.tools`, if the code may import them."""
    contents: dict[str, dict[str, Any]] = {}
    if "otter" in code:
        contents["otter"] = {"Notebook": _OtterNotebook}
    if re.search(r"\bnose\b", code):
        contents["nose"], contents["nose.tools"] = {}, _nose_tools()
    return _as_modules(contents)


def _nose_tools() -> dict[str, Any]:
    """nose, which no longer runs, offered unittest's assertions under names in snake case."""
    import unittest

    case = unittest.TestCase()
    tools = {
        re.sub("[A-Z]", r"_\g<0>", name).lower(): getattr(case, name)
        for name in dir(case)
        if name.startswith("assert")
    }
    for name in ("equal", "not_equal", "almost_equal", "not_almost_equal"):
        tools[f"assert_{name}s"] = tools[f"assert_{name}"]
    return tools | {"eq_": case.assertEqual, "ok_": case.assertTrue}
