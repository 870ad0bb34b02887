"""The one door from a worker's JavaScript into Python. Only bytes pass through it."""

import importlib
import json
import sys
from typing import Any

from pyodide.ffi import to_js


class WorkerHost:
    """`grader.core.protocol.Host`. Between calls it holds no JavaScript, which no snapshot can."""

    isolated = False
    worker: Any = None

    def emit(self, event: str) -> None:
        self.worker.emit(event)

    def exchange(self, message: bytes) -> bytes:
        return bytes(self.worker.exchange(to_js(message)).to_bytes())

    def alarm(self, seconds: float) -> None:
        self.worker.alarm(seconds)


_host = WorkerHost()
_arrived = False


def enter(name: str, payload: Any, worker: Any) -> object:
    global _arrived
    if not _arrived:
        # A restored interpreter may have more packages than its snapshot had.
        sys.path_importer_cache.clear()
        _arrived = name != "warm_up"
    _host.worker, _host.isolated = worker, worker.isolated
    try:
        return to_js(_call(name, payload.to_bytes()))
    finally:
        worker.alarm(0)
        _host.worker = None


def _call(name: str, payload: bytes) -> bytes:
    if name == "compile_bytecode":
        compiler = importlib.import_module("grader.runtime.guest.bytecode")
        return json.dumps(compiler.compile_all(json.loads(payload))).encode()
    if name == "warm_up":
        importlib.import_module("grader.runtime.guest.warm_up").warm_up(json.loads(payload), _host)
        return b""

    from grader.core import entry

    if name == "serve":
        return entry.serve(payload, _host)
    return entry.handle(payload.decode(), _host).encode()
