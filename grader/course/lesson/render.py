"""Markdown to HTML that is safe under a strict content security policy."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath.index import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from grader.course.files.source import Source
from grader.course.lesson.maths import BadMaths, to_mathml
from grader.files import sha256

IMAGE_TYPES = {f".{kind}": kind for kind in ("png", "jpeg", "gif", "webp", "avif")}
IMAGE_TYPES |= {".jpg": "jpeg", ".svg": "svg+xml"}
_UNPUBLISHED = ("private/", "honest/", "mistakes/")
MAX_IMAGE_BYTES = 20_000_000
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)

# Some keyboards type a no-break space after "#", which would make a heading into plain text.
_NO_BREAK_AFTER_MARK = re.compile(r"^( *(?:#+|[-*>]|\d+\.))\xa0", re.MULTILINE)
_PLAIN_TAG = re.compile(r"&lt;(/?(?:b|i|em|strong|code|kbd|sub|sup|br) ?/?)&gt;")
_CALLOUT = re.compile(r"\[!(\w+)\][ \t]*(.*)\n?")
_CALLOUT_LINE = re.compile(rf"^([ >]*> ?){_CALLOUT.pattern}", re.MULTILINE)
_LINK = re.compile(
    r"\]\[(?P<label>[^][]+)\]"
    r'|\]\((?:<(?P<bracketed>[^<>]*)>|(?P<bare>[^\s()]+))(?: "[^"]*")?\)'
)
_CALLOUT_KINDS = {
    "note": "note",
    "important": "note",
    "tip": "tip",
    "warning": "warning",
    "caution": "warning",
}


@cache
def highlighted(code: str, language: str) -> Markup:
    try:
        lexer = get_lexer_by_name(language or "text", stripnl=False)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    spans = Markup(highlight(code, lexer, HtmlFormatter(nowrap=True)))
    return Markup('<pre class="highlight" dir="ltr" tabindex="0"><code>{}</code></pre>\n').format(
        spans
    )


def line_of(node: Node) -> int:
    return node.map[0] + 1 if node.map else 1


def plain_text(markdown: str) -> str:
    tokens = _parser().parseInline(markdown)[0].children or []
    kinds = ("text", "code_inline", "math_inline", "image")
    return "".join(token.content for token in tokens if token.type in kinds).strip()


def _missing_close(last: Node, text: str) -> str:
    if last.type == "fence" and not text.rstrip().endswith(last.markup):
        return last.markup
    if last.type == "html_block" and last.content.rfind("<!--") > last.content.rfind("-->"):
        return "-->"
    return ""


def _plain_callout(found: re.Match[str]) -> str:
    quote, kind, title = found.groups()
    return f"{quote}**{title or kind.capitalize()}**\n{quote}\n"


@dataclass
class Renderer:
    """Renders the parts of one document, gathering its images and reporting its faults."""

    source: Source
    language: str
    attachments: Mapping[str, bytes] = field(default_factory=dict)  # a notebook's pasted images
    images: dict[str, bytes] = field(default_factory=dict)
    line: int = 1
    _published: dict[str, str] = field(default_factory=dict)  # each image's address on the site

    def parse(self) -> list[Node]:
        self._env: dict[str, Any] = {"renderer": self}  # also gathers link definitions
        text = _NO_BREAK_AFTER_MARK.sub(r"\1 ", self.source.text)
        nodes = Node(_parser().parse(text, self._env)).children
        if nodes and (closing := _missing_close(nodes[-1], text)):
            problem = "This is never closed, so it swallows the rest of the file."
            self.source.report(line_of(nodes[-1]), problem, f"End it with {closing}.")
        return nodes

    def blocks(self, nodes: Iterable[Node]) -> Markup:
        tokens = [token for node in nodes for token in node.to_tokens()]
        self._mark_callouts(tokens)
        return self._render(tokens)

    def inline(self, markdown: str, line: int) -> Markup:
        tokens = _parser().parseInline(markdown, self._env)
        tokens[0].map = [line - 1, line]
        return self._render(tokens)

    def markdown(self, nodes: Iterable[Node]) -> str:
        """Blocks as plain Markdown for a notebook. Render them first, to collect their images."""
        lines = self.source.lines
        blocks = []
        for node in nodes:
            text = "\n".join(lines[slice(*node.map or (0, 0))]).rstrip()
            if node.type == "fence":
                blocks.append(re.sub(r"\A(\S+ *python) +run", r"\1", text.lstrip(), flags=re.I))
            else:
                text = _CALLOUT_LINE.sub(_plain_callout, COMMENT.sub("", text))
                blocks.append(_LINK.sub(self._plain_link, text))
        return "\n\n".join(blocks)

    def _plain_link(self, link: re.Match[str]) -> str:
        definition = self._env.get("references", {}).get(normalizeReference(link["label"] or ""))
        address = definition["href"] if definition else link["bracketed"] or link["bare"] or ""
        if published := self._published.get(unquote(address)):
            return f"]({published})"
        return f"](<{address}>)" if definition else link[0]

    def rewrite(self, inline: Token, markdown: str) -> None:
        inline.content = markdown
        inline.meta["rewritten"] = _parser().parseInline(markdown, self._env)[0].children

    def maths(self, latex: str, *, block: bool) -> str:
        try:
            return to_mathml(latex.strip(), block=block)
        except BadMaths as error:
            fix = r"Correct the LaTeX. For a plain dollar sign, write \$."
            self.source.report(self.line, f"The maths cannot be shown: {error}.", fix)
            return ""

    def image(self, address: str) -> str:
        """Add an image to `images`, and return its address on the site."""
        name = unquote(address)
        suffix = PurePosixPath(name).suffix.lower()
        if suffix not in IMAGE_TYPES and not urlsplit(address).scheme:
            fix = f"Use one of: {', '.join(IMAGE_TYPES)}."
            self.source.report(self.line, f"{name} is not an image file.", fix)
            return ""
        content = self.attachments.get(name) or self._read_image(name)
        published = f"images/{sha256(content)[:16]}{suffix}"
        self.images[published] = content
        self._published[name] = published
        return published

    def _read_image(self, name: str) -> bytes:
        folder = self.source.path.parent.resolve()
        path = Path(folder, name.replace("\\", "/").replace("\0", "")).resolve()
        if re.match(r"\w+:|//", name):
            problem = "is not a file of this lab, and pages load nothing from elsewhere"
        elif not path.is_relative_to(folder):
            problem = "is outside the lab's folder"
        elif path.relative_to(folder).as_posix().lower().startswith(_UNPUBLISHED):
            problem = "is in a folder that is never published"
        elif not path.is_file():
            problem = "is missing"
        elif path.stat().st_size > MAX_IMAGE_BYTES:
            problem = f"is larger than {MAX_IMAGE_BYTES // 1_000_000} MB"
        else:
            return path.read_bytes()
        fix = "Save the image in the lab's folder, and give its path from there."
        self.source.report(self.line, f"The image {name[:80]} {problem}.", fix)
        return b""

    def _render(self, tokens: Sequence[Token]) -> Markup:
        parser = _parser()
        return Markup(parser.renderer.render(tokens, parser.options, self._env).strip())

    def _mark_callouts(self, tokens: list[Token]) -> None:
        """Turn GitHub's `> [!NOTE] Title` quotations into call-outs."""
        opened: list[Token] = []
        for index, token in enumerate(tokens):
            if token.type == "blockquote_close":
                token.tag = opened.pop().tag
            if token.type != "blockquote_open":
                continue
            opened.append(token)
            if tokens[index + 1].type != "paragraph_open":
                continue
            opening, inline, closing = tokens[index + 1 : index + 4]
            if found := _CALLOUT.match(inline.content):
                self._make_callout(token, kind=found[1].lower(), title=found[2])
                self.rewrite(inline, inline.content[found.end() :])
                opening.hidden = closing.hidden = not inline.content

    def _make_callout(self, quotation: Token, kind: str, title: str) -> None:
        line = quotation.map[0] + 1 if quotation.map else self.line
        if kind not in _CALLOUT_KINDS:
            fix = "Use [!NOTE], [!TIP] or [!WARNING]."
            self.source.report(line, f"There is no call-out [!{kind.upper()}].", fix)
        quotation.tag = "div"
        quotation.attrSet("class", f"callout {_CALLOUT_KINDS.get(kind, 'note')}")
        default_title = kind.capitalize() if self.language.split("-")[0] == "en" else ""
        quotation.meta["title"] = self.inline(title or default_title, line)


