"""The packages that an audited program gets: the usual ones, and any others that it imports."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from grader.core.learner import source
from grader.core.protocol.environment import Environment, PinnedWheel
from grader.course.programs import imported_packages
from grader.errors import UserError
from grader.runtime import catalog, sources

# One snapshot serves every program. Other packages are loaded when they are imported.
_USUAL = Environment(
    packages=frozenset({"imbalanced-learn"}),
    imports=frozenset({"sklearn", "pandas", "matplotlib", "seaborn"}),
)
# pandas imports these itself, to read a spreadsheet.
_XLSX_READER = frozenset(
    {
        PinnedWheel(
            "openpyxl", "3.1.5", "5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2"
        ),
        PinnedWheel(
            "et-xmlfile",
            "2.0.0",
            "7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa",
        ),
    }
)
_XLS_READER = "xlrd"


def environment_for(code: str) -> Environment:
    """A package that cannot be had is left out, so that only the lines which use it fail."""
    names = {_XLS_READER} if "read_excel" in code else set()
    with suppress(RecursionError):
        names.update(name for name, _ in imported_packages(source.tree(code)))
    extras = {name for name in names if _adds_files(Environment(frozenset({name})))}
    environment = replace(_USUAL, packages=_USUAL.packages | extras)
    if ".xlsx" in code.lower() and _adds_files(Environment(wheels=_XLSX_READER)):
        return replace(environment, wheels=_XLSX_READER)
    return environment


@cache
def _adds_files(extra: Environment) -> bool:
    """Whether it needs files beyond the usual ones, all of which can be obtained."""
    try:
        files = set(catalog.required_files(extra)) - set(catalog.required_files(_USUAL))
        return bool([sources.obtain(file) for file in sorted(files)])
    except UserError:
        return False
