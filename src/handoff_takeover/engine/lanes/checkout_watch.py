"""Noticing what changed outside a lane while its builder worked. It is named, never reverted.

All worktrees share the branches and the stash, and nothing keeps an agent out of the user's checkout.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.repository import HEADS
from handoff_takeover.language import tr
from handoff_takeover.text import listed

GIT_TRACE = "git-trace"  # in a job's folder: git notes there each repository that the agent runs it in
_STASH = "refs/stash"


class Seen(Struct):
    """The repository as it was when a builder's round began."""

    head: str
    dirty: dict[str, str]  # the uncommitted files of the user's checkout, with their signatures
    refs: dict[str, str]
    stashes: dict[str, str]  # each commit, with its description
    format: int = 1


def remember(ws: Workspace, lane: Lane) -> None:
    """A branch that its builder made in an earlier round goes on counting as new."""
    seen = _look(ws)
    for branch in _made(ws, lane) if lane.attempt else ():
        seen.refs.pop(HEADS + branch, None)
    files.replace(_note(ws, lane), json.dumps(msgspec.to_builtins(seen)).encode())


def _made(ws: Workspace, lane: Lane) -> list[str]:
    """The new branches that the lane's worktree has been on, and the commits at which it was detached."""
    git = ws.git.at(lane.worktree)
    visited = (what.rpartition(" to ")[2] for _, what in working_tree.moves(git) if what.startswith("checkout: "))
    return [name for name in {*visited, repository.current_branch(git)} if name and is_new_branch(ws, lane, name)]


def branch_holding(ws: Workspace, lane: Lane, head: str) -> str:
    """A branch that was there before this round, and whose own commits `head` holds."""
    before, git = _recall(ws, lane), ws.git
    ours = [lane.start, ws.standing.tip(lane.began.target) or lane.base]
    new = set(git("rev-list", head, "--not", *ours).split()) if before else set()
    for ref, tip in before.refs.items() if before and new else ():
        if ref.startswith(HEADS) and ref != HEADS + lane.branch and repository.fork_point(git, tip, head) in new:
            return ref.removeprefix(HEADS)
    return ""


def is_new_branch(ws: Workspace, lane: Lane, branch: str) -> bool:
    """Whether the branch was made during this round, and not by us."""
    before = _recall(ws, lane)
    is_a_lanes = any(branch in (other.branch, other.opened.branch) for other in ws.lanes())
    return bool(before and HEADS + branch not in before.refs and not is_a_lanes)


def compare(ws: Workspace, lane: Lane) -> tuple[list[e.Event], list[str]]:
    """What to tell the person, and the stashes that the builder made and left."""
    if not (before := _recall(ws, lane)):
        return [], []
    now = _look(ws)
    notes = [*_lost_stashes(ws, before, now), *_moved_branches(ws, lane, before, now)]
    events: list[e.Event] = [
        e.Noted(message, hint, lane=lane.number) for message, hint in notes if not ws.state.has_noted(message)
    ]
    return [*events, *_in_checkout(ws, lane, before, now)], _left_stashes(ws, lane, before, now)


def described(changes: e.CheckoutChanged) -> str:
    found = [
        *changes.paths,
        *(
            tr("commit {name} ({paths})", name=name[:7], paths=listed(paths, 3))
            for name, paths in changes.commits.items()
        ),
    ]
    return tr("the main checkout changed while builders worked: {found}", found=listed(found)) if found else ""


def _in_checkout(ws: Workspace, lane: Lane, before: Seen, now: Seen) -> list[e.Event]:
    lanes, known = ws.lanes(), ws.state.checkout_changes
    # A landing that is under way shows as changes for a moment.
    landing = {path for other in lanes if other.merge and other.live for _, path in other.changes}
    paths = [
        p
        for p, signature in now.dirty.items()
        if before.dirty.get(p) != signature and p not in landing and p not in known.paths
    ]
    commits = {}
    if now.head != before.head and _may_have_run_git_in(ws.root, lane):
        ours = {commit for other in lanes for commit in (other.merge, other.revert)} | known.commits.keys()
        for commit in repository.commits_outside(ws.git, before.head, now.head, ws.config.dir)[:20]:
            if commit not in ours:
                commits[commit] = [path for _, path in repository.changes(ws.git, f"{commit}^", commit)][:20]
    return [e.CheckoutChanged(paths, commits)] if paths or commits else []


