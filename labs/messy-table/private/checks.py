import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score


@pytest.mark.points(2)
@pytest.mark.after("test_odd_bookings")
def test_new_bookings(student):
    """chance_of_cancelling reaches an AUC of 0.72 on bookings that only the grader has"""
    rows = pd.read_csv("private/new_bookings.csv")
    cancelled = rows.pop("cancelled")
    chances = np.asarray(student.chance_of_cancelling(rows), float)
    assert roc_auc_score(cancelled, chances) >= 0.72, (
        "On new bookings the AUC is below 0.72. Use the categories as well as the numbers, and "
        "prepare new rows just as you prepared the training rows."
    )
