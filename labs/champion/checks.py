import ast

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from grader.core.method import Contender, Csv, Method, paired

APPLICANTS = Csv("data/applicants.csv", target="finished", ignore=["group"])
METHOD = Method(APPLICANTS)
CONTENDERS = {
    "logistic": Contender(METHOD, APPLICANTS, "StandardScaler", "LogisticRegression"),
    "kernel": Contender(METHOD, APPLICANTS, "StandardScaler", "SVC"),
    "forest": Contender(METHOD, APPLICANTS, "RandomForestClassifier"),
    "boosting": Contender(METHOD, APPLICANTS, "GradientBoostingClassifier"),
}

CHALLENGERS = list(CONTENDERS)[1:]

# Fifteen folds, some easier than others, and a wobble that averages zero.
BASE = np.array([70, 78, 65, 73, 81, 68, 75, 62, 79, 72, 66, 77, 71, 83, 69]) / 100
WOBBLE = np.array([3, -2, 0, 1, -4, 2, -1, 5, -3, 0, 2, -2, 1, -3, 1]) / 100


def near(value, expected, within):
    return np.shape(value) == np.shape(expected) and np.allclose(value, expected, 0, within)


@pytest.mark.points(2)
def test_interval(student):
    """corrected_interval gives the Nadeau-Bengio interval of the paired differences"""
    interval = student.corrected_interval(BASE + 0.02 + WOBBLE, BASE.copy())
    assert np.shape(interval) == (2,), "Return two numbers: the low end, then the high end."
    low, high = interval
    assert low < high, "Return the low end first."
    centre, margin = (low + high) / 2, (high - low) / 2
    assert near(centre, 0.02, 2e-4), "Centre the interval on the mean of challenger - incumbent."
    assert not near(margin, 0.0139, 8e-4), (
        "This is the ordinary interval, which takes the 15 scores to be independent. They share "
        "training rows, so the variance needs the correction."
    )
    assert margin < 0.05, (
        "Too wide. Subtract fold by fold, and use the spread of those differences."
    )
    assert near(margin, 0.0303, 2e-4), (
        "The width is off. Check that the variance uses ddof=1, that the correction is scored rows "
        "over fitted rows, and that you multiply its square root by T_95."
    )


def contest(**leads):
    """Scores in which each challenger has this (mean lead, amount of wobble)."""
    scores = {"logistic": BASE.copy()}
    for name in CHALLENGERS:
        lead, wobble = leads.get(name, (-0.01, 1))
        scores[name] = BASE + lead + wobble * WOBBLE
    return scores


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_interval")
def test_rule(student):
    """choose_champion keeps the simple model unless a challenger is clearly better"""
    choose = student.choose_champion
    assert choose(contest()) == "logistic", 'When no challenger leads, return "logistic".'
    assert choose(contest(kernel=(0.02, 1))) == "logistic", (
        "A higher mean is not enough. If the corrected interval holds zero, the simple model stays."
    )
    assert choose(contest(forest=(-0.08, 1))) == "logistic", (
        "An interval that lies wholly below zero shows a challenger that is worse."
    )
    assert choose(contest(forest=(0.01, 0.1))) == "forest", (
        "A challenger whose whole interval is above zero wins, even with a small lead."
    )
    assert choose(contest(kernel=(0.06, 3), boosting=(0.04, 1))) == "boosting", (
        "Test every challenger. The one with the highest mean may fail where a steadier one passes."
    )
    crowded = contest(kernel=(0.05, 0.1), forest=(0.07, 1), boosting=(0.04, 1))
    assert choose(crowded) == "forest", "If several qualify, take the one with the highest mean."


@pytest.mark.points(3)
def test_nested():
    """Each contender is scored on 3 × 5 folds, and tuned inside each of them"""
    for name, contender in CONTENDERS.items():
        score = contender.fold_scores("scores", name, folds=5, repeats=3)
        score.nested().preprocessed_inside().on_all_rows()


@pytest.mark.hidden
@pytest.mark.points(1)
@pytest.mark.after("test_nested")
def test_paired():
    """All four contenders meet the same folds"""
    scores = [
        one.fold_scores("scores", name, folds=5, repeats=3) for name, one in CONTENDERS.items()
    ]
    paired(METHOD, scores)


