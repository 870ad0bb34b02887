import re
from zipfile import ZipFile

import pytest

from grader.core.protocol.environment import Environment, PinnedWheel
from grader.course.load import load_course
from grader.files import sha256
from grader.publish.licences import licence_notices
from grader.runtime.sources import gather
from tests.conftest import ROOT

RULE = "=" * 80


def by_package(content):
    _, *parts = content.decode("utf-8-sig").replace("\r\n", "\n").split(f"{RULE}\n")
    return {name.strip(): text for name, text in zip(parts[::2], parts[1::2], strict=True)}


@pytest.fixture(scope="module")
def environments():
    return [lab.environment for lab in load_course(ROOT / "labs").labs]


@pytest.fixture(scope="module")
def notices(environments):
    return by_package(licence_notices(environments))


def test_every_wheel_of_the_course_has_its_own_licence_text(environments, notices):
    wheels = {path.name for each in environments for path in gather(each) if path.suffix == ".whl"}
    assert len(wheels) > 15
    for name in wheels:
        assert "copyright" in notices[name].lower() and "METADATA" not in notices[name], name


def test_the_interpreter_and_the_fonts_have_theirs(notices):
    assert "Mozilla Public License" in notices["pyodide"]
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in notices["cpython"]
    everything = "".join(notices.values())
    assert "LICENSE_DEJAVU" in everything and "LICENSE_STIX" in everything


def test_every_bundled_script_library_has_one(notices):
    scripts = [path for each in ("page", "host") for path in (ROOT / "site" / each).rglob("*.ts")]
    code = "".join(path.read_text("utf-8") for path in scripts if "test" not in path.name)
    imported = set(re.findall(r'from "((?:@[\w-]+/)?[\w-]+)"', code)) - {"pyodide"}
    assert "@codemirror/view" in imported
    for name in [*imported, "@lezer/python", "crelt"]:  # the last two come in through others
        assert "copyright" in notices[name].lower(), name


def test_a_wheel_with_no_licence_file_gives_what_it_declares(tmp_path, monkeypatch):
    path = tmp_path / "bare-1.0-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        wheel.writestr("bare-1.0.dist-info/METADATA", "Name: bare\nLicense: MIT\nAuthor: Zoë")
    pin = PinnedWheel("bare", "1.0", sha256(path.read_bytes()))
    gather(Environment())
    monkeypatch.setenv("FOLDLAB_RUNTIME_SOURCE", str(tmp_path))
    notices = by_package(licence_notices([Environment(wheels=frozenset([pin]))]))
    assert "License: MIT\nAuthor: Zoë" in notices[path.name]
