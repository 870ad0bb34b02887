from tests.browser.pages import LabPage
from tests.course.labs import write_lab
from tests.course.test_imbalanced_learn import SMOTE, SMOTE_CHECKS


def test_smote_in_a_pipeline_passes_its_check(publish, device, tmp_path):
    folder = write_lab(tmp_path / "smote", {"solution.py": SMOTE, "checks.py": SMOTE_CHECKS})
    lab = LabPage(device.new_page(), f"{publish(folder, 'imbalanced')}smote/")
    assert lab.check(SMOTE) == {"test_balanced": "passed"}
