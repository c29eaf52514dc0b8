"""Keeping Python in a worktree from importing the user's checkout.

An editable install, or the user's own `PYTHONPATH`, leads there. The same folders of the worktree are then put first.
Nothing else is added: an import that works only thanks to us would fail in a fresh clone.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from handoff_takeover import files

# Most editable installs add a folder to sys.path. Those of setuptools may map each package to its folder instead.
_WHERE_IMPORTS_COME_FROM = """
import os, sys
folders = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        folders += [os.path.dirname(path) for path in getattr(module, "MAPPING", {}).values()]
sys.stdout.buffer.write(b"\\0".join(map(os.fsencode, folders)))
"""
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "*.py", "*/*.py", "*/pyproject.toml", "*/*/pyproject.toml")
_PATIENCE = 20  # seconds for an interpreter to start


def for_worktree(env: Mapping[str, str], checkout: Path, folder: Path, commands: list[str]) -> str:
    """The value of `PYTHONPATH`. Empty if there is to be none."""
    given = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    found = [_twin(entry, checkout, folder) or entry for entry in given]
    if _has_python(folder):
        for python in _interpreters(env.get("PATH", os.defpath), checkout, folder, commands):
            found += _twins_of_imports(python, checkout, folder)
    return os.pathsep.join(dict.fromkeys(found))


def _has_python(folder: Path) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in _PYTHON)


def _twins_of_imports(python: str, checkout: Path, folder: Path) -> Iterator[str]:
    """The worktree's folders that stand for those of the checkout's sources that `python` imports from."""
    for entry in _import_folders(python):
        twin = _twin(entry, checkout, folder)
        if os.path.isdir(twin) and "site-packages" not in twin:
            yield twin


def _twin(entry: str, checkout: Path, folder: Path) -> str:
    """The same folder in the worktree. Empty unless `entry` lies in the checkout."""
    path = Path(os.path.realpath(entry))
    if os.path.isabs(entry) and path.is_relative_to(checkout):
        return str(folder / path.relative_to(checkout))
    return ""


def _interpreters(path: str, checkout: Path, folder: Path, commands: list[str]) -> Iterator[str]:
    """The one on `PATH`, and those of the virtual environments that a command uses or that were copied in."""
    yield from filter(None, (shutil.which(name, path=path) for name in ("python3", "python")))
    for word in re.findall(r"[\w./@+-]+", " ".join(commands))[:50]:
        program = Path(shutil.which(word, path=path) or "")
        if program.is_absolute() and (program.parent.parent / "pyvenv.cfg").exists():
            yield str(program.with_name("python"))
    for marker in folder.glob("*/pyvenv.cfg"):
        original = checkout / marker.relative_to(folder)
        if files.signature(marker) == files.signature(original):
            yield str(original.parent / "bin/python")


@cache
def _import_folders(python: str) -> list[str]:
    try:
        # With -E it ignores PYTHONPATH, and in the root folder no file of a project can stand in for a module.
        argv = [python, "-E", "-c", _WHERE_IMPORTS_COME_FROM]
        answer = subprocess.run(argv, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(answer.stdout).split("\0")
