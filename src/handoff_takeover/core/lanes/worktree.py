"""Making a lane's worktree ready, and making it again."""

import time

from handoff_takeover.core.checks import baseline, hooks, setup
from handoff_takeover.core.checks.commands import Site
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.lanes import leftovers, setup_edits
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, WaitingError
from handoff_takeover.git import working_tree
from handoff_takeover.git.paths import has_unstaged_edits, paths_of
from handoff_takeover.phrases import joined, phrase


def prepare(takeover: Takeover, lane: Lane) -> None:
    is_unclaimed = lane.opened.claim and not lane.pull.pushed
    if is_unclaimed and not takeover.pull_requests.push_claim(takeover, lane):
        return
    if (lane.worktree / ".git").exists():
        leftovers.before_remaking(takeover.ws, lane)
        takeover.ws.worktrees.remove(lane.worktree)  # half made, and no agent has been in it
    takeover.record(e.Prepared(_make(takeover, lane), lane=lane.number))


def ensure_worktree(takeover: Takeover, lane: Lane) -> bool:
    """Make the worktree again from its branch, `setup` included, if somebody deleted it. Returns whether it had to."""
    worktrees = takeover.ws.worktrees
    if worktrees.owns(lane.worktree) or worktrees.reconnect(lane.worktree):
        return False
    if worktrees.rebuild_entry(lane.worktree, lane.branch):
        return False
    if any(lane.worktree.glob("*")):
        message = phrase(
            "{folder} is no longer a worktree of this repository: its .git is another's", folder=lane.worktree
        )
        hint = phrase("move that folder away, and run again: it is made again from the lane's branch")
        raise WaitingError(message, hint)
    takeover.record(e.Generated(_make(takeover, lane), is_remade=True, lane=lane.number))
    return True


def set_up_again(takeover: Takeover, lane: Lane) -> None:
    """After a merge or a builder's work, which may have brought new dependencies or moved a submodule."""
    if not setup.is_needed(takeover.ws, lane.worktree):
        return
    git = takeover.git.at(lane.worktree)
    edits_in_folders = leftovers.edits_in_folders(lane)
    earlier_work = [*paths_of(filter(has_unstaged_edits, leftovers.work(git, lane))), *lane.files.conflicts]
    # With conflict markers in a manifest it may well fail. The builder's brief says to run it again.
    started = time.time()
    _set_up(takeover, lane)
    generated = _generated(takeover.ws, lane, earlier_work) | leftovers.folders_after_setup(
        lane, edits_in_folders, started
    )
    takeover.record(e.Generated(generated, lane=lane.number))


def _make(takeover: Takeover, lane: Lane) -> dict[str, str]:
    """Returns the files that were generated in it."""
    ws = takeover.ws
    ws.lanes_folder.make()
    ws.worktrees.add(lane.worktree, lane.start, lane.branch)
    if broken := _set_up(takeover, lane):
        baseline.require_passing(takeover, takeover.tip(), broken)
        broken = _set_up(takeover, lane, alone=not broken.has_timed_out)  # it may have met another check
    if broken:
        hint = phrase("read {output}, fix that, and run again", output=broken.output)
        raise HandoffError(joined(": ", ["setup", broken.verdict]), hint)
    ws.mail.register(lane.topic, lane.worktree, live=True)
    if not setup.is_needed(ws, lane.worktree):
        return {}
    return _generated(ws, lane, [])


def _generated(ws: Workspace, lane: Lane, earlier_work: list[str]) -> dict[str, str]:
    """What to remember just after `setup` has run. `earlier_work` was somebody's work before that."""
    git = ws.git.at(lane.worktree)
    generated = leftovers.generated(git, lane, earlier_work)
    setup_edits.remember(ws, lane, [path for path in working_tree.modified(git) if path in generated])
    return generated


def _set_up(takeover: Takeover, lane: Lane, *, alone: bool = False) -> CheckResult | None:
    hooks.remember(takeover.ws)  # a builder that is not confined may install its own
    if not setup.is_needed(takeover.ws, lane.worktree):
        return None
    site = Site(lane.worktree, lane.opened.port, lane.topic, takeover.ends_with(lane), takeover.config.checks.timeout)
    with takeover.turns.take(site.is_over, alone=alone):
        return setup.set_up(takeover, site, keep_edits=True)