def rewrites_the_rule(tree):
    """Whether a part of the rule is defined, or defined differently, once the contest has run."""
    declared, has_run = set(), False
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef):
            has_run |= any(getattr(part, "id", "") == "nested_scores" for part in ast.walk(node))
        elif node.name in ("corrected_interval", "choose_champion"):
            if has_run and ast.dump(node) not in declared:
                return True
            declared.add(ast.dump(node))
    return False


@pytest.mark.hidden
@pytest.mark.points(2)
def test_verdict(student, grading):
    """The champion comes from the rule, which is defined above the contest"""
    champion, intervals = student.champion, student.intervals
    scores = {name: np.asarray(student.scores[name]) for name in CONTENDERS}
    assert not rewrites_the_rule(grading.tree), (
        "Define `corrected_interval` and `choose_champion` above the contest, and do not redefine "
        "them below it. A rule written after the results can be bent to fit them."
    )
    for name in CHALLENGERS:
        expected = student.corrected_interval(scores[name], scores["logistic"])
        assert name in intervals and near(intervals[name], expected, 6e-4), (
            f"`intervals` should hold the interval for the lead of `{name}` over `logistic`."
        )
    METHOD.not_typed_in("champion")
    assert champion == student.choose_champion(scores), (
        "`champion` is not the one that your own rule picks from `scores`."
    )


@pytest.mark.hidden
@pytest.mark.points(1)
def test_proxy():
    """proxy_auc measures how well the five features reveal the group"""
    score = METHOD.score("proxy_auc", metric=roc_auc_score).held_out().preprocessed_inside()
    assert 0.85 < score.value < 0.9, (
        "Predict `group`, not `y`, from all five features with the logistic pipeline. Score its "
        "probabilities, not its yes-or-no answers, and take the mean over the folds."
    )


@pytest.mark.points(2)
def test_group_report(student):
    """group_report gives each group's selection rate and recall, with intervals"""
    # For each group: finished and selected, finished only, selected only, neither.
    counts = [90, 30, 20, 60, 20, 20, 10, 70]
    truth, decisions = np.repeat([1, 1, 0, 0] * 2, counts), np.repeat([1, 0, 1, 0] * 2, counts)
    report = student.group_report(truth, decisions, np.repeat(["A"] * 4 + ["B"] * 4, counts))
    assert isinstance(report, dict) and set(report) == {"A", "B"}, (
        "Return a dictionary with an entry for each group."
    )
    selected, recall = ([report[label][key] for label in "AB"] for key in ("selected", "recall"))
    assert np.shape(selected) == np.shape(recall) == (2, 3), "Give each rate as (rate, low, high)."
    assert near([rate for rate, *_ in selected], [0.55, 0.25], 0.006), (
        "The selection rate is the share of a group's rows whose decision is 1."
    )
    assert near([rate for rate, *_ in recall], [0.75, 0.5], 0.006), (
        "Recall is the share selected among those in the group who truly finished."
    )
    ends = [ends for _, *ends in (*selected, *recall)]
    assert near(ends, [[0.48, 0.62], [0.18, 0.33], [0.67, 0.82], [0.35, 0.65]], 0.03), (
        "Each interval should rest on the rows behind that rate alone. Pass just those to `wilson`."
    )


@pytest.mark.hidden
@pytest.mark.points(2)
def test_by_group(student):
    """by_group describes the tuned champion's decisions on rows that it had not seen"""
    METHOD.attempted("decisions")
    assert student.champion in CONTENDERS, "Set `champion` to the name of a contender first."
    CONTENDERS[student.champion].predictions("decisions").held_out().nested().preprocessed_inside()
    table = METHOD.first.table()
    groups = np.array(table.frame["group"], str)
    expected = student.group_report(table.y.copy(), np.asarray(student.decisions), groups)
    assert all(
        label in student.by_group
        and near(student.by_group[label][key][0], expected[label][key][0], 0.006)
        for label in "AB"
        for key in ("selected", "recall")
    ), "`by_group` should be your `group_report` of `y`, `decisions` and `group`, in that order."
