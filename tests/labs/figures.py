"""Holds a lesson's figures to computed values, and leaves its wording free.

A claim is a topic and some figures, such as "accuracy: 0.97 0.93". It holds for a paragraph, list
item or table row that mentions the topic and has those figures in that order. The topic may be left
out where the figures identify themselves.
"""

import re

_NOT_PROSE = re.compile(
    r"\A---.*?\n---|```.*?```|## Further reading.*?(?=\n## |\Z)|In 60 seconds|^\d+\.(?= )",
    re.DOTALL | re.MULTILINE,
)
_NEW_BLOCK = re.compile(r"\n\s*\n|\n(?=\s*[-|] )")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?%?")


def unmet_claims(markdown, claims):
    blocks = _blocks(markdown)
    return [claim for claim in claims if not any(_holds(claim, block) for block in blocks)]


def figure_faults(markdown, claims):
    """Each claim that holds nowhere, and each figure but a single digit that no claim covers."""
    faults = [f"The lesson does not have {claim!r}" for claim in unmet_claims(markdown, claims)]
    for block in _blocks(markdown):
        covered = {each for claim in claims if _holds(claim, block) for each in _figures(claim)}
        numbers = [each for each in _NUMBER.findall(block) if len(each.lstrip("-")) > 1]
        if unclaimed := [each for each in numbers if each not in covered]:
            faults.append(f"Nothing accounts for {' '.join(unclaimed)} in: {block}")
    return faults


def _blocks(markdown):
    return [" ".join(each.split()) for each in _NEW_BLOCK.split(_NOT_PROSE.sub("\n\n", markdown))]


def _figures(claim):
    return claim.rpartition(": ")[2].split()


def _holds(claim, block):
    topic, remaining = claim.rpartition(": ")[0], iter(_NUMBER.findall(block))
    return topic.lower() in block.lower() and all(each in remaining for each in _figures(claim))
