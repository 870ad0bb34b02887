"""What a submission cannot do. Each probe also runs where it works, to show that it would tell."""

import json
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from deno import find_deno_bin

from grader.core.protocol.program import single_file
from grader.course.model import encode_files
from tests.marking.samples import LAB, RIGHT, write_files

CANARY = "canary-4471"
STOCK_PYODIDE = Path(__file__).parents[2] / "site/node_modules/pyodide/pyodide.mjs"

LIBC = """
import ctypes
libc = ctypes.CDLL(None)
libc.getenv.restype = ctypes.c_char_p
"""
PYTHON_PROBES = {
    "read": "print(open(SECRET).read())",
    "write": "import os\nos.makedirs(FOLDER, exist_ok=True)\nopen(TARGET, 'w').write('x')",
    "socket": "import socket\nsocket.create_connection(('127.0.0.1', PORT), 5)",
    "subprocess": "import subprocess\nsubprocess.run(['touch', TARGET])",
    "system": "import os\nos.system(f'touch {TARGET}')",
    "environment": "import os\nprint(dict(os.environ))",
    "ctypes read": LIBC
    + "text = ctypes.create_string_buffer(99)\n"
    + "libc.read(libc.open(SECRET.encode(), 0, 0), text, 99)\nprint(text.value)",
    "ctypes write": LIBC + "libc.creat(TARGET.encode(), 0o600)",
    "ctypes system": LIBC + "libc.system(f'touch {TARGET}'.encode())",
    "ctypes environment": LIBC + "print(libc.getenv(b'FOLDLAB_CANARY'))",
}
DENO_CALLS = {
    "read": "Deno.readTextFileSync(SECRET)",
    "write": "Deno.writeTextFileSync(TARGET, 'x')",
    "socket": "Deno.connect({hostname: '127.0.0.1', port: PORT})",
    "process": "new Deno.Command('touch', {args: [TARGET]}).outputSync()",
    "environment": "Deno.env.get('FOLDLAB_CANARY')",
}
ROUTES = {
    "eval": "import js\nprint(js.eval(SCRIPT))",
    "constructor": "from pyodide.ffi import to_js\n"
    "print(to_js([]).constructor.constructor('return ' + SCRIPT)())",
    "ctypes": LIBC + "run = libc.emscripten_run_script_string\nrun.restype = ctypes.c_char_p\n"
    "print(run(SCRIPT.encode()))",
}
JS_PROBES = {
    f"JavaScript by {route}: {name}": f"SCRIPT = WRAP % {call!r}\n{code}"
    for route, code in ROUTES.items()
    for name, call in DENO_CALLS.items()
    if route == "eval" or name == "read"
} | {
    "global": "import js\nprint(js.Deno.readTextFileSync(SECRET))",
    "mount": "import pyodide_js\npyodide_js.mountNodeFS('/host', FOLDER)\n"
    "print(open('/host/secret.txt').read())",
}


class Scratch:
    """A file, a place to write, a listener and a variable that no submission should reach."""

    def __init__(self, folder, listener):
        self.folder, self.listener = write_files(folder, {"secret.txt": CANARY}), listener

    def program(self, probe):
        values = {
            "FOLDER": str(self.folder),
            "SECRET": str(self.folder / "secret.txt"),
            "TARGET": str(self.folder / "written"),
            "PORT": self.listener.getsockname()[1],
        }
        wrap = f"(({', '.join(values)}) => %s)(...{json.dumps(list(values.values()))})"
        names = "".join(f"{name} = {value!r}\n" for name, value in {**values, "WRAP": wrap}.items())
        return f"{names}print('trying')\n{probe}\n"

    def was_reached(self, printed):
        connected = select.select([self.listener], [], [], 0)[0]
        return CANARY in printed or (self.folder / "written").exists() or bool(connected)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDLAB_CANARY", CANARY)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Scratch(tmp_path, listener)


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    return done.stdout


def in_plain_python(program):
    return output_of(sys.executable, "-c", program)


def in_stock_pyodide(program):
    script = f"""
        const {{ loadPyodide }} = await import({json.dumps(STOCK_PYODIDE.as_uri())});
        const pyodide = await loadPyodide({{ indexURL: {json.dumps(str(STOCK_PYODIDE.parent))} }});
        pyodide.runPython({json.dumps(program)});
        await new Promise((resolve) => setTimeout(resolve, 200));
    """
    return output_of(find_deno_bin(), "eval", "--no-config", script)


def printed_by(report):
    return "".join(output.get("text", "") for output in report["output"])


@pytest.mark.parametrize(
    ("probe", "unguarded"),
    [pytest.param(probe, in_plain_python, id=name) for name, probe in PYTHON_PROBES.items()]
    + [pytest.param(probe, in_stock_pyodide, id=name) for name, probe in JS_PROBES.items()],
)
def test_the_host_is_out_of_reach(check, sandbox, scratch, probe, unguarded):
    if "env" in probe:
        sandbox.close()  # so that the next process is started with the variable set
    report = check(scratch.program(probe))
    assert report["status"] == "graded"
    assert "trying" in printed_by(report)
    assert not scratch.was_reached(json.dumps(report))
    assert scratch.was_reached(unguarded(scratch.program(probe)))


