"""imbalanced-learn, and other libraries that use pytest's marks, in real Pyodide."""

from grader.core.protocol.environment import Environment, PinnedWheel
from grader.course.load import load_lab
from grader.runtime.catalog import shipped_packages
from tests.course.labs import CHECKS, SOLUTION, write_lab

SMOTE = """\
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
X, y = make_classification(200, weights=[0.9], flip_y=0, random_state=0)
# BEGIN SOLUTION
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
model = make_pipeline(SMOTE(random_state=0), LogisticRegression()).fit(X, y)
added = model[0].sampling_strategy_[1]
# END SOLUTION
"""
SMOTE_CHECKS = """\
def test_balanced(student):
    assert student.added == sum(student.y == 0) - sum(student.y == 1) > 100
    assert student.model.score(student.X, student.y) > 0.8
"""


def outcomes(folder, sandbox):
    lab = load_lab(folder)
    report = sandbox.check(lab.environment, lab.check_request(lab.solution))
    return report["error"], [check["outcome"] for check in report["checks"]]


def test_a_lab_gets_it_by_importing_it(tmp_path, sandbox):
    folder = write_lab(tmp_path, {"solution.py": SMOTE, "checks.py": SMOTE_CHECKS})
    assert outcomes(folder, sandbox) == (None, ["passed"])


def test_a_program_may_use_any_mark(tmp_path, sandbox):
    marks = "import pytest\npytest.mark.skipif(True, reason='')\npytest.mark.its_own\n"
    folder = write_lab(tmp_path, {"solution.py": marks + SOLUTION, "checks.py": CHECKS})
    assert outcomes(folder, sandbox) == (None, ["passed"])


def test_a_labs_own_version_replaces_the_pinned_one():
    own = PinnedWheel("imbalanced-learn", "0.14.0", "0" * 64)
    environment = Environment(wheels=frozenset({own}), imports=frozenset({"imblearn"}))
    files = [each.file.name for each in shipped_packages(environment) if "imblearn" in each.imports]
    assert files == ["imbalanced_learn-0.14.0-py3-none-any.whl"]
