"""An execution that stays alive, and runs whichever cell it is asked to."""

import ast
import base64
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from importlib.util import find_spec
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from grader.core.learner.execution import Execution
from grader.core.learner.global_state import decoded
from grader.core.learner.interrupts import UNTIL_STOPPED, interruptible
from grader.core.learner.jupyter.stand_ins import stand_in_modules
from grader.core.learner.off_record import off_record
from grader.core.learner.output.console import Console
from grader.core.learner.session.definitions import Definitions
from grader.core.learner.session.fingerprints import Fingerprints
from grader.core.learner.session.modules import WrittenModules
from grader.core.learner.session.names import Names
from grader.core.learner.session.rewind import Rewind
from grader.core.learner.session.variables import variables
from grader.core.learner.text import source
from grader.core.learner.text.listing import Listing
from grader.core.protocol import CellReply, CellRequest, Host, SessionStart
from grader.core.protocol.program import Program

if TYPE_CHECKING:
    from grader.core.learner.session.history import History

_UNCHANGING = (ModuleType, type, FunctionType, int, float, str, type(None))


class Session(Execution):
    def __init__(self, program: Program, start: SessionStart) -> None:
        super().__init__(program, decoded(start["files"]), start["seed"], Console(None), [])
        self.history: History | None = None
        self.screen.draws_diagrams = self.screen.shows_inspections = True
        self._follows_method = start["follows_method"]
        self._definitions = Definitions()
        self._fingerprints = Fingerprints()
        self._hooks.shell.repeating = self._repeating
        self._globals_on_call: dict[str, set[str]] = {}
        self._rewind: Rewind | None = None
        self._file_stamps = self._stamp_files()
        self._offered: set[str] = set()
        self._writers: dict[str, int] = {}  # the cell that last wrote each file
        self._modules = WrittenModules(self._workspace)

    def run_cell(self, request: CellRequest, host: Host, reply: CellReply) -> None:
        """Fills in the reply."""
        program, cell = request["program"], request["cell"]
        starts = self._load(program, request["cells"], cell, request["inputs"])
        events = self.history.events if self.history else 0
        self._modules.forget([cell], [path for path, by in self._writers.items() if by == cell])
        with self.active(), interruptible() as interrupted:
            self._prepare_for_input(program, request["inputs"])
            before = {name: _identity(value) for name, value in self.namespace.items()}
            with self.history.recording(cell, starts) if self.history else nullcontext():
                self._paths.opened.clear()
                self.advance(host, UNTIL_STOPPED)
        opened = {os.path.normpath(self._workspace.folder / path) for path in self._paths.opened}
        if self.prompt is not None:
            reply["outcome"], reply["prompt"] = "ran", self.prompt
            return
        self._rewind = None
        self.screen.figures.clear()
        if self.stopped:
            files = self.listing.files
            own = [self.listing.frame(files[file], at) for file, at in interrupted if file in files]
            reply["outcome"], reply["interrupted_at"] = "interrupted", self.listing.innermost(own)
        else:
            reply["outcome"], reply["error"] = "exited" if self._over else "ran", self.error
        self._report_names(before, reply)
        made = set(reply["binds"]) - set(reply["unchanged"])
        self._definitions.note(cell, starts[cell], map(self.namespace.get, made))
        changed = self._report_files(reply)
        imported = self._modules.imported(cell, [e.node for e in source.statements(self.code)])
        opened |= {str(self._workspace.folder / path) for path in imported}
        self._report_file_use(cell, opened, changed, reply)
        self._modules.forget(request["cells"][request["cells"].index(cell) + 1 :], changed)
        reply["variables"] = variables(self.namespace)
        reply["has_new_steps"] = bool(self.history and self.history.events > events)

    def _load(
        self, program: Program, cells: list[int], cell: int, answers: Sequence[str]
    ) -> dict[int, int]:
        """Make this cell the code to run next. Returns the number of lines before each cell."""
        self.listing = Listing(program, str(self._workspace.folder))
        self._lines = self.listing.lines[program["entry"]]
        self.code = _only_cell(self._lines, cells.index(cell))
        self._next, self._failed_cell, self._over = 0, -1, False
        self.error = self.prompt = self.stopped = self._hooks.shell.cell_clock = None
        self.unfinished.clear()
        self.failures.clear()
        self._keyboard.begin(answers)
        modules = stand_in_modules(self.code, self._hooks.shell, self.screen, self._files)
        self._workspace.modules = modules | self._workspace.modules
        starts = dict(zip(cells, source.cell_starts(self._lines), strict=True))
        self._definitions.follow(starts)
        if self._follows_method and not self.history and _uses_sklearn(program):
            from grader.core.learner.session import history

            self.history = history.History(self)
        return starts

    def _prepare_for_input(self, program: Program, answers: Sequence[str]) -> None:
        if answers and self._rewind:
            self._rewind.apply()
        else:
            text = "".join(program["files"].values())
            self._rewind = Rewind(self.namespace) if "input" in text or "stdin" in text else None

    @contextmanager
    def _repeating(self, names: dict[str, Any]) -> Iterator[None]:
        """`%timeit` leaves the session as after one run, which is all that a Check makes."""
        rewind, captured = Rewind(names), self.console.captured
        self.console.captured = {"stdout": "", "stderr": ""}
        try:
            with off_record():
                yield
        finally:
            self.console.captured = captured
            rewind.apply()

    def _report_names(self, before: Mapping[str, object], reply: CellReply) -> None:
        names, namespace = Names(self._globals_on_call), self.namespace
        first_unfinished = min(self.unfinished, default=(len(self._lines) + 1, 0))[0]
        binds: set[str] = set()
        for statement in source.statements(self.code):
            if isinstance(statement.node, ast.stmt) and statement.first_line <= first_unfinished:
                with suppress(RecursionError):
                    names.visit(statement.node)
                if statement.first_line < first_unfinished:
                    binds = set(names.binds)
        # This also finds what a function, a star import or a failed statement has bound.
        now = {name: _identity(value) for name, value in namespace.items()}
        differ = {name for name in before.keys() | now if before.get(name) != now.get(name)}
        binds = {name for name in binds | differ if str(name).isidentifier() and name[:2] != "__"}
        reply["reads"], reply["binds"] = sorted(names.reads), sorted(binds)
        reply["unchanged"] = [
            name for name in binds - differ if issubclass(type(namespace.get(name)), _UNCHANGING)
        ]
        altered = self._fingerprints.changed(namespace, names.reads, binds)
        changes = altered | _written_to(names, namespace)
        reply["altered"] = sorted(altered)
        reply["changes"] = sorted(
            name for name in changes - binds if type(namespace.get(name)) is not ModuleType
        )
        reply["models"] = [
            name for name in reply["reads"] if hasattr(type(namespace.get(name)), "fit")
        ]

    def _stamp_files(self) -> dict[str, tuple[int, int]]:
        folder = self._workspace.folder
        found = ((path, path.lstat()) for path in folder.rglob("*"))
        return {
            path.relative_to(folder).as_posix(): (facts.st_mtime_ns, facts.st_size)
            for path, facts in found
        }

    def _report_files(self, reply: CellReply) -> set[str]:
        """Returns the paths that have changed."""
        earlier, self._file_stamps = self._file_stamps, self._stamp_files()
        changed = {path for path, _ in earlier.items() ^ self._file_stamps.items()}
        if not changed:
            return changed
        written = self.written()
        reply["written"] = {
            path: base64.b64encode(content).decode()
            for path, content in written.items()
            if path in changed
        }
        reply["removed"], self._offered = sorted(self._offered - written.keys()), set(written)
        return changed

    def _report_file_use(
        self, cell: int, opened: set[str], changed: set[str], reply: CellReply
    ) -> None:
        """A file passes a value from cell to cell as a variable does."""
        folder = f"{self._workspace.folder}{os.sep}"
        used = {path.removeprefix(folder) for path in opened if path.startswith(folder)}
        self._writers |= dict.fromkeys(changed, cell)
        own = {path for path in used if self._writers.get(path) == cell}
        reply["reads"] += sorted(f"./{path}" for path in used - own)
        reply["binds"] += sorted(f"./{path}" for path in changed | own)
        reply["unchanged"] += sorted(f"./{path}" for path in own - changed)


