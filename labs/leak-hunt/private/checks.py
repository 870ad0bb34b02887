import numpy as np
import pytest

from grader.core.method import declared


@pytest.mark.points(1)
@pytest.mark.after("test_genes", "test_emails", "test_river", "test_voices", "test_parts")
def test_real_signal():
    """The repaired programs still score well on data that has a real signal"""
    program = declared().fresh.student
    for name in ("genes_score", "emails_score", "river_score", "voices_score", "parts_score"):
        assert np.mean(program[name]) > 0.75, (
            f"On other data, where a good score is deserved, `{name}` stays low. Look for rows, "
            "columns or numbers that you picked for these particular files."
        )
