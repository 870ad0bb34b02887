"""Code that Python cannot read."""

import re
import unicodedata

from grader.core.learner.tutor.rules import Explanation, Rule, first_match
from grader.core.protocol.messages import say

_TYPED_AS = {
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‘’‚′´", "'"),
    **dict.fromkeys("–—−‐‑", "-"),
    **{"،": ",", "٬": ",", "؛": ";", "٫": ".", "。": ".", "٪": "%", "×": "*", "÷": "/"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "²": "**2", "³": "**3"},
}

_RULES = (
    Rule(
        "IndentationError",
        "expected an indented block",
        "indentation",
        say(
            "After a line that ends in `:`, the next line must be indented. Start it with four "
            "spaces."
        ),
    ),
    Rule(
        "IndentationError",
        "",
        "indentation",
        say(
            "This line's indentation does not fit the lines above it. Lines of one block must "
            "start with the same number of spaces, and no tabs."
        ),
    ),
    Rule(
        "SyntaxError",
        "'(?P<bracket>.)' was never closed",
        "syntax",
        say("The `{bracket}` on this line is never closed. Add its closing bracket."),
    ),
    Rule(
        "SyntaxError",
        "(?:unmatched|closing parenthesis) '(?P<bracket>.)'",
        "syntax",
        say("The `{bracket}` on this line has no matching opening bracket."),
    ),
    Rule(
        "SyntaxError",
        "unterminated",
        "syntax",
        say("Text that starts with a quote must end with the same kind of quote."),
    ),
    Rule("SyntaxError", "expected ':'", "syntax", say("This line needs a `:` at its end.")),
    Rule(
        "SyntaxError",
        "forgot a comma",
        "syntax",
        say("A comma seems to be missing between two items."),
    ),
    Rule(
        "SyntaxError",
        "meant '=='",
        "syntax",
        say("`=` gives a name a value. To compare two values, use `==`."),
    ),
    Rule(
        "SyntaxError",
        "parentheses in call to 'print'",
        "syntax",
        say("`print` needs round brackets, as in `print(x)`."),
    ),
    Rule(
        "SyntaxError",
        "positional argument follows keyword",
        "arguments",
        say("In a call, put the arguments that have names, such as `cv=5`, after those without."),
    ),
    Rule(
        "SyntaxError",
        "'(?P<word>return|break|continue|yield)' (?:outside|not properly)",
        "indentation",
        say("`{word}` is outside the function or loop that it belongs to. Check its indentation."),
    ),
    Rule(
        "SyntaxError",
        "unicodeescape",
        "syntax",
        say("A backslash has a special meaning inside quotes. In a file's path, use `/` instead."),
    ),
    Rule(
        "SyntaxError",
        "",
        "syntax",
        say(
            "Python cannot read this line. Look for a missing bracket, comma, quote or colon, "
            "here or on the line above."
        ),
    ),
)


def explain(error: SyntaxError, text: str, source: str) -> Explanation | None:
    if re.match(r"(<{7}|={7}|>{7})(\s|$)", source):
        return "syntax", say(
            "This line is a marker left by a Git merge. Keep one version of the code, and delete "
            "the markers."
        )
    if found := re.search(r"invalid (?:non-printable )?character .*U\+([0-9A-F]+)", text):
        return pasted(chr(int(found[1], 16)), source, (error.offset or 1) - 1)
    # A curly quote that closes a straight one, or a foreign digit after an ordinary one.
    if re.search("unterminated|invalid decimal", text):
        suspects = "“”‘’" if "unterminated" in text else ""
        for index, character in enumerate(source):
            if character in suspects or (not suspects and is_foreign_digit(character)):
                return pasted(character, source, index)
    return first_match(_RULES, error, text)


def is_foreign_digit(character: str) -> bool:
    return character.isdecimal() and not character.isascii()


def pasted(character: str, source: str, near: int) -> Explanation:
    """Names a character that came with pasted text or from another keyboard layout."""
    places = [index for index, each in enumerate(source) if each == character] or [near]
    column = min(places, key=lambda index: abs(index - near)) + 1
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    plain = _TYPED_AS.get(character) or unicodedata.normalize("NFKC", character)
    if is_foreign_digit(character):
        plain = str(int(character))
    if not character.isprintable():
        message = say(
            "There is an invisible character ({name}) at column {column} of this line. Delete it, "
            "and type an ordinary space if one is needed.",
            name=name,
            column=column,
        )
    elif plain.isascii():
        message = say(
            "Python does not accept `{character}` ({name}) at column {column} of this line. Type "
            "`{plain}` instead.",
            character=character,
            name=name,
            column=column,
            plain=plain,
        )
    else:
        message = say(
            "Python does not accept `{character}` ({name}) at column {column} of this line. "
            "Delete it, or put it inside quotes.",
            character=character,
            name=name,
            column=column,
        )
    return "pasted-characters", message
