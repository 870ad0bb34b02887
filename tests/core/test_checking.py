"""Checks, their outcomes and what they show, on real Pyodide."""

import json

import pytest

from grader.core.protocol.program import line_of
from tests.core.requests import (
    SCIENCE,
    assert_full_marks,
    check_request,
    notes,
    outcomes,
    printed,
)

THREE_TASKS = """
    def test_a(student): assert student.a == 1
    def test_b(student): assert student.b == 2
    def test_c(student): assert student.c == 3
"""


def test_points_titles_advice_and_values(check_in_both):
    report = check_in_both(
        "best = 3\ndef double(x): return 2 * x if x < 5 else 0",
        '''
        @pytest.mark.points(2.5)
        def test_best(student):
            """best is right"""
            assert student.best == 2 + 5, f"{student.best / 2:.2f} is not half of it"

        @pytest.mark.after("test_best")
        def test_later(student): pass

        @pytest.mark.parametrize("x", [1, 9, 2])
        def test_double(student, x):
            assert student.double(x) == 2 * x

        class TestGroup:
            @pytest.mark.points(3)
            @pytest.mark.parametrize("x", [1, 2])
            def test_small(self, student, x):
                assert student.double(x) == 2 * x
        ''',
    )
    assert outcomes(report) == ["failed", "blocked", "failed", "passed"]
    assert (report["score"], report["max_score"]) == (3, 7.5)
    best, _, double, small = report["checks"]
    assert (best["title"], best["message"]) == ("best is right", "1.50 is not half of it")
    assert best["advice"]["template"] == "{student.best / 2} is not half of it"
    assert best["values"] == "student.best == 2 + 5\nstudent.best = 3"
    assert double["values"].endswith("student.double(x) = 0\n2 * x = 18\nx = 9")
    assert small["id"] == "TestGroup::test_small"


def test_hidden_and_private_checks_give_nothing_away(check_in_both):
    checks = """
        import numpy as np
        {mark}def test_plain{n}(student): assert student.best == 7777
        {mark}def test_advice{n}(student): assert student.best == 7777, "Look again."
        {mark}def test_numpy{n}(student): np.testing.assert_allclose(student.best, 7777)
        {mark}def test_key{n}(student): student.table[7777]
        {mark}def test_text{n}(student): student.tell(7777)
        {mark}def test_class{n}(student): student.name(7777)
        {mark}def test_raises{n}(student):
            with pytest.raises(ValueError, match="7777"): student.tell(1)
        {mark}@pytest.mark.parametrize("x", [7777])
        def test_case{n}(student, x): assert student.best == x
    """
    report = check_in_both(
        """
        best, table = 3, {1: 2}
        def tell(x):
            print(x); display(x); input(x)
            raise ValueError(x)
        def name(x): raise type(f"E{x}", (Exception,), {})
        """,
        checks.format(mark="@pytest.mark.hidden\n        ", n=""),
        SCIENCE,
        private="\n        import pytest" + checks.format(mark="", n="_private"),
    )
    assert outcomes(report) == ["failed"] * 16
    assert report["checks"][1]["message"] == "Look again."
    assert "7777" not in json.dumps(report)
    assert "student." not in json.dumps(report)


@pytest.mark.parametrize(
    ("code", "expected", "line"),
    [
        ("a = None\nb = ...", ["not_attempted"] * 3, None),
        ("a = 1\nraise NotImplementedError", ["passed", "not_attempted", "not_attempted"], None),
        ("a, b = 1, 2\nc = 3 / 0", ["passed", "passed", "failed"], 2),
        ("a, b = 1, 2\nc = (3", ["passed", "passed", "failed"], 2),
        ("a = c = None\n# %%\nb = 1 / 0\nc = 3", ["not_attempted", "failed", "failed"], 3),
        ("a = 1 / 0\n# %%\nb = 2\n# %%\nc = a", ["failed", "passed", "failed"], 1),
        ("a = {}\nb = []\nb.append\nc = []\nc += []", ["not_attempted", "failed", "failed"], None),
    ],
)
def test_a_missing_value_is_put_down_to_its_cause(check, code, expected, line):
    report = check(code, THREE_TASKS)
    assert outcomes(report) == expected
    assert line_of(report["checks"][2]["location"]) == line


def test_a_stub_is_not_attempted_and_cannot_satisfy_raises(check):
    report = check(
        "def a(): ...\ndef b(): raise NotImplementedError",
        """
        def test_a(student): assert student.a() == 1
        def test_b(student): assert student.b() == 1
        def test_c(student):
            with pytest.raises(Exception): student.c()
        """,
    )
    assert outcomes(report) == ["not_attempted"] * 3


