"""Programs of several files, and the locations that reports give in them."""

import pytest

from grader.core.protocol.program import Location, Program
from tests.core.requests import check_request, outcomes, printed

MAIN = """\
from tools.shapes import area
size = area(2)
print(size, __file__)
# %%
late = area("wide")
"""
SHAPES = "# Areas\n# %%\n# %%\ndef area(side):\n    return side**2\n"
PROGRAM = Program(files={"main.py": MAIN, "tools/shapes.py": SHAPES}, entry="main.py")
IN_MAIN = Location(file="main.py", cell=1, line=5)
IN_SHAPES = Location(file="tools/shapes.py", cell=2, line=5)


def test_the_entry_runs_and_imports_the_other_files(run):
    reply, output = run(PROGRAM)
    assert (printed(output), reply["written"]) == ("4 main.py\n", {})
    assert reply["error"]["location"] == IN_SHAPES
    assert reply["error"]["frames"] == [
        {**IN_MAIN, "function": "<module>", "source": 'late = area("wide")'},
        {**IN_SHAPES, "function": "area", "source": "return side**2"},
    ]


def test_a_report_locates_errors_verdicts_and_steps(check_in_both):
    checks = """
        from grader.core.protocol.messages import say
        from grader.core.verdicts import Fail

        def test_error(program, student):
            assert program.error["line"] == 5 and student.size == 4
        def test_unset(student): student.late
        def test_call(student): student.area(None)
        def test_line(grading):
            location = grading.listing.locate(5)
            step = {"label": say("Fit"), "location": location, "spans": [], "fault": None}
            grading.picture = {"bar": [], "steps": [step], "notes": []}
            raise Fail("Not this.", line=4)
    """
    report = check_in_both(PROGRAM, checks)
    assert outcomes(report) == ["passed", "failed", "failed", "failed"]
    locations = [check["location"] for check in report["checks"]]
    assert locations == [None, IN_MAIN, IN_SHAPES, {**IN_MAIN, "line": 4}]
    assert report["error"]["location"] == IN_SHAPES
    assert report["picture"]["steps"][0]["location"] == IN_MAIN


def test_a_file_of_one_program_does_not_reach_the_next(in_turn):
    programs = [
        Program(files={"main.py": "from own import n", "own.py": f"n = {n}"}, entry="main.py")
        for n in (1, 2)
    ]
    checks = "def test_n(student): assert student.n == 1"
    answers = in_turn(*(check_request(program, checks) for program in programs))
    assert [outcomes(report) for report, _ in answers] == [["passed"], ["failed"]]


@pytest.mark.parametrize(
    ("forged", "location"),
    [
        ({"file": "checks.py", "cell": 0, "line": 1}, None),
        ({"file": "program.py", "cell": 0, "line": 99}, None),
        (
            {"file": "program.py", "cell": 7, "line": 1},
            {"file": "program.py", "cell": 0, "line": 1},
        ),
    ],
)
def test_a_reported_location_is_always_in_the_program(check, forged, location):
    code = f"""
        from grader.core.learner.text.listing import Listing
        vars(Listing)["location"].__code__ = (lambda *_: {forged}).__code__
        1 / 0
    """
    report = check(code, "def test_a(student): student.a")
    assert (report["status"], report["error"]["location"]) == ("graded", location)
