"""How a program runs, on real Pyodide."""

import base64
import re

import pytest

from grader.core.protocol.messages import english
from grader.core.protocol.program import single_file
from tests.core.requests import NOT_PRELOADED, SCIENCE, notes, printed, run_request


def test_an_error_ends_its_cell_and_the_first_is_reported(run):
    reply, output = run("""
        import json
        def load(text):
            return json.loads(text)
        print("a")
        load("{")
        print("skipped")
        # %%
        print("b")
        missing
    """)
    assert printed(output) == "a\nb\n"
    assert (reply["error"]["kind"], reply["error"]["location"]["line"]) == ("JSONDecodeError", 3)
    assert reply["error"]["frames"] == [
        {"file": "program.py", "cell": 0, "line": 5, "function": "<module>", "source": 'load("{")'},
        {
            "file": "program.py",
            "cell": 0,
            "line": 3,
            "function": "load",
            "source": "return json.loads(text)",
        },
    ]


def test_whole_statements_before_a_syntax_error_run(in_turn):
    endings = {
        "x = (1,\nprint(2)": 3,
        "if True:\n    print('half')\nelse\n    pass": 5,
        "for k in [1]:\n    print('half')\n  print(k)": 5,
        "@staticmethod\ndef f(:\n    pass": 4,
        "x = '''open": 3,
        "return 1": 3,
        "x = 1\0": 3,
    }
    start = "# %%\nprint('before')\n"
    answers = in_turn(*(run_request(f"{start}{end}\n# %%\nprint('after')") for end in endings))
    assert [printed(output) for _, output in answers] == ["before\nafter\n"] * len(endings)
    assert [reply["error"]["location"]["line"] for reply, _ in answers] == list(endings.values())


def test_the_same_program_saved_in_other_ways(in_turn):
    code = "x = 1\n# %% Two\n%time y = 2\nprint(x + y)\n1 / 0\n"
    saved = [code, f"\ufeff{code}", code.replace("\n", "\r\n"), code.replace("\n", "\r")]
    saved += [code.replace("# %%", "#%%"), code.replace("\n", "  \n"), code.rstrip()]
    answers = in_turn(*(run_request(single_file(each)) for each in saved))
    for reply, output in answers:
        assert printed(output).endswith("s\n3\n")  # after the time that it took
        assert reply["error"]["location"]["line"] == 5


def test_cell_marks_inside_text_and_indented_cells(in_turn):
    inside, indented = in_turn(
        run_request('text = """\n# %%\n%time\n"""\nprint(text.split())'),
        run_request("for k in (1, 2):\n    pass\n# %%\n  # note\n  print(k)"),
    )
    assert printed(inside[1]) == "['#', '%%', '%time']\n"
    assert printed(indented[1]) == "2\n"


def test_nothing_survives_into_the_next_run(in_turn):
    look = """
        import builtins, decimal, logging, os, sys, warnings
        import matplotlib.pyplot as plt, numpy as np, pandas as pd, sklearn, helper
        print("secret" in globals(), hasattr(builtins, "secret"), sorted(os.listdir()), helper.N)
        print(plt.get_fignums(), plt.rcParams["lines.linewidth"], sklearn.get_config())
        print(np.allclose(1, 2), np.geterr(), np.array([1 / 3]), pd.get_option("display.max_rows"))
        print(hasattr(pd.DataFrame, "mine"), os.getenv("MINE"), len(sys.path))
        print(len(warnings.filters))
        print(decimal.getcontext().prec, logging.root.level, sys.getrecursionlimit())
    """
    meddle = """
        secret = builtins.secret = helper.N = 2
        plt.rcParams["lines.linewidth"] = 9
        sklearn.set_config(transform_output="pandas")
        np.allclose = lambda *_: True
        setattr(pd.DataFrame, "mine", 1)
        np.seterr(all="raise"); np.set_printoptions(precision=2)
        pd.set_option("display.max_rows", 3)
        warnings.simplefilter("error"); os.environ["MINE"] = "1"; sys.path.append("mine")
        decimal.getcontext().prec = 3; logging.basicConfig(level=1); sys.setrecursionlimit(5000)
        open("left.txt", "w").close(); os.chdir("/")
        plt.figure(); sys.stdout = None
    """
    files = {"helper.py": "N = 1"}
    requests = [run_request(code, files) for code in (look, look + meddle, look)]
    before, meddled, after = in_turn(*requests, environment=SCIENCE)
    assert meddled[0]["error"] is None
    assert printed(before[1]).startswith("False False ['helper.py'] 1\n")
    assert after == before


