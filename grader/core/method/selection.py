"""Judge how a setting was chosen: the scores, the preprocessing, the choice and any peeking."""

from functools import cached_property
from typing import Any

import numpy as np

from grader.core.method import faults, syntax
from grader.core.method.audit import Audit
from grader.core.method.evaluations import Evaluation
from grader.core.method.faults import Fault
from grader.core.method.observed import Observed
from grader.core.method.task import Task
from grader.core.method.trace import Use
from grader.core.method.validation import Validation
from grader.core.method.values import as_mapping, as_number, is_same, mean_of
from grader.core.protocol.messages import say


class Selection:
    def __init__(self, audit: Audit, task: Task) -> None:
        self._audit = audit
        self._task = task
        self._validations: dict[Observed, Validation | Fault] = {}

    def validation(self, run: Observed) -> Validation | Fault:
        """The run's table of scores, or why it is not one."""
        if run not in self._validations:
            self._validations[run] = self._read_scores(run)
        return self._validations[run]

    def sources(self, run: Observed) -> list[Evaluation]:
        """The evaluation behind each candidate's score, if the trace shows them."""
        validation = self.validation(run)
        is_known = isinstance(validation, Validation) and validation.account
        return is_known.evaluations if is_known else []

    def _read_scores(self, run: Observed) -> Validation | Fault:
        task = self._task
        name, line = task.scores, self._audit.line_of(task.scores)
        table = as_mapping(run.get(name))
        if table is None:
            message = say(
                "`{name}` should be a dictionary from each candidate to its score.", name=name
            )
            return Fault(message, line)
        reported = {}
        for candidate in task.candidates:
            if candidate not in table:
                message = say(
                    "`{name}` has no entry for `{candidate}`. Try each of the given candidates.",
                    name=name,
                    candidate=repr(candidate),
                )
                return Fault(message, line)
            if (score := as_number(table[candidate])) is None:
                message = say(
                    "`{name}` should be one number: the mean over the folds.",
                    name=f"{name}[{candidate!r}]",
                )
                return Fault(message, line)
            reported[candidate] = score
        return Validation(run, reported, task.reference, task.folds)

    @cached_property
    def scores_fault(self) -> Fault | None:
        audit, name = self._audit, self._task.scores
        line, first = audit.line_of(name), self.validation(audit.first)
        if isinstance(first, Fault):
            return first
        if not first.is_right and (fault := first.procedure_fault(name, line)):
            return fault
        if audit.stopped_on_fresh_data(name):
            return self._wrong_scores(first) or audit.fault_for_stopping(name, first.is_heard)
        fresh = self.validation(audit.fresh)
        if isinstance(fresh, Fault):
            return self._wrong_scores(first) or faults.wrong_on_fresh_data(name, line)
        if audit.is_redrawn() and not fresh.is_right and is_same(first.reported, fresh.reported):
            return faults.typed_in(name, line)
        if fault := self._wrong_scores(first):
            return fault
        # Advice says nothing that comes from the fresh run: the grader's draw is secret.
        if self._wrong_scores(fresh):
            is_other_model = fresh.is_heard and fresh.is_sound
            blame = self._task.other_model if is_other_model else faults.wrong_on_fresh_data
            return blame(name, line)
        return None if audit.leak else audit.chosen_from_sealed(name)

    def _wrong_scores(self, validation: Validation) -> Fault | None:
        name, line = self._task.scores, self._audit.line_of(self._task.scores)
        if validation.is_right:
            return None
        if fault := validation.procedure_fault(name, line):
            return fault
        if self.preprocessing_fault and (validation.is_sound or not validation.has_known_folds):
            return None  # the leak explains the difference, and has its own check
        if validation.is_plausible:
            self._audit.flag(faults.untraced(name))
            return None
        if validation.account:
            return self._task.other_model(name, validation.account.evaluations[0].line or line)
        message = say(
            "`{name}` does not hold the mean score of {folds}-fold cross-validation on the "
            "training rows for each candidate.",
            name=name,
            folds=self._task.folds,
        )
        return Fault(message, line)

    @cached_property
    def preprocessing_fault(self) -> Fault | None:
        if self._audit.leak:
            return self._audit.leak
        validation = self.validation(self._audit.first)
        if isinstance(validation, Validation) and validation.account:
            for sources in validation.account.sources.values():
                found = [self._audit.outside_the_folds(source) for source in sources]
                if all(found):
                    return found[0]
        return None

    def setting(self, run: Observed) -> Any:
        """The choice, if it is something that the learner scored or was asked to."""
        choice = run.get(self._task.choice)
        choice = choice if type(choice) is str else as_number(choice)
        known = (*self._task.candidates, *self._own_scores(run))
        return next((key for key in known if key == choice), None)

    def _own_scores(self, run: Observed) -> dict[Any, float]:
        """The learner's scores, for settings of the same kind as the candidates."""
        kinds = {np.asarray(candidate).dtype.kind for candidate in self._task.candidates}
        return {
            key: score
            for key, value in (as_mapping(run.get(self._task.scores)) or {}).items()
            if type(key) is str or as_number(key) is not None
            if key in self._task.candidates or np.asarray(key).dtype.kind in kinds
            if (score := mean_of(value)) is not None
        }

    def best(self, run: Observed) -> list[Any]:
        """Every setting that the learner could rightly call the best."""
        own = self._own_scores(run)
        tables = [own, {key: own[key] for key in self._task.candidates if key in own}]
        if self.scores_fault:
            tables.append(self.honest_scores(run))
            validation = self.validation(run)
            if isinstance(validation, Validation) and validation.is_loss:
                tables.append({key: -score for key, score in own.items()})
        return [key for table in tables for key in _highest(table)]

    def honest_scores(self, run: Observed) -> dict[Any, float]:
        validation = self.validation(run)
        if isinstance(validation, Fault):
            blank = dict.fromkeys(self._task.candidates, np.nan)
            validation = Validation(run, blank, self._task.reference, self._task.folds)
        return validation.honest

    @cached_property
    def choice_fault(self) -> Fault | None:
        audit, name = self._audit, self._task.choice
        line = audit.line_of(name)
        if audit.is_literal(name):
            return faults.typed_in(name, line)
        if self._is_chosen_by_peeking:
            return None  # charged as a look at the test rows
        first = self.setting(audit.first)
        not_best = say(
            "`{name}` should be the candidate with the highest score in `{scores}`.",
            name=name,
            scores=self._task.scores,
        )
        if first not in self.best(audit.first):
            return Fault(not_best, line)
        if audit.stopped_on_fresh_data(name):
            is_charged = audit.stopped_on_fresh_data(self._task.scores)
            return None if is_charged else audit.fault_for_stopping(name, is_traced=True)
        fresh = self.setting(audit.fresh)
        if fresh in self.best(audit.fresh):
            return None
        return faults.typed_in(name, line) if fresh == first else Fault(not_best, line)

    @property
    def _is_chosen_by_peeking(self) -> bool:
        if self.look_fault is None:
            return False
        choice_line = self._audit.line_of(self._task.choice)
        if syntax.feeds(self._audit.grading.tree, self.look_fault.line, choice_line):
            return True
        runs = self._audit.first, self._audit.fresh
        return self._audit.moves_in_swap(self._task.choice) or all(map(self._wins_on_sealed, runs))

    def _wins_on_sealed(self, run: Observed) -> bool:
        candidates = self._task.candidates
        scores = dict(zip(candidates, self._task.test_scores(run, candidates), strict=True))
        return self.setting(run) in _highest(scores)

    @cached_property
    def look_fault(self) -> Fault | None:
        audit, task = self._audit, self._task
        for run in (audit.first, audit.fresh):
            if fault := audit.peeking(run, 1, task.model, self._charged_looks(run)):
                return fault
        # A leak, or scores that depend on the sealed rows, would move the choice as well.
        if audit.leak or audit.moves_in_swap(task.scores):
            return None
        # The same setting may happen to win on the swapped rows too.
        runs = audit.first, audit.fresh, audit.swap
        ignores_scores = self.setting(audit.first) not in self.best(audit.first)
        if ignores_scores and all(map(self._wins_on_sealed, runs)):
            message = say(
                "`{name}` is whichever candidate does best on the test rows. Choose it from "
                "`{scores}` instead.",
                name=task.choice,
                scores=task.scores,
            )
            return Fault(message, audit.line_of(task.choice))
        return audit.chosen_from_sealed(task.choice) or audit.chosen_from_sealed(task.model)

    def _charged_looks(self, run: Observed) -> set[Use]:
        """Cross-validation on the wrong rows is charged with the scores that it gave."""
        lines = {source.line for source in self.sources(run)} if self.scores_fault else set()
        return {
            use
            for evaluation in run.evaluations
            if len(evaluation.folds) > 1 and evaluation.line in lines
            if any(fold.kept.holds(run.sealed) for fold in evaluation.folds)
            for use in evaluation.uses
        }


def _highest(scores: dict[Any, float]) -> list[Any]:
    top = max(scores.values(), default=0)
    return [key for key, score in scores.items() if score >= top - 1e-9]
