"""Keeping a private file out of git after it has moved, or was copied.

A rule that names its old folder does not cover the new one, where the user's next `git add -A` would leak it.
"""

import re
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import Git

_OUR_COMMENT = "# takeover: private in the folder that this has moved from"


def private(git: Git, paths: list[str]) -> set[str]:
    """Those that git ignores or encrypts."""
    if not paths:
        return set()
    return {*repository.ignored(git, paths), *repository.encrypted(git, paths)}


def keep_private(git: Git, common: Path, paths: list[str], moved_from: str = "") -> None:
    """Each gets a rule in `.git/info/exclude`, in place of those that we wrote for the folder `moved_from`."""
    exclude = common / "info/exclude"
    before = exclude.read_bytes().decode(errors="surrogateescape") if exclude.exists() else ""
    after = before
    if moved_from:
        after = re.sub(rf"(?m)^{_OUR_COMMENT}\n{re.escape(_pattern(moved_from))}/.*\n", "", before)
    if after and not after.endswith("\n"):
        after += "\n"
    covered = private(git, paths)
    after += "".join(f"{_OUR_COMMENT}\n{_pattern(path)}\n" for path in paths if path not in covered)
    if after.strip() != before.strip():
        files.replace(exclude, after.encode(errors="surrogateescape"))


def _pattern(path: str) -> str:
    """A line of that file cannot hold a newline, so `?` stands in for one."""
    return working_tree.as_ignore_pattern(path).replace("\n", "?")
