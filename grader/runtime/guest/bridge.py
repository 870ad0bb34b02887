"""The one function by which a worker's JavaScript calls Python. It takes and returns bytes."""

import importlib
import json
from typing import Any

from pyodide.ffi import to_js


class WorkerHost:
    """A `protocol.Host`. It drops `ask` between calls, as a snapshot cannot hold JavaScript."""

    isolated = False
    ask: Any = None

    def emit(self, event: str) -> None:
        self.ask("emit", event)

    def exchange(self, message: bytes) -> bytes:
        return bytes(self.ask("exchange", to_js(message)).to_bytes())

    def alarm(self, seconds: float) -> None:
        self.ask("alarm", seconds)


_host = WorkerHost()


def enter(name: str, payload: Any, isolated: bool, ask: Any) -> object:
    _host.ask, _host.isolated = ask, isolated
    try:
        return to_js(_call(name, payload.to_bytes()))
    finally:
        _host.alarm(0)
        _host.ask = None


def _call(name: str, payload: bytes) -> bytes:
    if name == "compile_bytecode":
        compiler = importlib.import_module("grader.runtime.guest.bytecode")
        return json.dumps(compiler.compile_all(json.loads(payload))).encode()
    if name == "warm_up":
        warm_up = importlib.import_module("grader.runtime.guest.warm_up").warm_up
        warm_up(_host, **json.loads(payload))
        return b""

    from grader.core import entry

    if name == "serve":
        return entry.serve(payload, _host)
    return entry.handle(payload.decode(), _host).encode()
