"""The text in what is handed in beside a program: an LMS's text box, a web page or a document."""

import html
import io
import re
import zipfile
import zlib
from contextlib import suppress

from grader.marking.intake.work import MAX_CODE_CHARACTERS

_MOST_UNPACKED = 5_000_000
_OFFICE_PARTS = {"word/document.xml", "content.xml"}
_UNSEEN = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)")
_BREAK = re.compile(r"(?i)<(?:br|w:br|/?(?:w:|text:)?p|/?pre|/?div|/?li|/?tr)\b[^<>]*>")
_TAG = re.compile(r"<[/!?]?[A-Za-z][^<>]*>")
_RECEIPT_FIELDS = re.compile(r"(?ms)^Submission Field:(.*?)(?:^Files:|\Z)")
_RECEIPT_WORDS = re.compile(r"(?m)^(?:Comments:|There (?:is|are) no student .* assignment\.)")


def plain_text(content: bytes) -> str:
    """Without markup. Empty if its text cannot be had, as from an image or a PDF."""
    if content.startswith(b"PK\x03\x04"):
        content = _office_text(content)
    if content.startswith(b"%PDF") or b"\0" in content:
        return ""
    text = content.decode("utf-8-sig", "replace")
    if text.startswith("{\\rtf"):
        text = re.sub(r"\\[a-z]+-?\d* ?", "", re.sub(r"\\(?:par\b|line\b|\n)", "\n", text))
    elif _BREAK.search(text):
        text = html.unescape(_TAG.sub("", _BREAK.sub("\n", _UNSEEN.sub("", text))))
    return text.replace("\xa0", " ").strip()[:MAX_CODE_CHARACTERS]


def typed_in_receipt(content: bytes) -> str:
    """What a student typed into Blackboard. In other languages it is known by its markup."""
    text = content.decode("utf-8-sig", "replace")
    if fields := _RECEIPT_FIELDS.search(text):
        return _RECEIPT_WORDS.sub("", fields[1]).strip()
    tags = list(_TAG.finditer(text))
    return text[tags[0].start() : tags[-1].end()] if tags else ""


def has_content(typed: str) -> bool:
    """A text box that was left empty still has markup."""
    return bool(plain_text(typed.encode()) or re.search(r"(?i)<(img|a|video|audio)\b", typed))


def _office_text(content: bytes) -> bytes:
    damage = (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError, ValueError)
    with suppress(*damage), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            if part.filename in _OFFICE_PARTS and part.compress_type <= zipfile.ZIP_DEFLATED:
                with archive.open(part) as stream:
                    return stream.read(_MOST_UNPACKED)
    return b""
