"""A run of the learner's program, as the checks see it."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from grader.core.checker import replies
from grader.core.checker.channel import Channel, stopped
from grader.core.handles import CallableHandle, Handle, is_handle
from grader.core.learner.failures import describe_stop
from grader.core.learner.limits.fallout import LossReport
from grader.core.learner.output.showing import NO_IMAGE
from grader.core.learner.text.listing import Listing
from grader.core.learner.text.source import lines_of
from grader.core.protocol import Output, ProgramError, wire
from grader.core.protocol.messages import Message, say
from grader.core.protocol.program import Location
from grader.core.verdicts import Broken, Fail, NotAttempted, TimedOut, Undecided, Verdict

_MISSING = object()
EVERYTHING = "*"
"""Among the names that a check asked for: it read what any statement can add to."""


@dataclass(frozen=True)
class Instrument:
    """Something to keep active on the learner's side while the program runs.

    `function` is "module:name". It is used as `with name(config, execution) as trace`, and both
    `config` and `trace` are plain data.
    """

    function: str
    config: Any = None


class ErrorWithLine(ProgramError):
    line: int | None


class Student:
    """The program's names, as attributes. One that has no value yet ends the check."""

    __slots__ = ("__run",)

    def __init__(self, run: "Run") -> None:
        self.__run = run

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_pytest")):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        return self.__run.require(name)

    def __contains__(self, name: str) -> bool:
        return self.__run.get(name, _MISSING) is not _MISSING

    def __repr__(self) -> str:
        return "student"


def place_of_cause(error: ProgramError, raised_at: Location) -> Location:
    """The line that the tutor names."""
    slip = error.get("slip")
    return {"file": slip["file"], "cell": slip["cell"], "line": slip["line"]} if slip else raised_at


