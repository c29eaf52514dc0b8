"""Which tools a project uses, and their commands. This looks at files, and runs nothing.

Most runners pass when they find no test. So a command is given only if the files show a test that it will run.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from handoff_takeover.onboarding import node_project, python_project
from handoff_takeover.onboarding.manifests import Commands, Folder, does_nothing, read_toml
from handoff_takeover.suites.makefile import Makefile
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
_INSTALLED = frozenset({"node_modules", "site-packages", "vendor"})
_RUST_TEST = re.compile(r"#\[[\w:]*test|^\s*//[/!] *```", re.M)  # an example in a comment is run too
_JVM_TEST = re.compile(r"(^|/)tests?/.*\.(java|kt|groovy|scala)$")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_MAKE_TEST = re.compile(r"^test\s*:(?!:?=):?([^#;\n]*)", re.M)  # the group has its prerequisites


def commands(root: Path, tracked: Collection[str], untracked: Collection[str] = ()) -> Commands:
    """Those of the project at the root; with no tests there, also those of each project one or two folders down."""
    files = [file for file in map(PurePosixPath, sorted([*tracked, *untracked])) if _INSTALLED.isdisjoint(file.parts)]
    repository = Folder(root, files, {root / path for path in tracked})
    at_root = _in_folder(repository)
    if at_root.test:
        return at_root
    projects: dict[PurePosixPath, Commands] = {}
    for folder in _possible_projects(tracked):
        if folder.parent in projects:
            continue
        setup, test = _in_folder(repository.inner(folder))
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


def _in_folder(folder: Folder) -> Commands:
    every = [
        node_project.commands(folder),
        python_project.commands(folder),
        Commands(test=_cargo_test(folder)),
        Commands(test=_go_test(folder)),
        Commands(test=_java_test(folder)),
    ]
    with_tests = [each for each in every if each.test]
    found = _chain(with_tests or every)
    if not _has_make_test(folder.read("Makefile")):
        return found
    if ".venv" in found.test:  # the recipe would not use the virtual environment that our `setup` makes
        return Commands(test="make test")
    return Commands(found.setup, "make test")


def _has_make_test(makefile: str) -> bool:
    rules = _MAKE_TEST.findall(makefile)
    if not rules:
        return False
    recipe = Makefile(makefile).recipe("test", "make").replace("# phony", "")
    has_prerequisites = bool("".join(rules).strip())
    return has_prerequisites or not does_nothing(recipe)


def _cargo_test(folder: Folder) -> str:
    if not folder.has("Cargo.toml"):
        return ""
    if not any(_RUST_TEST.search(folder.read(file)) for file in folder.files if file.suffix == ".rs"):
        return ""
    if "workspace" in read_toml(folder.path / "Cargo.toml"):
        return "cargo test --workspace"
    return "cargo test"


def _go_test(folder: Folder) -> str:
    modules = _USED_MODULE.findall(folder.read("go.work"))
    if not modules and folder.has("go.mod"):
        modules = ["."]
    files = (file for module in modules for file in folder.inner(PurePosixPath(module)).own_files("go.mod"))
    if not any(file.name.endswith("_test.go") for file in files):
        return ""
    return command_line("go", "test", *(f"{module.rstrip('/')}/..." for module in modules))


def _java_test(folder: Folder) -> str:
    """A wrapper has the version that the project wants, so it comes before an installed program."""
    if not any(_JVM_TEST.search(str(file)) for file in folder.files):
        return ""
    if folder.has("gradlew"):
        return f"{_wrapper(folder, 'gradlew')} test"
    if folder.has("mvnw"):
        return f"{_wrapper(folder, 'mvnw')} -q test"
    if folder.has("pom.xml"):
        return "mvn -q test"
    if folder.has(*_GRADLE_FILES):
        return "gradle test"
    return ""


def _wrapper(folder: Folder, name: str) -> str:
    """One that was committed on Windows is often not executable."""
    return f"./{name}" if os.access(folder.path / name, os.X_OK) else f"sh {name}"


def _chain(projects: list[Commands]) -> Commands:
    setups, tests = zip(*projects, strict=True)
    return Commands(" && ".join(filter(None, setups)), " && ".join(filter(None, tests)))


def _within(folder: PurePosixPath, command: str) -> str:
    if not command or not folder.parts:
        return command
    return f"({command_line('cd', str(folder))} && {command})"
