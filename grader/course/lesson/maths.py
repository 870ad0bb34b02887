"""LaTeX to MathML, so that a page needs no script to show maths."""

import html
import re
from functools import cache
from xml.etree.ElementTree import tostring

# The content security policy forbids inline styles, and maths needs no links.
_DROPPED_ATTRIBUTES = ("style", "href")


class BadMaths(Exception):
    pass


@cache
def to_mathml(latex: str, *, block: bool) -> str:
    from latex2mathml.converter import convert_to_element  # slow to import

    # latex2mathml has no `aligned`, and its `align*` gives the same layout.
    latex = latex.replace("{aligned}", "{align*}")
    try:
        root = convert_to_element(latex, display="block" if block else "inline")
    except Exception as error:  # its errors share no base class
        raise BadMaths("it is incomplete or unbalanced") from error
    for element in root.iter():
        # Its own serialiser unescapes everything, which would turn \text{<b>} into markup.
        element.text = element.text and html.unescape(element.text)
        if element.tag == "mi" and re.match(r"\\[A-Za-z]", element.text or ""):
            raise BadMaths(f"{element.text} is not a known command")
        for name in _DROPPED_ATTRIBUTES:
            element.attrib.pop(name, None)
    root.attrib = {"display": root.attrib["display"], "dir": "ltr"}
    return tostring(root, encoding="unicode", short_empty_elements=False)
