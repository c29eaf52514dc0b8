"""Picking paths out of the changes that git lists. Pure.

The kind of an uncommitted change is the two letters of `git status --porcelain`: for the index, and for the file.
"""

from collections.abc import Iterable

from handoff_takeover.git.repository import Change, inside
from handoff_takeover.git.working_tree import IN_SUBMODULE

UNTRACKED = "??"
IGNORED = "!!"


def paths_of(changes: Iterable[Change]) -> list[str]:
    return [change.path for change in changes]


def paths_inside(paths: Iterable[str], folder: str) -> list[str]:
    return [path for path in paths if inside(path, folder)]


def paths_outside(paths: Iterable[str], folder: str) -> list[str]:
    return [path for path in paths if not inside(path, folder)]


def can_be_committed(change: Change) -> bool:
    return change.kind not in (IGNORED, IN_SUBMODULE)


def has_staged_edits(change: Change) -> bool:
    return change.kind[0] not in " ?"


def has_unstaged_edits(change: Change) -> bool:
    return change.kind[1] != " "
