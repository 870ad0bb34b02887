"""What one Check has found out about a program's method. Finding a fault does not charge it."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NoReturn

from grader.core.checker.grading import Grading
from grader.core.method import leaks, syntax
from grader.core.method.data import Data
from grader.core.method.evaluations import Evaluation
from grader.core.method.faults import Fault, at
from grader.core.method.observed import Observed
from grader.core.method.runs import Runs
from grader.core.method.trace import Fit, Use
from grader.core.method.values import is_same
from grader.core.protocol.messages import Message, say
from grader.core.verdicts import Fail


class Audit(Runs):
    def __init__(self, grading: Grading, datasets: Sequence[Data]) -> None:
        super().__init__(grading, datasets)
        self.charged: list[Fault] = []
        self.notes: list[Message] = []

    def charge(self, fault: Fault | None, values: str = "") -> None:
        if fault is not None:
            self.fail(fault, values)

    def fail(self, fault: Fault, values: str = "") -> NoReturn:
        if fault not in self.charged:
            self.charged.append(fault)
        raise Fail(fault.message, fault.line, values)

    def flag(self, message: Message) -> None:
        """The evidence is unclear: deduct nothing, and tell staff."""
        if message not in self.grading.review:
            self.grading.review.append(message)

    def compare(self, name: str, reported: float, honest: float) -> None:
        note = say(
            "With the leak, `{name}` is {reported}. Without it, the figure is {honest}.",
            name=name,
            reported=f"{reported:.4f}",
            honest=f"{honest:.4f}",
        )
        if note not in self.notes:
            self.notes.append(note)

    def reject_draw(self, reason: str) -> None:
        self.grading.draw_problem = self.grading.draw_problem or reason

    def line_of(self, name: str) -> int | None:
        node = self._assignments.get(name)
        return node.lineno if node else None

    @cached_property
    def _assignments(self) -> dict[str, ast.stmt]:
        return syntax.last_assignments(self.grading.tree)

    def is_literal(self, name: str) -> bool:
        node = None if self.first.run.error else self._assignments.get(name)
        return node is not None and syntax.is_last_word_a_literal(self.grading.tree, name, node)

    def stopped_on_fresh_data(self, name: str) -> bool:
        return _stopped_early(self.fresh, self.first, name)

    def fault_for_stopping(self, name: str, is_traced: bool) -> Fault | None:
        """A sanity check of the learner's may be what stopped it, so a traced value gets by."""
        error = self.fresh.run.error
        line = error["line"] if error else None
        if is_traced and self.leak:  # that has its own check, and may well be the cause
            return None
        if is_traced and error and error["kind"] == "AssertionError":
            self.flag(
                say("An assert stopped the run on other data before `{name}` was set.", name=name)
            )
            return None
        message = say(
            "Given other data of the same shape, the program stopped before it set `{name}`. "
            "Look for a step that only works for these exact numbers.",
            name=name,
        )
        return Fault(message, line)

    def moves_in_swap(self, name: str) -> bool:
        """Whether this variable depends on the sealed rows' features."""
        if _stopped_early(self.swap, self.first, name):
            self.flag(
                say("With other test rows, the program stopped before it set `{name}`.", name=name)
            )
            return False
        before, after = self.first.trace.models.get(name), self.swap.trace.models.get(name)
        if before and after:
            moved = before[1] != after[1]
        else:
            moved = not is_same(self.first.get(name), self.swap.get(name))
        return moved and self._is_repeatable()

    def _is_repeatable(self) -> bool:
        tree = self.grading.tree
        if syntax.may_be_unrepeatable(tree) or leaks.fits_other_rows(self.first, self.swap):
            self.flag(
                say("The program takes other rows on each run, so a leak cannot be ruled out.")
            )
            return False
        return True

    @cached_property
    def leak(self) -> Fault | None:
        """Preprocessing that learned from sealed rows and then fed a model."""
        first = self.first
        lesson = leaks.learned_from_sealed(first)
        if lesson and lesson.fit:
            return self._transformer_leak(lesson.fit)
        if lesson:
            return self._arithmetic_leak(lesson.step.line)
        moved = leaks.moved_fit(first, self.swap)
        if moved and not self._is_repeatable():
            moved = None
        # A selector's mask, or an imputer that found no gaps, leaves no mark on the rows.
        lines = {fit.line for fit in first.trace.fits if fit.predicts}
        tree = self.grading.tree
        for fit in self.idle_transformers:
            is_cause = moved and syntax.feeds(tree, fit.line, moved.line)
            if is_cause or (fit.passed and any(syntax.feeds(tree, fit.passed, at) for at in lines)):
                return self._transformer_leak(fit)
        return self._arithmetic_leak(moved.line) if moved else None

    @property
    def idle_transformers(self) -> list[Fit]:
        """Fitted on sealed rows, though the trace shows no model fed by them."""
        first = self.first
        fed = {origin for fit in first.trace.fits for origin in fit.origins}
        return [
            fit
            for fit in first.trace.fits
            if fit.learns and not fit.predicts and fit not in fed and fit.view.holds(first.sealed)
        ]

    def _transformer_leak(self, fit: Fit) -> Fault:
        message = say(
            "`{model}` is fitted on test rows here, so they shape what the model is given. "
            "Fit it on training rows only, best as a step of the pipeline.",
            model=fit.name,
        )
        return at(fit, message)

    def _arithmetic_leak(self, line: int | None) -> Fault:
        before, after = self.first.trace.digests, self.swap.trace.digests
        moved = [name for name in before if before[name] != after.get(name)]
        message = say(
            "The model's input is prepared with figures that come partly from the test rows. "
            "Work out such figures (means, ranges, correlations) from training rows only."
        )
        line = syntax.statistic_line(self.grading.tree, line, moved)
        return Fault(message, line, learned_from=self.first.sealed)

    def outside_the_folds(self, evaluation: Evaluation) -> Fault | None:
        lesson = leaks.learned_from_held_out(self.first, evaluation)
        if lesson is None:
            return None
        if lesson.fit:
            message = say(
                "`{model}` is fitted on rows that are later held out for scoring. Put it in a "
                "pipeline with the model, so that it learns from each fit's own rows.",
                model=lesson.fit.name,
            )
            return at(lesson.fit, message)
        message = say(
            "The data is scaled with figures from rows that are later held out for scoring. Put "
            "a scaler in a pipeline with the model, so that it learns from each fit's own rows."
        )
        line = syntax.statistic_line(self.grading.tree, lesson.step.line, ())
        return Fault(message, line, learned_from=lesson.rows)

    def peeking(
        self, run: Observed, allowed: int, final: str | None, excused: Collection[Use] = ()
    ) -> Fault | None:
        looks = leaks.looks(run, excused)
        has_unknown = any(not use.view.mask.any() for use in run.trace.uses)
        if has_unknown and run is self.first and run.sealed.any() and not self.swap.run.error:
            disguised = leaks.disguised_looks(run, self.swap)
            looks += disguised if disguised and self._is_repeatable() else []
        models = {leaks.identity(use) for use in looks}
        if len(models) <= allowed:
            return None
        fit, _ = run.trace.models.get(final or "", (None, None))
        others = [use for use in looks if use.fit is not fit] or looks
        line = Counter(use.line for use in others).most_common(1)[0][0]
        message = say(
            "The test rows were shown to {count} different models. Compare models by "
            "cross-validation, and show the test rows only to the one that you chose.",
            count=len(models),
        )
        return at(next(use for use in others if use.line == line), message)

    def chosen_from_sealed(self, name: str) -> Fault | None:
        if not self.moves_in_swap(name):
            return None
        message = say(
            "`{name}` changes when only the test rows change, so they had a say in it. "
            "Work it out without them.",
            name=name,
        )
        return Fault(message, self.line_of(name))


def _stopped_early(run: Observed, first: Observed, name: str) -> bool:
    if not (run.run.error or run.run.timed_out):
        return False
    value = run.get(name)
    is_unset = value is None or (
        type(value) in (dict, list) and len(value) < _size(first.get(name))
    )
    return is_unset and first.get(name) is not None


def _size(value: Any) -> int:
    return len(value) if type(value) in (dict, list) else 1