def test_a_value_of_the_wrong_type_is_the_learners_failure(check):
    report = check(
        "scores = [0.9]",
        """
        @pytest.fixture(scope="module")
        def scores(student): return student.scores
        def test_item(student): assert student.scores[3] > 0
        def test_first(scores): assert scores
        def test_method(scores): assert scores.values()
        """,
    )
    assert (report["status"], outcomes(report)) == ("graded", ["failed", "passed", "failed"])
    assert "could not use `scores`" in report["checks"][0]["message"]
    assert [note["args"]["place"] for note in report["review"]] == [
        "checks.py, line 4",
        "checks.py, line 6",
    ]


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ("def test_a(student:", "never closed"),
        ("import absent\ndef test_a(): pass", "checks.py, line 2: ModuleNotFoundError"),
        ("def test_a(student): assert student.a == expected", "line 2: NameError"),
        ("def test_a(student): 1 / 0", "ZeroDivisionError"),
        ("def test_a(student): assert student.a == pytest.aprox(1)", "aprox"),
        ("def test_a(studnet): pass", "studnet"),
        ("def test_a(student): pytest.skip('later')", "later"),
        ("def test_a(student): student.f(lambda: 1)", "program.build"),
        ("def test_a(student): assert student.a == 2, f'{typo}'", "typo"),
        ("secret = pytest.mark.hidden\n@secret\ndef test_a(): pass", "in full"),
        ("@pytest.mark.hiden\ndef test_a(): pass", "hiden"),
        ("@pytest.mark.parametrize('x', [])\ndef test_a(x): pass", "no cases"),
        ("def test_a(): pass\nif True:\n    def test_b(): pass", "test_b"),
        ("def test_a():\n    while True: pass", "time limit"),
        ("", "no checks"),
    ],
)
def test_broken_checks_are_never_a_zero(check, checks, cause):
    report = check("a = 1\nf = print", checks, seconds=1 if "while" in checks else 30)
    assert (report["status"], report["score"]) == ("grader_error", None)
    assert cause in report["detail"]


def test_no_state_passes_from_one_check_to_the_next(check, in_turn):
    checks = """
        import os, random, sys
        seen = []
        @pytest.fixture(scope="session", autouse=True)
        def once(student): seen.append(student.a)
        @pytest.mark.parametrize("held", [[]])
        def test_a(student, held):
            held.append(1)
            assert seen == held == [1] and not os.path.exists("left")
            assert random.random() == random.Random(0).random()
            open("left", "w").close()
    """
    codes = ["a = 1", "a = 1", "a = 2", "b = 1", "a = 1"]
    expected = [["passed"], ["passed"], ["failed"], ["not_attempted"], ["passed"]]
    shared = in_turn(*(check_request(code, checks) for code in codes))
    assert [outcomes(report) for report, _ in shared] == expected
    assert [outcomes(check(code, checks)) for code in codes] == expected


def test_memory_stays_flat(in_turn):
    checks = f"{THREE_TASKS}    @pytest.fixture\n    def unused(): pass"
    many = [check_request(f"a = 1\nb = {n}\ndef c(): pass", checks) for n in range(100)]
    count = "import gc\ngc.collect()\nprint(len(gc.get_objects()))"
    probe = check_request(count, THREE_TASKS)
    answers = in_turn(*many[:50], probe, *many[50:], probe)
    early, late = (int(printed(answers[at][0]["output"])) for at in (50, -1))
    assert late - early < 50 * 15  # The replies themselves, which the test keeps.


def test_what_checks_can_read(check_in_both):
    report = check_in_both(
        """
        import os, matplotlib.pyplot as plt
        print("total", open("data/a.txt").read(), os.path.exists("private/b.txt"))
        open("out.txt", "w").write("made")
        plt.plot([1, 2], [3, 4], label="up"); plt.bar([0], [5]); plt.scatter([6], [7])
        plt.xlabel("k"); plt.legend()
        plt.axline((0, 1), slope=2); plt.fill_between([0, 1], [8, 9])
        plt.pcolormesh(__import__("numpy").ma.masked_equal([[1, 2]], 2))
        def greet(): print("hello")
        """,
        """
        def test_files(grading, tmp_path):
            assert open("private/b.txt").read() == "b" and tmp_path.is_dir()
            assert grading.check_files == {"private/b.txt": b"b"} and grading.draw == "the draw"
        def test_program(program):
            assert program.output == "total a False\\n" and "plt.bar" in program.source
            assert program.written == {"out.txt": b"made"}
        def test_figure(program):
            [figure] = program.figures
            [axes] = figure["axes"]
            assert axes["lines"][0].tolist() == [[1, 3], [2, 4]] and axes["bars"][0][3] == 5
            assert axes["points"][0].tolist() == [[6, 7]]
            assert (axes["xlabel"], axes["legend"]) == ("k", ["up"])
            assert axes["lines"][1] @ [-2, 1] == pytest.approx([1, 1])
            assert axes["areas"][0].max() == 9
            assert str(axes["images"][0].tolist()) == "[[1.0, nan]]"
        def test_prints(student, capsys):
            student.greet()
            assert capsys.readouterr().out == "hello\\n"
        """,
        SCIENCE,
        files={"data/a.txt": "a"},
        check_files={"private/b.txt": "b"},
    )
    assert_full_marks(report)
    assert [each["type"] for each in report["output"]] == ["stdout", "image"]
    assert report["output"][1]["png"].startswith("iVBOR")


