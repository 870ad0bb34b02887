import pytest

from tests.labs.figures import figure_faults

CLAIMS = ["accura: 0.97 0.93", "rows: 1,000", "[x]: 25%"]
LESSON = "Accuracy falls from 0.97\nto 0.93.\n\nIt has 1,000 rows.\n\n- [ ] half\n- [x] 25%"


def test_a_lesson_may_be_reworded():
    reworded = "Of 1,000 rows, 0.97 are accurate at first, and then 0.93.\n- [x] About 25%"
    assert figure_faults(LESSON, CLAIMS) == figure_faults(reworded, CLAIMS) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.93", "0.94"),
        ("0.97\nto 0.93", "0.93 to 0.97"),
        ("1,000 rows", "many rows"),
        ("rows.", "rows and 30 columns."),
        ("[ ] half\n- [x]", "[x] half\n- [ ]"),
    ],
)
def test_a_changed_swapped_dropped_or_new_figure_is_a_fault(old, new):
    assert figure_faults(LESSON.replace(old, new), CLAIMS)
