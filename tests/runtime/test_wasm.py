import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.runtime import wasm
from grader.runtime.wasm import Reader, section, sized, unsigned, vector

seeded = settings(derandomize=True, deadline=None, database=None)
value_types = st.lists(st.sampled_from(b"\x7f\x7e\x7d\x7c"), max_size=5).map(bytes)


@seeded
@given(st.integers(0, 2**31 - 1))
def test_numbers_are_read_as_written(value):
    assert Reader(unsigned(value)).number() == value
    constant = wasm.constant(value)
    assert Reader(constant[1:]).number() == value
    assert not constant[-1] & 0x40, "the sign bit"


def library(signatures, table):
    """Function n has type n. The first is imported, after a memory and a global."""
    name = sized(b"env") + sized(b"name")
    own = range(1, len(signatures))
    return b"".join(
        [
            wasm.MAGIC,
            section(wasm.TYPES, [b"\x60" + sized(a) + sized(b) for a, b in signatures]),
            section(wasm.IMPORTS, [name + b"\2\1\1\x80\1", name + b"\3\x7f\0", name + b"\0\0"]),
            section(wasm.FUNCTIONS, [unsigned(n) for n in own]),
            section(wasm.EXPORTS, [sized(b"f%d" % n) + b"\0" + unsigned(n) for n in own]),
            section(wasm.ELEMENTS, [b"\0\x23\0\x0b" + vector([unsigned(n) for n in table])]),
        ]
    )


@seeded
@given(st.lists(st.tuples(value_types, value_types), min_size=1, max_size=150), st.data())
def test_a_library_s_types_are_found(signatures, data):
    table = data.draw(st.lists(st.integers(0, len(signatures) - 1)))
    found = wasm.read_library(library(signatures, table))
    assert found.table == [signatures[n] for n in table]
    assert found.exports == {f"f{n}": signatures[n] for n in range(1, len(signatures))}


@seeded
@given(st.integers(0, 70))
def test_a_library_cut_short_is_refused_or_gives_no_table(length):
    content = library([(b"\x7f", b"")] * 3, [0, 1, 2])
    with contextlib.suppress(ValueError):
        assert wasm.read_library(content[: min(length, len(content) - 1)]).table == []
