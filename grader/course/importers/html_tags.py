"""Rewrites the HTML in a notebook's Markdown as Markdown, since a lesson shows very few tags."""

import html
import re
from html.parser import HTMLParser

_MEDIA = {"script", "style", "iframe", "video", "audio", "svg"}
_VOID = {"img", "br", "hr", "input", "source", "embed", "link", "meta", "wbr", "col", "area"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_BLOCKS = {"div", "p", "center", "hr", "ul", "ol", "li", "details", "summary", "blockquote"}
_BLOCKS |= {"table", "thead", "tbody", "tr"}
# What replaces each of these tags. Their content stays.
_INLINE = dict.fromkeys(["span", "font", "a", "u", "tt", "big", "small", "mark"], "")
_INLINE |= {"td": " ", "th": " "}
# A "<" that is text in Markdown but would open a tag in HTML, as in x<y or <https://example.org>.
_LITERAL_BRACKET = re.compile(r'<(?!!--|/?[A-Za-z][\w-]*(?:[\s/](?:="[^"]*"|[^<>])*+)?>)')


def html_to_markdown(text: str) -> tuple[str, list[str]]:
    """The new text, and a note on each kind of content that was lost."""
    converter = _Converter()
    # The parser undoes this escaping, so the Markdown between tags comes out as it went in.
    converter.feed(_LITERAL_BRACKET.sub("&lt;", text.replace("&", "&amp;")))
    if not converter.rawdata.startswith("<!--"):  # an unclosed comment hides the rest
        converter.close()
    return converter.text, converter.notes


class _Converter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.notes: list[str] = []
        self._hidden: list[str] = []  # the hidden element's name, once for each level of nesting
        self._open: dict[str, tuple[int, str]] = {}  # links and headings: start in `text`, href
        self._after_block = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        style = "".join(values.get("style", "").lower().split())
        if self._hidden:
            self._hidden += [tag] * (tag in self._hidden)
        elif tag in _MEDIA or "hidden" in values or "display:none" in style:
            self.notes.append("Scripts, styles, embedded media and hidden HTML are left out.")
            self._hidden += [tag] * (tag not in _VOID)
        elif tag == "img" and values.get("src"):
            self.handle_data(f"![]({values['src']})")
        elif tag in _HEADINGS or (tag == "a" and values.get("href")):
            self._open[tag] = len(self.text), values.get("href", "")
        else:
            if tag in ("table", "details"):
                self.notes.append("An HTML table or fold is now plain text.")
            self._replace(tag, html.unescape(self.get_starttag_text() or ""))

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag in self._hidden:
                self._hidden.pop()
        elif tag in self._open:
            start, address = self._open.pop(tag)
            self.text, words = self.text[:start], " ".join(self.text[start:].split())
            link = f"[{words}](<{address}>)"
            self.handle_data(link if tag == "a" else f"\n\n{_HEADINGS[tag]} {words}\n\n")
        elif tag not in _VOID:
            self._replace(tag, f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            # After a block's tag, Markdown would take indented text for code.
            data = data.lstrip(" \t") if self._after_block else data
            self.text += data
            self._after_block = False

    def _replace(self, tag: str, as_typed: str) -> None:
        if tag in _BLOCKS:
            self.text = self.text.rstrip(" \t") + "\n\n"
            self._after_block = True
        else:
            self.handle_data(_INLINE.get(tag, as_typed))
