import hashlib
import zipfile

import pytest

from grader.core.protocol.environment import Environment, PinnedWheel
from grader.errors import UserError
from grader.runtime import catalog, sources
from grader.runtime.catalog import PinnedFile, UnknownPackage
from tests.browser.hosting import Host

CONTENT = b"a wheel"
WHEEL = PinnedFile("owls-1.0-py3-none-any.whl", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """An empty cache, and a folder that is the chosen source."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    (folder / WHEEL.name).write_bytes(CONTENT)
    monkeypatch.setenv("FOLDLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FOLDLAB_RUNTIME_SOURCE", str(folder))
    return folder


def test_a_cached_file_needs_no_source(mirror):
    sources.obtain(WHEEL)
    (mirror / WHEEL.name).unlink()
    assert sources.obtain(WHEEL).read_bytes() == CONTENT


def test_a_damaged_cache_is_filled_again(mirror):
    sources.obtain(WHEEL).write_bytes(b"damaged")
    assert sources.obtain(WHEEL).read_bytes() == CONTENT


def test_a_real_wheel_with_the_wrong_hash_is_refused_by_name(tmp_path, monkeypatch):
    environment = Environment(packages=frozenset({"numpy"}))
    for path in sources.gather(environment):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    [numpy] = tmp_path.glob("numpy-*")
    with zipfile.ZipFile(numpy, "a") as archive:
        archive.writestr("numpy/extra.py", "")
    monkeypatch.setenv("FOLDLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FOLDLAB_RUNTIME_SOURCE", str(tmp_path))
    with pytest.raises(UserError, match=f"{numpy.name} is refused: its SHA-256"):
        sources.gather(environment)
    assert not list((tmp_path / "cache").rglob(numpy.name))


def test_a_missing_file_is_named_with_where_it_was_sought(mirror):
    (mirror / WHEEL.name).unlink()
    with pytest.raises(UserError, match=f"(?s)Cannot get {WHEEL.name}.*not in {mirror}"):
        sources.obtain(WHEEL)


def test_a_url_is_a_source(mirror, monkeypatch):
    with Host(mirror) as host:
        monkeypatch.setenv("FOLDLAB_RUNTIME_SOURCE", host.url)
        assert sources.obtain(WHEEL).read_bytes() == CONTENT


def test_the_default_is_the_cdn_and_then_the_index(mirror, monkeypatch):
    pluggy = next(f for f in catalog.required_files(Environment()) if "pluggy" in f.name)
    with Host(mirror) as host:
        monkeypatch.setattr(sources, "CDN", host.url)
        monkeypatch.delenv("FOLDLAB_RUNTIME_SOURCE")
        assert sources.obtain(WHEEL).read_bytes() == CONTENT
        assert "pluggy/__init__.py" in zipfile.ZipFile(sources.obtain(pluggy)).namelist()
        assert host.requests == [f"/{WHEEL.name}", f"/{pluggy.name}"]


def test_a_source_that_is_nothing_is_explained(mirror, monkeypatch):
    monkeypatch.setenv("FOLDLAB_RUNTIME_SOURCE", str(mirror / "missing"))
    with pytest.raises(UserError, match="not a folder, a URL or 'index'"):
        sources.obtain(WHEEL)


def names(**needs):
    environment = Environment(**{field: frozenset(values) for field, values in needs.items()})
    return {package.name for package in catalog.shipped_packages(environment)}


def test_only_what_is_needed_is_shipped():
    added = names(imports=["sklearn"]) - names()
    assert added == {"scikit-learn", "scipy", "numpy", "joblib", "threadpoolctl"}
    assert names(packages=["Scikit_Learn"]) == names(imports=["sklearn"])
    assert "owls" in names(wheels=[PinnedWheel("Owls", "1.0", "0" * 64)], imports=["hoot"])


def test_an_unknown_package_is_named():
    with pytest.raises(UnknownPackage, match="no package called 'tensorflow'"):
        names(imports=["tensorflow"])
