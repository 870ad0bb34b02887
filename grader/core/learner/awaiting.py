"""Runs a coroutine to its end. Pyodide's own event loop cannot, as it must return to the page."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any


class _Loop(asyncio.BaseEventLoop):
    """Timers and tasks, with no sockets to wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def select(self, timeout: float | None) -> list[object]:
        time.sleep(0.05 if timeout is None else min(timeout, 0.05))
        return []

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def run_to_end(coroutine: Coroutine[Any, Any, Any], **_: object) -> Any:
    outer = asyncio._get_running_loop()
    if isinstance(outer, _Loop):
        coroutine.close()
        raise RuntimeError("asyncio.run() cannot be called from a running event loop")
    loop = _Loop()
    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(coroutine)
    finally:
        asyncio._set_running_loop(outer)
        loop.close()
