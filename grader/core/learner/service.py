"""The learner's side of the boundary: does what the checks' side asks, and says what happened."""

import builtins
import operator
import sys
from collections import deque
from collections.abc import Callable, Iterator, KeysView, Mapping, Set, ValuesView
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any

from grader.core.learner.execution import Execution, Stop
from grader.core.learner.failures import describe, in_spare_time, line_in_entry, time_limited
from grader.core.learner.limits.causes import slow_library, was_in_library
from grader.core.learner.limits.room import make_room
from grader.core.learner.output.console import Console, Stream
from grader.core.learner.output.figures import figure_data
from grader.core.learner.output.showing import NO_IMAGE, image
from grader.core.protocol import Host, Output, wire
from grader.core.protocol.aborts import TRACING_ALLOWANCE
from grader.core.protocol.program import Program

_BUILTINS = {"getattr", "setattr", "len", "iter", "next", "bool", "repr", "str", "format"}
_BUILTINS |= {"int", "float", "hash", "round", "divmod", "reversed", "isinstance"}
_BASES: tuple[type[Any], ...] = (int, float, complex, bytes, list, tuple)


class _Service:
    """Lives for one Check. Each run's objects stay alive, so that handles to them stay valid."""

    def __init__(
        self, program: Program, files: dict[str, bytes], seconds: float, checked: list[str]
    ) -> None:
        self._checked = checked
        self._program, self._files, self._seconds = program, files, seconds
        self._runs: dict[int, Execution] = {}
        self._output: list[Output] = []  # of the first run, until it is sent
        self._shared: dict[str, Any] = {}
        self._objects: list[object] = []
        self._numbers: dict[int, int] = {}

    def advance(
        self,
        host: Host,
        number: int,
        files: dict[str, bytes],
        seed: int,
        stop: Stop | None,
        instrument: tuple[str, Any] | None,
        cells: int | None,
    ) -> bytes:
        if number not in self._runs:
            self._make_room()
            console = Console(self._output.append if number == 0 else None)
            execution = Execution(self._program, self._files | files, seed, console, None, stop)
            execution.screen.unrendered, execution.shared = [], self._shared
            self._runs[number] = execution
        execution, observed = self._runs[number], {"trace": None, "problem": ""}
        with execution.active(_recording(instrument, execution, observed)):
            allowance = TRACING_ALLOWANCE if execution.rewrite else 1
            execution.advance(host, self._seconds * allowance, cells)
        kinds = [text.partition(":")[0] for _, text in execution.failures]  # if the run went on
        if cells is None and "MemoryError" in (*kinds, execution.error and execution.error["kind"]):
            self._make_room()  # With none left, a check's call into a library can crash Python.
        output = self._output[:] if number == 0 else []
        del self._output[: len(output)]
        ending = execution.error, execution.stopped, execution.unfinished
        losses = execution.recovery.fallout.report()
        return wire.encode((*ending, losses, output, observed["trace"], observed["problem"]))

    def _make_room(self) -> None:
        code = self._program["files"][self._program["entry"]]
        make_room(code, self._checked, [each.namespace for each in self._runs.values()])

    def render(self, host: Host, number: int) -> bytes:
        """Turn the run's figures into images. That is slow, so it has a separate time limit."""
        execution = self._runs[number]
        figures, execution.screen.unrendered = execution.screen.unrendered or [], []
        images: list[Output] = []

        def work() -> None:
            for figure in figures:
                try:
                    images.append(image(figure))
                except Exception:
                    images.append(NO_IMAGE)

        with execution.active(), suppress(KeyboardInterrupt):
            time_limited(host, self._seconds, work)
        return wire.encode(images)

    def read(self, host: Host, number: int, name: str) -> bytes:
        namespace = self._runs[number].namespace
        if name not in namespace:
            return wire.encode(("missing",))
        return self._value(namespace[name])

    def apply(
        self, host: Host, number: int, action: str, arguments: list[Any], options: dict[str, Any]
    ) -> bytes:
        execution = self._runs[number]
        function = _action(action, execution)
        given = [*arguments, *options.values()] if action == "call" else []
        before = {at: self._encode(each) for at, each in enumerate(given) if _can_change(each)}

        printed: dict[Stream, str] = {"stdout": "", "stderr": ""}

        def work() -> bytes:
            value = function(*arguments, **options)
            execution.screen.show_open_figures()
            changed = {at: given[at] for at in before if self._encode(given[at]) != before[at]}
            return self._value(value, printed["stdout"], changed)

        with execution.active():
            # What a check passes in may be secret, so nothing printed now joins the run's output.
            execution.console.captured = printed
            try:
                return time_limited(host, self._seconds, work)
            except KeyboardInterrupt as interrupt:
                is_ours = was_in_library(interrupt, execution.code)
                cause = slow_library(line_in_entry(interrupt) or 1) if is_ours else None
                return wire.encode(("timed out", cause))
            except wire.Unsendable:
                return wire.encode(("too large",))
            except BaseException as error:
                spare = partial(in_spare_time, host, self._seconds)
                record = describe(error, execution.listing, None, spare)
                return wire.encode(("raised", record, _class_names(type(error)), printed["stdout"]))
            finally:
                execution.console.captured = None
                self._output.clear()

    def close(self) -> None:
        self._shared.clear()
        for execution in self._runs.values():
            execution.discard()
            execution.namespace.clear()

    def resolve(self, reference: Any) -> object:
        if isinstance(reference, int):
            return self._objects[reference]
        return resolve_name(":".join(reference))

    def _value(self, value: object, printed: str = "", changed: object = None) -> bytes:
        try:
            return self._encode(("value", value, printed, changed or {}))
        except wire.Unsendable:
            return wire.encode(("too large",))

    def _encode(self, value: object) -> bytes:
        return wire.encode(value, self._refer)

    def _refer(self, value: object) -> object:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return self._numbers[id(value)], callable(value), _class_names(type(value))


