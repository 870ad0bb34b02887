"""Runs the tutorial's commands as they are written, in an empty folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

from tests.course.commands import serving

ROOT = Path(__file__).parents[2]


def test_from_install_to_a_graded_class(tmp_path):
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    install, *blocks = re.findall(r"^```sh\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    # This Python's own folder would supply a `foldlab` even if the install had not.
    python = Path(sys.executable).resolve().parent
    environment = os.environ | {
        "FOLDLAB": str(ROOT),
        "PATH": os.pathsep.join([str(python), os.defpath]),
        "PIP_COMPILE": "false",
    }

    def shell(script):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    environment["PATH"] = shell(f'{install}echo "$PATH"').splitlines()[-1]
    assert Path(shell("command -v foldlab").strip()).is_relative_to(tmp_path)
    for block in blocks:
        if block.startswith("foldlab serve"):
            with serving(["bash", "-c", block], cwd=tmp_path, env=environment) as (address, _):
                assert "Which seedlings survive?" in urlopen(address).read().decode()
        else:
            shell(block)

    assert (tmp_path / "_site" / "first-lab" / "index.html").is_file()
    results = json.loads((tmp_path / "grades" / "results.json").read_bytes())["submissions"]
    assert [result["student"] for result in results] == ["s001", "s002"]
    for result in results:
        assert f"`{result['student']}` earns {result['score']:g} of {result['max_score']:g}" in text
