"""Records cross-validations and searches, fold by fold, by the positions that they use."""

from inspect import isfunction
from typing import Any

import numpy as np

from grader.core.learner.recorder import estimators
from grader.core.learner.recorder.content import Rows, length
from grader.core.learner.recorder.log import Event
from grader.core.learner.recorder.steps.calls import Call, Calls, Scope
from grader.core.learner.recorder.values.lineage import Lineage
from grader.core.learner.recorder.vocabulary import OWN_SCORER

_INHERITED = ("marks", "borrowed", "given", "has_own_code", "watched")


def validate(calls: Calls, call: Call) -> Any:
    begun = None
    with calls.bookkeeping():
        begun = calls.begin("validation", call)
        begun[0].update(folds=[], by_size=call.function.__name__ == "learning_curve")
    if begun is None:
        return calls.unrecorded(call)
    event, lineage, fingerprint = begun
    calls.reached(event)
    result = calls.remembered(call, event, fingerprint, Scope(lineage.rows, validation=event))
    with calls.bookkeeping():
        marks = frozenset({event["number"]})
        if call.function.__name__ == "cross_val_predict":
            calls.log.predictions.add(event["number"])
            calls.lineages.set(result, Lineage(lineage.rows, marks))
        else:
            _record_models(calls, event, lineage, result)
            calls.lineages.set(result, Lineage(marks=marks))
    return result


def _record_models(calls: Calls, validation: Event, lineage: Lineage, result: Any) -> None:
    """Those that a search or `return_estimator=True` hands to the program."""
    models = [(result, validation["input"])] if hasattr(result, "best_estimator_") else []
    if type(result) is dict and "estimator" in result:
        arrays = calls.log.arrays
        for model, fold in zip(result["estimator"], validation["folds"], strict=False):
            rest = np.delete(lineage.rows, arrays[fold["held"]])
            rows = rest if fold["kept"] is None else lineage.rows[arrays[fold["kept"]]]
            models.append((model, {"rows": calls.log.rows(rows), "marks": sorted(lineage.marks)}))
    for model, given in models:
        event = calls.log.add(
            calls.log.next_key("fit"),
            input=given,
            recipe=validation["recipe"],
            predicts=estimators.predicts(model),
            **{name: validation[name] for name in _INHERITED},
        )
        calls.end_fit(event, model)


def inner_search(calls: Calls, scope: Scope) -> Event:
    """A search at the end of a pipeline, or in a fold of an outer cross-validation."""
    given = scope.fit["input"] if scope.fit else {"rows": calls.log.rows(scope.rows)}
    within = scope.fit["number"] if scope.fit else None
    key = calls.log.next_key("inner validation")
    return calls.log.add(key, input=given, folds=[], within=within, watched=[])


def fold(calls: Calls, call: Call, scope: Scope, validation: Event) -> Any:
    """scikit-learn's `_fit_and_score` or `_fit_and_predict`."""
    if length(call.data) != len(scope.rows):
        return calls.within(call)
    options, positions = call.kwargs, np.arange(len(scope.rows))
    sides = (options["train"], options["test"]) if "train" in options else call.args[3:5]
    kept, held = (positions[side] for side in sides)
    outputs: dict[str, Any] = {}
    own = Scope(scope.rows[kept], scored_for=validation, outputs=outputs)
    result = calls.within(call, own)
    with calls.bookkeeping():
        outputs |= _as_compared(own.compared, call.labels, held)
        candidate = f"{options.get('candidate_progress')} {options.get('parameters')}"
        candidate += f" {len(kept) // 4}" if validation.get("by_size") else ""
        if candidate not in scope.recipes or estimators.ends_in_search(call.estimator):
            scope.recipes[candidate] = calls.recipe(call.estimator)
        scores = result if type(result) is dict else {}
        is_rest = len(kept) + len(held) == len(positions) and (np.diff(kept) > 0).all()
        facts = {
            "candidate": candidate,
            "recipe": scope.recipes[candidate],
            "kept": None if is_rest else calls.log.array(kept),
            "held": calls.log.array(held),
            "scores": _named(scores.get("test_scores"), options.get("scorer")),
            "training_scores": _named(scores.get("train_scores"), options.get("scorer")),
            "outputs": calls.kept({m: o for m, o in outputs.items() if length(o) == len(held)}),
        }
        validation["folds"].append(facts)
    return result


def _as_compared(pairs: list[list[Any]], labels: Any, held: Rows) -> dict[str, Any]:
    """What a learner's scorer set against the labels. Of several, it may have kept the best."""
    pairs = [pair for pair in pairs if [*map(length, pair)] == [len(held)] * 2]
    if not pairs or length(labels) is None:
        return {}
    truth = np.asarray(labels)[held]
    sides = (side for pair in pairs for side in (pair, pair[::-1]))
    found = [other for one, other in sides if np.array_equal(one, truth)]
    return {"compared": found[0]} if len(found) == 1 else {}


def _named(scores: Any, scorer: Any) -> dict[str, float]:
    """By the name of the metric. An estimator's own is "score"."""
    if isinstance(scores, dict):
        parts = getattr(scorer, "_scorers", {})
        named = {_metric_name(parts.get(key), key): score for key, score in scores.items()}
    else:
        named = {_metric_name(scorer, "score"): scores}
    return {
        name: float(each) for name, each in named.items() if isinstance(each, float | np.floating)
    }


def _metric_name(scorer: Any, default: str) -> str:
    if isfunction(scorer) and default == "score":
        return OWN_SCORER
    name = str(getattr(getattr(scorer, "_score_func", None), "__name__", default))
    average = getattr(scorer, "_kwargs", {}).get("average", "binary")
    return name if average == "binary" else f"{name} ({average})"
