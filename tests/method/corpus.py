"""Model-labelled answers to the KNN lab."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from grader.core.protocol.program import line_of

ANSWERS = Path(__file__).parent / "answers"


def table(name):
    return tomllib.loads((ANSWERS / f"{name}.toml").read_text(encoding="utf-8"))


PLAIN = table("plain")


def program(**parts):
    return "\n".join(parts.get(name, plain).strip() for name, plain in PLAIN.items()) + "\n"


@dataclass(frozen=True)
class Answer:
    name: str
    code: str
    fails: frozenset = frozenset()
    says: str = ""

    @property
    def line(self):
        marked = (n for n, text in enumerate(self.code.splitlines(), 1) if text.endswith("# !"))
        return next(marked, None)


def _from_parts(kind):
    for name, entry in table(kind).items():
        fails = frozenset(entry.get("fails", "").split())
        yield Answer(name, program(**entry), fails, entry.get("says", ""))


_WHOLE_FAULTS = {
    "cv-on-all-rows": ("test_cv_scores", "includes the test rows"),
    "k-from-test-score": ("test_one_look", "8 different models"),
    "numpy-scaling-before-split": ("test_no_leak", "partly from the test rows"),
    "peeks-then-uses-cv": ("test_one_look", "8 different models"),
    "scaled-before-split": ("test_no_leak", "StandardScaler is fitted on test rows"),
    "scaler-outside-folds": ("test_no_leak", "later held out"),
    "three-folds": ("test_cv_scores", "has 3 folds"),
    "typed-in-numbers": (
        "test_cv_scores test_best_k test_final_test_acc",
        "typed in",
    ),
}


def _whole(kind):
    for path in sorted((ANSWERS / "whole" / kind).glob("*.py")):
        fails, says = _WHOLE_FAULTS[path.stem] if kind == "faulty" else ("", "")
        yield Answer(path.stem, path.read_text(encoding="utf-8"), frozenset(fails.split()), says)


HONEST = [*_whole("honest"), *_from_parts("honest")]
FAULTY = [*_whole("faulty"), *_from_parts("faulty")]


def lost(report):
    """The checks that cost points. One that is excused fails, and costs none."""
    return {each["id"]: each for each in report["checks"] if each["points"] < each["max_points"]}


def marked_lines(report):
    """Those that the picture shows as faulty. A program that fits no estimator has no picture."""
    steps = report["picture"]["steps"] if report["picture"] else []
    return [line_of(step["location"]) for step in steps if step["fault"]]


def unmet(report):
    return {each["id"]: each["outcome"] for each in report["checks"] if each["outcome"] != "passed"}