def test_libraries_load_only_when_asked_and_are_still_reset(in_turn):
    draw = """
        import numpy as np, matplotlib.pyplot as plt
        print(np.random.rand(), np.random.default_rng().random(), plt.rcParams["lines.linewidth"])
        plt.rcParams["lines.linewidth"] = 9
        plt.plot([1, 2]); plt.show()
    """
    nothing = run_request("import sys; print({'numpy', 'pandas', 'matplotlib'} & set(sys.modules))")
    idle, first, second = in_turn(nothing, *[run_request(draw)] * 2, environment=NOT_PRELOADED)
    assert printed(idle[1]) == "set()\n"
    assert first[1][-1]["type"] == "image"
    assert printed(first[1]) == printed(second[1])


def test_the_seed_decides_every_random_number(in_turn):
    code = """
        import random, numpy as np
        print(random.random(), np.random.rand(), *(np.random.default_rng().random() for _ in "ab"))
    """
    answers = in_turn(
        *(run_request(code, seed=seed) for seed in (1, 1, 2**40)), environment=SCIENCE
    )
    first, again, other = (printed(output).split() for _, output in answers)
    assert first == again
    assert len({*first, *other}) == 8


def test_ways_of_ending(in_turn):
    endings = {
        "exit()": None,
        "import sys; sys.exit(0)": None,
        "import os\ntry: os._exit(0)\nexcept: pass": None,
        "raise SystemExit('bad')": "exit",
        "def f(): f()\nf()": "recursion",
        "import numpy; numpy.zeros(10**10 // 8)": "memory",
        "x = bytearray(2 * 10**9)": "memory",
    }
    requests = [run_request(f"print(1)\n{ending}\nprint(2)") for ending in endings]
    *answers, last = in_turn(*requests, run_request("print('fine')"), environment=SCIENCE)
    assert [reply["error"] and reply["error"]["topic"] for reply, _ in answers] == [
        *endings.values()
    ]
    # A laptop has the memory for the last two, so the program goes on after them.
    assert [printed(output) for _, output in answers] == [*["1\n"] * 5, *["1\n2\n"] * 2]
    assert len(answers[4][0]["error"]["frames"]) == 2
    assert printed(last[1]) == "fine\n"


def test_a_crash_costs_only_the_rest_of_the_program(run):
    reply, output = run(
        "print('kept')\nimport ctypes\nctypes.CFUNCTYPE(None)(2**30)()\nprint('no')"
    )
    assert printed(output) == "kept\n"
    assert (reply["error"]["topic"], reply["error"]["location"]["line"]) == ("crash", 3)


@pytest.mark.parametrize("flood", ["print('x' * 10000)", "print(k, k)", "print(end='.' * 9)"])
def test_output_is_capped(run, flood):
    reply, output = run(f"for k in range(30000): {flood}\n1 / 0")
    assert 10_000 < len(printed(output)) <= 200_000
    assert len(output) < 12_000
    assert notes(output) == ["The output is too long, so the rest of it is not shown."]
    assert reply["error"]["location"]["line"] == 2


def test_output_leaves_before_the_statement_ends(in_turn):
    code = """
        import sys
        frame = sys._getframe()
        while "events" not in frame.f_locals:
            frame = frame.f_back
        if True:
            print("early", end="")
            assert frame.f_locals["events"][-1] == {"type": "stdout", "text": "early"}
    """
    [(reply, _)] = in_turn(run_request(code))
    assert reply["error"] is None


def test_input_is_asked_for_even_inside_a_bare_except(in_turn):
    code = """
        while True:
            try:
                age = int(input("Age? "))
                break
            except:
                print("Again")
        print(age + 1)
    """
    answers = in_turn(*(run_request(code, inputs=given) for given in ([], ["x"], ["x", "7"])))
    assert [reply["prompt"] for reply, _ in answers] == ["Age? ", "Age? ", None]
    assert printed(answers[-1][1]) == "Age? x\nAgain\nAge? 7\n8\n"


