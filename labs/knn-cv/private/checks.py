import numpy as np
import pytest

from grader.core.method import declared


@pytest.mark.points(1)
def test_new_patients():
    """final_model predicts as a correct model does on altered copies of the patients"""
    method = declared()
    patients = method.first.table().X[::6]
    noise = np.random.default_rng(569).lognormal(0, 0.2, patients.shape)
    method.tuning.check_new_rows(patients * noise)
