"""Where foldlab keeps things, and how it writes them."""

import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

ASSETS = Path(__file__).parent / "_assets"
"""The front end, generated from `site/` when the package is built."""


def cache_dir() -> Path:
    return Path(os.environ.get("FOLDLAB_CACHE") or platformdirs.user_cache_dir("foldlab")).resolve()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """Write so that a reader, or a crash, finds the old file or the new one and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
