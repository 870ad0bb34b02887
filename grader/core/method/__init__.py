"""Tools for checks that grade how a result was obtained. See docs/method.md."""

from grader.core.method.data.datasets import Csv, Generated, Loader
from grader.core.method.data.table import Table
from grader.core.method.evidence.values import is_near
from grader.core.method.tasks.contender import Contender, paired
from grader.core.method.tasks.method import Method, declared
from grader.core.method.tasks.tuning.checks import Tuning
from grader.core.method.tasks.tuning.reference import Reference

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
    "is_near",
    "paired",
]
