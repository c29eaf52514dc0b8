"""The commands of a Python project: with uv, with Poetry, or with pip in a virtual environment that `setup` makes."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from handoff_takeover.onboarding import python_tests
from handoff_takeover.onboarding.manifests import Commands, Folder, is_in_worktrees, read_toml
from handoff_takeover.onboarding.python_tests import PYTEST, REQUIREMENTS
from handoff_takeover.text import command_line

_FOR_TESTS = re.compile(r"(^|[^a-z])(tests?|testing|dev)($|[^a-z])")


def commands(project: Folder) -> Commands:
    runs = python_tests.runs(project)
    if not runs:
        return Commands()
    pyproject = read_toml(project.path / "pyproject.toml")
    if project.has("uv.lock"):
        flags = _uv_flags(project.path, pyproject, project.committed)
        return Commands(command_line("uv", "sync", *flags), _through(["uv", "run", *flags], runs))
    if project.has("poetry.lock") or "poetry" in pyproject.get("tool", {}):
        return Commands("poetry install", _through(["poetry", "run"], runs))
    return _with_pip(project.path, pyproject, runs)


def _through(manager: list[str], runs: list[list[str]]) -> str:
    if _is_pytest(runs):
        return command_line(*manager, *runs[0][1:])  # as a program of its own, without `python -m`
    return _with_python([*manager, "python"], runs)


def _with_python(python: list[str], runs: list[list[str]]) -> str:
    return " && ".join(command_line(*python, *arguments) for arguments in runs)


def _is_pytest(runs: list[list[str]]) -> bool:
    return runs[0][:2] == ["-m", PYTEST]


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


def _with_pip(folder: Path, pyproject: dict[str, Any], runs: list[list[str]]) -> Commands:
    wanted = [*_requirement_files(folder), *_the_project_itself(folder, pyproject), *_test_group(pyproject)]
    if not wanted:
        return Commands(test=_with_python(["python3"], runs))
    if _is_pytest(runs):
        wanted.insert(0, PYTEST)
    install = command_line(".venv/bin/pip", "install", "--quiet", *wanted)
    return Commands(f"python3 -m venv .venv && {install}", _with_python([".venv/bin/python"], runs))


def _requirement_files(folder: Path) -> list[str]:
    arguments = []
    for path in sorted(path for pattern in REQUIREMENTS for path in folder.glob(pattern)):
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
    return max(names, key=lambda name: (PYTEST in str(needs[name]), "test" in name), default="")
