"""The rule that both hosts follow when an interpreter hangs or crashes.

The host ends the interpreter, adds an Abort to the request, and sends it to a new one. The core
then leaves out the work that was under way: see `checker/retries.py`.
"""

import json
from typing import Literal, TypedDict

MAX_ABORTS = 8
"""A host gives up rather than send more than this many with one request."""

TRACING_ALLOWANCE = 1.5
"""A traced run has this many times the limit, so that our own work never uses it up."""

Reason = Literal["time", "memory", "crash"]


class Checkpoint(TypedDict):
    """Sent before any work that could hang or crash the interpreter. Hosts keep the latest."""

    type: Literal["checkpoint"]
    at: str
    hard_limit: float  # seconds until the host aborts, unless another comes first; 0 is never


class Abort(TypedDict):
    at: str  # the last checkpoint, or "" if there was none
    reason: Reason


def hard_limit(seconds: float) -> float:
    """When to abort work that ignores Python's alarm at `seconds`, as a loop in C does."""
    return seconds * TRACING_ALLOWANCE + 2


def checkpoint(at: str, limit: float = 0) -> str:
    """The event, as JSON for `Host.emit`."""
    return json.dumps(Checkpoint(type="checkpoint", at=at, hard_limit=limit))
