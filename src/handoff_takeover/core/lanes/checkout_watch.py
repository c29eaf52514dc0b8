"""Noticing what changed outside a lane while its builder worked. It is named, never reverted.

All worktrees share the branches and the stash, and nothing keeps an agent out of the user's checkout.
"""

import os
from pathlib import Path

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import leftovers, round_start
from handoff_takeover.core.lanes.round_start import Repository
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import paths_of
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import listed, phrase

GIT_TRACE = "git-trace"  # in a job's folder: git notes there each repository that the agent runs it in
_MOST_NAMED = 20  # commits, and files of each
# A reflog entry that begins with one of these has moved to a commit, and has not made it.
_ONLY_MOVES = ("checkout", "reset", "rebase (start)")


def report_changes(ws: Workspace, lane: Lane) -> list[str]:
    """Tell the person what has changed. Returns the stashes that the builder has made and left."""
    before = round_start.recall(ws, lane)
    if not before:
        return []
    now = round_start.now(ws)
    _report_lost_stashes(ws, lane, before, now)
    _report_moved_branches(ws, lane, before, now)
    edits = _edits_in_checkout(ws, before, now)
    commits = _commits_in_checkout(ws, lane, before, now)
    if edits or commits:
        ws.journal.record(e.CheckoutChanged(edits, commits))
    return _left_stashes(ws, lane, before, now)


def _edits_in_checkout(ws: Workspace, before: Repository, now: Repository) -> list[str]:
    explained = set(ws.state.checkout_changes.paths)
    for lane in ws.journal.lanes():
        if lane.landing.merge and lane.live:  # a landing that is under way shows as edits for a moment
            explained.update(lane.changed_paths)
    return [
        path for path, signature in now.dirty.items() if before.dirty.get(path) != signature and path not in explained
    ]


def _commits_in_checkout(ws: Workspace, lane: Lane, before: Repository, now: Repository) -> dict[str, list[str]]:
    if now.head == before.head or not _may_have_run_git_in(ws.root, lane):
        return {}
    explained = set(ws.state.checkout_changes.commits)
    for other in ws.journal.lanes():
        explained |= {other.landing.merge, other.landing.revert}
    return {
        commit: paths_of(repository.changes(ws.git, f"{commit}^", commit))[:_MOST_NAMED]
        for commit in repository.commits_outside(ws.git, before.head, now.head, ws.config.dir)[:_MOST_NAMED]
        if commit not in explained
    }


def _may_have_run_git_in(checkout: Path, lane: Lane) -> bool:
    """A commit there is the user's own, unless the builder's git has been there. A job by hand leaves no trace."""
    for event in reversed(lane.history):
        if isinstance(event, e.Posted) and event.job.role == "builder":
            trace = Path(event.job.folder, GIT_TRACE)
            return not trace.exists() or os.fsencode(f"worktree: {checkout}\n") in trace.read_bytes()
    return True


def _report_lost_stashes(ws: Workspace, lane: Lane, before: Repository, now: Repository) -> None:
    lanes_branches = {other.branch for other in ws.journal.lanes()}
    for commit, description in before.stashes.items():
        if commit in now.stashes or _branch_of_stash(description) in lanes_branches:
            continue
        message = phrase(
            "your stash {commit} ({what}) went from the list while a builder worked",
            commit=commit[:12],
            what=description,
        )
        hint = phrase(
            "if you did not pop it, a builder has its changes; `git stash store {commit}` puts it back", commit=commit
        )
        ws.journal.note_once(f"lost stash {commit}", message, hint, lane)


def _report_moved_branches(ws: Workspace, lane: Lane, before: Repository, now: Repository) -> None:
    """Name the branches that are not this lane's, and that have gained a commit which was made in its worktree."""
    moved = _moved_branches(ws.journal.lanes(), before, now)
    if not moved:
        return
    made_here = _commits_made_in(ws.git.at(lane.worktree)) - {lane.base}
    for ref in moved:
        gained = ws.git("rev-list", f"{before.refs[ref]}..{now.refs[ref]}").split()
        commits = [commit[:7] for commit in gained if commit in made_here]
        if not commits:
            continue
        branch = ref.removeprefix(HEADS)
        message = phrase(
            "its builder put {commits} on {branch}, with no gate or review", commits=listed(commits), branch=branch
        )
        hint = phrase(
            "look at it; {branch} was at {commit}, and nothing was reverted",
            branch=branch,
            commit=before.refs[ref][:12],
        )
        ws.journal.note_once(f"moved {ref} {' '.join(commits)}", message, hint, lane)


def _moved_branches(lanes: list[Lane], before: Repository, now: Repository) -> list[str]:
    """Not counting the lanes' own branches, nor one that we have moved to a landing."""
    our_refs = {HEADS + lane.branch for lane in lanes}
    our_tips = {lane.landing.merge for lane in lanes}
    moved = [ref for ref, tip in now.refs.items() if ref.startswith(HEADS) and before.refs.get(ref, tip) != tip]
    return [ref for ref in moved if ref not in our_refs and now.refs[ref] not in our_tips]


def _commits_made_in(worktree: Git) -> set[str]:
    return {
        commit
        for commit, what in working_tree.reflog(worktree)
        if what and not what.startswith(_ONLY_MOVES) and not what.endswith("Fast-forward")
    }


def _left_stashes(ws: Workspace, lane: Lane, before: Repository, now: Repository) -> list[str]:
    """The new stashes that were made in the lane's worktree, and that hold a file which its work does not."""
    new = [commit for commit in now.stashes if commit not in before.stashes]
    if not new:
        return []
    git = ws.git.at(lane.worktree)
    places = {lane.branch}
    if visited := round_start.new_places_visited(ws, lane):
        places.update(visited, ["(no branch)"])  # git's name for a detached HEAD
    work = {*paths_of(repository.changes(git, lane.start, "HEAD")), *paths_of(repository.dirty(git))}
    made_here = [stash for stash in new if _branch_of_stash(now.stashes[stash]) in places]
    return [stash for stash in made_here if _holds_more_than(git, lane, stash, work)]


def _holds_more_than(git: Git, lane: Lane, stash: str, work: set[str]) -> bool:
    untracked = git.attempt("ls-tree", "-r", "-z", "--name-only", f"{stash}^3").out.split("\0")  # its third parent
    held = {*untracked, *paths_of(repository.changes(git, f"{stash}^", stash))} - {""}
    return any(not leftovers.is_generated(lane, path) for path in held - work)


def _branch_of_stash(description: str) -> str:
    """Git never translates a stash's "WIP on BRANCH: ..." or "On BRANCH: ..."."""
    return description.removeprefix("WIP ")[len("on ") :].partition(": ")[0]
