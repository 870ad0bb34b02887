"""Judge the final model and its test score, given the choice that was made, right or wrong."""

from functools import cached_property

from grader.core.method import faults, leaks
from grader.core.method.audit import Audit
from grader.core.method.faults import Fault
from grader.core.method.final import FinalModel
from grader.core.method.observed import Observed
from grader.core.method.selection import Selection
from grader.core.method.task import Task
from grader.core.method.values import agrees, as_mapping, as_number
from grader.core.protocol.messages import say


class Refit:
    def __init__(self, audit: Audit, task: Task, selection: Selection) -> None:
        self._audit = audit
        self._task = task
        self._selection = selection
        self._finals: dict[Observed, FinalModel] = {}

    def final(self, run: Observed) -> FinalModel:
        if run not in self._finals:
            # It should follow the choice, but a tied setting is as good.
            settings = self._selection.setting(run), *self._selection.best(run)
            allowed = [setting for setting in dict.fromkeys(settings) if setting is not None]
            self._finals[run] = FinalModel(run, self._task, allowed)
        return self._finals[run]

    @cached_property
    def model_fault(self) -> Fault | None:
        audit, name = self._audit, self._task.model
        fault = self._wrong_model(audit.first)
        if fault or not audit.is_redrawn():
            return fault
        if not audit.stopped_on_fresh_data(name):
            return self._wrong_model(audit.fresh)
        if audit.stopped_on_fresh_data(self._task.choice):
            return None
        return audit.fault_for_stopping(name, name in audit.first.trace.models)

    def _wrong_model(self, run: Observed) -> Fault | None:
        task, final = self._task, self.final(run)
        line = final.line or self._audit.line_of(task.model)
        if (fault := leaks.wrong_rows(run, task.model)) and not self._inherits_its_rows:
            return fault
        if final.has_other_setting:
            if final.setting == str(run.get(task.choice)):  # a choice that is no candidate
                return None
            message = say(
                "The `{parameter}` of `{name}` does not follow `{choice}`. Pass `{choice}` "
                "itself, not a typed-in or left-over value.",
                name=task.model,
                parameter=task.reference.parameter,
                choice=task.choice,
            )
            return Fault(message, line, final.fit)
        verdict = final.behaves_like_reference(thorough=run is self._audit.first)
        if verdict is None and not final.is_traced_model:
            message = say("`{name}` should be a fitted model that can predict.", name=task.model)
            return Fault(message, line)
        if verdict is False and not self.is_model_excused:
            return task.other_model(task.model, line)
        return None

    @cached_property
    def _inherits_its_rows(self) -> bool:
        """It is the refit of a search on the wrong rows, or follows a trimmed training set."""
        first = self._audit.first
        fit = self.final(first).fit
        if fit is None or not self._selection.scores_fault:
            return False
        return any(
            fit.view.is_exactly(source.pool)
            and (fit.line == source.line or not fit.view.holds(first.sealed))
            for source in self._selection.sources(first)
        ) and bool(leaks.wrong_rows(first, self._task.model))

    @cached_property
    def is_model_excused(self) -> bool:
        """It differs from the reference by a mistake that another check has charged."""
        if self._selection.preprocessing_fault:
            return True
        first = self._audit.first
        sources = self._selection.sources(first) if self._selection.scores_fault else []
        return any(self.final(first).is_built_like(source.model) for source in sources)

    @cached_property
    def result_fault(self) -> Fault | None:
        audit, name = self._audit, self._task.result
        line, value = audit.line_of(name), as_number(audit.first.get(name))
        if audit.is_literal(name):
            return faults.typed_in(name, line)
        if value is None:
            return faults.not_a_number(name, line)
        fault = None if self._is_right(audit.first, value) else self._explain(value, line)
        if audit.stopped_on_fresh_data(name):
            if fault or audit.stopped_on_fresh_data(self._task.model):
                return fault
            return audit.fault_for_stopping(name, bool(leaks.looks(audit.first)))
        fresh = as_number(audit.fresh.get(name))
        if fresh is not None and self._is_right(audit.fresh, fresh):
            return fault
        if fresh == value and audit.is_redrawn() and not (fault and fault.event):
            return faults.typed_in(name, line)
        return fault or faults.wrong_on_fresh_data(name, line)

    def _right_scores(self, run: Observed) -> list[float]:
        is_paid_for = (
            self._audit.first.get(self._task.model) is None
            or self.model_fault
            or self.is_model_excused
            or self._selection.look_fault
            or self.final(run).has_other_setting
        )
        return self.final(run).right_scores(or_its_own=bool(is_paid_for))

    def _is_right(self, run: Observed, value: float) -> bool:
        return any(agrees(value, score) for score in self._right_scores(run))

    def _explain(self, value: float, line: int | None) -> Fault:
        task, run = self._task, self._audit.first
        right, final = self._right_scores(run), self.final(run)
        if any(agrees(value / 100, score, range(3, 10)) for score in right):
            return faults.as_percentage(task.result, line)
        if not final.source(value):
            if any(agrees(value, score, range(1, 3)) for score in right):
                return faults.too_rounded(task.result, line)
            if value in map(as_number, (as_mapping(run.get(task.scores)) or {}).values()):
                message = say(
                    "`{name}` is a cross-validation score. Score `{model}` on the test rows.",
                    name=task.result,
                    model=task.model,
                )
                return Fault(message, line)
        return final.explain(value, line)
