"""Changes that turn up where they do not belong. They are kept and named, never reverted."""

import json
import os
import shutil
import time
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine import events as e
from handoff_takeover.engine import lanes
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git
from handoff_takeover.text import listed


def set_aside(takeover: Takeover, lane: Lane, git: Git, whose: str, *, ignored_is_litter: bool = False) -> None:
    """Move what a check or a reviewer left out of the worktree, so that it is never committed as the builder's."""
    known = lanes.untouched_litter(git, lane)
    found = [change for change in repository.dirty(git, ignored=ignored_is_litter) if change.path not in known]
    ignored = [change for change in found if change.kind == "!!" and change.path not in lane.ignored]
    left = [change for change in found if change.kind != "!!" and not worktrees.is_cache(change.path)]
    events: list[e.Event] = [e.Littered(lanes.litter(git, ignored), lane=lane.number)] if ignored else []
    if left:
        aside = takeover.ws.home / "aside" / f"{git.folder.name}-{time.time_ns()}"
        for _, path in left:
            if os.path.lexists(git.folder / path):
                (aside / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(git.folder / path.rstrip("/"), aside / path)
        if tracked := [path for kind, path in left if kind != "??"]:
            worktrees.restore(git, tracked)
        message = f"{whose} left {listed([path for _, path in left])} in the worktree; it was not committed"
        events.append(e.Noted(message, f"it is kept in {aside}", lane=lane.number))
    takeover.record(*events)


def before_remaking(takeover: Takeover, lane: Lane) -> None:
    """A worktree whose `setup` failed is made anew, but a person may have been in it to find out why."""
    git = takeover.git.at(Path(lane.opened.worktree))
    if (git.folder / ".git").exists() and worktrees.has_own(git, "index"):
        set_aside(takeover, lane, git, "an unfinished setup")


def remember_checkout(takeover: Takeover, lane: Lane) -> None:
    files.replace(takeover.ws.home / "seen" / str(lane.number), json.dumps(_checkout(takeover)).encode())


def in_checkout(takeover: Takeover, lane: Lane) -> list[e.Event]:
    """What changed in the user's checkout while this lane's builder worked. It may well have been the user."""
    note = takeover.ws.home / "seen" / str(lane.number)
    if not note.exists():
        return []
    (old_head, old), (head, now) = json.loads(note.read_bytes()), _checkout(takeover)
    changed = [path for path, signature in now.items() if old.get(path) != signature]
    commits = repository.commits_outside(takeover.git, old_head, head, takeover.config.dir) if head != old_head else []
    with takeover.ws.journal.guard:
        ours = {commit for other in takeover.state.lanes.values() for commit in (other.merge, other.revert)}
        # A landing that is under way shows as changes for a moment.
        landing = {path for other in takeover.state.latest.values() if other.merge for _, path in other.changes}
    found = [path for path in changed if path not in landing]
    for commit in (commit for commit in commits[:20] if commit not in ours):
        paths = [path for _, path in repository.changes(takeover.git, f"{commit}^", commit)]
        found.append(f"commit {commit[:7]} ({listed(paths, 3)})")
    note.unlink()
    message = f"the main checkout changed while its builder worked: {listed(found)}"
    return (
        [e.Noted(message, "if that was not you, look at it; nothing was reverted", lane=lane.number)] if found else []
    )


def _checkout(takeover: Takeover) -> tuple[str, dict[str, str]]:
    paths = (path for _, path in repository.dirty(takeover.git) if not worktrees.is_cache(path))
    mine = (path for path in paths if not repository.inside(path, takeover.config.dir) and not path.endswith("/"))
    return repository.commit(takeover.git, "HEAD"), {path: files.signature(takeover.ws.root / path) for path in mine}
