"""Tools for checks that grade how a result was obtained. See docs/method.md."""

from grader.core.method.contender import Contender, paired
from grader.core.method.data import Csv, Generated, Loader, Table
from grader.core.method.method import Method, declared
from grader.core.method.reference import Reference
from grader.core.method.tuning import Tuning

__all__ = [
    "Contender",
    "Csv",
    "Generated",
    "Loader",
    "Method",
    "Reference",
    "Table",
    "Tuning",
    "declared",
    "paired",
]