class Run:
    def __init__(
        self,
        channel: Channel,
        listing: Listing,
        code: str,
        review: list[Message],
        number: int,
        instrument: Instrument | None,
        files: Mapping[str, bytes],
        seed: int,
    ) -> None:
        self.student = Student(self)
        self.source = code
        self.reported_error: ProgramError | None = None
        self.timed_out = False
        """Whether it was stopped at a limit, of time or of memory, or by a crash."""
        self.outputs: list[Output] = []
        self.losses: list[LossReport] = []
        """What limits of ours cost this run."""
        self.asked: dict[str, set[str]] = {}
        """The names that each check asked for, or used in code that it sent."""
        self._channel, self._review, self._number = channel, review, number
        self._listing, self._lines = listing, lines_of(code)
        self._instrument, self._start = instrument, (number, dict(files), seed)
        self._trace: Any = None
        self._unfinished: list[tuple[int, int]] = []
        self._out_of_time = False
        self._usable = True
        self._handles: dict[int, Handle] = {}

    @property
    def is_traced(self) -> bool:
        return self._trace is not None

    @property
    def _own_error(self) -> ProgramError | None:
        """After a limit of ours the program went on, unless it was stopped."""
        error = self.reported_error
        return None if error and "limit" in error and not self.timed_out else error

    @property
    def error(self) -> ErrorWithLine | None:
        """The first error. Its `line` is the last one of the entry file that it passed."""
        if not (error := self._own_error):
            return None
        lines = [frame["line"] for frame in error["frames"] if frame["file"] == self._listing.entry]
        return {**error, "line": lines[-1] if lines else None}

    @property
    def trace(self) -> Any:
        """What the instrument recorded, or None. The learner could have forged it."""
        self._channel.uses += 1
        return self._trace

    @property
    def output(self) -> str:
        """All that the program printed."""
        self._channel.uses += 1
        self._note_asked(EVERYTHING)
        texts = (x["text"] for x in self.outputs if x["type"] in ("stdout", "markdown"))
        return "".join(texts)

    @property
    def figures(self) -> Any:
        return self.apply("figures")

    @property
    def written(self) -> Any:
        """The bytes of each file that the program made or changed, by path."""
        return self.apply("written")

    def eval(self, expression: str) -> Any:
        return self.apply("eval", expression)

    def build(self, function: Any, /, *arguments: Any, **options: Any) -> Any:
        """Make a library's object on the learner's side, to pass to their code."""
        return self.apply("call", function, *arguments, **options)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self._read(name, default)
        except Fail:
            return default

    def require(self, name: str) -> Any:
        value = self._read(name, _MISSING)
        if value is _MISSING or value is None or value is ...:
            raise self.why_unset(name, defined=value is not _MISSING)
        self._channel.names_read[name] = value
        return value

    def scope(self) -> dict[str, Any]:
        """Globals for `exec`, in which a name that the code does not set is the program's."""
        return _ProgramGlobals(self)

    def why_unset(self, name: str, defined: bool) -> Verdict:
        """The verdict for a name with no value: the program's error if that is the cause."""
        error = self._own_error
        # A name that the failed code never mentions would be missing anyway.
        is_unknown = self._out_of_time or not self._unfinished or "import *" in self.source
        is_to_blame = (is_unknown and not defined) or self._missed(name)
        if error and error["kind"] != "NotImplementedError" and is_to_blame:
            location = error["location"]
            if self._out_of_time and error["kind"] == "TimeoutError":
                advice = say("Your program ran out of time before it set `{name}`.", name=name)
                return TimedOut(advice).at(location)
            if location is None:
                return Fail(say("Your program stopped before it set `{name}`.", name=name))
            location = place_of_cause(error, location)
            advice = say(
                "`{name}` has no value yet. First fix the cause of the `{kind}`, on line {line}.",
                name=name,
                kind=error["kind"],
                line=location["line"],
            )
            return Fail(advice, values=f"{error['kind']}: {error['text']}").at(location)
        if defined:
            return NotAttempted(say("`{name}` still has its placeholder value.", name=name))
        return NotAttempted(say("Your program does not define `{name}` yet.", name=name))

    def advance(self, cells: int | None = None) -> None:
        """Run on, to the end or until that many cells have run."""
        retry_plan = self._channel.retry_plan
        stop = retry_plan.stop(self._number)
        if stop and stop[0] == 0:
            self._give_up(describe_stop(stop[1], self._listing))
            self.timed_out, self._out_of_time = True, stop[1] == "time"
        if not self._usable:
            return
        instrument = self._instrument and (self._instrument.function, self._instrument.config)
        message = self._encode(("advance", *self._start, stop, instrument, cells))
        try:
            self._channel.send("run", self._number, message, self._read_ending)
        except wire.Garbage:
            self._give_up(describe_stop("crash", self._listing))
        if NO_IMAGE in self.outputs:
            self._render_figures()

    def apply(self, action: str, /, *arguments: Any, **options: Any) -> Any:
        message = self._encode(("apply", self._number, action, list(arguments), options))
        if action in ("figures", "written"):
            self._note_asked(EVERYTHING)
        elif action == "eval" or (action == "call" and not is_handle(arguments[0])):
            code = " ".join(each for each in arguments if type(each) is str)
            self._note_asked(*re.findall(r"\w+", code))
        self._channel.permit(runs_code=action in ("call", "eval"))
        if not self._usable:
            raise stopped("time" if self._out_of_time else "crash")
        return self._ask(message, [*arguments, *options.values()], None, runs_code=True)

    def _note_asked(self, *names: str) -> None:
        self.asked.setdefault(self._channel.phase, set()).update(names)

    def _read(self, name: str, default: Any) -> Any:
        self._note_asked(name)
        self._channel.permit(runs_code=False)
        if not self._usable:
            return default
        return self._ask(self._encode(("read", self._number, name)), [], default, runs_code=False)

    def _ask(self, message: bytes, given: list[Any], default: Any, runs_code: bool) -> Any:
        def read(reply: Any) -> tuple[Any, BaseException | None]:
            kind, *parts = replies.exactly(reply, tuple)
            match replies.exactly(kind, str), *parts:
                case ("missing",):
                    return default, None
                case ("too large",):
                    return None, Fail(say("A value in your program is too large to check."))
                case "timed out", cause:
                    self._channel.retry_plan.checks[self._channel.phase] = "time"
                    if cause is not None:  # It may have seen secret inputs, so staff alone get it.
                        self._review.append(replies.message(cause))
                        return None, Undecided(say("The time ran out while a library was at work."))
                    return None, stopped("time")
                case "raised", record, class_names, printed:
                    sys.stdout.write(replies.exactly(printed, str))
                    error = replies.program_error(record, self._listing)
                    error = self._with_first_cause(error)
                    return None, replies.learner_error(error, replies.class_names(class_names))
                case "value", value, printed, changed:
                    sys.stdout.write(replies.exactly(printed, str))
                    for position, content in replies.exactly(changed, dict).items():
                        self._channel.wrote_back = True
                        _overwrite(given[position], content)
                    return value, None
            raise wire.Garbage("unknown reply")

        try:
            value, error = self._channel.send(
                "call", self._channel.phase, message, read, self._handle, runs_code
            )
        except wire.Garbage:
            raise Fail(
                say("Your program gave the checks an answer that they cannot read.")
            ) from None
        if error:
            raise error
        return value

    def _with_first_cause(self, error: ProgramError) -> ProgramError:
        """A function may lack a value, or a fitted model, only because the program stopped."""
        first = self._own_error
        if not first or not first["location"] or first["kind"] == "NotImplementedError":
            return error
        unset = error["kind"] == "NameError" and re.search(r"'(\w+)'", error["text"])
        if not (self._missed(unset[1]) if unset else error["kind"] == "NotFittedError"):
            return error
        location = place_of_cause(first, first["location"])
        advice = say(
            "Part of your program did not run. First fix the cause of the `{kind}`, on line "
            "{line}.",
            kind=first["kind"],
            line=location["line"],
        )
        rest: Any = {key: value for key, value in error.items() if key != "slip"}
        return cast(ProgramError, rest | {"explanation": advice, "location": location})

    def _read_ending(self, reply: Any) -> None:
        error, stop, unfinished, losses, outputs, trace, problem = replies.exactly(reply, tuple)
        self.losses = replies.losses(losses)
        self.reported_error = None if error is None else replies.program_error(error, self._listing)
        self.outputs = replies.outputs(outputs, self.outputs)
        spans = replies.exactly(unfinished, list, len(self.source) + 1)
        self._unfinished = [(replies.exactly(a, int), replies.exactly(b, int)) for a, b in spans]
        self._trace = None if trace is None else wire.decode(replies.exactly(trace, bytes))
        if replies.text(problem, 300):
            cause = replies.text(problem, 300)
            self._review.append(say("The run could not be traced: {cause}", cause=cause))
        if stop is not None:
            self.timed_out, self._out_of_time = True, replies.exactly(stop[1], str) == "time"
            retry_plan = self._channel.retry_plan
            met = replies.number(stop[0], 0, len(self.source)), stop[1]
            if self._out_of_time:
                retry_plan.stops[self._number] = min(met, retry_plan.stop(self._number) or met)

    def _render_figures(self) -> None:
        """Done before any check runs, so that a figure cannot show a hidden check's inputs."""
        images: list[Output] = []
        if not self._channel.retry_plan.skip_figures:
            message = self._encode(("render", self._number))
            with suppress(wire.Garbage):
                images = self._channel.send("render", self._number, message, replies.outputs)
        drawn = iter(images)
        gap: Output = {"type": "note", "message": say("A figure could not be drawn here.")}
        filled = (next(drawn, each) if each == NO_IMAGE else each for each in self.outputs)
        self.outputs = [gap if each == NO_IMAGE else each for each in filled]

    def _give_up(self, error: ProgramError) -> None:
        self._usable, self.reported_error = False, self.reported_error or error

    def failed_before(self, line: int | None) -> bool:
        """Whether the program's own error kept the statement with this line from finishing."""
        spans = self._unfinished if self._own_error else []
        return any(first <= (line or 0) <= last for first, last in spans)

    def _missed(self, name: str) -> bool:
        """Whether code that might have set the name failed, or was never reached."""
        word, lines = re.compile(rf"\b{re.escape(name)}\b"), self._lines
        places = [at for at, line in enumerate(lines, 1) if word.search(line)]
        return any(lines[at - 1].lstrip().startswith("global ") for at in places) or any(
            bisect_left(places, first) < bisect_right(places, last)
            for first, last in self._unfinished
        )

    def _handle(self, reference: Any) -> Handle:
        number, can_call, class_names = replies.exactly(reference, tuple)
        if replies.exactly(number, int) not in self._handles:
            kind = CallableHandle if can_call is True else Handle
            self._handles[number] = kind(self, number, replies.class_names(class_names))
        return self._handles[number]

    def _encode(self, message: object) -> bytes:
        try:
            return wire.encode(message, _refer)
        except wire.Unsendable as error:
            raise Broken(f"What a check sent to the program is {error}.") from None


