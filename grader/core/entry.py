"""The three functions that a host calls."""

import json

from grader.core.checker.check import check
from grader.core.learner import service
from grader.core.learner.completion import complete
from grader.core.learner.run import run
from grader.core.protocol import Host, Request
from grader.core.warm import rehearse


def handle(request_json: str, host: Host) -> str:
    """Answer one Request."""
    request: Request = json.loads(request_json)
    if request["kind"] == "run":
        return json.dumps(run(request, host))
    if request["kind"] == "check":
        return json.dumps(check(request, host))
    return json.dumps({"options": complete(request["before"])})


def serve(message: bytes, host: Host) -> bytes:
    """Answer, in the learner's interpreter, one message that the checks sent by `exchange`."""
    return service.serve(bytes(message), host)


def warm_up(host: Host) -> None:
    """Do once, before a snapshot, the importing and setting up that requests would wait for."""
    rehearse()
