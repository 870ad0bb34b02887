import json

import pytest

from grader.cli.main import main


@pytest.fixture
def audit(tmp_path, monkeypatch, capsys):
    """Run `foldlab audit`, and return the entries by file and what it printed."""
    monkeypatch.chdir(tmp_path)

    def audit(*arguments, status=0):
        workers = [] if "--scheduler" in arguments else ["--jobs", "1"]
        code = main(["audit", *arguments, "-o", "out", *workers])
        printed = "".join(capsys.readouterr())
        assert code == status, printed
        path = tmp_path / "out" / "audit.json"
        programs = json.loads(path.read_bytes())["programs"] if path.exists() else []
        return {entry["file"]: entry for entry in programs}, printed

    return audit
