"""Turn a warmed-up interpreter into the blobs that restore it."""

import json
from collections.abc import Sequence
from typing import Any

from grader.runtime import maker, store, wasm
from grader.runtime.layers import Layer
from grader.runtime.manifest import Manifest, Snapshot
from grader.runtime.stubs import stub_module

_PAGE_BYTES = 1 << 16
# Small enough for any static host, and for parts to be inflated while others arrive.
_PAGES_IN_PART = 96


def take_snapshot(plain: Manifest, layer: Layer, imports: Sequence[str]) -> Snapshot:
    dump = memoryview(maker.make(plain, "warm_up", imports, "snapshot"))
    heap_start = 4 + int.from_bytes(dump[:4], "little")
    state = json.loads(bytes(dump[4:heap_start]))
    heap = dump[heap_start:]

    # A new interpreter's memory is zero beyond its static data, so such pages need no copy.
    static_bytes, empty = state.pop("staticBytes"), bytes(_PAGE_BYTES)
    pages = {at: bytes(heap[at : at + _PAGE_BYTES]) for at in range(0, len(heap), _PAGE_BYTES)}
    kept = [at for at, page in pages.items() if at < static_bytes or page != empty]
    parts = [kept[first : first + _PAGES_IN_PART] for first in range(0, len(kept), _PAGES_IN_PART)]
    state["stretches"] = [[(at, _PAGE_BYTES) for at in part] for part in parts]
    return {
        "state": store.put(store.as_json(state)),
        "stubs": store.put(stub_module(_slots(state["libraries"], layer)), "w"),
        "heap": [store.put(b"".join(pages[at] for at in part)) for part in parts],
    }


def _slots(records: list[dict[str, Any]], layer: Layer) -> dict[int, tuple[int, wasm.Signature]]:
    slots = {}
    for number, record in enumerate(records):
        blob, _, _ = layer[record["path"].removeprefix("/lib/")]
        library = wasm.read_library(store.read(blob))
        for slot, signature in enumerate(library.table, start=record["table"][0]):
            slots[slot] = (number, signature)
        for name, slot in record["slots"].items():
            slots[slot] = (number, library.exports[name])
    return slots
