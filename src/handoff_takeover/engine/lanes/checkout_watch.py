"""Noticing changes in the user's checkout while a builder works. They are named, never reverted."""

import json

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, worktrees
from handoff_takeover.text import listed


def remember(ws: Workspace, lane: Lane) -> None:
    files.replace(ws.home / "seen" / str(lane.number), json.dumps(_look(ws)).encode())


def compare(ws: Workspace, lane: Lane) -> list[e.Event]:
    """What changed in the user's checkout while this lane's builder worked. It may well have been the user."""
    note = ws.home / "seen" / str(lane.number)
    if not note.exists():
        return []
    (old_head, old), (head, now) = json.loads(note.read_bytes()), _look(ws)
    changed = [path for path, signature in now.items() if old.get(path) != signature]
    commits = repository.commits_outside(ws.git, old_head, head, ws.config.dir) if head != old_head else []
    with ws.journal.guard:
        ours = {commit for other in ws.state.lanes.values() for commit in (other.merge, other.revert)}
        # A landing that is under way shows as changes for a moment.
        landing = {path for other in ws.state.latest.values() if other.merge for _, path in other.changes}
    found = [path for path in changed if path not in landing]
    for commit in (commit for commit in commits[:20] if commit not in ours):
        paths = [path for _, path in repository.changes(ws.git, f"{commit}^", commit)]
        found.append(f"commit {commit[:7]} ({listed(paths, 3)})")
    note.unlink()
    message = f"the main checkout changed while its builder worked: {listed(found)}"
    return (
        [e.Noted(message, "if that was not you, look at it; nothing was reverted", lane=lane.number)] if found else []
    )


def _look(ws: Workspace) -> tuple[str, dict[str, str]]:
    paths = (path for _, path in repository.dirty(ws.git) if not worktrees.is_cache(path))
    mine = (path for path in paths if not repository.inside(path, ws.config.dir) and not path.endswith("/"))
    return repository.commit(ws.git, "HEAD"), {path: files.signature(ws.root / path) for path in mine}
