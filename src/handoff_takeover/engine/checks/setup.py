"""Making a worktree ready to run commands in."""

import shutil
from collections.abc import Collection
from pathlib import Path

from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import worktrees
from handoff_takeover.git.runner import GitError


def set_up(takeover: Takeover, folder: Path, topic: str, port: int) -> list[e.CheckResult]:
    """Bring in what git does not: submodules, the ignored files that are asked for, and the results of `setup`."""
    worktrees.fill_submodules(takeover.git.at(folder))
    root = takeover.ws.root
    include = root / ".worktreeinclude"
    lines = include.read_text("utf-8-sig", "replace").splitlines() if include.is_file() else []
    patterns = [line for line in lines if line.strip() and line[0] != "#"]
    wanted = worktrees.ignored_matching(takeover.git, patterns) if patterns else []
    paths = worktrees.ignored_among(takeover.git, wanted) if wanted else []
    if copy := takeover.config.worktrees.copy:
        paths += worktrees.ignored_matching(takeover.git, [name.removeprefix("./") for name in copy])
    for path in paths:
        if (root / path).is_file():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).unlink(missing_ok=True)
            shutil.copy2(root / path, folder / path)
    setup = takeover.config.checks.setup
    return [commands.run(takeover, setup, folder, topic, port)] if setup else []


def scratch_worktree(ws: Workspace, name: str, commit: str, keep: Collection[str] = ()) -> Path:
    """One of our scratch worktrees, at `commit`."""
    folder = ws.scratch(name)
    if (folder / ".git").is_file():
        try:
            worktrees.switch(ws.git.at(folder), commit, keep)
            return folder
        except GitError:  # a kill left it locked; it holds nobody's work
            ws.worktrees.remove(folder)
    ws.worktrees.add(folder, commit)
    return folder
