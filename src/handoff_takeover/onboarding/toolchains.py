"""Which tools a project uses, and their commands. This looks at files, and runs nothing."""

import json
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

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
# Each package manager: its lock files, how it installs, how it runs `test`, and how it does so in every workspace.
_NODE = {
    "bun": ("bun.lock bun.lockb", "bun install --frozen-lockfile", "bun run test", "bun run --filter '*' test"),
    "pnpm": ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test", "pnpm --recursive test"),
    "yarn": ("yarn.lock", "yarn install --frozen-lockfile", "yarn test", "yarn workspaces run test"),
    "npm": ("package-lock.json npm-shrinkwrap.json", "npm ci", "npm test", "npm test --workspaces --if-present"),
}
_NO_PROJECT = re.compile(
    r"(^|/)(\.[^/]*|tests?|fixtures|testdata|examples?|docs?|vendor|node_modules|third_party)(/|$)"
)
_FOR_TESTS = re.compile(r"(^|[^a-z])(tests?|testing|dev)($|[^a-z])")


class Commands(NamedTuple):
    setup: str = ""
    test: str = ""


def commands(root: Path, tracked: Collection[str]) -> Commands:
    """Those of the project at the root; with none there, those of each project one or two folders down."""
    committed = {root / path for path in tracked}
    found = _in_folder(root, committed)
    if not found.test:
        folders = {folder for path in tracked if 0 < len((folder := PurePosixPath(path).parent).parts) < 3}
        below: dict[PurePosixPath, Commands] = {}
        for folder in sorted(folder for folder in folders if not _NO_PROJECT.search(str(folder))):
            if folder.parent not in below and (each := _in_folder(root / folder, committed)).test:
                below[folder] = each
        found = _joined([found, *(Commands(*(_within(str(f), line) for line in each)) for f, each in below.items())])
    return found


def regenerators(root: Path, tracked: Collection[str]) -> dict[str, str]:
    """For each lock file, the command that makes it again."""
    found = {}
    for path in map(PurePosixPath, tracked):
        if path.name in _REGENERATE and not _NO_PROJECT.search("/".join(path.parent.parts)):
            is_berry = path.name == "yarn.lock" and _is_yarn_berry(root / path.parent)
            found[str(path)] = _within(str(path.parent), _REGENERATE[path.name] + " --mode=update-lockfile" * is_berry)
    return found


def _in_folder(folder: Path, committed: Collection[Path]) -> Commands:
    each = [_node(folder, committed), _python(folder, committed), _cargo(folder), _go(folder), _java(folder)]
    found = _joined([commands for commands in each if commands.test] or each)
    has_recipe = re.search(r"(?m)^test\s*:", _text(folder / "Makefile"))
    # A recipe would not use the virtual environment that we make, so with pip it is taken as it is.
    return Commands("" if ".venv" in found.test else found.setup, "make test") if has_recipe else found


def _is_shared(lock: Path, manifest: str, committed: Collection[Path]) -> bool:
    """Whether a worktree will have the lock file. Many libraries commit only the manifest."""
    return lock.exists() and (lock in committed or lock.with_name(manifest) not in committed)


def _node(folder: Path, committed: Collection[Path]) -> Commands:
    package: dict[str, Any] = {}
    with suppress(ValueError, RecursionError):
        package = value if isinstance(value := json.loads(_text(folder / "package.json")), dict) else {}
    locks = [(name, folder / lock) for name, (names, *_) in _NODE.items() for lock in names.split()]
    locked = [name for name, lock in locks if _is_shared(lock, "package.json", committed)]
    used = [*locked, *(name for name, lock in locks if lock.exists()), "npm"]
    declared = str(package.get("packageManager", "")).partition("@")[0]
    name = declared if declared in _NODE else used[0]
    _, setup, test, everywhere = _NODE[name]
    if name == "yarn" and _is_yarn_berry(folder):
        setup, everywhere = "yarn install --immutable", "yarn workspaces foreach --all --exclude . run test"
    has_workspaces = "workspaces" in package or (folder / "pnpm-workspace.yaml").exists()
    if name not in locked:
        has_needs = has_workspaces or any(package.get(key) for key in ("dependencies", "devDependencies"))
        setup = ("npm install --no-package-lock" if name == "npm" else f"{name} install") * has_needs
    script = str(scripts.get("test", "")) if isinstance(scripts := package.get("scripts"), dict) else ""
    if not script or script.startswith('echo "Error'):
        test = everywhere if has_workspaces else "bun test" if name == "bun" else ""
    return Commands(setup, test) if package else Commands()