def _identity(value: object) -> tuple[int, object]:
    """It holds on to what cannot change, so that no other value can get the same address."""
    if type(value) in (int, float, str):  # An equal one is as good.
        return id(type(value)), [value]
    return id(value), [value] if issubclass(type(value), _UNCHANGING) else None


def _written_to(names: Names, namespace: Mapping[str, object]) -> set[str]:
    """What the cell's text changes in place, under each of its names. A sample may miss that."""
    values = map(namespace.get, names.changes)
    objects = {id(value) for value in values if not issubclass(type(value), _UNCHANGING)}
    return names.changes | {name for name, value in namespace.items() if id(value) in objects}


def _uses_sklearn(program: Program) -> bool:
    is_named = any("sklearn" in text for text in program["files"].values())
    return "sklearn" in sys.modules or (is_named and find_spec("sklearn") is not None)


def _only_cell(lines: list[str], index: int) -> str:
    """The cell on its own lines, with none of the rest: reading 100 cells would be too slow."""
    start, end = source.cell_ranges(lines)[index]
    alone = "\n" * start + "\n".join(lines[start:end])
    if all(isinstance(each.node, ast.stmt) for each in source.statements(alone)):
        return alone
    # In a script, a `# %%` line may sit inside a string or a block.
    whole = source.statements("\n".join(lines))
    if not all(isinstance(each.node, ast.stmt) for each in whole):
        return alone
    own = [each for each in whole if each.cell == index]
    start, end = (own[0].first_line - 1, own[-1].last_line) if own else (0, 0)
    return "\n" * start + "\n".join(lines[start:end])
