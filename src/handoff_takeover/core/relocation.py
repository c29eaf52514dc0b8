"""Carrying on after the repository was renamed, moved or copied. The journal then names folders as they once were."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase


def follow(ws: Workspace) -> None:
    """Find each lane's worktree again. A copy of the repository gets new ones, and leaves the original's alone."""
    old_root = Path(ws.state.began.checkout or ws.root)
    has_moved = old_root != old_root.resolve() or not ws.worktrees.owns(old_root)
    events: list[e.Event] = []
    for lane in _with_a_lost_worktree(ws):
        folder = _reconnect(ws, lane.worktree, old_root, ws.worktrees.moved_to(lane.worktree))
        if folder:
            events += _relocated(lane, folder)
        elif has_moved:
            events += _give_a_new_folder(ws, lane, old_root)
    if has_moved and (events or not ws.state.ended):
        _drop_scratch_worktrees(ws, old_root)
        events.append(e.Relocated(str(ws.root), _is_copy_of(ws, old_root)))
    ws.journal.record(*events)


def _with_a_lost_worktree(ws: Workspace) -> Iterator[Lane]:
    for lane in ws.journal.lanes():
        is_removed = lane.cleaned and not lane.cleaned.kept
        if not is_removed and not ws.worktrees.owns(lane.worktree):
            yield lane


def _is_copy_of(ws: Workspace, old_root: Path) -> bool:
    return old_root.resolve() != ws.root and (old_root / ".git").exists()


def _reconnect(ws: Workspace, worktree: Path, old_root: Path, *more_places: Path) -> Path | None:
    """Where the worktree is now: it has moved along with the repository, has stayed, or is in today's lanes folder."""
    moved_along = Path(os.path.normpath(ws.root / os.path.relpath(worktree, old_root)))
    for place in (moved_along, worktree, ws.lanes_folder.path / worktree.name, *more_places):
        if ws.worktrees.reconnect(place):
            return place
    return None


def _relocated(lane: Lane, folder: Path) -> list[e.Event]:
    return [] if folder == lane.worktree else [e.Relocated(str(folder), lane=lane.number)]


def _give_a_new_folder(ws: Workspace, lane: Lane, old_root: Path) -> list[e.Event]:
    """The worktree is made there from the lane's branch when it is next needed."""
    is_copy = _is_copy_of(ws, old_root)
    if is_copy and lane.worktree.parent == ws.lanes_folder.path:
        message = phrase(
            "this is a copy of {old}, and {lanes_folder} holds the worktrees of that repository",
            old=old_root,
            lanes_folder=ws.lanes_folder.path,
        )
        raise UsageError(message, phrase("give this one a `dir` of its own under [worktrees] in handoff.toml"))
    ws.worktrees.forget(lane.worktree)
    events = _relocated(lane, _unused(ws.lanes_folder.path / lane.worktree.name))
    if is_copy and lane.worktree.exists():
        message = phrase("this repository is a copy, and {worktree} is the original's", worktree=lane.worktree)
        hint = phrase("this lane goes on from its branch; what was uncommitted stays there")
        events.insert(0, e.Noted(Notice(message, hint), lane=lane.number))
    return events


def _unused(wanted: Path) -> Path:
    folder = wanted
    numbers = count(1)
    while folder.exists():
        folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")
    return folder


def _drop_scratch_worktrees(ws: Workspace, old_root: Path) -> None:
    """They hold nobody's work, and are made again when they are needed."""
    for path, _ in ws.worktrees.all():
        if not is_scratch(path):
            continue
        if folder := _reconnect(ws, path, old_root):
            ws.worktrees.remove(folder)
        else:
            ws.worktrees.forget(path)
