"""The audit as advice in a lab that declares no method."""

import json
from contextlib import closing

import pytest

from grader.cli.main import main
from grader.course.load import load_lab
from grader.marking.policy.scheme import scheme_of
from grader.marking.running.jobs import Sandboxes
from tests.audit.programs import CLEAN, LEAK_LINE, LEAKY, TABLE, lab_with_no_method
from tests.importing.masters import answer, cell, code, graded, lab_of, question
from tests.marking.samples import LAB, RIGHT, write_files

# Only the audit rewrites a program, and that adds names to it.
IS_AUDITED = "any(type(value).__name__ == 'Recorder' for value in list(globals().values()))"


@pytest.fixture(scope="module")
def check():
    with closing(Sandboxes()) as sandboxes:
        yield lambda lab, code: sandboxes.check(scheme_of(lab).job(code))


def lines_found(report):
    return [finding["location"]["line"] for finding in report["audit"]["findings"]]


def test_advice_reaches_every_output_and_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab_with_no_method(tmp_path / "plants")
    write_files(tmp_path / "class", {"leaky.py": LEAKY, "clean.py": CLEAN})
    assert main(["grade", "plants", "class", "-o", "out", "-j", "1"]) == 0
    clean, leaky = json.loads((tmp_path / "out/results.json").read_bytes())["submissions"]
    assert clean["grade"] == leaky["grade"]
    assert (leaky["score"], leaky["attention"]) == (1, [])
    assert (clean["audit"]["findings"], clean["audit"]["evaluations"]) == ([], 1)
    assert [(f["kind"], f["line"]) for f in leaky["audit"]["findings"]] == [
        ("preprocessing", LEAK_LINE)
    ]
    for page in (leaky["feedback"], "report.html"):
        html = (tmp_path / "out" / page).read_text()
        assert "Advice on the method" in html
        assert 'class="faulty"' in html
    assert "Advice on the method" not in (tmp_path / "out" / clean["feedback"]).read_text()


@pytest.mark.parametrize(
    "trouble", ["sum(iter(int, 1))", "import faulthandler; faulthandler._sigabrt()"]
)
def test_an_abort_in_the_audit_leaves_the_grade_as_it_is(check, tmp_path, trouble):
    program = f"if {IS_AUDITED}:\n    {trouble}\n{LEAKY}"
    advised = check(load_lab(lab_with_no_method(tmp_path / "on", "seconds: 3")), program)
    plain = check(load_lab(lab_with_no_method(tmp_path / "off", "audit: false")), program)
    assert advised.pop("audit")["not_run"]
    assert advised == plain
    assert plain["score"] == 1


def test_turning_it_off_changes_neither_the_version_nor_the_marking(tmp_path):
    on, off = (
        scheme_of(load_lab(lab_with_no_method(tmp_path, f"audit: {value}")))
        for value in ("true", "false")
    )
    assert (on.version, on.checks_sha256) == (off.version, off.checks_sha256)
    assert on.key(LEAKY) != off.key(LEAKY)


def test_what_a_check_gave_the_program_cannot_reach_the_advice(check, tmp_path):
    checks = "def test_keep(student):\n    student.keep('SECRET')\n"
    keeps = "def keep(value):\n    open('/tmp/kept', 'w').write(value)\n"
    program = f"{LEAKY}{keeps}raise ValueError(open('/tmp/kept').read())\n"
    report = check(load_lab(lab_with_no_method(tmp_path, checks=checks)), program)
    assert (report["score"], lines_found(report)) == (1, [LEAK_LINE])
    assert "SECRET" not in json.dumps(report)


def test_no_audit_runs_without_scikit_learn_or_beside_a_declared_method(sandbox, knn):
    for lab, program in ((load_lab(LAB), f"{RIGHT}\n# sklearn"), (knn, knn.solution)):
        report = sandbox.check(lab.environment, lab.check_request(program))
        assert report["score"]
        assert not report.keys() & {"audit", "to_audit"}


def nbgrader_cells(test):
    solution = answer("fit", f"### BEGIN SOLUTION\n{CLEAN}### END SOLUTION")
    return [code("import helpers"), solution, graded("scores", test)]


def otter_cells(test):
    settings = cell("raw", "# ASSIGNMENT CONFIG\nfiles: [plants.csv, helpers.py]")
    solution = code(f"# BEGIN SOLUTION\n{CLEAN}# END SOLUTION")
    return [settings, code("import helpers"), *question("name: fit", [solution], [code(test)])]


@pytest.mark.parametrize("cells", [nbgrader_cells, otter_cells])
def test_an_imported_lab_is_audited_without_its_tests(check, tmp_path, cells):
    write_files(tmp_path, {"plants.csv": TABLE, "helpers.py": "NAME = 'plants.csv'"})
    test = "for k in (1, 3, 5):\n"
    test += "    assert KNeighborsClassifier(k).fit(X_train, y_train).score(X_test, y_test)"
    lab, _ = lab_of(tmp_path, cells(test))
    assert lines_found(check(lab, lab.solution)) == []
    leaky = lab.solution.replace(CLEAN, LEAKY.replace('"plants.csv"', "helpers.NAME"))
    report = check(lab, leaky)
    assert report["score"] == report["max_score"]
    assert [leaky.split("\n")[line - 1] for line in lines_found(report)] == [
        LEAKY.split("\n")[LEAK_LINE - 1]
    ]
