"""What tracing costs inside Pyodide: on the KNN solution, in a whole Check, and as rows grow."""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import Any

from grader.core.protocol.program import single_file
from grader.course.load import load_lab
from grader.course.model import Lab
from grader.runtime.draws import PUBLIC, pick_draw
from grader.runtime.sandbox import Sandbox

KNN = Path(__file__).parent.parent / "labs" / "knn-cv"

# Runs as a learner's program. Plain and traced runs take turns, so that drift hits both.
HARNESS = """
import contextlib, io, json, statistics, time, tracemalloc
import numpy as np
from grader.core.method.recorder import recording
from grader.core.learner.source import FILENAME

def run(X, y, traced):
    names = {"X": X, "y": y}
    config = {"role": "first", "tables": [X.astype(np.float32)], "labels": [y], "loaders": [],
              "supplied": {}, "files": [], "watched": ["X_train", "X_test"]}
    started = time.perf_counter()
    with recording(config, names) if traced else contextlib.nullcontext():
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(PROGRAM, FILENAME, "exec"), names)
    return time.perf_counter() - started

def peak(X, y, traced):
    tracemalloc.start()
    run(X, y, traced)
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size

if ROWS:
    X = np.random.default_rng(0).lognormal(size=(ROWS, 10))
    y = (X[:, 0] > X[:, 1]).astype(int)
else:
    from sklearn.datasets import load_breast_cancer
    X, y = load_breast_cancer(return_X_y=True)
pairs = [(run(X, y, False), run(X, y, True)) for _ in range(REPEATS + 1)][1:]
plain, traced = map(statistics.median, zip(*pairs))
print(json.dumps([plain, traced, peak(X, y, True) - peak(X, y, False) if ROWS else 0]))
"""

# Takes each of the three ways in which rows are recognised: whole, transformed, and by column.
LARGE = """
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
cross_val_score(GaussianNB(), X_train, y_train)
scaler = StandardScaler().fit(X_train)
GaussianNB().fit(scaler.transform(X_train), y_train).score(scaler.transform(X_test), y_test)
GaussianNB().fit(X_train - X_train.mean(axis=0), y_train)
"""


def measure(sandbox: Sandbox, lab: Lab, program: str, rows: int, repeats: int) -> Any:
    code = f"PROGRAM, ROWS, REPEATS = {program!r}, {rows}, {repeats}\n{HARNESS}"
    reply, output = sandbox.run(
        lab.environment,
        {"kind": "run", "program": single_file(code), "files": {}, "seed": 0, "inputs": []},
    )
    if reply["error"]:
        raise SystemExit(reply["error"])
    return json.loads("".join(part["text"] for part in output if part["type"] == "stdout"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    lab = load_lab(KNN)
    with Sandbox() as sandbox:
        plain, traced, _ = measure(sandbox, lab, lab.solution, 0, 3 if quick else 15)
        print(f"KNN solution: {plain:.3f} s plain, traced {traced / plain:.2f}x")

        draw = pick_draw(sandbox, lab.environment, lab.check_request(lab.solution), PUBLIC)
        checks = []
        for _ in range(3 if quick else 7):
            started = time.perf_counter()
            sandbox.check(lab.environment, lab.check_request(lab.solution, draw=draw))
            checks.append(time.perf_counter() - started)
        ratio = statistics.median(checks[1:]) / plain
        print(f"Whole Check in the grader, new isolate included: {ratio:.1f} plain runs")

        for rows in (5_000, 10_000) if quick else (12_500, 25_000, 50_000, 100_000, 200_000):
            plain, traced, memory = measure(sandbox, lab, LARGE, rows, 1 if quick else 3)
            print(
                f"{rows:7,} rows: tracing adds {(traced - plain) / rows * 1e6:.1f} µs "
                f"and {memory / rows:.0f} bytes a row"
            )


if __name__ == "__main__":
    main()
