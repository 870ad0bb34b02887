"""Small programs with known faults, and the table that they read."""

import random

from tests.course.labs import write_lab

_random = random.Random(0)
TABLE = "height,weight,kind\n" + "".join(
    f"{_random.gauss(kind, 1):.3f},{_random.gauss(50 * kind, 80):.2f},{kind}\n"
    for kind in [0, 1] * 60
)

IMPORTS = """\
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
"""
LOAD = """\
table = pd.read_csv("plants.csv")
X, y = table[["height", "weight"]], table["kind"]
"""
LEAK = "X = StandardScaler().fit_transform(X)\n"
SCORE = """\
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = KNeighborsClassifier().fit(X_train, y_train)
accuracy = model.score(X_test, y_test)
"""
CLEAN = IMPORTS + LOAD + SCORE
LEAKY = IMPORTS + LOAD + LEAK + SCORE
LEAK_LINE = 7

CHECKS = '''\
def test_accuracy(student):
    """The accuracy is a share"""
    assert 0 < student.accuracy <= 1
'''


def lab_with_no_method(folder, settings="", checks=CHECKS):
    solution = f"{IMPORTS}{LOAD}# BEGIN SOLUTION\n{SCORE}# END SOLUTION\n"
    files = {"solution.py": solution, "checks.py": checks, "data/plants.csv": TABLE}
    return write_lab(folder, files, f"---\n{settings}\n---\n# Plants\n")
