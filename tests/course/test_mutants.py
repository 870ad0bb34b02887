import pytest

from grader.course.variants.mutants import mutants, other_tie_breaks


def in_region(code):
    return f"X_train = X_test = y_train = y_test = 5\n# BEGIN SOLUTION\n{code}\n# END SOLUTION\n"


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("f(cv=5)", {"f()", "6"}),
        ("a = not True or 0.5 < b - c", {"False", "0.25", "0.5 >= b - c", "b + c"}),
        ("m.fit(X_train, y_train)", {"m.fit(X_test, y_test)", "X_test", "y_test"}),
        ("best = a.argmax()", {"a.argmin()"}),
        ("make_pipeline(scaler, model)", {"make_pipeline(model)"}),
        ("print(round(a, 4), f'{a + 1}')", set()),
        ("%time a = f(1)", set()),
        ("f(latest, train_size)", set()),
    ],
)
def test_the_changes_made(code, changes):
    assert {mutant.after for mutant in mutants(in_region(code))} == changes


def test_the_rest_of_the_text_is_untouched():
    solution = "%matplotlib inline\n" + in_region("größe = ('é', 1)  # note")
    (mutant,) = mutants(solution)
    assert (mutant.line, mutant.code) == (4, solution.replace("1)", "(2))"))


@pytest.mark.parametrize(
    "pick",
    [
        "max(range(4), key=a.__getitem__)",
        "sorted(range(4), key=lambda i: -a[i])[0]",
        "np.argmax(a)",
        "(-a).argmin()",
        "pd.Series(a).idxmax()",
    ],
)
@pytest.mark.parametrize(("values", "last_best"), [([1, 9, 9, 2], 2), ([1, 9, 8, 2], 1)])
def test_the_other_tie_break_differs_only_on_a_tie(pick, values, last_best):
    (variant,) = other_tie_breaks(
        f"import numpy as np, pandas as pd\na = np.array({values})\nb = {pick}"
    )
    names = {}
    exec(variant.code, names)
    assert names["b"] == last_best
