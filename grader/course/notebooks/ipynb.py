"""The .ipynb file format: the one reader and the one writer.

Notebooks that Jupyter and Colab open often break nbformat's schema in harmless ways, so only those
that foldlab writes are validated against it. nbformat is slow to import, and is imported on use.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

MAX_NOTEBOOK_BYTES = 50_000_000

Json = dict[str, Any]
T = TypeVar("T")


class NotANotebook(ValueError):
    """The message gives the cause, in lower case."""


@dataclass(frozen=True, slots=True)
class Cell:
    cell_type: str  # "code", "markdown" or "raw"
    text: str
    metadata: Json = field(default_factory=dict)
    number: int = 0  # its position in the file that it was read from, from 1
    attachments: Json = field(default_factory=dict)  # name -> media type -> base64, unchecked
    outputs: list[Json] = field(default_factory=list)  # unchecked

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"

    @property
    def tags(self) -> list[str]:
        return list(map(as_text, _as(list, self.metadata.get("tags"))))

    @property
    def nbgrader(self) -> Json:
        return mapping_at(self.metadata, "nbgrader")

    def attachment(self, name: str) -> dict[str, str]:
        """A pasted image in base64, by media type."""
        return {kind: joined(data) for kind, data in mapping_at(self.attachments, name).items()}


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    metadata: Json


def read_notebook(content: str | bytes, *, strict: bool = False) -> Notebook:
    """Read a notebook of any version, leaving out what has the wrong type. Raises NotANotebook.

    An author's notebook is read with `strict`, which refuses a damaged cell, because the damaged
    part may be what marks it as secret.
    """
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        conflict = b"\n<<<<<<< " in (content.encode() if isinstance(content, str) else content)
        cause = "it holds an unresolved git merge conflict" if conflict else f"bad JSON: {error}"
        raise NotANotebook(f"the notebook is damaged or cut short ({cause})") from None
    if not mapping_at(document).keys() & {"cells", "worksheets"}:
        raise NotANotebook("the file is JSON, but not a notebook")
    worksheets = _mappings(document.get("worksheets"))  # formats 2 and 3
    groups = [sheet.get("cells") for sheet in worksheets or [document]]
    if strict and not all(isinstance(each, list) and all(map(_is_intact, each)) for each in groups):
        raise NotANotebook("a cell is damaged")
    found = [cell for group in groups for cell in _mappings(group)]
    cells = [_cell(cell, number) for number, cell in enumerate(found, 1)]
    if worksheets:
        cells = list(map(_upgraded, cells, found))
    return Notebook(cells, mapping_at(document, "metadata"))


def write_notebook(cells: Iterable[Cell], metadata: Mapping[str, object]) -> bytes:
    """A valid notebook with no outputs. The same cells always give the same bytes."""
    from nbformat import from_dict, v4, validate

    new: Json = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
    notebook = v4.new_notebook(metadata=from_dict(metadata))
    notebook.cells = [
        new[cell.cell_type](cell.text, id=f"cell-{number}", metadata=cell.metadata)
        for number, cell in enumerate(cells, 1)
    ]
    validate(notebook)
    return f"{v4.writes(notebook, split_lines=False)}\n".encode()


def mapping_at(value: object, *keys: str) -> Json:
    """`value[key][key]...` if that is a JSON object, and otherwise an empty one."""
    for key in keys:
        value = _as(dict, value).get(key)
    return _as(dict, value)


def as_text(value: object) -> str:
    """Empty if `value` is no string. JSON's lone surrogates, which UTF-8 cannot hold, become ?."""
    return _as(str, value).encode(errors="replace").decode()


def joined(value: object) -> str:
    """Text that a notebook may store as one string or as a list of lines."""
    return "".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _cell(cell: Json, number: int) -> Cell:
    source = _source(cell)
    if isinstance(source, list) and "\n" not in joined(source):
        source = "\n".join(map(as_text, source))  # format 2 stores lines without their ends
    return Cell(
        cell_type=as_text(cell.get("cell_type")),
        text=joined(source).replace("\r\n", "\n"),
        metadata=mapping_at(cell, "metadata"),
        number=number,
        attachments=mapping_at(cell, "attachments"),
        outputs=_mappings(cell.get("outputs")),
    )


def _upgraded(cell: Cell, old: Json) -> Cell:
    """Format 4 has no heading or HTML cells. Outputs in the old formats are dropped."""
    from nbformat import NotebookNode
    from nbformat.v4.convert import upgrade_cell

    node = NotebookNode(cell_type=cell.cell_type, source=cell.text, input=cell.text, outputs=[])
    node.level = int(old["level"]) if old.get("level") in (2, 3, 4, 5, 6) else 1
    upgrade_cell(node)
    return replace(cell, cell_type=node.cell_type, text=node.source, outputs=[])


def _source(cell: Json) -> object:
    """Code is under `input` in formats 2 and 3, and under `code` in format 1."""
    return cell.get("source", cell.get("input", cell.get("code")))


def _is_intact(cell: object) -> bool:
    return (
        isinstance(cell, dict)
        and isinstance(cell.get("cell_type"), str)
        and (isinstance(_source(cell), str) or _is_strings(_source(cell)))
        and isinstance(metadata := cell.get("metadata", {}), dict)
        and _is_strings(metadata.get("tags", []))
        and isinstance(metadata.get("nbgrader", {}), dict)
    )


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _mappings(value: object) -> list[Json]:
    return [item for item in _as(list, value) if isinstance(item, dict)]


def _as(kind: type[T], value: object) -> T:
    return value if isinstance(value, kind) else kind()
