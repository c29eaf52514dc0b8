"""The commands of a project with a package.json."""

import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from handoff_takeover.onboarding.manifests import Commands, Folder, does_nothing, is_in_worktrees, read_json, read_text
from handoff_takeover.publishers.settings import get, parse_yaml
from handoff_takeover.text import command_line

_PASSES_WITHOUT_TESTS = re.compile(r"--passWithNoTests|--test(?!\S)")  # the second is Node's own runner
_TEST_FILE = re.compile(r"((^|[/._-])(test|spec)|(^|/)(test-|tests?/|__tests__/).*)\.[cm]?[jt]sx?$")


class _Manager(NamedTuple):
    install_locked: str
    install_unlocked: str
    test: str
    test_workspaces: str
    test_without_script: str = ""


_MANAGERS = {
    "bun": _Manager(
        install_locked="bun install --frozen-lockfile",
        install_unlocked="bun install",
        test="bun run test",
        test_workspaces="bun run --filter '*' test",
        test_without_script="bun test",
    ),
    "pnpm": _Manager(
        install_locked="pnpm install --frozen-lockfile",
        install_unlocked="pnpm install",
        test="pnpm test",
        test_workspaces="pnpm --recursive test",
    ),
    "yarn": _Manager(
        install_locked="yarn install --frozen-lockfile",
        install_unlocked="yarn install",
        test="yarn test",
        # `yarn workspaces run test` fails as soon as one package has no such script.
        test_workspaces="npm test --workspaces --if-present",
    ),
    "npm": _Manager(
        install_locked="npm ci",
        install_unlocked="npm install --no-package-lock",
        test="npm test",
        test_workspaces="npm test --workspaces --if-present",
    ),
}
_YARN_BERRY = _MANAGERS["yarn"]._replace(
    install_locked="yarn install --immutable",
    test_workspaces="yarn workspaces foreach --all --exclude . run test",
)
# Where a project has several, the first of these counts.
_LOCK_FILES = {
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}


def commands(project: Folder) -> Commands:
    folder = project.path
    committed = project.committed
    package = read_json(folder / "package.json")
    if not package:
        return Commands()
    locked = [name for lock, name in _LOCK_FILES.items() if is_in_worktrees(folder / lock, "package.json", committed)]
    name = _manager_name(folder, package, locked)
    manager = _MANAGERS[name]
    if name == "yarn" and is_yarn_berry(folder):
        manager = _YARN_BERRY
    test = _test_command(project, package, manager)
    if name in locked:
        return Commands(manager.install_locked, test)
    if _has_dependencies(folder, package):
        return Commands(manager.install_unlocked, test)
    return Commands(test=test)


def is_yarn_berry(folder: Path) -> bool:
    """Yarn 2 or later, whose commands differ from those of Yarn 1."""
    return (folder / ".yarnrc.yml").exists() or "__metadata:" in read_text(folder / "yarn.lock")[:1000]


def _manager_name(folder: Path, package: dict[str, Any], locked: list[str]) -> str:
    declared = str(package.get("packageManager", "")).partition("@")[0]
    if declared in _MANAGERS:
        return declared
    used_here = [name for lock, name in _LOCK_FILES.items() if (folder / lock).exists()]
    by_preference = [*locked, *used_here, "npm"]
    return by_preference[0]


def _test_command(project: Folder, package: dict[str, Any], manager: _Manager) -> str:
    if _script_runs_tests(project):
        return manager.test
    if _has_workspaces(project.path, package):
        return _test_of_workspaces(project, package, manager)
    return manager.test_without_script if _has_test_files(project) else ""


def _test_of_workspaces(root: Folder, package: dict[str, Any], manager: _Manager) -> str:
    members = _workspaces(root, package)
    tested = [member for member in members if _script_runs_tests(root.inner(member))]
    if not tested:
        return ""
    # The placeholder that `npm init` writes would fail a run of all packages.
    if any(_test_script(root.path / member).endswith("exit 1") for member in members if member not in tested):
        return " && ".join(f"({command_line('cd', str(member))} && {manager.test})" for member in tested)
    return manager.test_workspaces


def _workspaces(root: Folder, package: dict[str, Any]) -> list[PurePosixPath]:
    from wcmatch import glob

    of_pnpm = get(parse_yaml(root.read("pnpm-workspace.yaml")), "packages")
    listed = of_pnpm or get(package, "workspaces.packages") or package.get("workspaces")
    if not isinstance(listed, list):
        return []
    patterns = [re.sub(r"^(!?)\./", r"\1", str(pattern)).rstrip("/") + "/package.json" for pattern in listed]
    manifests = [file for file in root.files if file.name == "package.json" and file.parent.parts]
    flags = glob.GLOBSTAR | glob.NEGATE | glob.BRACE
    return [file.parent for file in manifests if glob.globmatch(str(file), patterns, flags=flags)]


def _script_runs_tests(project: Folder) -> bool:
    script = _test_script(project.path)
    if _PASSES_WITHOUT_TESTS.search(script):
        return _has_test_files(project)
    return not does_nothing(script)


def _test_script(folder: Path) -> str:
    return str(get(read_json(folder / "package.json"), "scripts.test") or "")


def _has_test_files(project: Folder) -> bool:
    return any(_TEST_FILE.search(str(file)) for file in project.files)


def _has_workspaces(folder: Path, package: dict[str, Any]) -> bool:
    return "workspaces" in package or (folder / "pnpm-workspace.yaml").exists()


def _has_dependencies(folder: Path, package: dict[str, Any]) -> bool:
    return any([package.get("dependencies"), package.get("devDependencies"), _has_workspaces(folder, package)])
