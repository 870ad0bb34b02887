"""Every figure that the KNN lesson quotes, computed again in Pyodide."""

import json

import pytest

from grader.course.model import Example

FIGURES = """
import json
from scipy.stats import binomtest
folds = {
    k: cross_val_score(
        make_pipeline(StandardScaler(), KNeighborsClassifier(k)), X_train, y_train, cv=5
    ).tolist()
    for k in candidates
}
right = round(final_test_acc * len(y_test))
interval = binomtest(right, len(y_test)).proportion_ci(method="wilson")
print(json.dumps({
    "folds": folds, "best_k": best_k, "right": right, "interval": list(interval),
    "shape": X.shape, "rows": [len(y_train), len(y_test)], "largest": X.max(axis=0).tolist(),
}))
"""


@pytest.fixture(scope="module")
def printed(sandbox, knn):
    def run(code):
        request = {"kind": "run", "code": code, "files": {}, "seed": 0, "inputs": []}
        reply, output = sandbox.run(knn.environment, request)
        assert reply["error"] is None
        return "".join(each["text"] for each in output if each["type"] == "stdout")

    return run


def test_the_figures_in_the_prose(knn, printed):
    found = json.loads(printed(knn.solution + FIGURES).splitlines()[-1])
    text = " ".join((knn.folder / "lab.md").read_text(encoding="utf-8").split())
    folds = {int(k): scores for k, scores in found["folds"].items()}
    mean = {k: sum(scores) / 5 for k, scores in folds.items()}
    train, test = found["rows"]
    close = [mean[k] for k in (5, 7, 9)]
    assert (found["best_k"], round(mean[7], 4)) == (7, 0.9714)
    assert max(close) - min(close) < 0.01 and min(mean, key=mean.get) == 1
    assert all(max(folds[k]) - min(folds[k]) > 0.04 for k in (5, 7, 9))
    assert found["largest"][4] < 0.17
    for sentence in (
        "{} breast tumours by {} measurements".format(*found["shape"]),
        f"Set the {test} test rows aside. That leaves {train} training rows",
        f"**folds** of {train // 5} rows",
        f"each saw only {train * 4 // 5} rows",
        f"mean area runs up to {found['largest'][3]:,.0f}",
        f"just {(max(close) - min(close)) * train:.0f} tumours out of {train}",
        f"with {found['right']} right",
        "from about {:.2f} to {:.2f}".format(*found["interval"]),
        f"score {mean[7]:.3f} and {mean[9]:.3f}",
        f"range from {min(folds[7] + folds[9]):.2f} to {max(folds[7] + folds[9]):.2f}",
    ):
        assert sentence in text


@pytest.mark.parametrize(
    ("anchor", "output", "prose"),
    [
        ("model", "trained on: 1.0", "A perfect score"),
        ("three-sets", "341 114 114", "| 341 |"),
        ("optimism", "on average:  0.973", "averages about 0.973"),
    ],
)
def test_the_figures_that_examples_print(knn, printed, anchor, output, prose):
    (section,) = (each for each in knn.lesson.sections if each.anchor == anchor)
    (example,) = (block for block in section.blocks if isinstance(block, Example))
    assert output in printed(example.code)
    assert prose in knn.lesson.markdown
