"""The commands of a Python project: with uv, with Poetry, or with pip in a virtual environment that `setup` makes."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from handoff_takeover.onboarding.manifests import Commands, is_in_worktrees, read_text, read_toml
from handoff_takeover.text import command_line

_PYTEST = "pytest"
_TESTS = ("test_*.py", "test/test_*.py", "tests/test_*.py", "tests/*/test_*.py")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "uv.lock", "poetry.lock")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt")
_FOR_TESTS = re.compile(r"(^|[^a-z])(tests?|testing|dev)($|[^a-z])")
_MOST_TESTS_READ = 20


def commands(folder: Path, committed: Collection[Path]) -> Commands:
    runner = _runner(folder)
    if not runner:
        return Commands()
    pyproject = read_toml(folder / "pyproject.toml")
    program = runner if runner == _PYTEST else f"python -m {runner}"
    if (folder / "uv.lock").exists():
        flags = _uv_flags(folder, pyproject, committed)
        run = command_line("uv", "run", *flags)
        return Commands(command_line("uv", "sync", *flags), f"{run} {program}")
    if (folder / "poetry.lock").exists() or "poetry" in pyproject.get("tool", {}):
        return Commands("poetry install", f"poetry run {program}")
    return _with_pip(folder, pyproject, runner)


def _runner(folder: Path) -> str:
    """The module that runs the tests, with its arguments. Empty if nothing points to tests in Python."""
    tests = _matching(folder, _TESTS)
    if _mentions_pytest(folder, tests):
        return _PYTEST
    if not tests:
        return ""
    if "unittest" not in read_text(tests[0]):
        return _PYTEST
    parts = tests[0].relative_to(folder).parts
    start = parts[0] if len(parts) > 1 else "."
    return f"unittest discover -s {start}"


def _mentions_pytest(folder: Path, tests: list[Path]) -> bool:
    if (folder / "pytest.ini").exists():
        return True
    paths = [*map(folder.joinpath, _SETTINGS), *_matching(folder, _REQUIREMENTS), *tests[:_MOST_TESTS_READ]]
    return any(_PYTEST in read_text(path) for path in paths)


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def _uv_flags(folder: Path, pyproject: dict[str, Any], committed: Collection[Path]) -> list[str]:
    flags = []
    if is_in_worktrees(folder / "uv.lock", "pyproject.toml", committed):
        flags.append("--locked")  # without it, uv mends a stale lock file in silence, and the stale one would land
    if "workspace" in pyproject.get("tool", {}).get("uv", {}):
        flags.append("--all-packages")
    group = _best_for_tests(_groups(pyproject))
    extra = _best_for_tests(_extras(pyproject))
    if group == "dev":
        return flags  # uv installs that group by default
    if group:
        return [*flags, "--group", group]
    if extra:
        return [*flags, "--extra", extra]
    return flags


def _with_pip(folder: Path, pyproject: dict[str, Any], runner: str) -> Commands:
    wanted = [*_requirement_files(folder), *_the_project_itself(folder, pyproject), *_test_group(pyproject)]
    if not wanted:
        return Commands(test=f"python3 -m {runner}")
    if runner == _PYTEST:
        wanted.insert(0, _PYTEST)
    install = command_line(".venv/bin/pip", "install", "--quiet", *wanted)
    return Commands(f"python3 -m venv .venv && {install}", f".venv/bin/python -m {runner}")


def _requirement_files(folder: Path) -> list[str]:
    arguments = []
    for path in sorted(_matching(folder, _REQUIREMENTS)):
        name = str(path.relative_to(folder))
        if name == "requirements.txt" or _FOR_TESTS.search(name):
            arguments += ["-r", name]
    return arguments


def _the_project_itself(folder: Path, pyproject: dict[str, Any]) -> list[str]:
    if "project" not in pyproject and not (folder / "setup.py").exists():
        return []
    if extra := _best_for_tests(_extras(pyproject)):
        return ["-e", f".[{extra}]"]
    return ["-e", "."]


def _test_group(pyproject: dict[str, Any]) -> list[str]:
    """Its packages by name, since pip before 25.1 has no `--group`. An `include-group` is left out."""
    groups = _groups(pyproject)
    if name := _best_for_tests(groups):
        return [need for need in groups[name] if isinstance(need, str)]
    return []


def _extras(pyproject: dict[str, Any]) -> Any:
    return pyproject.get("project", {}).get("optional-dependencies", {})


def _groups(pyproject: dict[str, Any]) -> Any:
    return pyproject.get("dependency-groups", {})


def _best_for_tests(needs: dict[str, Any]) -> str:
    """The name of an extra or a group: first one that holds pytest, then one with "test" in its name."""
    names = filter(_FOR_TESTS.search, needs)
    return max(names, key=lambda name: (_PYTEST in str(needs[name]), "test" in name), default="")
