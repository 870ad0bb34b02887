"""Every figure that the KNN lesson quotes, computed again in Pyodide."""

import json

import pytest

from grader.core.protocol.program import single_file
from grader.course.model import Example
from tests.labs.figures import unmet_claims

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
        request = {
            "kind": "run",
            "program": single_file(code),
            "files": {},
            "seed": 0,
            "inputs": [],
        }
        reply, output = sandbox.run(knn.environment, request)
        assert reply["error"] is None
        return "".join(each["text"] for each in output if each["type"] == "stdout")

    return run


def test_the_figures_in_the_prose(knn, printed):
    found = json.loads(printed(knn.solution + FIGURES).splitlines()[-1])
    folds = {int(k): scores for k, scores in found["folds"].items()}
    mean = {k: sum(scores) / 5 for k, scores in folds.items()}
    train, test = found["rows"]
    close = [mean[k] for k in (5, 7, 9)]
    assert (found["best_k"], round(mean[7], 4)) == (7, 0.9714)
    assert max(close) - min(close) < 0.01 and min(mean, key=mean.get) == 1
    assert all(max(folds[k]) - min(folds[k]) > 0.04 for k in (5, 7, 9))
    assert found["largest"][4] < 0.17
    claims = [
        "tumours: {} {}".format(*found["shape"]),
        f"rows: {test} {train}",
        f"folds: {train // 5}",
        f"rows: {train * 4 // 5}",
        f"area: {found['largest'][3]:,.0f}",
        f"tumours: {(max(close) - min(close)) * train:.0f} {train}",
        f"right: {found['right']}",
        "{:.2f} {:.2f}".format(*found["interval"]),
        f"score: {mean[7]:.3f} {mean[9]:.3f}",
        f"{min(folds[7] + folds[9]):.2f} {max(folds[7] + folds[9]):.2f}",
    ]
    assert unmet_claims((knn.folder / "lab.md").read_text("utf-8"), claims) == []


@pytest.mark.parametrize(
    ("anchor", "output", "claim"),
    [
        ("model", "trained on: 1.0", "perfect: "),
        ("three-sets", "341 114 114", "341"),
        ("optimism", "on average:  0.973", "average: 0.973"),
    ],
)
def test_the_figures_that_examples_print(knn, printed, anchor, output, claim):
    (section,) = (each for each in knn.lesson.sections if each.anchor == anchor)
    (example,) = (block for block in section.blocks if isinstance(block, Example))
    assert output in printed(example.code)
    assert unmet_claims(knn.lesson.markdown, [claim]) == []
