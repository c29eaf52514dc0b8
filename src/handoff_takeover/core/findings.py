"""A lane's findings: the files that its builder writes into its topic's own folder, beside the log.

They are committed, checked and reviewed with the rest of its work. But no merge brings them to the target. They go
there with the log, through its filters, so they stay out of git whenever that does.
"""

import os

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.logs.model import LOG


def among(ws: Workspace, lane: Lane, changes: list[Change]) -> list[str]:
    """Their paths. A builder cannot delete an attachment, nor write the log."""
    folder = ws.handoffs.place_of(lane.topic)
    attachments = set(lane.opened.attachments).difference(lane.work.declared)
    written = [path for kind, path in changes if kind in ("A", "M") and path.startswith(f"{folder}/")]
    return [path for path in written if path not in attachments and path.casefold() != f"{folder}/{LOG}".casefold()]


def asked_for(ws: Workspace, lane: Lane) -> list[str]:
    """The files and globs inside the folder that its todos name."""
    return [pattern for pattern in lane.work.declared if repository.inside(pattern, ws.handoffs.place_of(lane.topic))]


def of_lane(ws: Workspace, lane: Lane) -> list[str]:
    """As of the last time that its work was verified."""
    return among(ws, lane, lane.review.changes)


def names(ws: Workspace, lane: Lane) -> list[str]:
    """Their names in the folder, which stay the same when that moves."""
    return [os.path.relpath(path, ws.handoffs.place_of(lane.topic)) for path in of_lane(ws, lane)]


def add_to(ws: Workspace, tree: str, lane: Lane, old: str, new: str) -> str:
    """`tree`, with the findings that were written from `old` to `new`."""
    paths = among(ws, lane, repository.changes(ws.git, old, new))
    return merging.with_files(ws.git, tree, new, paths) if paths else tree


def patch(ws: Workspace, lane: Lane, old: str, new: str) -> str:
    """That of all work which is to land: what is outside the handoffs, and the findings."""
    text = diffs.patch(ws.git, old, new, ws.config.dir)
    if paths := among(ws, lane, repository.changes(ws.git, old, new)):
        text = f"{text}\n{diffs.patch(ws.git, old, new, ws.config.dir, paths)}".lstrip("\n")
    return text


def are_read_by(ws: Workspace, topic: str, check: str) -> bool:
    """Such a check can pass only until the folder moves to `done/`."""
    return ws.handoffs.place_of(topic) + "/" in check
