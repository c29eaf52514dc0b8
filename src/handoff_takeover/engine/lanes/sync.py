"""Bringing a lane up to the target's tip."""

from handoff_takeover import files
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.lanes import earlier_work, leftovers, opening
from handoff_takeover.engine.lanes.worktree import ensure_worktree
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git, GitError


def catch_up(takeover: Takeover, lane: Lane) -> None:
    """Merge the target into the worktree, markers and all."""
    git, tip = ensure_worktree(takeover, lane), takeover.tip()
    head, branch = repository.commit(git, "HEAD"), lane.branch
    conflicts: list[str] = []
    if not repository.contains(git, tip, lane.base):
        # A merge would bring back the commits that the user dropped. The old branch stays as it is.
        with takeover.ws.journal.guard:
            branch = opening.free_names(takeover.ws, lane.topic, repository.branches(git))[0]
        start, conflicts = earlier_work.carried(takeover.ws, lane.base, head, tip, lane.topic)
        worktrees.start_branch(git, branch, start)
    elif not repository.contains(git, head, tip):
        _commit_if_allowed(git, lane, takeover.config.subject(f"{lane.topic}: work so far"))
        conflicts = worktrees.merge_in(git, tip, takeover.config.dir)
        if not conflicts:
            _commit_if_allowed(git, lane, takeover.config.subject(f"Merge {takeover.target} into {lane.branch}"))
    marked = repository.with_markers_on_disk(git, conflicts)
    unmarked = {path: files.signature(git.folder / path) for path in conflicts if path not in marked}
    takeover.record(e.Synced(tip, branch, conflicts, unmarked, lane=lane.number))


def _commit_if_allowed(git: Git, lane: Lane, message: str) -> None:
    """If a hook refuses, the builder gets the worktree as it is, and verify shows the refusal."""
    if not worktrees.unmerged(git):
        try:
            worktrees.commit_all(git, message, leftovers.still_generated(git, lane))
        except GitError:
            return
