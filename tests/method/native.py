"""Runs a program in this process, for tests that need hundreds of runs."""

from contextlib import nullcontext
from dataclasses import dataclass

from grader.core.learner.console import Console
from grader.core.learner.execution import Execution
from grader.core.learner.recorder.recording import recording
from grader.core.protocol import Host
from grader.core.protocol.program import single_file

HOST = Host(emit=lambda event: None, alarm=lambda seconds: None)
FIRST_RUN = {
    "is_first": True,
    "keeps_going": False,
    "replays": False,
    "memo": "keep",
    "sources": [],
    "rows": 0,
    "files": [],
    "discovers": True,
}


@dataclass(frozen=True)
class Ran:
    names: dict
    printed: str
    error: dict | None
    trace: dict | None  # as the recorder wrote it


def run(code, traced=True):
    output = []
    execution = Execution(single_file(code), {}, 0, Console(output.append))
    try:
        with (
            execution.active(),
            recording(FIRST_RUN, execution) if traced else nullcontext() as trace,
        ):
            execution.advance(HOST, 60)
        names = dict(execution.namespace)
    finally:
        execution.discard()
    return Ran(names, "".join(part.get("text", "") for part in output), execution.error, trace)
