"""Traces one run of a program. The checks' side says in `config` what is different about it."""

import copy
import itertools
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from types import FunctionType
from typing import Any

import numpy as np

from grader.core.learner.execution import Execution
from grader.core.learner.global_state import Workspace
from grader.core.learner.leniency import setup
from grader.core.learner.leniency.hurry import Hurry
from grader.core.learner.recorder import content, estimators, results
from grader.core.learner.recorder.alterations import Alterations
from grader.core.learner.recorder.log import Event, Log
from grader.core.learner.recorder.memo import Memo
from grader.core.learner.recorder.plots import unless_a_plot
from grader.core.learner.recorder.steps import hooks
from grader.core.learner.recorder.steps.calls import Calls, SeenEnough
from grader.core.learner.recorder.steps.listener import Steps
from grader.core.learner.recorder.steps.repairs import Repairs
from grader.core.learner.recorder.steps.splits import Splits
from grader.core.learner.recorder.taps import OPEN, TAPS, Site, Tapper
from grader.core.learner.recorder.values import loops
from grader.core.learner.recorder.values.comparisons import Comparisons
from grader.core.learner.recorder.values.follower import Follower
from grader.core.learner.recorder.values.inputs import Inputs
from grader.core.learner.recorder.values.lineage import Lineages
from grader.core.learner.recorder.values.sources import Sources
from grader.core.learner.recorder.values.summaries import Summaries
from grader.core.learner.recorder.values.tallies import Tallies
from grader.core.learner.recorder.vocabulary import REORDERS_IN_PLACE

_IDLE_ENTRIES = 64
_STARTS_FOLLOWED = 6
_PASSES_FOLLOWED_AGAIN = 4
_TABLES_FOLLOWED = 12  # at one call


@contextmanager
def recording(config: dict[str, Any], execution: Execution) -> Iterator[dict[str, Any]]:
    # Every lab has scikit-learn, and one that never uses it must not wait for it.
    text = "\n".join(line for lines in execution.listing.lines.values() for line in lines)
    may_use_sklearn = re.search("sklearn|imblearn|xgboost|lightgbm|catboost", text)
    if "sklearn" in sys.modules or (may_use_sklearn and find_spec("sklearn")):
        hooks.install()
    if config["files"]:
        hooks.install_file_watch()
    shared, is_hurried = execution.shared, config.get("hurried", False)
    hurry = Hurry() if is_hurried else None
    if "tapper" not in shared:
        shared.update(tapper=Tapper(), memo=Memo())
        tap = shared["tapper"].rewrite
        shared["rewrite"] = (
            (lambda node: tap(setup.rewritten(node, is_hurried))) if config["discovers"] else tap
        )
    execution.rewrite = shared["rewrite"]  # the same one, so that sites keep their numbers
    execution.keeps_going = config["keeps_going"]
    if config["discovers"] and (workspace := Workspace.entered):
        setup.allow(execution, workspace, hurry)
    recorder = Recorder(config, shared["tapper"], shared["memo"])
    recorder.calls.namespace, recorder.steps.hurry = execution.namespace, hurry
    execution.namespace.update({TAPS: recorder, OPEN: recorder.open})
    trace: dict[str, Any] = {}
    sklearn = sys.modules.get("sklearn")
    # The first run has already shown whether the program's parameters are valid.
    settings = {} if config["is_first"] else {"skip_parameter_validation": True}
    hooks.listener = recorder.steps
    try:
        with sklearn.config_context(**settings) if sklearn else nullcontext():
            yield trace
    finally:
        hooks.listener = None
        trace.update(recorder.close(execution))


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list, dict):
        return all(map(_is_plain, value.values() if type(value) is dict else value))
    return value is None or bool(np.isscalar(value))


class _Keys:
    def __getitem__(self, key: Any) -> Any:
        return key