def _may_have_run_git_in(checkout: Path, lane: Lane) -> bool:
    """A commit there is the user's own, unless the builder's git has been there. A job by hand leaves no trace."""
    for event in reversed(lane.history):
        if isinstance(event, e.Posted) and event.job.role == "builder":
            trace = Path(event.job.folder, GIT_TRACE)
            if trace.exists():
                return os.fsencode(f"worktree: {checkout}\n") in trace.read_bytes()
            break
    return True


def _lost_stashes(ws: Workspace, before: Seen, now: Seen) -> Iterator[tuple[str, str]]:
    for commit, what in before.stashes.items():
        if commit not in now.stashes and all(_made_on(what) != lane.branch for lane in ws.lanes()):
            message = tr(
                "your stash {commit} ({what}) went from the list while a builder worked", commit=commit[:12], what=what
            )
            yield (
                message,
                tr(
                    "if you did not pop it, a builder has its changes; `git stash store {commit}` puts it back",
                    commit=commit,
                ),
            )


def _moved_branches(ws: Workspace, lane: Lane, before: Seen, now: Seen) -> Iterator[tuple[str, str]]:
    """Branches that are not this lane's, and that now end in a commit that was made in its worktree."""
    moved = {ref: tip for ref, tip in now.refs.items() if before.refs.get(ref, tip) != tip and ref.startswith(HEADS)}
    for other in ws.lanes():
        moved = {ref: tip for ref, tip in moved.items() if ref != HEADS + other.branch and tip != other.merge}
    moves = working_tree.moves(ws.git.at(lane.worktree)) if moved else []
    made = {
        commit
        for commit, what in moves
        if not (what.startswith(("checkout", "reset", "rebase (start)")) or what.endswith("Fast-forward") or not what)
    }
    for ref, tip in moved.items():
        if commits := [
            c[:7] for c in ws.git("rev-list", f"{before.refs[ref]}..{tip}").split() if c in made and c != lane.base
        ]:
            branch = ref.removeprefix(HEADS)
            message = tr(
                "its builder put {commits} on {branch}, with no gate or review", commits=listed(commits), branch=branch
            )
            yield (
                message,
                tr(
                    "look at it; {branch} was at {refs}, and nothing was reverted",
                    branch=branch,
                    refs=before.refs[ref][:12],
                ),
            )


def _left_stashes(ws: Workspace, lane: Lane, before: Seen, now: Seen) -> list[str]:
    """The new stashes that were made in the lane's worktree, and that hold a file which its work does not."""
    git = ws.git.at(lane.worktree)
    if not (new := {commit: what for commit, what in now.stashes.items() if commit not in before.stashes}):
        return []
    made = _made(ws, lane)
    places = {lane.branch, *made, *(["(no branch)"] if made else [])}
    work = {path for _, path in (*repository.changes(git, lane.start, "HEAD"), *repository.dirty(git))}

    def is_left(stash: str) -> bool:
        untracked = git.attempt("ls-tree", "-r", "-z", "--name-only", f"{stash}^3").out.split("\0")
        held = [*filter(None, untracked), *(path for _, path in repository.changes(git, f"{stash}^", stash))]
        return any(path not in work and not leftovers.is_generated(lane, path) for path in held)

    return [commit for commit, what in new.items() if _made_on(what) in places and is_left(commit)]


def _made_on(description: str) -> str:
    """Git never translates a stash's "WIP on BRANCH: ..." or "On BRANCH: ..."."""
    return description.removeprefix("WIP ")[len("on ") :].partition(": ")[0]


def _look(ws: Workspace) -> Seen:
    paths = (path for _, path in repository.dirty(ws.git) if not working_tree.is_cache(path))
    mine = (path for path in paths if not repository.inside(path, ws.config.dir) and not path.endswith("/"))
    refs = repository.refs(ws.git)
    stashes = dict(working_tree.moves(ws.git, _STASH)) if _STASH in refs else {}
    return Seen(refs.pop("HEAD", ""), {path: files.signature(ws.root / path) for path in mine}, refs, stashes)


def _recall(ws: Workspace, lane: Lane) -> Seen | None:
    note = _note(ws, lane)
    return msgspec.convert(json.loads(note.read_bytes()), Seen) if note.exists() else None


def _note(ws: Workspace, lane: Lane) -> Path:
    return ws.home / "seen" / f"{lane.number}.json"
