"""The whole of "choose a setting by cross-validation, refit, and test once", as six checks.

A step is judged given the steps before it, right or wrong, so that one mistake costs one check.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.handles import is_handle
from grader.core.messages import say
from grader.core.method import faults, leaks
from grader.core.method.audit import Audit
from grader.core.method.faults import Fault
from grader.core.method.final import FinalModel
from grader.core.method.method import Method, wrong_rows
from grader.core.method.observed import Observed
from grader.core.method.reference import Reference
from grader.core.method.scores import untraced
from grader.core.method.trace import Use
from grader.core.method.validation import Validation
from grader.core.method.values import agrees, as_mapping, as_number, is_same
from grader.core.verdicts import NotAttempted


class Tuning:
    """`scores`, `choice`, `model` and `result` name the learner's variables.

    It judges the Method's first dataset. On a suitable draw the best setting leads by `margin`,
    and the test score has moved by as much.
    """

    def __init__(
        self,
        method: Method,
        reference: Reference,
        *,
        candidates: Sequence[Any],
        folds: int,
        scores: str,
        choice: str,
        model: str,
        result: str,
        margin: float = 0.02,
    ) -> None:
        self._method = method
        method.tuning = self
        self._reference = reference
        self._candidates = list(candidates)
        self._folds = folds
        self._scores, self._choice, self._model, self._result = scores, choice, model, result
        self._margin = margin
        self._validations: dict[Observed, Validation | Fault] = {}
        self._finals: dict[Observed, FinalModel] = {}

    def check_split(self) -> None:
        """The given split is kept."""
        self._require_work()
        self._method.split_kept()

    def check_scores(self) -> None:
        """Each candidate has the mean score of proper folds of the training rows."""
        self._method.attempted(self._scores)
        first = self._audit.first
        if first.run.error and isinstance(self._validation(first), Fault):
            verdict = first.run.why_unset(self._scores, defined=True)
            if not isinstance(verdict, NotAttempted):  # the program stopped part of the way
                raise verdict
        self._audit.charge(self._scores_fault)
        self._vet_draw()

    def check_preprocessing(self) -> None:
        """Preprocessing learns neither from the sealed rows nor from a held-out fold."""
        self._require_work()
        if self._preprocessing_fault:
            self._show_honest_figures()
        self._audit.charge(self._preprocessing_fault)
        self._method.no_leak()

    def check_choice(self) -> None:
        """The choice follows from the learner's own scores. Any tied best will do."""
        self._method.attempted(self._choice)
        self._audit.charge(self._choice_fault)

    def check_model(self) -> None:
        """The final model is the task's, with the chosen setting, fitted on all training rows."""
        self._method.attempted(self._model)
        if wrong_rows(self._audit.first, self._model, all_of_them=False):
            self._show_honest_figures()
        self._audit.charge(self._model_fault)

    def check_result(self) -> None:
        """The result is the final model's score on the sealed rows."""
        self._method.attempted(self._result)
        self._audit.charge(self._result_fault)

    def check_one_look(self) -> None:
        """One model sees the sealed rows, and they have no say in the choice."""
        if not leaks.looks(self._audit.first):
            self._method.attempted(self._result)
        if self._look_fault:
            self._show_honest_figures()
        self._audit.charge(self._look_fault)
        self._method.flag_blind_spots()

    def check_new_rows(self, features: Any) -> None:
        """The final model treats rows that nobody has seen as the reference does."""
        self._method.attempted(self._model)
        final = self._final(self._audit.first)
        if final.fit is None:  # with no model at all, there is nothing to give credit for
            self._audit.charge(self._model_fault)
        if self._model_fault or self._is_model_excused or not final.takes_raw_rows:
            return
        if final.is_like_reference(np.asarray(features)) is False:
            self._audit.fail(self._other_model(self._model, final.line))

    @property
    def _audit(self) -> Audit:
        return self._method.audit

    def _require_work(self) -> None:
        """An idle program breaks no rule, and earns nothing by it."""
        self._method.attempted(self._scores, self._choice, self._model, self._result)
        first = self._audit.first
        if not (first.trace.fits or is_handle(first.get(self._model))) and self._scores_fault:
            raise NotAttempted

    def _validation(self, run: Observed) -> Validation | Fault:
        if run not in self._validations:
            self._validations[run] = self._read_scores(run)
        return self._validations[run]

    def _read_scores(self, run: Observed) -> Validation | Fault:
        name, line = self._scores, self._audit.line_of(self._scores)
        table = as_mapping(run.get(name))
        if table is None:
            message = say(
                "`{name}` should be a dictionary from each candidate to its score.", name=name
            )
            return Fault(message, line)
        reported = {}
        for candidate in self._candidates:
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
        return Validation(run, reported, self._reference, self._folds)

    @cached_property
    def _scores_fault(self) -> Fault | None:
        audit, name, line = self._audit, self._scores, self._audit.line_of(self._scores)
        first = self._validation(audit.first)
        if isinstance(first, Fault):
            return first
        if not first.is_right and (fault := first.procedure_fault(name, line)):
            return fault
        if audit.stopped_on_fresh_data(name):
            return self._wrong_scores(first) or audit.fault_for_stopping(name, first.is_heard)
        fresh = self._validation(audit.fresh)
        if isinstance(fresh, Fault):
            return self._wrong_scores(first) or faults.wrong_on_fresh_data(name, line)
        if audit.is_redrawn() and not fresh.is_right and is_same(first.reported, fresh.reported):
            return faults.typed_in(name, line)
        if fault := self._wrong_scores(first):
            return fault
        if fault := self._wrong_scores(fresh):
            return fault if fresh.account else faults.wrong_on_fresh_data(name, line)
        return None if audit.leak else audit.chosen_from_sealed(name)

    def _wrong_scores(self, validation: Validation) -> Fault | None:
        name, line = self._scores, self._audit.line_of(self._scores)
        if validation.is_right:
            return None
        if fault := validation.procedure_fault(name, line):
            return fault
        if self._preprocessing_fault and (validation.is_sound or not validation.is_heard):
            return None  # the leak explains the difference, and has its own check
        if validation.is_plausible:
            self._audit.flag(untraced(name))
            return None
        if validation.account:
            return self._other_model(name, validation.account.evaluations[0].line)
        message = say(
            "`{name}` does not hold the mean score of {folds}-fold cross-validation on the "
            "training rows for each candidate.",
            name=name,
            folds=self._folds,
        )
        return Fault(message, line)

    def _other_model(self, name: str, line: int | None) -> Fault:
        message = say(
            "`{name}` does not match the model that the task asks for: `{model}`, with "
            "`{parameter}` set and the other settings left alone.",
            name=name,
            model=self._reference.name,
            parameter=self._reference.parameter,
        )
        return Fault(message, line)

    @cached_property
    def _preprocessing_fault(self) -> Fault | None:
        if self._audit.leak:
            return self._audit.leak
        validation = self._validation(self._audit.first)
        if isinstance(validation, Validation) and validation.account:
            for sources in validation.account.sources.values():
                found = [self._audit.outside_the_folds(source) for source in sources]
                if all(found):
                    return found[0]
        return None

    def _setting(self, run: Observed) -> Any:
        """The choice, if it is something that the learner scored or was asked to."""
        choice = run.get(self._choice)
        choice = choice if type(choice) is str else as_number(choice)
        known = [*self._candidates, *(as_mapping(run.get(self._scores)) or ())]
        plain = (key for key in known if type(key) is str or as_number(key) is not None)
        return next((key for key in plain if key == choice), None)

    def _best(self, run: Observed) -> list[Any]:
        """Every setting that the learner could rightly call the best."""
        table = as_mapping(run.get(self._scores)) or {}
        own = {key: score for key in table if (score := _mean(table[key])) is not None}
        tables = [own, {key: own[key] for key in self._candidates if key in own}]
        if self._scores_fault:
            tables.append(self._honest_scores(run))
            validation = self._validation(run)
            if isinstance(validation, Validation) and validation.is_loss:
                tables.append({key: -score for key, score in own.items()})
        return [key for some in tables for key in some if some[key] >= max(some.values()) - 1e-9]

    def _honest_scores(self, run: Observed) -> dict[Any, float]:
        validation = self._validation(run)
        if isinstance(validation, Fault):
            blank = dict.fromkeys(self._candidates, np.nan)
            validation = Validation(run, blank, self._reference, self._folds)
        return validation.honest

    @cached_property
    def _choice_fault(self) -> Fault | None:
        audit, name, line = self._audit, self._choice, self._audit.line_of(self._choice)
        if audit.is_literal(name):
            return faults.typed_in(name, line)
        if self._is_chosen_by_peeking:
            return None  # charged as a look at the test rows
        first = self._setting(audit.first)
        not_best = say(
            "`{name}` should be the candidate with the highest score in `{scores}`.",
            name=name,
            scores=self._scores,
        )
        if first not in self._best(audit.first):
            return Fault(not_best, line)
        if audit.stopped_on_fresh_data(name):
            if audit.stopped_on_fresh_data(self._scores):
                return None
            return audit.fault_for_stopping(name, is_traced=True)
        fresh = self._setting(audit.fresh)
        if fresh in self._best(audit.fresh):
            return None
        return faults.typed_in(name, line) if fresh == first else Fault(not_best, line)

    @property
    def _is_chosen_by_peeking(self) -> bool:
        if self._look_fault is None:
            return False
        return self._audit.moves_in_swap(self._choice) or all(
            self._setting(run) in self._best_on_sealed_rows(run)
            for run in (self._audit.first, self._audit.fresh)
        )

    def _best_on_sealed_rows(self, run: Observed) -> list[Any]:
        scores = self._final(run).reference_scores(self._candidates)
        return [
            key for key, score in zip(self._candidates, scores, strict=True) if score == max(scores)
        ]

    def _final(self, run: Observed) -> FinalModel:
        if run not in self._finals:
            self._finals[run] = FinalModel(run, self._model, self._reference, self._allowed(run))
        return self._finals[run]

    def _allowed(self, run: Observed) -> list[Any]:
        """The final model should follow the choice. Tied settings are equally good."""
        setting, best = self._setting(run), self._best(run)
        return list(dict.fromkeys([*([] if setting is None else [setting]), *best]))

    @cached_property
    def _model_fault(self) -> Fault | None:
        audit, name = self._audit, self._model
        fault = self._wrong_model(audit.first)
        if fault or not audit.is_redrawn():
            return fault
        if audit.stopped_on_fresh_data(name):
            if audit.stopped_on_fresh_data(self._choice):
                return None
            return audit.fault_for_stopping(name, name in audit.first.trace.models)
        return self._wrong_model(audit.fresh)

    def _wrong_model(self, run: Observed) -> Fault | None:
        name, final = self._model, self._final(run)
        line = final.line or self._audit.line_of(name)
        if fault := wrong_rows(run, name):
            return fault
        if final.has_other_setting:
            if self._is_chosen_outside_the_candidates(run):
                return None
            message = say(
                "The `{parameter}` of `{name}` does not follow `{choice}`. Pass `{choice}` "
                "itself, not a typed-in or left-over value.",
                name=name,
                parameter=self._reference.parameter,
                choice=self._choice,
            )
            return Fault(message, line, final.fit)
        verdict = final.behaves_like_reference(thorough=run is self._audit.first)
        if verdict is None and final.fit is None:
            return Fault(
                say("`{name}` should be a fitted model that can predict.", name=name), line
            )
        if verdict is False and not self._is_model_excused:
            return self._other_model(name, line)
        return None

    def _is_chosen_outside_the_candidates(self, run: Observed) -> bool:
        return self._setting(run) is None and self._final(run).setting == str(run.get(self._choice))

    @property
    def _is_model_excused(self) -> bool:
        """It differs from the reference by a mistake that another check has charged."""
        if self._preprocessing_fault:
            return True
        final, validation = self._final(self._audit.first), self._validation(self._audit.first)
        if self._scores_fault and isinstance(validation, Validation) and validation.account:
            return any(final.is_built_like(some.model) for some in validation.account.evaluations)
        return False

    @cached_property
    def _result_fault(self) -> Fault | None:
        audit, name, line = self._audit, self._result, self._audit.line_of(self._result)
        if audit.is_literal(name):
            return faults.typed_in(name, line)
        value = as_number(audit.first.get(name))
        if value is None:
            return faults.not_a_number(name, line)
        fault = self._wrong_result(audit.first, value)
        if audit.stopped_on_fresh_data(name):
            if fault or audit.stopped_on_fresh_data(self._model):
                return fault
            return audit.fault_for_stopping(name, bool(leaks.looks(audit.first)))
        fresh = as_number(audit.fresh.get(name))
        if fresh is None:
            return fault or faults.wrong_on_fresh_data(name, line)
        again = self._wrong_result(audit.fresh, fresh)
        if again and fresh == value and audit.is_redrawn() and (not fault or again.event is None):
            return faults.typed_in(name, line)
        return fault or again

    def _wrong_result(self, run: Observed, value: float) -> Fault | None:
        name, line, final = self._result, self._audit.line_of(self._result), self._final(run)
        is_off = self._audit.first.get(self._model) is None or self._model_fault
        right = final.right_scores(or_its_own=bool(is_off or self._is_model_excused))
        if any(agrees(value, score) for score in right):
            return None
        if any(agrees(value / 100, score, range(3, 10)) for score in right):
            return faults.as_percentage(name, line)
        if any(agrees(value, score, range(1, 3)) for score in right) and not final.source(value):
            return faults.too_rounded(name, line)
        table = as_mapping(run.get(self._scores)) or {}
        if any(as_number(score) == value for score in table.values()) and not final.source(value):
            message = say(
                "`{name}` is a cross-validation score. Score `{model}` on the test rows.",
                name=name,
                model=self._model,
            )
            return Fault(message, line)
        return final.explain(name, value, line)

    @cached_property
    def _look_fault(self) -> Fault | None:
        audit = self._audit
        for run in (audit.first, audit.fresh):
            if fault := audit.peeking(run, 1, self._model, self._charged_looks(run)):
                return fault
        # A leak, or scores that depend on the sealed rows, would move the choice as well.
        if audit.leak or audit.moves_in_swap(self._scores):
            return None
        return audit.chosen_from_sealed(self._choice) or audit.chosen_from_sealed(self._model)

    def _charged_looks(self, run: Observed) -> set[Use]:
        """Cross-validation on all the rows is charged with the scores that it gave."""
        validation = self._validation(run)
        if isinstance(validation, Fault) or not (self._scores_fault and validation.account):
            return set()
        lines = {some.line for some in validation.account.evaluations}
        return {
            use
            for evaluation in run.evaluations
            if len(evaluation.folds) > 1 and evaluation.line in lines
            if any(fold.held.holds(run.training) for fold in evaluation.folds)
            for use in evaluation.uses
        }

    def _show_honest_figures(self) -> None:
        first = self._audit.first
        honest = self._honest_scores(first)
        best = max(honest, key=honest.__getitem__)
        validation = self._validation(first)
        if self._preprocessing_fault and isinstance(validation, Validation):
            reported = max(validation.reported.values())
            if validation.is_sound and reported > honest[best] + 1e-4:
                self._audit.compare(f"max({self._scores})", reported, honest[best])
        result, figure = (
            as_number(first.get(self._result)),
            self._final(first).reference_scores([best])[0],
        )
        if result is not None and figure + 1e-4 < result <= 1:
            self._audit.compare(self._result, result, figure)

    def _vet_draw(self) -> None:
        """A draw suits if no answer to the published data is right, or nearly right, on it."""
        runs = self._audit.first, self._audit.fresh
        before, after = (self._honest_scores(run) for run in runs)
        old, new = max(before, key=before.__getitem__), max(after, key=after.__getitem__)
        results = [
            self._final(run).reference_scores([best])[0]
            for run, best in zip(runs, (old, new), strict=True)
        ]
        if old == new:
            self._audit.reject_draw(f"{self._choice} is the same as on the published data")
        if any(after[new] - score < self._margin for key, score in after.items() if key != new):
            self._audit.reject_draw(f"{self._choice} rests on a near-tie")
        if abs(results[0] - results[1]) < self._margin:
            self._audit.reject_draw(f"{self._result} is much the same as on the published data")


def _mean(value: Any) -> float | None:
    if (type(value) is list and value) or (type(value) is np.ndarray and value.size > 1):
        numbers = [as_number(part) for part in value]
        return None if None in numbers else float(np.mean(np.array(numbers)))
    return as_number(value)