def _refer(value: Any) -> object:
    if is_handle(value):
        return value._handle_number
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
    found = sys.modules.get(module or "")
    if getattr(found, "__spec__", None) and getattr(found, name, None) is value:
        return module, name
    raise Broken(
        f"A check passed a {type(value).__name__} to the program. Only plain data, handles and a "
        "library's own classes and functions can cross: make it with program.build or program.eval."
    )


def _overwrite(target: Any, content: Any) -> None:
    """Arguments cross by value, so what the learner's function did to one is repeated here."""
    if type(target) is not type(content) and not isinstance(target, dict):
        raise TypeError
    if isinstance(target, list):
        target[:] = content
    elif isinstance(target, dict | set):
        target.clear()
        target.update(replies.exactly(content, set if isinstance(target, set) else dict))
    elif type(target).__name__ == "ndarray":
        target.shape = content.shape
        if target.flags.writeable:
            target[...] = content
    else:
        target._update_inplace(content)


class _ProgramGlobals(dict[str, Any]):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run

    def __missing__(self, name: str) -> Any:
        value = self._run.get(name, _MISSING)
        if value is not _MISSING:
            return self.setdefault(name, value)
        if name.startswith("__") or hasattr(sys.modules["builtins"], name):
            raise KeyError(name)
        raise self._run.why_unset(name, defined=False)
