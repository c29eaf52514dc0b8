"""Which tools a project uses, and their commands. This looks at files, and runs nothing."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from handoff_takeover.onboarding import node_project, python_project
from handoff_takeover.onboarding.manifests import Commands, read_text, read_toml
from handoff_takeover.text import command_line

_REGENERATE = {
    "package-lock.json": "npm install --package-lock-only",
    "npm-shrinkwrap.json": "npm install --package-lock-only",
    "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install --lockfile-only",
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "Cargo.lock": "cargo update --workspace",
    "go.sum": "go mod tidy",
}
_NO_PROJECT = re.compile(
    r"(^|/)(\.[^/]*|tests?|fixtures|testdata|examples?|docs?|vendor|node_modules|third_party)(/|$)"
)
_USED_MODULE = re.compile(r"^\s*(?:use\s+)?(\.(?:/\S*)?)\s*$", re.M)  # a line of go.work


def commands(root: Path, tracked: Collection[str]) -> Commands:
    """Those of the project at the root; with no tests there, also those of each project one or two folders down."""
    committed = {root / path for path in tracked}
    at_root = _in_folder(root, committed)
    if at_root.test:
        return at_root
    projects: dict[PurePosixPath, Commands] = {}
    for folder in _possible_projects(tracked):
        if folder.parent in projects:
            continue
        setup, test = _in_folder(root / folder, committed)
        if test:
            projects[folder] = Commands(_within(folder, setup), _within(folder, test))
    return _chain([at_root, *projects.values()])


def regenerators(root: Path, tracked: Collection[str]) -> dict[str, str]:
    """For each lock file, the command that makes it again."""
    found = {}
    for path in map(PurePosixPath, tracked):
        if path.name not in _REGENERATE or not _may_be_project(path.parent):
            continue
        command = _REGENERATE[path.name]
        if path.name == "yarn.lock" and node_project.is_yarn_berry(root / path.parent):
            command += " --mode=update-lockfile"
        found[str(path)] = _within(path.parent, command)
    return found


def _possible_projects(tracked: Collection[str]) -> list[PurePosixPath]:
    """The folders one or two levels down, each before those inside it."""
    folders = {PurePosixPath(path).parent for path in tracked}
    return sorted(folder for folder in folders if len(folder.parts) in (1, 2) and _may_be_project(folder))


def _may_be_project(folder: PurePosixPath) -> bool:
    return not _NO_PROJECT.search("/".join(folder.parts))


def _in_folder(folder: Path, committed: Collection[Path]) -> Commands:
    every = [
        node_project.commands(folder, committed),
        python_project.commands(folder, committed),
        Commands(test=_cargo_test(folder)),
        Commands(test=_go_test(folder)),
        Commands(test=_java_test(folder)),
    ]
    with_tests = [each for each in every if each.test]
    found = _chain(with_tests or every)
    if not re.search(r"(?m)^test\s*:", read_text(folder / "Makefile")):
        return found
    if ".venv" in found.test:  # the recipe would not use the virtual environment that our `setup` makes
        return Commands(test="make test")
    return Commands(found.setup, "make test")


def _cargo_test(folder: Path) -> str:
    manifest = folder / "Cargo.toml"
    if "workspace" in read_toml(manifest):
        return "cargo test --workspace"
    return "cargo test" if manifest.exists() else ""


def _go_test(folder: Path) -> str:
    if modules := _USED_MODULE.findall(read_text(folder / "go.work")):
        return command_line("go", "test", *(f"{module.rstrip('/')}/..." for module in modules))
    return "go test ./..." if (folder / "go.mod").exists() else ""


def _java_test(folder: Path) -> str:
    if (folder / "gradlew").exists():
        return "./gradlew test"
    return "mvn -q test" if (folder / "pom.xml").exists() else ""


def _chain(projects: list[Commands]) -> Commands:
    setups, tests = zip(*projects, strict=True)
    return Commands(" && ".join(filter(None, setups)), " && ".join(filter(None, tests)))


def _within(folder: PurePosixPath, command: str) -> str:
    if not command or not folder.parts:
        return command
    return f"({command_line('cd', str(folder))} && {command})"
