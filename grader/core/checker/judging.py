"""Decides what the exception that ended a check means, and how much of it may be shown."""

import ast
from traceback import walk_tb
from types import ModuleType

import pytest

from grader.core.checker import holding
from grader.core.checker.asserts import FailedAssertion, as_message, shown
from grader.core.checker.grading import Grading
from grader.core.checker.plan import PlannedCheck
from grader.core.checker.student import place_of_cause
from grader.core.protocol.messages import Message, say
from grader.core.verdicts import Broken, Fail, LearnerError, NotAttempted, Undecided, Verdict

WRONG_RESULT = say("The result is not what this check expects.")
# What a correct check can raise when the learner's value has the wrong type or shape.
_WRONG_VALUE_ERRORS = (
    *(TypeError, ValueError, LookupError, AttributeError, ArithmeticError),
    *(StopIteration, RecursionError),
)


def judge(error: BaseException, check: PlannedCheck, grading: Grading, looked: bool) -> Verdict:
    """Raises Broken if the fault is the check's. `looked`: whether it had seen learner work."""
    if isinstance(error, Undecided):
        return error
    may_be_learners = (looked or isinstance(error, Verdict)) and not isinstance(error, Broken)
    if may_be_learners and (held := holding.held_failure(error, check, grading)):
        return held
    if isinstance(error, Verdict):
        return error
    verdict = _verdict(error, check, grading, looked)
    return _not_attempted(grading) or verdict


def place(error: BaseException, files: set[str]) -> str:
    """The last line of a checks file that the exception passed."""
    frames = walk_tb(error.__traceback__)
    own = [(frame.f_code.co_filename, line) for frame, line in frames]
    own = [(name, line) for name, line in own if name in files] or own
    return "{}, line {}".format(*own[-1]) if own else ""


def _verdict(error: BaseException, check: PlannedCheck, grading: Grading, looked: bool) -> Verdict:
    visible = check.level == "visible"
    if isinstance(error, LearnerError):
        return _raised(error, visible)
    if isinstance(error, FailedAssertion):
        return Fail(error.advice or WRONG_RESULT, values=error.values() if visible else "")
    if isinstance(error, AssertionError | pytest.fail.Exception):
        *_, (frame, _) = walk_tb(error.__traceback__)
        if frame.f_code.co_filename == check.file and error.args:
            return Fail(as_message(error.args[0]) or WRONG_RESULT)
        return Fail(WRONG_RESULT, values=str(error).strip()[:2000])  # As from np.testing.
    misspelt = isinstance(error, AttributeError) and type(error.obj) is ModuleType
    if not (looked and isinstance(error, _WRONG_VALUE_ERRORS)) or misspelt:
        raise error if isinstance(error, Broken) else Broken(f"{type(error).__name__}: {error}")
    kind = type(error).__name__
    if _is_from_the_method_rules(error, check):
        advice = say("The checks could not follow all that this program does with the rows.")
        return Undecided(advice, values=f"{kind}: {error}")
    grading.review.append(
        say(
            "{check} met {kind} at {place}, probably from a value of the wrong type or shape.",
            check=check.id,
            kind=kind,
            place=place(error, {check.file}),
        )
    )
    names = grading.channel.names_read
    read = [f"{name} = {shown(value)}" for name, value in names.items() if visible]
    return Fail(_wrong_form(list(names)), None, "\n".join([f"{kind}: {error}", *read]))


def _is_from_the_method_rules(error: BaseException, check: PlannedCheck) -> bool:
    """They test a value's form before they use it, so a slip of theirs is ours."""
    is_ours = False
    for frame, _ in walk_tb(error.__traceback__):
        is_rule = str(frame.f_globals.get("__name__")).startswith("grader.core.method.")
        is_ours = is_rule or (is_ours and frame.f_code.co_filename != check.file)
    return is_ours


def _wrong_form(names: list[str]) -> Message:
    if not names:
        return say("Your result does not have the type or shape that the task asks for.")
    return say(
        "This check could not use `{names}`. Compare its type, shape and keys with the task.",
        names=", ".join(names),
    )


def _raised(error: LearnerError, visible: bool) -> Verdict:
    record = error.record
    if isinstance(error, NotImplementedError):
        return NotAttempted()
    # The exception's text, and even its class name, could reveal a hidden check's inputs.
    kind = record["kind"] if visible else type(error).__name__
    advice = say("Your code raised `{kind}` when this check used it.", kind=kind)
    location = record["location"]
    if visible and record["explanation"] and location:
        advice, location = record["explanation"], place_of_cause(record, location)
    return Fail(advice, values=f"{record['kind']}: {record['text']}").at(location)


def _not_attempted(grading: Grading) -> Verdict | None:
    """The verdict if the check read an empty container or a stub, as the starter left it."""
    for name, value in grading.channel.names_read.items():
        if type(value) in (list, dict, set, str) and not value:
            verdict = grading.first.why_unset(name, defined=True)
            nodes = ast.walk(grading.tree)
            changes = sum(_may_fill(node, name) for node in nodes)
            if not isinstance(verdict, NotAttempted) or not changes:
                return verdict
        elif callable(value):
            functions = (node for node in grading.tree.body if isinstance(node, ast.FunctionDef))
            bodies = [function.body for function in functions if function.name == name]
            if bodies and all(map(_is_stub, bodies[-1])):
                return NotAttempted()
    return None


def _may_fill(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Assign(targets=[ast.Name(id=target)], value=value) if target == name:
            return not _is_empty(value)
        case (
            ast.Subscript(value=ast.Name(id=target), ctx=ast.Store())
            | ast.AugAssign(target=ast.Name(id=target))
            | ast.Attribute(value=ast.Name(id=target), attr="append" | "add" | "update" | "extend")
        ):
            return target == name
    return False


def _is_empty(node: ast.expr) -> bool:
    match node:
        case ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Constant(value=""):
            return True
        case ast.Call(func=ast.Name(id="set" | "dict" | "list"), args=[], keywords=[]):
            return True
    return False


def _is_stub(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Return(value=None):
            return True
        case ast.Return(value=ast.Constant(value=value)):
            return value is None or value is ...
    return False
