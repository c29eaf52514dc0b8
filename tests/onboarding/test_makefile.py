"""The Makefile on a Python that is too old, such as Apple's."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MAKE = shutil.which("make")  # now, before each test is given a PATH of its own
MAKEFILE = Path(__file__).parents[2] / "Makefile"
TARGETS = re.findall(r"^\.PHONY: (.*)", MAKEFILE.read_text(), re.M)[0].split()
OLD_PYTHON = f"""#!{sys.executable}
import sys
sys.version_info = (3, 9, 6)
exec(sys.argv[2])
"""

pytestmark = pytest.mark.skipif(not MAKE, reason="make is not installed")


def make(folder, *arguments):
    (folder / "pyproject.toml").touch()
    return subprocess.run([MAKE, "-f", MAKEFILE, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture
def old_python(tmp_path):
    path = tmp_path / "old-python"
    path.write_text(OLD_PYTHON)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_says_what_to_do_and_makes_nothing(tmp_path, old_python, target):
    result = make(tmp_path, target, f"PYTHON={old_python}")

    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode and f"`make PYTHON=python3.12 {target}`, or `uv tool install .`" in line
    assert not (tmp_path / ".venv").exists()


def test_an_environment_is_made_anew_only_if_its_python_is_too_old(tmp_path, old_python):
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.symlink_to(old_python)
    assert "-m venv --clear" in make(tmp_path, "--dry-run", "demo").stdout

    python.unlink()
    python.symlink_to(sys.executable)
    planned = make(tmp_path, "--dry-run", "demo").stdout
    assert "-m venv" in planned and "--clear" not in planned
