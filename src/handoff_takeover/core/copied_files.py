"""The ignored files that the user has asked us to copy into each worktree."""

from handoff_takeover.config import Config
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import Git

INCLUDE = ".worktreeinclude"


def asked_for(git: Git, config: Config) -> list[str]:
    """By `.worktreeinclude`, or by `worktrees.copy`."""
    paths = _included(git)
    if config.worktrees.copy:
        paths += working_tree.ignored_matching(git, [name.removeprefix("./") for name in config.worktrees.copy])
    return paths


def _included(git: Git) -> list[str]:
    """The files that match `.worktreeinclude`, and that git ignores."""
    file = git.folder / INCLUDE
    if not file.is_file():
        return []
    lines = file.read_text("utf-8-sig", "replace").splitlines()
    patterns = [line for line in lines if line.strip() and not line.startswith("#")]
    matching = working_tree.ignored_matching(git, patterns) if patterns else []
    return repository.ignored(git, matching) if matching else []
