"""A pack's `__main__`: sets up foldlab and the course in a new folder, with no network."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path


def main() -> None:
    pack = Path(sys.argv[0])
    parser = argparse.ArgumentParser(description="Set up foldlab and a course, with no network.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(pack.stem))
    folder = parser.parse_args().folder
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        sys.exit(f"{folder} already exists and is not empty. Name a new folder.")
    with zipfile.ZipFile(pack) as archive:
        facts = json.loads(archive.read("pack.json"))
        python = ".".join(platform.python_version_tuple()[:2])
        system = f"{platform.system()} {platform.machine()}"
        if (python, system) != (facts["python"], facts["system"]):
            sys.exit(
                f"This was packed for Python {facts['python']} on {facts['system']}, but here is "
                f"Python {python} on {system}. Pack it on such a system, with --python {python}."
            )
        archive.extractall(folder, [name for name in archive.namelist() if "/" in name])
    command = install(folder.absolute()).relative_to(folder.absolute())
    course = Path("course", facts["course"])
    print(f"Ready. {folder / course} holds the solutions, so keep it from learners. In {folder}:")
    print(f"  {command} build {course}")


def install(folder: Path) -> Path:
    """Returns the new `foldlab` command."""
    environment, wheels = folder / "env", folder / "wheels"
    # Debian's Python comes without pip, so the pack's own is run from its wheel.
    venv.create(environment, symlinks=os.name != "nt")
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    pip = [str(scripts / "python"), "-I", str(next(wheels.glob("pip-*.whl")) / "pip")]
    options = ["--isolated", "--quiet", "--no-index", "--no-deps", "--ignore-installed"]
    if subprocess.run([*pip, "install", *options, *map(str, wheels.iterdir())]).returncode:
        sys.exit("pip could not install foldlab. Its message is above.")
    shutil.rmtree(wheels)
    # So that this foldlab finds the runtime with nothing to set, even after its cache is cleared.
    setting = f"os.environ.setdefault('FOLDLAB_RUNTIME_SOURCE', {str(folder / 'runtime')!a})"
    packages = next(environment.glob("**/site-packages"))
    (packages / "foldlab-runtime.pth").write_text(f"import os; {setting}\n", "ascii")
    return scripts / "foldlab"


if __name__ == "__main__":
    main()
