import pytest

from grader.errors import UserError
from grader.runtime import catalog, sources
from grader.runtime.loader import EDITS, edit_loader


@pytest.mark.parametrize("anchor", [anchor for anchor, _ in EDITS])
def test_an_edit_that_no_longer_applies_fails_loudly(anchor):
    loader = sources.obtain(catalog.LOADER).read_text(encoding="utf-8")
    assert edit_loader(loader) != loader
    with pytest.raises(UserError, match="no longer applies"):
        edit_loader(loader.replace(anchor, ""))
