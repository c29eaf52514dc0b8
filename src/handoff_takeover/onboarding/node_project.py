"""The commands of a project with a package.json."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from handoff_takeover.onboarding.manifests import Commands, is_in_worktrees, read_json, read_text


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
        test_workspaces="yarn workspaces run test",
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


def commands(folder: Path, committed: Collection[Path]) -> Commands:
    package = read_json(folder / "package.json")
    if not package:
        return Commands()
    locked = [name for lock, name in _LOCK_FILES.items() if is_in_worktrees(folder / lock, "package.json", committed)]
    name = _manager_name(folder, package, locked)
    manager = _MANAGERS[name]
    if name == "yarn" and is_yarn_berry(folder):
        manager = _YARN_BERRY
    test = _test_command(folder, package, manager)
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


def _test_command(folder: Path, package: dict[str, Any], manager: _Manager) -> str:
    if _has_test_script(package):
        return manager.test
    if _has_workspaces(folder, package):
        return manager.test_workspaces
    return manager.test_without_script


def _has_test_script(package: dict[str, Any]) -> bool:
    scripts = package.get("scripts")
    if not isinstance(scripts, dict):
        return False
    script = str(scripts.get("test", ""))
    return bool(script) and not script.startswith('echo "Error')  # the placeholder that `npm init` writes


def _has_workspaces(folder: Path, package: dict[str, Any]) -> bool:
    return "workspaces" in package or (folder / "pnpm-workspace.yaml").exists()


def _has_dependencies(folder: Path, package: dict[str, Any]) -> bool:
    return any([package.get("dependencies"), package.get("devDependencies"), _has_workspaces(folder, package)])
