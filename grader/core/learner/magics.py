"""Turns IPython's own syntax into Python, line for line."""

import re

HOOKS = "__foldlab__"
"""The builtin through which rewritten code reaches the running program's `Hooks`."""

CELL_MARK = re.compile(r"# ?%%(\s|$)")

_SHELL = f"{HOOKS}.shell"
_RUNS_ITS_BODY = {"time", "timeit", "prun", "capture"}
_COLAB_EXPORT = "# Commented out IPython magic"
_CELL_MAGIC = re.compile(r"\s*%%(\w+)\s*(.*)")
_LINE_MAGIC = re.compile(
    r"(?P<lead>\s*(?:[\w.]+(?:\s*,\s*\w+)*\s*=\s*)?)"
    r"(?:%(?P<name>[A-Za-z]\w*)\s*(?P<rest>.*)|!(?!=)(?P<command>.*))"
)
_BARE_INSTALL = re.compile(r"(\s*)((?:pip3?|conda) install .*)")
_HELP = re.compile(r"(\s*)(?:\?\??([A-Za-z_][\w.]*)|([A-Za-z_][\w.]*)\?\??)\s*")
_TIMING_OPTIONS = re.compile(r"(?:-[nrp] ?\d+\s+|-[oqtc]\s+)*")
_TOKEN = re.compile(r"""#.*|\\.|\\$|'''|\"\"\"|['"()\[\]{}]""")


def translate(text: str) -> tuple[list[str], list[int]]:
    """The lines as Python, and the indices of those that start an unindented statement."""
    lines = text.split("\n")
    starts = []
    index = 0
    while index < len(lines):
        line = lines[index]
        if line[:1].strip() and line[0] != "#":
            starts.append(index)
        if found := _CELL_MAGIC.fullmatch(line):
            index = _translate_cell(lines, index, found[1], found[2])
        elif line.startswith(_COLAB_EXPORT) and re.match(
            r"# %%\w", "".join(lines[index + 1 : index + 2])
        ):
            lines[index] = f"{_SHELL}.note_lost_cell()"
            index += 1
        elif (python := _line_as_python(line)) is None:
            index = _end_of_statement(lines, index)
        elif _SHELL in python:
            lines[index] = python
            index += 1
            while line.endswith("\\") and index < len(lines):
                line, lines[index] = lines[index], ""
                index += 1
        else:
            lines[index] = python
            index = _end_of_statement(lines, index)
    return lines, starts


def _translate_cell(lines: list[str], index: int, name: str, options: str) -> int:
    if name in _RUNS_ITS_BODY:
        setup = untimed(options) if name == "timeit" else ""
        lines[index] = f"{_SHELL}.capture({options!r})" if name == "capture" else setup
        return index + 1
    end = index + 1
    while end < len(lines) and not CELL_MARK.match(lines[end]):
        end += 1
    body = "\n".join(lines[index + 1 : end]).rstrip("\n") + "\n"
    call = f"{_SHELL}.run_cell_magic({name!r}, {options!r}, {body!r})"
    lines[index:end] = [call, *[""] * (end - index - 1)]
    return end


def untimed(arguments: str) -> str:
    """The code in what follows `%timeit`."""
    return _TIMING_OPTIONS.sub("", arguments + " ", count=1).strip()


def _line_as_python(line: str) -> str | None:
    if found := _LINE_MAGIC.fullmatch(line):
        if found["name"] in _RUNS_ITS_BODY:
            return found["lead"] + (untimed(found["rest"]) or "None")
        if found["name"]:
            return f"{found['lead']}{_SHELL}.run_line_magic({found['name']!r}, {found['rest']!r})"
        return f"{found['lead']}{_SHELL}.system({found['command']!r})"
    if found := _BARE_INSTALL.fullmatch(line):
        return f"{found[1]}{_SHELL}.system({found[2]!r})"
    if found := _HELP.fullmatch(line):
        return f"{found[1]}{_SHELL}.describe({found[2] or found[3]})"
    return None


def _end_of_statement(lines: list[str], start: int) -> int:
    """The index after a logical line. `tokenize` would give up at the first slip or magic."""
    depth, quote = 0, ""
    for index in range(start, len(lines)):
        position, token = 0, ""
        while found := _TOKEN.search(lines[index], position):
            token, position = found[0], found.end()
            if quote:
                if token.startswith(quote):
                    quote, position = "", found.start() + len(quote)
                elif token[0] == "#":
                    position = found.start() + 1
            elif token[0] in "'\"":
                quote = token
            else:
                depth += (token in "([{") - (token in ")]}")
        if token != "\\" and len(quote) != 3:
            quote = ""
            if depth <= 0:
                return index + 1
    return len(lines)
