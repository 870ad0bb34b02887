"""Runs inside Pyodide, and answers several requests there in turn, as a browser's worker does."""

import json
from pathlib import Path

from grader.core import entry
from grader.core.learner.global_state import Workspace
from grader.runtime.guest import bridge


class Host:
    isolated = False
    alarm = bridge._host.alarm

    def __init__(self):
        self.events = []

    def emit(self, event):
        self.events.append(json.loads(event))


def answer(request):
    host = Host()
    reply = json.loads(entry.handle(json.dumps(request), host))
    return reply, [event for event in host.events if event["type"] != "checkpoint"]


requests = json.loads(Path("requests.json").read_text())
with Workspace.entered.left():
    answers = [answer(request) for request in requests]
Path("answers.json").write_text(json.dumps(answers))
