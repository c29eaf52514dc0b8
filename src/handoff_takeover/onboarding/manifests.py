"""Reading a project's own files, such as package.json. One that is missing or broken counts as empty."""

import json
import re
import tomllib
from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

_IDLE = re.compile(r"""\s*@?(true|:|exit \d+|echo( +("[^"]*"|'[^']*'|[^\s;&|"']+))*)?\s*(&&|;|\n|\Z)""")


class Folder(NamedTuple):
    """One that may hold a project."""

    path: Path
    files: list[PurePosixPath]  # all below it that git does not ignore, counted from it and sorted as text
    committed: Collection[Path]  # in the whole repository

    def read(self, name: str | PurePosixPath) -> str:
        return read_text(self.path / name)

    def has(self, *names: str) -> bool:
        return any((self.path / name).exists() for name in names)

    def inner(self, name: PurePosixPath) -> "Folder":
        if not name.parts:
            return self
        first = bisect_left(self.files, f"{name}/", key=str)
        end = bisect_left(self.files, f"{name}0", key=str)  # "0" is the character after "/"
        files = [file.relative_to(name) for file in self.files[first:end]]
        return Folder(self.path / name, files, self.committed)

    def own_files(self, *manifests: str) -> list[PurePosixPath]:
        """Without those of a project further down, which is known by one of `manifests`."""
        projects = {file.parent for file in self.files if file.name in manifests and file.parent.parts}
        return [file for file in self.files if projects.isdisjoint(file.parents)]


class Commands(NamedTuple):
    """What the files of a project suggest for `[checks]`."""

    setup: str = ""
    test: str = ""


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def read_toml(path: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(read_text(path))
    return {}


def read_json(path: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        value = json.loads(read_text(path))
        if isinstance(value, dict):
            return value
    return {}


def is_in_worktrees(lock: Path, manifest: str, committed: Collection[Path]) -> bool:
    """Whether a worktree will have the lock file. Many libraries commit only the manifest."""
    if not lock.exists():
        return False
    is_new_project = lock.with_name(manifest) not in committed  # both are still to be committed
    return lock in committed or is_new_project


def does_nothing(script: str) -> bool:
    """Whether a shell script only prints and exits, as the placeholders for a `test` script do."""
    position = 0
    while idle := _IDLE.match(script, position):
        position = idle.end()
        if position == len(script):
            return True
    return False