class _Html(RendererHTML):
    """Each method renders the kind of token that it is named after."""

    def render(self, tokens: Any, options: Any, env: Any) -> str:
        parts = []
        for index, token in enumerate(tokens):
            if token.map:
                env["renderer"].line = token.map[0] + 1
            if token.type == "inline":
                children = token.meta.get("rewritten", token.children)
                parts.append(self.renderInline(children or [], options, env))
            else:
                rule: Any = self.rules.get(token.type, self.renderToken)
                parts.append(rule(tokens, index, options, env))
        return "".join(parts)

    def fence(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        language = next(iter(tokens[idx].info.split()), "")
        return str(highlighted(tokens[idx].content, language))

    code_block = fence

    def code_inline(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return f'<code dir="ltr">{escape(tokens[idx].content)}</code>'

    def html_inline(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return _PLAIN_TAG.sub(r"<\1>", str(escape(COMMENT.sub("", tokens[idx].content))))

    def html_block(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        text = self.html_inline(tokens, idx, options, env).strip()
        return text and f"<p>{text}</p>\n"

    def image(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        tokens[idx].attrSet("src", env["renderer"].image(tokens[idx].attrs["src"]))
        return super().image(tokens, idx, options, env)

    def blockquote_open(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        title = tokens[idx].meta.get("title")
        opening = self.renderToken(tokens, idx, options, env)
        return f'{opening}<p class="callout-title">{title}</p>\n' if title else opening

    def table_open(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return '<div class="table-scroll" tabindex="0"><table>\n'

    def table_close(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return "</table></div>\n"

    def td_open(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        if style := tokens[idx].attrs.pop("style", ""):
            tokens[idx].attrSet("class", style.replace("text-align:", "align-"))
        return self.renderToken(tokens, idx, options, env)

    th_open = td_open

    def math_inline(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return str(env["renderer"].maths(tokens[idx].content, block=False))

    def math_inline_double(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return str(env["renderer"].maths(tokens[idx].content, block=True))

    def math_block(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        mathml = self.math_inline_double(tokens, idx, options, env)
        return f'<div class="math-block" tabindex="0">{mathml}</div>\n'


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"xhtmlOut": False}).enable(["table", "strikethrough"])
    # Maths may not begin or end at a space or a digit, so "$5 or $10" stays text.
    dollarmath_plugin(
        parser, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    parser.renderer = _Html(parser)  # after the plugin, whose own rules show maths as LaTeX
    return parser