def test_randomness_and_input_are_the_same_in_both_hosts(check_in_both):
    report = check_in_both(
        """
        import random, numpy as np
        def draw(): return random.random(), np.random.rand(), np.random.default_rng().random()
        print(draw(), repr(input("Name? ")), list({"a", "b", "c", "d"}))
        # %%
        while True:
            try: int(input())
            except Exception: pass
        """,
        """
        import numpy as np
        def test_a(student): assert (np.random.rand(), student.draw(), np.random.rand()) == 0
        """,
        SCIENCE,
    )
    assert "''" in printed(report["output"])
    assert "empty text" in notes(report["output"])[0]
    assert (report["error"]["kind"], report["error"]["topic"]) == ("EOFError", "input")


def test_64_bit_integers_get_the_same_verdict_in_both_hosts(check_in_both):
    code = "import numpy as np\na = np.repeat([0, 10**10], np.array([0, 1]))[0] // 10**10\n"
    report = check_in_both(code, THREE_TASKS, SCIENCE)
    assert (outcomes(report)[0], report["error"]) == ("passed", None)


def test_reruns_instruments_and_paused_runs(check_in_both):
    spy = """
import contextlib
@contextlib.contextmanager
def watch(name, execution):
    trace = {}
    yield trace
    trace[name] = execution.namespace[name]
"""
    report = check_in_both(
        """
        import random
        n = int(open("n.txt").read()); luck = random.random()
        def get(): return n, open("n.txt").read()
        # %% Later
        n += 10
        print(n)
        """,
        """
        from grader.core.checker.grading import Instrument, Observer
        from grader.core.protocol.messages import say

        class Watcher(Observer):
            def instrument(self, grading): return Instrument("spy:watch", "n")
            def finish(self, grading): grading.review.append(say("{n}", **grading.first.trace))
        WATCHER = Watcher()

        def test_again(student, grading):
            first = student.get
            again = grading.run(Instrument("spy:watch", "n"), {"n.txt": b"2"})
            assert (first(), again.student.get()) == ((11, "1"), (12, "2"))
            assert again.trace == {"n": 12} and again.student.luck == student.luck
            assert grading.run(seed=1).student.luck != student.luck
        def test_paused(grading):
            run = grading.run(cells=1)
            exec("assert n == 1 and len(get()) == 2", run.scope())
            run.advance()
            assert run.student.n == 11 and grading.cells[1].startswith("# %% Later")
        def test_broken_instrument(grading):
            run = grading.run(Instrument("spy:watch", "absent"))
            assert run.trace is None and run.student.n == 11
        """,
        files={"n.txt": "1", "spy.py": spy},
    )
    assert_full_marks(report)
    assert printed(report["output"]) == "11\n"
    assert [note["args"] for note in report["review"]] == [
        {"cause": "KeyError('absent')"},
        {"n": "11"},
    ]


def test_an_undecided_check_earns_nothing_yet_and_blocks_nothing(check_in_both):
    report = check_in_both(
        "a = 1",
        """
        from grader.core.verdicts import Undecided

        def test_unclear(student):
            try: raise Undecided("A person will look.", line=1)
            except Exception: pass
        @pytest.mark.after("test_unclear")
        def test_next(student): assert student.a == 1
        """,
    )
    assert outcomes(report) == ["undecided", "passed"]
    assert (report["status"], report["score"]) == ("graded", 1)
    unclear = report["checks"][0]
    assert (unclear["message"], unclear["location"]["line"]) == ("A person will look.", 1)


def test_an_error_is_not_blamed_for_a_name_that_it_would_not_have_set(check_in_both):
    a, b, c = check_in_both("a = 1\nbb = 2\n1 / 0\nc = 3", THREE_TASKS)["checks"]
    assert (a["outcome"], b["message"]) == ("passed", "Your program does not define `b` yet.")
    assert "First fix the cause of the `ZeroDivisionError`, on line 3" in c["message"]


def test_a_function_that_lacks_a_value_points_to_the_error_before_it(check_in_both):
    code = "# %%\nrate = 1 / 0\n# %%\ndef f(): return rate\ndef g(): return other"
    report = check_in_both(
        code, "def test_f(student): student.f()\ndef test_g(student): student.g()"
    )
    f, g = report["checks"]
    assert "First fix the cause of the `ZeroDivisionError`, on line 2" in f["message"]
    assert (line_of(f["location"]), line_of(g["location"])) == (2, 5)


def test_a_check_names_the_same_line_as_the_tutor(check_in_both):
    code = "half = 3 / 2\nrate = [1, 2][half]\n# %%\ndef f(): return rate"
    checks = "def test_rate(student): student.rate\ndef test_f(student): student.f()"
    report = check_in_both(code, checks)
    assert report["error"]["slip"]["line"] == 1
    for check in report["checks"]:
        assert (check["message"][-10:], line_of(check["location"])) == ("on line 1.", 1)