class Recorder:
    """What the rewritten program calls."""

    keys = _Keys()
    turn = None

    def __init__(self, config: dict[str, Any], tapper: Tapper, memo: Memo) -> None:
        self.open = _Flags()
        self.is_unseen: bool = config["keeps_going"]
        """Nobody sees this run, so its plots and its asserts are skipped."""
        self._sites, self._blocks = tapper.sites, tapper.blocks
        self._lists_results: bool = config.get("lists_results", False)
        self._choices, self._is_first = memo.choices, config["is_first"]
        self._keeps_choices: bool = config.get("keeps_choices", False)
        last = config.get("last")
        self._last = last if last and last[0] in ("comparison", "tally") else None
        self._log, self._lineages = Log(), Lineages()
        self._pending = self._log.pending
        self._entries: dict[int, tuple[int, int]] = {}  # by block: progress then, and entries since
        self._starts: Counter[int] = Counter()  # by the site of a loop
        self._given: defaultdict[int, set[str]] = defaultdict(set)  # by the site of a call
        self._paused: list[int] = []
        self._is_cut_off = False  # from scikit-learn, by the program
        log, lineages = self._log, self._lineages
        self._sources = sources = Sources(config, lineages, config.get("perturbed"))
        summaries, comparisons = Summaries(log), Comparisons(log, lineages, config["discovers"])
        self._follower = Follower(log, lineages, sources, summaries, comparisons)
        self._tallies = Tallies(log, lineages)
        self._alterations = Alterations(config, log, lineages)
        changed = content.NO_ROWS if self._alterations.inverts else config.get("changed")
        inputs = Inputs(log, lineages, sources, summaries, changed)
        self.calls = calls = Calls(config, log, lineages, inputs, memo)
        self._repairs = Repairs(config)
        self._altered = self._alterations.sites | self._repairs.sites
        calls.on_return = self._resume
        self.steps = Steps(
            calls, sources, Splits(calls, memo, config["replays"]), comparisons, self._repairs
        )

    def enter(self, block: int) -> bool:
        """Whether to follow this pass through a loop or a function."""
        if self.calls.scope is not None and not self.calls.scope.scored_for:  # or it is a scorer
            self._paused.append(block)
        else:
            progress, entries = self._entries.get(block, (-1, 0))
            entries = entries + 1 if progress == self._log.progress else 0
            self._entries[block] = self._log.progress, entries
            is_idle, loop = entries >= _IDLE_ENTRIES, self._blocks[block]
            if tally := self._tallies.running.get(loop):
                tally.is_skimmed = is_idle
            if (tally or not is_idle) and self._log.is_complete:
                return True
        self.open[block] = False
        return False

    def passes(self, loop: int, iterable: Any) -> Any:
        """What a loop goes through. One over labelled rows may be counting up a score."""
        is_followed = self.calls.scope is None and not self._sources.discovers
        if not (is_followed and self._tallies.wants(loop, iterable)):
            return iterable
        self.open.update((block, True) for block, each in enumerate(self._blocks) if each == loop)
        return self._tallies.watched(loop, iterable)

    def turns(self, loop: int) -> Any:
        """The passes of a `while`. Each is stored in `turn`, to keep out of the program's names."""
        return self.passes(loop, itertools.repeat(None))

    def _resume(self) -> None:
        while self._paused:
            self.open[self._paused.pop()] = True

    def tap(self, site: int, value: Any) -> Any:
        if id(value) in self._lineages.entries:
            value = self._prepared(site, value)
        self._pending.append((site, value))
        return value

    def callee(self, site: int, value: Any) -> Any:
        """Like `tap`, for the receiver or the function of a call whose result is not used."""
        return self.tap(site, unless_a_plot(self._sites[site], value) if self.is_unseen else value)

    def _prepared(self, site: int, value: Any) -> Any:
        facts = self._sites[site]
        if facts.kind in ("function", "method") and not self._sources.discovers:
            self._follow_new_rows(site, value)
        may_change = facts.name in REORDERS_IN_PLACE or "inplace" in facts.keywords
        if site not in self._altered and not may_change:
            return value
        lineage = self._lineages.get(value)
        if lineage is None or not lineage.fits(value):
            return value
        if site in self._repairs.sites:
            return self._repairs.operand(site, value, lineage)
        if site in self._alterations.sites:
            return self._alterations.operand(facts, value, lineage)
        self._lineages.set(value, replace(lineage, earlier=copy.copy(value)))
        return value

    def _follow_new_rows(self, site: int, value: Any) -> None:
        """A function that has gone idle on the training rows may be given the test rows next."""
        given, lineage = self._given[site], self._lineages.get(value)
        if len(given) >= _TABLES_FOLLOWED or not lineage or len(lineage.rows) < 2:
            return
        callee = next((each for owner, each in self._pending if owner == site), None)
        kind = callee if isinstance(callee, FunctionType) else type(callee)
        if kind.__module__ == "__main__" and (rows := content.digest(lineage.rows)) not in given:
            given.add(rows)
            self.open.clear()
            for block, (progress, entries) in self._entries.items():
                self._entries[block] = (
                    progress,
                    min(entries, _IDLE_ENTRIES - _PASSES_FOLLOWED_AGAIN),
                )

    def end(self, number: int, result: Any) -> Any:
        site, pending = self._sites[number], self._pending
        operands: list[Any] = []
        # An operation that raised has left its operands behind.
        while pending and len(operands) < site.operands:
            owner, value = pending.pop()
            if owner == number:
                operands.append(value)
        self._log.operations += 1
        if site.kind == "loop" and self._sources.discovers:
            self._follow_again(number)
        self._is_cut_off |= hooks.listener is not self.steps and site.kind == "store"
        if site.name in ("Sub", "Eq") and (scope := self.calls.scope) and scope.scored_for:
            scope.compared.append(operands)
        if self.calls.scope is None and len(operands) == site.operands and self._log.is_complete:
            operands.reverse()
            try:
                if tally := self._tallies.running.get(site.loop):
                    self._tallies.note(tally, site, operands, result)
                    if tally.is_skimmed and not self._is_a_look_up(site, operands[0]):
                        return result
                if is_altered := number in self._alterations.sites:
                    result = self._alterations.result(site, operands, result)
                count = len(self._log.events)
                self._follower.follow(site, operands, result)
                for event in self._log.events[count : count + 1]:
                    result = self._as_first_chosen(event, result)
                if is_altered and type(result) is Counter:
                    self._alterations.counts(result)
                if self._lists_results:
                    changed = self._alterations.changed
                    results.record(site, operands, result, changed, self._lineages, self._log)
                if site.kind == "loop" and loops.is_grouped(result):
                    return loops.groups(result, result, self._lineages, self._log)
            except Exception as error:
                self._log.miss(error)
            if self._last and self._log.events and self._log.events[-1]["key"] == self._last:
                raise SeenEnough
        return result

    def _as_first_chosen(self, event: Event, result: Any) -> Any:
        """A fold may help to choose a setting. A run that tests the fold keeps that choice."""
        if event.get("name") in ("condition", "pick") and _is_plain(result):
            if self._is_first:
                self._choices[event["key"]] = copy.deepcopy(result)
            elif self._keeps_choices:
                return copy.deepcopy(self._choices.get(event["key"], result))
        return result

    def _is_a_look_up(self, site: Site, table: Any) -> bool:
        return site.kind in ("item", "attribute") and id(table) in self._lineages.entries

    def _follow_again(self, loop: int) -> None:
        """A loop that has been through the training rows may be given the test rows next."""
        self._starts[loop] += 1
        if 1 < self._starts[loop] <= _STARTS_FOLLOWED:
            self.open.clear()
            self._entries.clear()

    def item(self, site: int, value: Any) -> Any:
        self._follower.note_item(site, value)
        return value

    def release(self, value: Any) -> Any:
        self._lineages.forget(value)
        return value

    def adopt_class(self, kind: Any) -> Any:
        """A model written by hand is heard as scikit-learn's are."""
        names = {name for base in kind.__mro__ for name in vars(base)}
        is_model = "fit" in names and not names.isdisjoint(("predict", "transform"))
        if is_model and not any(base.__name__ == "BaseEstimator" for base in kind.__mro__):
            hooks.wrap_class(kind)
        return kind

    def close(self, execution: Execution) -> dict[str, Any]:
        """The trace. From here on the program's functions run their plain copies."""
        self.open.close()
        trace = self.trace(execution)
        self._lineages.entries.clear()
        self._pending.clear()  # an operation that raised would keep its operands alive
        return trace

    @property
    def events(self) -> int:
        return len(self._log.events)

    def trace(self, execution: Execution) -> dict[str, Any]:
        """What has been recorded so far."""
        names = {}
        for name, value in list(execution.namespace.items()):
            try:
                names[name] = None if name.startswith("__") else self._about(value)
            except Exception as error:
                self._log.miss(error)
        numbers, log = self._sources.renumbering(), self._log
        first_copies = log.array(self._sources.first_copies())
        return {
            "events": log.events,
            "arrays": [
                numbers[array] if numbers is not None and at in log.row_arrays else array
                for at, array in enumerate(log.arrays)
            ],
            "recipes": list(self.calls.recipes),
            "names": {name: facts for name, facts in names.items() if facts},
            "sources": self._sources.report(),
            "rows": self._sources.total,
            "first_copies": first_copies,
            "repairs": len(self._repairs.made),
            "steered": sorted({line for lines in log.steered.values() for line in lines}),
            "failures": execution.failures,
            "complete": log.is_complete and not self._is_cut_off,
            "problems": log.problems,
        }

    def _about(self, value: Any) -> dict[str, Any] | None:
        """What a variable holds at the end."""
        if estimators.is_estimator(value):
            fits = estimators.stamps(value)
            last = estimators.steps(value)[-1]
            return {"fit": fits[0], "recipe": self.calls.recipe(last)} if fits else None
        lineage = self._lineages.get(value)
        if lineage is None:
            return None
        is_table = lineage.fits(value) and not lineage.is_guess and content.container(value)
        rows = self._log.rows(lineage.rows) if is_table else None
        return {"marks": sorted(lineage.all_marks()), "rows": rows}


class _Flags(dict[int, bool]):
    """Which blocks are still followed."""

    _default = True

    def __missing__(self, block: int) -> bool:
        return self.setdefault(block, self._default)

    def close(self) -> None:
        self.clear()
        self._default = False
