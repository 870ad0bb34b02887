"""Harmless rewrites of an honest answer keep full marks."""

import re
import textwrap

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.method.corpus import PLAIN, program, unmet

FOLDS = [
    "5",
    "KFold(5)",
    "KFold(5, shuffle=True)",
    "StratifiedKFold(5, shuffle=True, random_state=9)",
]
FORMS = ["{}", "{}.copy()", "{}.tolist()", "np.asfortranarray({})", "{}.astype('float32')"]
ASIDES = [
    "",
    "# %%",
    "%matplotlib inline",
    "print(len(X_test), y_test.mean())",
    "np.random.rand(3)",
    "knn(3).fit(X_train, y_train).predict(X_train[:5])",
]
WRAPPERS = [
    "{flat}",
    "def step():\n    global {name}\n{indented}\nstep()",
    "if candidates:\n{indented}",
    "for _ in range(1):\n{indented}",
]
NAMES = {
    "scores": "cv_scores",
    "choice": "best_k",
    "model": "final_model",
    "result": "final_test_acc",
}


@st.composite
def rewrites(draw):
    def pick(options):
        return draw(st.sampled_from(options))

    parts = {"candidates": f"candidates = {draw(st.permutations([1, 3, 5, 7, 9, 11, 15, 21]))}"}
    for part, name in NAMES.items():
        code = PLAIN[part].replace("cv=5", f"cv={pick(FOLDS)}")
        code = re.sub(r"X_t\w+", lambda found: pick(FORMS).format(found[0]), code)
        code = pick(WRAPPERS).format(flat=code, indented=textwrap.indent(code, "    "), name=name)
        parts[part] = f"{pick(ASIDES)}\n{code}"
    prefix = pick(["X_", "features_"])
    return re.sub(r"\bX_", prefix, program(**parts))


@settings(derandomize=True, max_examples=8, deadline=None, database=None, phases=[Phase.generate])
@given(code=rewrites())
def test_a_harmless_rewrite_keeps_full_marks(grade, code):
    report = grade(code)
    assert (unmet(report), report["review"]) == ({}, [])
