"""One run of a learner's program, statement by statement."""

import builtins
import inspect
import io
import json
import linecache
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from types import ModuleType
from typing import Any, NoReturn

from grader.core.learner import awaiting
from grader.core.learner.compiling import Step, steps
from grader.core.learner.console import Console, TextStream
from grader.core.learner.failures import (
    Ending,
    Reason,
    current_line,
    describe,
    describe_stop,
    text_of,
    within,
)
from grader.core.learner.global_state import Isolation, Patches, stack
from grader.core.learner.keyboard import KeepsAsking, Keyboard, NeedsInput
from grader.core.learner.magics import HOOKS
from grader.core.learner.notebook import Shell, is_silent, stand_in_modules
from grader.core.learner.paths import Paths
from grader.core.learner.showing import Screen
from grader.core.learner.source import FILENAME, lines_of
from grader.core.protocol import Host, ProgramError
from grader.core.protocol.messages import say

MAX_WRITTEN_FILES, MAX_WRITTEN_BYTES = 100, 32 * 2**20
_RECURSION_DEPTH = 1000

Stop = tuple[int, Reason]
"""The index of a statement that must not run, and why."""


def checkpoint(host: Host, at: str) -> None:
    host.emit(json.dumps({"type": "checkpoint", "at": at}))


def earlier_stop(at: str, reason: Reason, known: Stop | None) -> Stop:
    """Where to stop after a loss at a program's checkpoint. It always moves back."""
    index = int(at) if at.isascii() and at.isdecimal() and len(at) < 9 else 0
    return (max(min(index, known[0] - 1), 0) if known else index), reason


class _Exit(Ending, SystemExit):
    """`os._exit`, which would otherwise take the interpreter with it."""


