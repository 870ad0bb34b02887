import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score


@pytest.mark.points(2)
@pytest.mark.after("test_route")
def test_new_tickets(student):
    """route reaches a balanced accuracy of 0.8 on tickets that only the grader has"""
    tickets = pd.read_csv("private/new_tickets.csv")
    teams = list(student.route(tickets["text"]))
    assert balanced_accuracy_score(tickets["team"], teams) >= 0.8, (
        "On new tickets the balanced accuracy is below 0.8. Look at the recall of the small "
        "teams, and turn new texts into numbers with the vectoriser that you have already fitted."
    )
