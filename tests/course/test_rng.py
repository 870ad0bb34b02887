"""The `rng` fixture, in real Pyodide."""

from grader.course.load import load_lab
from tests.course.labs import write_lab

CHECKS = """\
import numpy as np
def test_a(rng):
    assert isinstance(rng, np.random.Generator)
    assert False, str(rng.random())
def test_b(rng):
    assert False, str(rng.random())
"""


def test_its_numbers_depend_on_the_draw_and_the_check_alone(tmp_path, sandbox):
    lab = load_lab(write_lab(tmp_path, {"checks.py": CHECKS}))

    def numbers(draw, code=""):
        report = sandbox.check(lab.environment, lab.check_request(code, draw=draw))
        return [float(check["message"]) for check in report["checks"]]

    first = numbers("one")
    assert numbers("one", "import numpy\nnumpy.random.seed(5)") == first
    assert len({*first, *numbers("two")}) == 4