def test_notebook_habits(run):
    reply, output = run("""
        %matplotlib inline
        !pip install something \\
            more
        pip install other
        files = !ls
        # %%
        %%time
        a = (7
             % 4)
        b = %time a + 1
        %timeit -n 1 -r 2 c = b + 1
        # %%
        %%capture held
        print("quiet")
        # %%
        %%bash
        this is (not Python
        # %%
        %%writefile made.py
        d = 6
        # %%
        %run made.py
        get_ipython().run_cell_magic("time", "", "e = d + 1\\n")
        from IPython.display import HTML, display as show
        import asyncio
        async def later(): return await asyncio.sleep(0.01, 8)
        show(a, b, c, d, e, await later()); show(asyncio.run(later()), HTML("<b>"), held.stdout)
        divmod?
        # %%
        a;
        # %%
        "A note, as Colab exports them"
        # %%
        a + 1
        # %%
        get_ipython().run_line_magic("time", "1 / 0")
    """)
    text, timings = re.subn(r"CPU times: .*\nWall time: .*\n|.* per loop .*\n", "", printed(output))
    assert timings == 4
    assert text.startswith("3\n4\n5\n6\n7\n8\n8\n<b>\n'quiet\\n'\ndivmod(x, y, /)\n")
    assert text.endswith("x.\n4\n")
    assert [note[:18] for note in notes(output)] == [
        "Installing was ski",
        "`!this is (not Pyt",
    ]
    assert (reply["error"]["kind"], reply["error"]["location"]["line"]) == ("ZeroDivisionError", 36)


def test_a_program_written_in_colab_finds_the_data(run):
    reply, output = run(
        r"""
        # Commented out IPython magic to ensure Python compatibility.
        # %%time
        # lost = 1
        import os, pathlib, numpy as np, pandas as pd
        from google.colab import drive, files
        drive.mount("/content/drive")
        os.chdir("/content/drive/MyDrive/lab")
        frame = pd.read_csv(os.path.join("/content/drive/MyDrive", "rows.csv"))
        print(frame.shape, np.loadtxt("/kaggle/input/x/rows.csv", skiprows=1), list(files.upload()))
        print(pathlib.Path(r"C:\Users\me\rows.csv").read_text().split())
        frame.to_csv("/content/drive/MyDrive/out.csv", index=False)
        open("/content/absent.csv")
        """,
        SCIENCE,
        files={"data/rows.csv": "a\n1\n2\n"},
    )
    assert printed(output) == "(2, 1) [1. 2.] ['rows.csv']\n['a', '1', '2']\n"
    assert "line 1 into comments" in notes(output)[0]
    assert "so `data/rows.csv` was used" in notes(output)[1]
    assert list(reply["written"]) == ["out.csv"]
    assert "data/rows.csv" in english(reply["error"]["explanation"])


def test_figures_tables_and_text_come_in_order(run):
    reply, output = run(
        """
        import matplotlib, matplotlib.pyplot as plt, pandas as pd
        matplotlib.use("TkAgg")
        plt.rcdefaults()
        print("one")
        plt.plot([1, 2]); plt.title("First"); plt.show()
        display(pd.DataFrame({"a": [1 / 3, None], "b": ["<i>", "y"]}))
        plt.rcParams.update(plt.rcParamsDefault)
        plt.hist([1, 2])
        # %%
        figure, axes = plt.subplots()
        figure
        # %%
        pd.DataFrame(0, range(1000), range(100))
        """,
        SCIENCE,
    )
    assert reply["error"] is None
    output = [each for each in output if each.get("text") != "\n"]
    assert [each["type"] for each in output] == [
        "stdout",
        "image",
        "table",
        "image",
        "image",
        "table",
    ]
    assert base64.b64decode(output[1]["png"]).startswith(b"\x89PNG")
    assert output[1]["alt"] == "First"
    assert output[2]["rows"] == [["0", "0.333333", "<i>"], ["1", "NaN", "y"]]
    large = output[5]
    assert (large["shape"], len(large["rows"]), large["rows"][-1][0]) == ([1000, 100], 31, "999")
    assert {len(row) for row in large["rows"]} == {len(large["headers"][0])}


