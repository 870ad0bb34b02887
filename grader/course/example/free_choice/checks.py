"""These checks grade how the scores were obtained, so the learner may choose any model.

A check's docstring is its title. For another metric, pass it: `metric=f1_score`.
"""

from grader.core.method import Csv, Method

# The test rows are those that the starter's own split holds out.
METHOD = Method(Csv("data/seedlings.csv", target="survived", split="starter"))


def test_split():
    """The given split is kept"""
    METHOD.split_kept()


def test_no_leak():
    """Nothing is learned from the test rows"""
    METHOD.no_leak()


def test_one_look():
    """The test rows make no choice"""
    METHOD.one_look()


def test_cv_accuracy():
    """cv_accuracy is an honest estimate from the training rows"""
    METHOD.validation_score("cv_accuracy")


def test_test_accuracy():
    """test_accuracy is the accuracy on all the test rows"""
    METHOD.test_score("test_accuracy")
