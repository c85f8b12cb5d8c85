"""Runs lidwatch or its tests from a checkout, with nothing installed but Python.

    python3 scripts/quickstart.py demo      or any other lidwatch command
    python3 scripts/quickstart.py test      further arguments go to pytest

The first use makes the environment in .venv.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED_FROM = ENVIRONMENT / "pyproject.installed"


def install() -> None:
    project = (ROOT / "pyproject.toml").read_bytes()
    if INSTALLED_FROM.exists() and INSTALLED_FROM.read_bytes() == project:
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not (PYTHON.parent / "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if subprocess.run([*pip, "--editable", ".[test]"], cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The install failed. lidwatch needs 64-bit Python 3.11 to 3.13.")
    INSTALLED_FROM.write_bytes(project)


def main(arguments: list[str]) -> None:
    install()
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        command = ["pytest", *arguments[1:]]
    else:
        command = ["lidwatch", *arguments]
    os.execv(PYTHON, [str(PYTHON), "-m", *command])


if __name__ == "__main__":
    main(sys.argv[1:])