def _is_yarn_berry(folder: Path) -> bool:
    return (folder / ".yarnrc.yml").exists() or "__metadata:" in _text(folder / "yarn.lock")[:1000]


def _python(folder: Path, committed: Collection[Path]) -> Commands:
    project = _toml(folder / "pyproject.toml")
    tests = [
        path
        for pattern in ("test_*.py", "test/test_*.py", "tests/test_*.py", "tests/*/test_*.py")
        for path in folder.glob(pattern)
    ]
    settings = "".join(
        _text(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini", "uv.lock", "poetry.lock")
    )
    requirements = sorted(
        path for pattern in ("*requirements*.txt", "requirements/*.txt") for path in folder.glob(pattern)
    )
    has_pytest = (
        "pytest" in settings + "".join(map(_text, [*requirements, *tests[:20]])) or (folder / "pytest.ini").exists()
    )
    if not (has_pytest or tests):
        return Commands()
    is_unittest = not has_pytest and "unittest" in _text(tests[0])
    runner = "pytest"
    if is_unittest:
        runner = f"unittest discover -s {next(iter(tests[0].parent.relative_to(folder).parts), '.')}"
    extras = {
        name: needs
        for name, needs in project.get("project", {}).get("optional-dependencies", {}).items()
        if _FOR_TESTS.search(name)
    }
    groups = {name: needs for name, needs in project.get("dependency-groups", {}).items() if _FOR_TESTS.search(name)}
    extra, group = (
        min(table, key=lambda name: ("pytest" not in str(table[name]), "test" not in name), default="")
        for table in (extras, groups)
    )
    if (folder / "uv.lock").exists():
        # Without --locked, uv mends a stale lock file in silence, and the stale one would land.
        flags = ["--locked"] * _is_shared(folder / "uv.lock", "pyproject.toml", committed)
        flags += ["--all-packages"] * ("workspace" in project.get("tool", {}).get("uv", {}))
        flags += ["--group", group] if group not in ("", "dev") else ["--extra", extra] if extra and not group else []
        return Commands(
            command_line("uv", "sync", *flags),
            f"{command_line('uv', 'run', *flags)} {'python -m ' * is_unittest}{runner}",
        )
    if (folder / "poetry.lock").exists() or "poetry" in project.get("tool", {}):
        return Commands("poetry install", f"poetry run {'python -m ' * is_unittest}{runner}")
    names = [str(path.relative_to(folder)) for path in requirements]
    wanted = [word for name in names if name == "requirements.txt" or _FOR_TESTS.search(name) for word in ("-r", name)]
    wanted += ["-e", f".[{extra}]" if extra else "."] if "project" in project or (folder / "setup.py").exists() else []
    wanted += [need for need in groups.get(group, []) if isinstance(need, str)]
    if not wanted:
        return Commands("", f"python3 -m {runner}")
    install = command_line(
        ".venv/bin/pip", "install", "--quiet", *dict.fromkeys(["pytest"] * (not is_unittest)), *wanted
    )
    return Commands(f"python3 -m venv .venv && {install}", f".venv/bin/python -m {runner}")


def _cargo(folder: Path) -> Commands:
    if not (folder / "Cargo.toml").exists():
        return Commands()
    return Commands(test="cargo test" + " --workspace" * ("workspace" in _toml(folder / "Cargo.toml")))


def _go(folder: Path) -> Commands:
    if modules := re.findall(r"(?m)^\s*(?:use\s+)?(\.(?:/\S*)?)\s*$", _text(folder / "go.work")):
        return Commands(test=command_line("go", "test", *(f"{module.rstrip('/')}/..." for module in modules)))
    return Commands(test="go test ./..." * (folder / "go.mod").exists())


def _java(folder: Path) -> Commands:
    return Commands(
        test="./gradlew test" if (folder / "gradlew").exists() else "mvn -q test" * (folder / "pom.xml").exists()
    )


def _joined(each: list[Commands]) -> Commands:
    return Commands(*(" && ".join(filter(None, lines)) for lines in zip(*each, strict=True)))


def _within(folder: str, line: str) -> str:
    return f"({command_line('cd', folder)} && {line})" if line and folder != "." else line


def _toml(path: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(_text(path))
    return {}


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
