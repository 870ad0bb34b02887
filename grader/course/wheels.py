"""The `wheels` setting: pure-Python packages from the package index, pinned by hash."""

import re

from grader.core.environment import PinnedWheel
from grader.course.settings import Document, LabSettings

_PIN = re.compile(r"(\w[\w.-]*)\s*==\s*(\w[\w.!+]*)\s+(?:--hash=)?sha256:([0-9a-fA-F]{64})")


def read_wheels(document: Document[LabSettings]) -> frozenset[PinnedWheel]:
    wheels = set()
    for entry in document.settings.wheels:
        if pin := _PIN.fullmatch(entry.strip()):
            wheels.add(PinnedWheel(pin[1], pin[2], pin[3].lower()))
        else:
            problem = f"{entry} is not pinned to a version and a hash."
            fix = "Write it as `name==version sha256:hash`."
            document.body.report(document.lines.get("wheels"), problem, fix)
    return frozenset(wheels)
