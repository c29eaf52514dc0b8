"""What earlier takeovers have left behind. `doctor` names each thing, and removes none."""

from collections.abc import Iterator
from pathlib import Path

from handoff_takeover.core import run_lock
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, concat, listed, phrase, term
from handoff_takeover.text import takeover_command


def find(ws: Workspace) -> list[Notice]:
    if run_lock.owner(ws.home):
        return [Notice(phrase("not looked for, since a takeover is running"), level="ok")]
    return [*_worktrees(ws), *_branches(ws), *_lock_files(ws)]


def _worktrees(ws: Workspace) -> Iterator[Notice]:
    lanes = {lane.worktree: lane for lane in ws.state.lanes.values()}
    for path, _ in ws.worktrees.all():
        if path in lanes:
            yield _worktree_of(lanes[path])
        elif _is_stray(ws, path):
            yield _unused_worktree(path)


def _worktree_of(lane: Lane) -> Notice:
    path = lane.worktree
    if lane.phase == "failed":
        retry = takeover_command("retry", lane.topic)
        abandon = takeover_command("abandon", lane.topic)
        message = phrase("the failed lane {topic}, in {path}", topic=lane.topic, path=path)
        return Notice(message, phrase("`{command}`, or `{command2}`", command=retry, command2=abandon))
    if lane.live:
        message = phrase("{topic} is {state}, in {path}", topic=lane.topic, state=term(lane.state), path=path)
        return Notice(message, phrase("`takeover run` carries on"))
    if lane.cleaned:
        return _unused_worktree(path, concat(phrase(": "), lane.cleaned.kept))
    return _unused_worktree(path)


def _is_stray(ws: Workspace, path: Path) -> bool:
    """Whether a worktree that no lane has is ours, and of no use. A takeover that has not ended reuses its scratch."""
    if path.parent != ws.lanes_folder.path:
        return False
    return bool(ws.state.ended) or not is_scratch(path)


def _unused_worktree(path: Path, why_kept: Words = "") -> Notice:
    message = phrase("the worktree {path}{why}", path=path, why=why_kept)
    return Notice(message, phrase("look at it, then `git worktree remove` it"))


def _branches(ws: Workspace) -> Iterator[Notice]:
    ours = set()
    for lane in ws.state.lanes.values():
        ours |= {lane.opened.branch, lane.branch}
    checked_out = {worktree.branch for worktree in ws.worktrees.all()}
    names = [name for name in repository.branches(ws.git) if name in ours - checked_out]
    if names:
        message = phrase("branches of old lanes: {names}", names=listed(names))
        yield Notice(message, phrase("delete those you do not need"))


def _lock_files(ws: Workspace) -> Iterator[Notice]:
    for path in [*ws.common.glob("*.lock"), *ws.common.glob("worktrees/*/*.lock")]:
        yield Notice(phrase("git's lock file {path}", path=path), phrase("if no git command is running, delete it"))