class Hooks:
    """What the compiled program calls: see `compiling` and `magics`."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.patches = Patches()

    def about_to_set(self, owner: object, name: object) -> object:
        if isinstance(owner, ModuleType | type) and isinstance(name, str):
            home = vars(owner).get("__module__" if isinstance(owner, type) else "__name__")
            if home != "__main__":
                self.patches.watch(owner, name)
        return owner

    def change_attribute(self, change: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        self.about_to_set(*arguments[:2])
        return change(*arguments, **options)

    def let_endings_through(self) -> None:
        if isinstance(sys.exception(), Ending | KeyboardInterrupt):
            raise


class Execution:
    def __init__(
        self,
        code: str,
        files: Mapping[str, bytes],
        seed: int,
        console: Console,
        answers: Sequence[str] | None = None,
        stop: Stop | None = None,
    ) -> None:
        self.error: ProgramError | None = None
        self.prompt: str | None = None
        self.stopped: Stop | None = None
        self.unfinished: list[tuple[int, int]] = []
        """The first and last lines of each statement that failed, or was kept from running."""
        self.lines = lines_of(code)
        self.console, self.screen = console, Screen(console)

        main = ModuleType("__main__")
        self.namespace = vars(main)
        self.namespace.update(__file__=FILENAME, __builtins__=builtins)
        self._code, self._files, self._stop = code, files, stop
        self._next, self._failed_cell, self._over = 0, -1, False
        self._keyboard = Keyboard(console, answers)
        self._hooks = Hooks(Shell(self.namespace, console))
        self._isolation = isolation = Isolation(files, seed)
        isolation.modules = stand_in_modules(code, self._hooks.shell, self.screen, files)
        isolation.modules["__main__"] = main
        patches = isolation.patches
        isolation.adapters += [
            ("sys", lambda _: self._adapt_python()),
            ("asyncio", lambda module: patches.set(module, "run", awaiting.complete)),
            ("matplotlib", lambda module: patches.set(module, "use", lambda *_, **__: None)),
            ("matplotlib.pyplot", lambda module: self.screen.adapt_pyplot(module, patches)),
        ]
        Paths(isolation, files, console)

    @contextmanager
    def active(self, instrument: AbstractContextManager[object] | None = None) -> Iterator[None]:
        """The program's own folder, settings and patches, for as long as its code runs."""
        linecache.cache[FILENAME] = (0, None, [f"{line}\n" for line in self.lines], FILENAME)
        with self._isolation, instrument or nullcontext():
            self._hooks.patches.swap()
            try:
                yield
            finally:
                self._hooks.patches.swap()
                self.screen.close_figures()
                self.console.flush()

    def advance(self, host: Host, seconds: float, cells: int | None = None) -> None:
        """Run on to the end, or until that many cells have run. Call it while `active`."""
        if self._over:
            return
        if self._stop and self._stop[0] == 0:  # Even reading the text may be what crashed.
            self._end_early(self._stop, None)
            self.unfinished = [(1, len(self.lines))]
            return
        checkpoint(host, str(self._next))
        program = steps(self._code)
        try:
            within(host, seconds, lambda: self._run(host, program, cells))
        except KeyboardInterrupt:
            # Where in a loop the alarm rings is chance. The statement is the same in every host.
            step = program[min(self._next, len(program) - 1)] if program else None
            self._end_early((self._next, "time"), step.statement.first_line if step else None)
        if self._over:
            self._leave_unfinished(program[self._next :])

    def written(self) -> dict[str, bytes]:
        for value in list(self.namespace.values()):
            if isinstance(value, io.IOBase):
                with suppress(Exception):
                    value.flush()
        found: dict[str, bytes] = {}
        room, folder = MAX_WRITTEN_BYTES, self._isolation.folder
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if "__pycache__" in path.parts or path.is_symlink() or not path.is_file():
                continue
            size, given = path.stat().st_size, self._files.get(name)
            if given is not None and len(given) == size and given == path.read_bytes():
                continue
            if size > room or len(found) == MAX_WRITTEN_FILES:
                self.console.note(say("Some files that your program wrote were too large to keep."))
                continue
            found[name] = path.read_bytes()
            room -= size
        return found

    def discard(self) -> None:
        self._isolation.discard()

    def _run(self, host: Host, program: Sequence[Step], cells: int | None) -> None:
        while self._next < len(program) and not self._over:
            step = program[self._next]
            if cells is not None and step.statement.cell >= cells:
                return
            if self._stop and self._next >= self._stop[0]:
                self._end_early(self._stop, step.statement.first_line)
                return
            checkpoint(host, str(self._next))
            if step.statement.cell == self._failed_cell:
                self._leave_unfinished([step])
            else:
                self._attempt(step, self._execute)
            if step.ends_cell or self._over:
                self._attempt(step, lambda _: self.screen.show_open_figures())
                self.console.captured = None
            with suppress(Exception):  # The program may have put its own stream there.
                sys.stdout.flush()
            self.console.flush()
            self._next += 1

    def _execute(self, step: Step) -> None:
        if isinstance(step.code, Exception):
            raise step.code.with_traceback(None)
        value = eval(step.code, self.namespace)
        if step.code.co_flags & inspect.CO_COROUTINE:
            value = awaiting.complete(value)
        if not is_silent(value):
            self.screen.show_result(value)

    def _attempt(self, step: Step, action: Callable[[Step], None]) -> None:
        try:
            action(step)
        except KeyboardInterrupt:
            raise
        except NeedsInput as asked:
            self.prompt, self._over = asked.prompt, True
        except BaseException as error:
            self._over |= isinstance(error, SystemExit)
            if isinstance(error, SystemExit) and error.code in (None, 0):
                return
            if isinstance(error, KeepsAsking):
                error = EOFError(*error.args).with_traceback(error.__traceback__)
            self._failed_cell = step.statement.cell
            self._leave_unfinished([step])
            self.error = self.error or describe(error, self.lines, step.statement.first_line)

    def _leave_unfinished(self, missed: Sequence[Step]) -> None:
        self.unfinished += [
            (step.statement.first_line, step.statement.last_line) for step in missed
        ]

    def _end_early(self, stop: Stop, line: int | None) -> None:
        self.stopped, self._over = stop, True
        record = describe_stop(stop[1], self.lines, line)
        if self.error and record["explanation"]:
            self.console.note(record["explanation"])
        self.error = self.error or record

    def _adapt_python(self) -> None:
        def leave(code: object = None) -> NoReturn:
            raise SystemExit(code)

        def leave_at_once(code: int = 1) -> NoReturn:
            raise _Exit(code)

        replacements: dict[object, dict[str, object]] = {
            builtins: {
                HOOKS: self._hooks,
                "input": self._keyboard.input,
                "display": self.screen.display,
                "get_ipython": lambda: self._hooks.shell,
                "exit": leave,
                "quit": leave,
            },
            sys: {
                "stdin": self._keyboard,
                "stdout": TextStream(self.console, "stdout"),
                "stderr": TextStream(self.console, "stderr"),
                "argv": [FILENAME],
                "breakpointhook": lambda *_, **__: None,
            },
            os: {"_exit": leave_at_once, "abort": leave_at_once},
            warnings: {"showwarning": _show_warning},
        }
        for module, values in replacements.items():
            for name, value in values.items():
                self._isolation.patches.set(module, name, value)
        # The same room in every host, however deep the host's own calls are.
        sys.setrecursionlimit(_RECURSION_DEPTH + sum(1 for _ in stack()))
        quiet_platform_warnings()


def quiet_platform_warnings() -> None:
    """These are about WebAssembly, and there is nothing that a learner could do about them."""
    warnings.filterwarnings("ignore", module="threadpoolctl|joblib")


def _show_warning(message: object, category: type[Warning], *_: object, **__: object) -> None:
    line = current_line()
    place = f"{FILENAME}:{line}: " if line else ""
    sys.stderr.write(f"{place}{category.__name__}: {text_of(message)}\n")
