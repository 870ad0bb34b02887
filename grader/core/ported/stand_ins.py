"""The modules that old notebooks import for their tests: `otter` and `nose.tools`."""

import re
from typing import Any


class _OtterNotebook:
    """Its checks only mark places: the lab's own copy of each test is what counts."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    check = check_all = export = to_pdf = run_plugin = add_plugin_files = __init__


def stand_ins(code: str) -> dict[str, dict[str, Any]]:
    """The contents of those that the code may import, by module name."""
    contents: dict[str, dict[str, Any]] = {}
    if "otter" in code:
        contents["otter"] = {"Notebook": _OtterNotebook}
    if re.search(r"\bnose\b", code):
        contents["nose"], contents["nose.tools"] = {}, _nose_tools()
    return contents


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