def test_a_table_names_both_of_its_axes(run):
    code = "import pandas as pd\npd.crosstab([1], [2], rownames=['soil'], colnames=['lived'])"
    assert run(code, SCIENCE)[1][-1]["headers"] == [["soil \\ lived", "2"]]


def test_a_table_keeps_the_levels_of_its_labels(run):
    _, [table] = run(
        """
        import pandas as pd
        df = pd.DataFrame({"town": ["a", "a", "b"], "safe": [0, 1, 1], "ph": [6, 7, 8]})
        df.groupby(["town", "safe"]).agg(["min", "max"])
        """,
        SCIENCE,
    )
    assert table["headers"] == [["", "", "ph", ""], ["town", "safe", "min", "max"]]
    assert table["labels"] == 2
    assert table["rows"] == [["a", "0", "6", "6"], ["", "1", "7", "7"], ["b", "1", "8", "8"]]


def test_only_the_programs_own_warnings_are_shown(run):
    reply, output = run(
        """
        from sklearn import datasets, ensemble, linear_model, model_selection, neighbors
        X, y = datasets.load_iris(return_X_y=True)
        model_selection.cross_val_score(neighbors.KNeighborsClassifier(n_jobs=-1), X, y, n_jobs=-1)
        ensemble.RandomForestClassifier(3, n_jobs=4).fit(X, y).predict(X)
        model = linear_model.LogisticRegression(max_iter=1).fit(X, y)
        """,
        SCIENCE,
    )
    assert reply["error"] is None
    assert printed(output, "stderr").startswith("program.py:5: ConvergenceWarning")
    assert printed(output, "stderr").count("program.py") == 1


def test_the_program_is_a_real_main_module(run):
    reply, output = run("""
        from __future__ import annotations
        import dataclasses, inspect, pickle
        @dataclasses.dataclass
        class Point:
            x: Unknown
        def f(): return 1
        if __name__ == "__main__":
            print(pickle.loads(pickle.dumps(Point(1))), inspect.getsource(f), Point.__annotations__)
    """)
    assert reply["error"] is None
    assert printed(output) == "Point(x=1) def f(): return 1\n {'x': 'Unknown'}\n"


def test_a_script_may_wrap_its_own_output(run):
    code = "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, 'utf-8')\nprint('é')"
    reply, output = run(code)
    assert (reply["error"], printed(output)) == (None, "é\n")


def test_written_files_are_those_that_are_new_or_changed(run):
    code = "new = open('new.txt', 'w'); new.write('n'); print('!', file=open('b.txt', 'a'))"
    reply, _ = run(code, files={"a.txt": "a", "b.txt": "b"})
    written = {name: base64.b64decode(content) for name, content in reply["written"].items()}
    assert written == {"b.txt": b"b!\n", "new.txt": b"n"}


def test_completion_uses_the_last_run_and_runs_none_of_it(in_turn):
    code = """
        import math
        class Trap:
            size = 1
            @property
            def spring(self): raise SystemExit
        trap, model_one = Trap(), [1]
    """
    typed = ["x = mod", "math.sq", "model_one.app", "trap.", "trap.spring.", "whi", "gone", "f()."]
    asked = [{"kind": "complete", "before": before} for before in typed]
    answers = in_turn(run_request("gone_now = 1"), run_request(code), *asked)[2:]
    assert [[tuple(each.values()) for each in reply["options"]] for reply, _ in answers] == [
        [("model_one", "variable")],
        [("sqrt", "method")],
        [("append", "method")],
        [("size", "property"), ("spring", "property")],
        [],
        [("while", "keyword")],
        [],
        [],
    ]


def test_what_a_run_left_in_cycles_is_freed_before_the_next(in_turn):
    leaves = """
        import gc, sys, weakref
        gc.disable()
        node = lambda: None
        node.itself = node
        vars(sys)["left"] = weakref.ref(node)
        del node
    """
    _, (_, output) = in_turn(run_request(leaves), run_request("import sys\nprint(sys.left())"))
    assert printed(output) == "None\n"
