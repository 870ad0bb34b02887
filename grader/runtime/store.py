"""Blobs named by content, and records named by their inputs, in `grader.files.cache_dir()`."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar, cast

from grader.files import cache_dir, sha256, write_whole

T = TypeVar("T")


def blob_folder() -> Path:
    return cache_dir() / "blobs"


def put(content: bytes, kind: str = "d", suffix: str = "") -> str:
    """Store a blob. Its name starts with `kind`: "w" tells hosts that it is WebAssembly."""
    name = kind + sha256(content)[:20] + suffix
    if not (blob_folder() / name).exists():
        write_whole(blob_folder() / name, content)
    return name


def read(blob: str) -> bytes:
    return (blob_folder() / blob).read_bytes()


def as_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def lock(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def remember(kind: str, inputs: object, make: Callable[[], T]) -> T:
    """The JSON that `make` returns, made once for these inputs across threads and processes."""
    path = cache_dir() / kind / f"{sha256(as_json(inputs))}.json"
    if not path.exists():
        with lock(path):
            if not path.exists():
                write_whole(path, as_json(make()))
    return cast(T, json.loads(path.read_bytes()))


def announce(work: str) -> None:
    """Explain a wait that only the first use of a cache has."""
    print(f"{work} (once) ...", file=sys.stderr, flush=True)
