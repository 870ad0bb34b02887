"""Runs inside Pyodide, and answers several requests there in turn, as a browser's worker does."""

import json
from pathlib import Path

from grader.core import entry
from grader.core.learner.global_state import Workspace
from grader.core.protocol import Host
from grader.runtime.guest import bridge


def answer(request):
    events = []
    host = Host(lambda event: events.append(json.loads(event)), bridge._host.alarm)
    reply = json.loads(entry.handle(json.dumps(request), host))
    return reply, [event for event in events if event["type"] != "checkpoint"]


requests = json.loads(Path("requests.json").read_text())
with Workspace.entered.left():
    answers = [answer(request) for request in requests]
Path("answers.json").write_text(json.dumps(answers))
