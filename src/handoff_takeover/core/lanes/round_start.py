"""The repository as it was when a builder's round began, to tell later what that builder did outside its lane."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.repository import HEADS

_STASH = "refs/stash"


class Repository(Struct):
    """What all worktrees share, and the user's checkout. This is a stored format."""

    head: str  # of the user's checkout
    dirty: dict[str, str]  # its uncommitted files, with their signatures
    refs: dict[str, str]
    stashes: dict[str, str]  # each commit, with its description
    format: int = 1


def remember(ws: Workspace, lane: Lane) -> None:
    repository_now = now(ws)
    if lane.work.round:  # a branch that its builder made in an earlier round goes on counting as new
        for branch in new_places_visited(ws, lane):
            repository_now.refs.pop(HEADS + branch, None)
    files.replace(_file(ws, lane), json.dumps(msgspec.to_builtins(repository_now)).encode())


def recall(ws: Workspace, lane: Lane) -> Repository | None:
    file = _file(ws, lane)
    return msgspec.convert(json.loads(file.read_bytes()), Repository) if file.exists() else None


def now(ws: Workspace) -> Repository:
    dirty = {}
    for path in paths_outside(paths_of(repository.dirty(ws.git)), ws.config.dir):
        if not working_tree.is_cache(path) and not path.endswith("/"):
            dirty[path] = files.signature(ws.root / path)
    refs = repository.refs(ws.git)
    stashes = dict(working_tree.reflog(ws.git, _STASH)) if _STASH in refs else {}
    return Repository(refs.pop("HEAD", ""), dirty, refs, stashes)


def is_new_branch(ws: Workspace, lane: Lane, branch: str) -> bool:
    """Whether the branch was made during this round, and not by us."""
    before = recall(ws, lane)
    if not before or HEADS + branch in before.refs:
        return False
    return not any(branch in (other.branch, other.opened.branch) for other in ws.journal.lanes())


def new_places_visited(ws: Workspace, lane: Lane) -> list[str]:
    """The new branches that the lane's worktree has been on, and the commits at which it was detached."""
    git = ws.git.at(lane.worktree)
    places = {repository.current_branch(git)}
    for _, what in working_tree.reflog(git):
        if what.startswith("checkout: "):  # "checkout: moving from OLD to NEW"
            places.add(what.rpartition(" to ")[2])
    return [name for name in places if name and is_new_branch(ws, lane, name)]


def foreign_branch_in(ws: Workspace, lane: Lane, head: str) -> str:
    """A branch that was there before this round, and whose own commits `head` holds. Empty if there is none."""
    before = recall(ws, lane)
    if not before:
        return ""
    target_tip = ws.target.tip(lane.began.target) or lane.base
    new_commits = set(ws.git("rev-list", head, "--not", lane.start, target_tip).split())
    if not new_commits:
        return ""
    for ref, tip in before.refs.items():
        is_another_branch = ref.startswith(HEADS) and ref != HEADS + lane.branch
        if is_another_branch and repository.merge_base(ws.git, tip, head) in new_commits:
            return ref.removeprefix(HEADS)
    return ""


def _file(ws: Workspace, lane: Lane) -> Path:
    return ws.home / "seen" / f"{lane.number}.json"
