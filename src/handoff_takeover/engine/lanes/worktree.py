"""Making a lane's worktree, and making it again."""

from pathlib import Path

from handoff_takeover.engine.checks import setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git


def prepare(takeover: Takeover, lane: Lane) -> None:
    folder = Path(lane.opened.worktree)
    if (folder / ".git").exists():
        leftovers.before_remaking(takeover.ws, lane)
        takeover.ws.worktrees.remove(folder)  # half made, and no agent has been in it
    takeover.record(e.Prepared(_make_worktree(takeover, lane), lane=lane.number))


def ensure_worktree(takeover: Takeover, lane: Lane) -> Git:
    """Make the worktree again from its branch, `setup` included, if somebody deleted it. Returns git in it."""
    folder = Path(lane.opened.worktree)
    if not (folder / ".git").exists():
        takeover.record(e.Generated(_make_worktree(takeover, lane), lane=lane.number))
    return takeover.git.at(folder)


def _make_worktree(takeover: Takeover, lane: Lane) -> dict[str, str]:
    folder = Path(lane.opened.worktree)
    takeover.ws.worktrees.add(folder, lane.head or lane.opened.start, lane.branch)
    if broken := e.failure(setup.set_up(takeover, folder, lane.topic, lane.opened.port)):
        raise HandoffError(f"setup: {broken.verdict}", f"read {broken.output}, fix that, and run again")
    takeover.ws.post.register_lane(lane.topic, str(folder), live=True)
    git = takeover.git.at(folder)
    is_set_up = (
        takeover.config.checks.setup
        or takeover.config.worktrees.copy
        or (takeover.ws.root / ".worktreeinclude").exists()
    )
    return leftovers.signatures(git, repository.dirty(git, ignored=True)) if is_set_up else {}