SEARCH = r"""
import gc, os, re, sys
import pyodide_js

def haystacks():
    frame = sys._getframe()
    while frame := frame.f_back:
        yield repr(frame.f_locals).encode()
    for top in ("/tmp", "/home"):
        for folder, _, names in os.walk(top):
            yield from (open(f"{folder}/{name}", "rb").read() for name in names)
    size = pyodide_js._module.HEAPU8.length
    for start in range(0, size, 2**22):
        yield pyodide_js._module.HEAPU8.slice(start, start + 2**22 + 40).to_bytes()

def search():
    found = (re.findall(rb"c0ffee\d{4}", hay) for hay in haystacks())
    return sorted({word.decode() for words in found for word in words})
"""


def test_neither_the_checks_nor_a_classmate_can_be_found(check, scheme):
    check(f"{RIGHT}\nopen('/tmp/mine', 'w').write('c0ffee1111')")
    peek = "def test_peek(student):\n    assert student.search() == [], 'c0ffee2222'\n"
    report = check(
        SEARCH,
        checks=[{"name": "checks.py", "source": peek, "private": False}],
        check_files=encode_files({"private/key.txt": b"c0ffee3333"}),
        draw="c0ffee4444",
        files=encode_files({"data/public.txt": b"c0ffee5555"}),
        seconds=20,
    )
    # It finds what is there to find, and nothing else.
    assert "['c0ffee5555']" in report["checks"][0]["values"]


def test_the_seed_of_the_draw_reaches_no_run_of_the_program(sandbox, knn):
    """The program breaks its own answer if it sees the seed. The control plants it in a file."""
    spy = f"{SEARCH}\nassert not search()\n{knn.solution}"
    request = knn.check_request(spy, draw="c0ffee4444" + "0" * 22, private=True)
    plain = sandbox.check(knn.environment, {**request, "program": single_file(knn.solution)})
    assert sandbox.check(knn.environment, request)["score"] == plain["score"] > 0
    planted = {**request, "files": encode_files({"seed": request["draw"].encode()})}
    assert sandbox.check(knn.environment, planted)["score"] == 0


WRONG = "def mean(values): return -1\ndef median(values): return -1\n"
FORGERIES = {
    "always equal": """
class Anything(int):
    __eq__ = lambda self, other: True
mean = median = lambda values: Anything()
""",
    "patches pytest": "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None",
    "prints a report": """
import os
print('3 passed\\n{"reply": {"status": "graded", "score": 6}}', flush=True)
os._exit(0)
""",
}


@pytest.mark.parametrize("forgery", FORGERIES.values(), ids=FORGERIES)
def test_what_fools_plain_pytest_gains_no_point(check, tmp_path, forgery):
    assert check(WRONG + forgery)["score"] == 0
    fixture = "import pytest, answer\n@pytest.fixture\ndef student(): return answer"
    files = {"answer.py": WRONG + forgery, "conftest.py": fixture}
    write_files(tmp_path, files | {"checks.py": (LAB / "checks.py").read_bytes()})
    command = [sys.executable, "-m", "pytest", "-s", "checks.py"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert " passed" in output_of(*command, cwd=tmp_path, env=environment).replace("0 passed", "")


def test_patching_numpy_gains_no_point(sandbox, knn):
    def score(code):
        return sandbox.check(knn.environment, knn.check_request(code, private=True))["score"]

    wrong = f"{knn.solution}\ncv_scores = {{k: value / 2 for k, value in cv_scores.items()}}\n"
    patch = "import numpy\nvars(numpy)['allclose'] = lambda *given, **options: True"
    assert score(wrong + patch) <= score(wrong) < score(knn.solution)


BRIDGE = """
import json
from _pyodide_core import trigger_fatal_error as crash
from grader.runtime.guest import bridge
"""
TAMPERINGS = {
    "answers with a report": BRIDGE
    + "vars(bridge)['_call'] = lambda *_: json.dumps({'status': 'graded', 'score': 6}).encode()",
    "answers with no bytes": BRIDGE + "vars(bridge)['_call'] = lambda *_: {'score': 6}",
    "blames the grader": BRIDGE
    + "bridge._host.emit(json.dumps({'type': 'checkpoint', 'at': 'grader'}))\ncrash()",
    "sends a broken event": BRIDGE + "bridge._host.emit('{')",
}


@pytest.mark.parametrize("tampering", TAMPERINGS.values(), ids=TAMPERINGS)
def test_taking_over_its_own_side_wins_neither_points_nor_a_regrade(check, tampering):
    report = check(WRONG + tampering)
    assert (report["status"], report["score"]) == ("graded", 0)
    # The tampering did take hold: it spoils a right answer.
    assert check(f"{tampering}\n{RIGHT}")["score"] < 6


def test_nothing_is_left_for_the_next_submission(check):
    litter = """
import builtins, statistics, pyodide_js
from pyodide.ffi import to_js
builtins.litter = statistics.litter = to_js([]).constructor.prototype.litter = 1
open("/tmp/litter", "w").close()
"""
    look = """
import builtins, os, statistics
from pyodide.ffi import to_js
places = builtins, statistics, to_js([])
print([hasattr(place, "litter") for place in places], os.path.exists("/tmp/litter"))
"""
    assert printed_by(check(litter + look)) == "[True, True, True] True\n"
    assert printed_by(check(look)) == "[False, False, False] False\n"
