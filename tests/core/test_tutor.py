"""Each explanation, set off by the real error on real Pyodide."""

import ast
from pathlib import Path

import pytest

from grader.core.learner import tutor
from grader.core.protocol.messages import english
from tests.core.requests import SCIENCE, run_request

SETUP = """\
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn import metrics, model_selection as ms, preprocessing as pre
from sklearn.neighbors import KNeighborsClassifier as KNN
from sklearn.pipeline import make_pipeline
X, y, scores = np.eye(6), np.array([0, 1] * 3), {"best": 1}
df = pd.DataFrame({"Age": [1, 2], "city": ["Pune", "Yazd"]})
"""

# The code, its topic, and words of the explanation.
SLIPS = [
    ("x = “a”", "pasted-characters", 'QUOTATION MARK) at column 5 of this line. Type `"`'),
    ('x = "a”', "pasted-characters", "at column 7"),
    ("x =\u00a01", "pasted-characters", "(U+00A0 NO-BREAK SPACE) at column 4"),
    ("x = ۵", "pasted-characters", "DIGIT FIVE) at column 5 of this line. Type `5`"),
    ("x = 1۲", "pasted-characters", "at column 6 of this line. Type `2`"),
    ("x = X५", "pasted-characters", "DEVANAGARI DIGIT FIVE"),
    ("print('سلام'، 1)", "pasted-characters", "at column 13 of this line. Type `,`"),
    ("x = 5 €", "pasted-characters", "put it inside quotes"),
    ("if X:\npass", "indentation", "four spaces"),
    ("x = 1\n  y = 2", "indentation", "does not fit"),
    ("return 1", "indentation", "`return` is outside"),
    ("print((1)", "syntax", "`(` on this line is never closed"),
    ("x = [1)", "syntax", "`)` on this line has no matching"),
    ("x = 'a", "syntax", "same kind of quote"),
    ("for k in y\n  pass", "syntax", "needs a `:`"),
    ("x = [1 2]", "syntax", "comma seems"),
    ("if x = 1: pass", "syntax", "use `==`"),
    ("print 'a'", "syntax", "`print` needs"),
    ("x = 'C:\\Users'", "syntax", "backslash"),
    ("<<<<<<< HEAD", "syntax", "Git merge"),
    ("x = = 1", "syntax", "cannot read"),
    ("KNN(p=1, 3)", "arguments", "after those without"),
    ("scorse", "misspelt-name", "Did you mean `scores`"),
    ("true", "misspelt-name", "`True`"),
    ("KNN().fitt(X, y)", "misspelt-name", "`fit`"),
    ("KNN(n_neighbours=3)", "misspelt-name", "`n_neighbors`"),
    ("from sklearn.neighbors import NearestNeighbours", "misspelt-name", "`NearestNeighbors`"),
    ("zzz", "undefined-name", "comes earlier"),
    ("def f():\n  y += 1\nf()", "undefined-name", "`y` is set inside"),
    ("cross_val_score()", "imports", "from sklearn.model_selection import cross_val_score"),
    ("math.pi", "imports", "`import math`"),
    ("from sklearn.metrics import KFold", "imports", "in another module"),
    ("import torch", "imports", "no module `torch`"),
    ("X.columns", "attributes", "not a pandas table"),
    ("scores.zzz", "attributes", "type `dict`"),
    ("make_pipeline(KNN()).fit(X, y).coef_", "attributes", "pipeline[-1].coef_"),
    ("ms.GridSearchCV(KNN(), {}).best_params_", "unfitted", "only after"),
    ("KNN().predict(X)", "unfitted", "Call `fit`"),
    ("df['age']", "columns", "Did you mean `Age`"),
    ("df[['Age', 'cty']]", "columns", "Did you mean `city`"),
    ("df[0]", "columns", "use `iloc`"),
    ("df.drop('Age')", "columns", "looked for a row"),
    ("KNN(1).fit(df[['Age']], [0, 1]).predict(pd.DataFrame({'b': [1]}))", "columns", "same order"),
    ("scores['bets']", "keys", "Did you mean `best`"),
    ("scores[7]", "keys", "key `7`"),
    ("scores[[1]]", "keys", "cannot be a key"),
    ("x = ...\nx + 1", "placeholder", "`...`"),
    ("raise NotImplementedError", "placeholder", "not written"),
    ("None.fit(X)", "none", "no `return`"),
    ("X.mean + 1", "types", "not its result"),
    ("X.shape()", "types", "`tuple` cannot be called"),
    ("for k in 5: pass", "types", "single value"),
    ("'k' + 1", "types", "Text and numbers"),
    ("[1] - 1", "types", "a `list` and a `int`"),
    ("int('1.5')", "types", "not a number"),
    ("KNN(zzz=1)", "arguments", "called `zzz`"),
    ("KNN().fit(X)", "arguments", "lacks an argument"),
    ("KNN().fit(X, y, y)", "arguments", "wrong number"),
    ("X[6 / 2]", "indexing", "whole number"),
    ("X[6]", "indexing", "starts at 0"),
    ("df[:, 0]", "indexing", "iloc[:, 0]"),
    ("a, b = ms.train_test_split(X, y)", "unpacking", "number of names"),
    ("max({})", "empty", "nothing to choose"),
    ("KNN().fit(X[:0], y[:0])", "empty", "data is empty"),
    ("for k in scores: scores[k * 2] = 1", "loops", "a copy"),
    ("1 / 0", "division", "zero"),
    ("def f(): f()\nf()", "recursion", "calling itself"),
    ("open('absent.csv')", "files", "your own computer"),
    ("open('a.csv', 'w'); pd.read_csv('b.csv')", "files", "`a.csv`"),
    ("import urllib.error; raise urllib.error.URLError('')", "network", "internet"),
    ("import threading; threading.Thread().start()", "threads", "ordinary loop"),
    ("raise EOFError('no more input')", "input", "nobody types"),
    ("exit(1)", "exit", "ended itself"),
    ("assert not scores", "assertion", "not true"),
    ("np.repeat(y, y.astype(np.int64))", "32-bit", "np.intp"),
    ("np.random.randint(2**32)", "32-bit", "2 billion"),
    ("np.array([1]) * 10**10", "32-bit", "2 billion"),
    ("np.zeros((10**5, 10**5))", "memory", "too large"),
    ("np.ones(2 * 10**8)", "memory", "ran out"),
    ("KNN().fit(X * np.nan, y)", "missing-values", "SimpleImputer"),
    ("KNN().fit(y, y)", "shapes", "reshape(-1, 1)"),
    ("KNN().fit(df['Age'], [0, 1])", "shapes", "double brackets"),
    ("KNN().fit(X, y[:4])", "shapes", "6, 4"),
    ("KNN().fit(X, y).predict(X[:, :2])", "shapes", "was 6 when the model was fitted, but is 2"),
    ("pre.LabelEncoder().fit(X)", "shapes", "single column"),
    ("X + y[:2]", "shapes", "`(6,6)` and `(2,)`"),
    ("plt.plot(y, y[:2])", "shapes", "`(6,)` and `(2,)`"),
    ("X @ y[:2]", "shapes", "matrix product"),
    ("y.reshape(4, 2)", "shapes", "size 6 cannot take the shape `(4,2)`"),
    ("np.array([[1], [1, 2]])", "shapes", "different lengths"),
    ("y[0, 1]", "shapes", "fewer dimensions"),
    ("df.Age > 1 and True", "conditions", "`&`"),
    ("pre.StandardScaler().fit(df)", "text-data", "`Pune`"),
    ("df.mean()", "text-data", "numeric_only"),
    ("pre.OneHotEncoder().fit([[1]]).transform([[2]])", "text-data", "handle_unknown"),
    ("KNN().fit(X, y + 0.5)", "labels", "regression"),
    ("metrics.f1_score([0, 1, 2], [0, 1, 2])", "labels", "average"),
    ("KNN(9).fit(X, y).predict(X)", "too-few-rows", "too few"),
    ("ms.cross_val_score(KNN(0), X, y, cv=2)", "parameters", "`n_neighbors` was given"),
    ("make_pipeline(KNN()).set_params(n_neighbors=1)", "parameters", "two underscores"),
    ("ms.KFold(5, random_state=1)", "parameters", "shuffle=True"),
    ("make_pipeline(KNN(), pre.StandardScaler()).fit(X, y)", "pipelines", "comes last"),
    ("make_pipeline(pre.StandardScaler, KNN()).fit(X, y)", "pipelines", "its brackets"),
]  # fmt: skip


@pytest.fixture(scope="module")
def errors(in_turn):
    answers = in_turn(*(run_request(SETUP + code) for code, *_ in SLIPS), environment=SCIENCE)
    return {code: reply["error"] for (code, *_), (reply, _) in zip(SLIPS, answers, strict=True)}


@pytest.mark.parametrize(("code", "topic", "words"), SLIPS)
def test_the_explanation_fits(errors, code, topic, words):
    error = errors[code]
    assert error.get("topic") == topic, error["kind"] + error["text"]
    assert words in english(error["explanation"])
    assert "site-packages" not in error["text"] or error["kind"] == "ImportError"
    assert error["location"]["line"] > SETUP.count("\n")


def test_every_explanation_is_tried(errors):
    written = {
        node.args[0].value
        for path in Path(tutor.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "say"
    }
    assert written == {error["explanation"]["template"] for error in errors.values()}
