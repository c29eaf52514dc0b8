"""Files in a lane that are not its builder's work: generated ones, and what a check or a reviewer left."""

import os
import shutil
import time
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git
from handoff_takeover.text import listed


def signatures(git: Git, changes: list[repository.Change]) -> dict[str, str]:
    return {path: "" if path.endswith("/") else files.signature(git.folder / path) for _, path in changes}


def still_generated(git: Git, lane: Lane) -> set[str]:
    """Once an agent has changed such a file, it is that agent's work."""
    return {
        path for path, was in lane.generated.items() if path.endswith("/") or files.signature(git.folder / path) == was
    }


def set_aside(ws: Workspace, lane: Lane, git: Git, whose: str, *, ignored_is_generated: bool = False) -> None:
    """Move what a check or a reviewer left out of the worktree, so that it is never committed as the builder's."""
    known = still_generated(git, lane)
    found = [change for change in repository.dirty(git, ignored=ignored_is_generated) if change.path not in known]
    ignored = [change for change in found if change.kind == "!!" and change.path not in lane.ignored]
    left = [change for change in found if change.kind != "!!" and not worktrees.is_cache(change.path)]
    events: list[e.Event] = [e.Generated(signatures(git, ignored), lane=lane.number)] if ignored else []
    if left:
        aside = ws.home / "aside" / f"{git.folder.name}-{time.time_ns()}"
        for _, path in left:
            if os.path.lexists(git.folder / path):
                (aside / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(git.folder / path.rstrip("/"), aside / path)
        if tracked := [path for kind, path in left if kind != "??"]:
            worktrees.restore(git, tracked)
        message = f"{whose} left {listed([path for _, path in left])} in the worktree; it was not committed"
        events.append(e.Noted(message, f"it is kept in {aside}", lane=lane.number))
    ws.journal.record(*events)


def before_remaking(ws: Workspace, lane: Lane) -> None:
    """A worktree whose `setup` failed is made anew, but a person may have been in it to find out why."""
    git = ws.git.at(Path(lane.opened.worktree))
    if (git.folder / ".git").exists() and worktrees.has_own(git, "index"):
        set_aside(ws, lane, git, "an unfinished setup")