_service: _Service | None = None


def serve(message: bytes, host: Host) -> bytes:
    global _service
    operation, *arguments = wire.decode(message, _service.resolve if _service else None)
    if operation == "begin":
        close()
        _service = _Service(*arguments)
        return wire.encode("ready")
    reply: bytes = getattr(_service, operation)(host, *arguments)
    return reply


def close() -> None:
    global _service
    finished, _service = _service, None
    if finished:
        finished.close()


@contextmanager
def _recording(
    instrument: tuple[str, Any] | None, execution: Execution, observed: dict[str, Any]
) -> Iterator[None]:
    """Keep the instrument active. If it fails, there is no trace, but the run goes on."""
    entered, trace = ExitStack(), None
    try:
        if instrument:
            trace = entered.enter_context(resolve_name(instrument[0])(instrument[1], execution))
    except Exception as error:
        observed["problem"] = repr(error)
    try:
        yield
    finally:
        try:
            entered.close()
            observed["trace"] = None if trace is None else wire.encode(trace)
        except Exception as error:
            observed["problem"] = repr(error)


def _action(name: str, execution: Execution) -> Callable[..., Any]:
    special: dict[str, Callable[..., Any]] = {
        "eval": lambda source: eval(source, execution.namespace),
        "written": execution.written,
        "figures": lambda: [figure_data(figure) for figure in execution.screen.figures],
        "plain": _plain,
        "array": lambda value: sys.modules["numpy"].asarray(value),
    }
    return special.get(name) or getattr(builtins if name in _BUILTINS else operator, name)


def _plain(value: Any) -> object:
    """The nearest plain data, for comparing. The object itself if there is none."""
    for kind in _BASES:
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, KeysView | Set):
        return set(value)
    if isinstance(value, ValuesView | deque):
        return list(value)
    if hasattr(type(value), "__array__") and "numpy" in sys.modules:
        return sys.modules["numpy"].asarray(value)
    return value


def _can_change(value: object) -> bool:
    kind = type(value)
    return kind in (list, dict, set) or kind.__name__ in ("ndarray", "DataFrame", "Series")


def _class_names(kind: type) -> list[str]:
    return [f"{each.__module__}:{each.__name__}" for each in kind.__mro__[:30]]
