"""Modules whose files the cells write, as with `%%writefile`. Python imports a file only once."""

import ast
from collections.abc import Collection, Sequence
from pathlib import Path

from grader.core.learner.global_state import Workspace


class WrittenModules:
    """Forgets one wherever a run from the top would import it after the file was written."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loaded_by: dict[int, dict[str, str]] = {}  # each cell's modules, with their paths

    def forget(self, cells: Sequence[int], paths: Collection[str]) -> None:
        """All that these cells loaded from the first of the paths on, as it may import that one."""
        due = [self._loaded_by.get(cell, {}) for cell in cells]
        first = next((at for at, each in enumerate(due) if set(each.values()) & set(paths)), None)
        for cell in cells[first:] if first is not None else ():
            for name in self._loaded_by.pop(cell, {}):
                module = self._workspace.modules.pop(name, None)
                # Compiled code would be taken for that of a file of the same size and second.
                if cached := getattr(module, "__cached__", None):
                    Path(cached).unlink(missing_ok=True)

    def imported(self, cell: int, statements: Sequence[object]) -> set[str]:
        """The paths that this cell, which has just run, depends on through its imports."""
        known = {name for each in self._loaded_by.values() for name in each}
        for name, module in self._workspace.modules.items():
            file = Path(vars(module).get("__file__") or "")
            if name not in known and file.is_relative_to(self._workspace.folder):
                path = file.relative_to(self._workspace.folder).as_posix()
                self._loaded_by.setdefault(cell, {})[name] = path
        nodes = [e for each in statements if isinstance(each, ast.AST) for e in ast.walk(each)]
        named = {e.name for e in nodes if type(e) is ast.alias}
        named |= {e.module or "" for e in nodes if type(e) is ast.ImportFrom}
        used = (each for at, each in self._loaded_by.items() if at == cell or named & each.keys())
        return {path for each in used for path in each.values()}
