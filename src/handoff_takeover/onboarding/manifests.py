"""Reading a project's own files, such as package.json. One that is missing or broken counts as empty."""

import json
import tomllib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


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
