"""Making a lane's worktree ready, and making it again."""

import time

from handoff_takeover.engine.checks import baseline, hooks, setup
from handoff_takeover.engine.checks.commands import Site
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import claims, leftovers
from handoff_takeover.errors import HandoffError, WaitingError
from handoff_takeover.language import tr


def prepare(takeover: Takeover, lane: Lane) -> None:
    if lane.opened.claim and not lane.pushed and not claims.take(takeover, lane):
        return
    if (lane.worktree / ".git").exists():
        leftovers.before_remaking(takeover.ws, lane)
        takeover.ws.worktrees.remove(lane.worktree)  # half made, and no agent has been in it
    takeover.record(e.Prepared(_make(takeover, lane), lane=lane.number))


def ensure_worktree(takeover: Takeover, lane: Lane) -> bool:
    """Make the worktree again from its branch, `setup` included, if somebody deleted it. Returns whether it had to."""
    trees, folder = takeover.ws.worktrees, lane.worktree
    if trees.owns(folder) or trees.reconnect(folder):
        return False
    if any(folder.glob("*")):
        hint = tr("move that folder away, and run again: it is made again from the lane's branch")
        raise WaitingError(
            tr("{folder} is no longer a worktree of this repository: its .git is another's", folder=folder), hint
        )
    takeover.record(e.Generated(_make(takeover, lane), is_remade=True, lane=lane.number))
    return True


def set_up_again(takeover: Takeover, lane: Lane) -> None:
    """After a merge or a builder's work, which may have brought new dependencies or moved a submodule."""
    if not setup.is_needed(takeover.ws, lane.worktree):
        return
    git, started = takeover.git.at(lane.worktree), time.time()
    theirs = [path for kind, path in leftovers.work(git, lane) if kind[1] != " "]
    # With conflict markers in a manifest it may well fail. The builder's brief says to run it again.
    _set_up(takeover, lane)
    made = leftovers.generated(git, lane, [*theirs, *lane.conflicts]) | leftovers.rewritten(lane, started)
    takeover.record(e.Generated(made, lane=lane.number))


def _make(takeover: Takeover, lane: Lane) -> dict[str, str]:
    """Returns the files that were generated in it."""
    takeover.ws.make_lanes_folder()
    takeover.ws.worktrees.add(lane.worktree, lane.start, lane.branch)
    if broken := _set_up(takeover, lane):
        baseline.require_passing(takeover, takeover.tip(), broken)
        broken = _set_up(takeover, lane, alone=broken.status is not None)
    if broken:
        raise HandoffError(
            f"setup: {broken.verdict}", tr("read {output}, fix that, and run again", output=broken.output)
        )
    takeover.ws.post.register_lane(lane.topic, str(lane.worktree), live=True)
    is_needed = setup.is_needed(takeover.ws, lane.worktree)
    return leftovers.generated(takeover.git.at(lane.worktree), lane) if is_needed else {}


def _set_up(takeover: Takeover, lane: Lane, *, alone: bool = False) -> e.CheckResult | None:
    if not setup.is_needed(takeover.ws, lane.worktree):
        hooks.remember(takeover.ws)  # its builder may install hooks
        return None
    site = Site(lane.worktree, lane.opened.port, lane.topic, takeover.ends_with(lane))
    with takeover.turns.take(site.is_over, alone=alone):
        return setup.set_up(takeover, site, keep_edits=True)
