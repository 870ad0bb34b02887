"""A static host on loopback that gzips as real ones do, counts bytes, and can be slow."""

import contextlib
import functools
import gzip
import mimetypes
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_COMPRESSED = {".html", ".css", ".js", ".mjs", ".json", ".wasm", ".svg"}
_CHUNK_BYTES = 1 << 14


class Link(ThreadingHTTPServer):
    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bits_per_second = 0.0
        self.sent: list[tuple[float, str, int]] = []
        """When each answer ended, its path, and its size."""
        self._free_at = 0.0
        self._turn = threading.Lock()
        for path in root.rglob("*"):
            if path.is_file():
                _body(path)

    def pace(self, size: int) -> None:
        """All connections share the one line."""
        with self._turn:
            start = max(self._free_at, time.monotonic() - 0.01)
            self._free_at = due = start + size * 8 / self.bits_per_second
        time.sleep(max(0, due - time.monotonic()))


@functools.cache
def _body(path: Path) -> bytes:
    content = path.read_bytes()
    return gzip.compress(content, 6) if path.suffix in _COMPRESSED else content


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Link

    def do_GET(self) -> None:
        name = self.path.partition("?")[0]
        path = self.server.root / (name + "index.html" * name.endswith("/")).lstrip("/")
        if not path.is_file():
            self.send_error(404)
            return
        body = _body(path)
        self.send_response(200)
        self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "binary/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=600")
        if path.suffix in _COMPRESSED:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self._write(body)
            self.server.sent.append((time.time(), name, len(body)))

    def _write(self, body: bytes) -> None:
        if not self.server.bits_per_second:
            self.wfile.write(body)
            return
        for start in range(0, len(body), _CHUNK_BYTES):
            chunk = body[start : start + _CHUNK_BYTES]
            self.server.pace(len(chunk))
            self.wfile.write(chunk)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def serving(root: Path) -> Iterator[Link]:
    with Link(root) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()
