"""Carrying on after the repository was renamed, moved or copied. The journal then names folders as they once were."""

import os
from itertools import count
from pathlib import Path

from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.language import tr


def follow(ws: Workspace) -> None:
    """Find each lane's worktree again. A copy of the repository gets new ones, and leaves the original's alone."""
    old, trees = Path(ws.state.began.checkout or ws.root), ws.worktrees
    has_moved = old != old.resolve() or not trees.owns(old)
    is_copy = has_moved and old.resolve() != ws.root and (old / ".git").exists()
    events: list[e.Event] = []
    for lane in ws.lanes():
        if (lane.cleaned and not lane.cleaned.kept) or trees.owns(lane.worktree):
            continue
        alongside = Path(os.path.normpath(ws.root / os.path.relpath(lane.worktree, old)))
        folder = next(
            (
                f
                for f in (alongside, lane.worktree, ws.lanes_folder / lane.worktree.name, trees.moved_to(lane.worktree))
                if trees.reconnect(f)
            ),
            None,
        )
        if has_moved and not folder:
            if is_copy and lane.worktree.parent == ws.lanes_folder:
                message = tr(
                    "this is a copy of {old}, and {lanes_folder} holds the worktrees of that repository",
                    old=old,
                    lanes_folder=ws.lanes_folder,
                )
                raise UsageError(message, tr("give this one a `dir` of its own under [worktrees] in handoff.toml"))
            trees.forget(lane.worktree)
            places = (ws.lanes_folder / f"{lane.worktree.name}{f'-{number}' * bool(number)}" for number in count())
            folder = next(place for place in places if not place.exists())
            if is_copy and lane.worktree.exists():
                hint = tr("this lane goes on from its branch; what was uncommitted stays there")
                events.append(
                    e.Noted(
                        tr("this repository is a copy, and {worktree} is the original's", worktree=lane.worktree),
                        hint,
                        lane=lane.number,
                    )
                )
        if folder and folder != lane.worktree:
            events.append(e.Relocated(str(folder), lane=lane.number))
    if has_moved and (events or not ws.state.ended):
        _drop_scratch(ws, old)
        events.append(e.Relocated(str(ws.root), is_copy))
    ws.journal.record(*events)


def _drop_scratch(ws: Workspace, old: Path) -> None:
    """They hold nobody's work, and are made again when they are needed."""
    for path, _ in ws.worktrees.all():
        if is_scratch(path):
            alongside = Path(os.path.normpath(ws.root / os.path.relpath(path, old)))
            if folder := next(
                (folder for folder in (alongside, path, ws.lanes_folder / path.name) if ws.worktrees.reconnect(folder)),
                None,
            ):
                ws.worktrees.remove(folder)
            else:
                ws.worktrees.forget(path)
