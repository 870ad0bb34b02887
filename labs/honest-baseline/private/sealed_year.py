import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from checks import METHOD, chances_from, share_of_defaults


@pytest.mark.after("test_pipeline", "test_odd_applicants")
def test_sealed_year(student):
    """model beats the baseline on further loans of 2024, which only the grader has"""
    loans = pd.read_csv("private/other_loans.csv")
    baseline = np.full(len(loans), share_of_defaults(METHOD.first))
    losses = [
        log_loss(loans["defaulted"], chances)
        for chances in (baseline, chances_from(student.model, loans))
    ]
    assert losses[0] - losses[1] > 0.03, (
        "On loans of 2024 your model is hardly better than the baseline. Check that every "
        "numeric feature is scaled, and that the regression is not penalised too hard."
    )
