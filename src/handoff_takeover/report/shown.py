"""What there is to see of a lane's work, and what its reviewers made of it. The fields are the JSON keys."""

from pathlib import Path

from msgspec import Struct

from handoff_takeover import pictures
from handoff_takeover.agents.replies import Tried
from handoff_takeover.core import findings
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Shot
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import excludes
from handoff_takeover.logs.model import Log


class Side(Struct):
    status: int | None  # None after a timeout
    text: str
    pictures: list[str]  # paths. They are deleted with other old output
    left_out: list[str]  # files that are no pictures, or are over a limit


class Shown(Struct):
    todo: str
    command: str
    before: Side
    after: Side
    same: bool


class ReviewerSays(Struct, kw_only=True):
    """One review. Findings that sent the work back are not here, since a builder has dealt with those."""

    latest: bool
    remarks: list[str]
    ran: list[str]
    unchecked: list[str]
    unsorted: list[str]  # see `Tried`


def shows(lane: Lane) -> list[Shown]:
    return [Shown(show.todo, show.command, _side(show.before), _side(show.after), show.is_same) for show in lane.shows]


def reviews(lane: Lane) -> list[ReviewerSays]:
    """Newest first."""
    found: list[ReviewerSays] = []
    for verdict in reversed(lane.verdicts):
        if isinstance(verdict, e.Returned) and verdict.is_free:  # it is the person's own
            continue
        tried = verdict.tried or Tried()
        remarks = verdict.remarks if isinstance(verdict, e.Approved) else []
        found.append(
            ReviewerSays(
                latest=not found, remarks=remarks, ran=tried.ran, unchecked=tried.unchecked, unsorted=tried.unsorted
            )
        )
    return found


def findings_of(ws: Workspace, lane: Lane, log: Log) -> list[str]:
    """Where they are now."""
    has_left_its_worktree = lane.landing.merge and log.path
    folder = Path(log.path).parent if has_left_its_worktree else lane.worktree / ws.handoffs.place_of(lane.topic)
    return [str(folder / name) for name in findings.names(ws, lane)]


def mockups(ws: Workspace, lane: Lane, log: Log) -> list[str]:
    """The pictures beside its log. People pass a report on, so one that git keeps private must be named in the log."""
    if not (lane.shows and log.path):
        return []
    attached = [file for file in ws.handoffs.attachments(log) if pictures.is_picture(file) and not file.is_symlink()]
    paths = [str(file.relative_to(ws.root)) for file in attached]
    its_findings = findings_of(ws, lane, log)
    paths = [path for path in paths if path not in its_findings]
    private = excludes.private(ws.git, paths)
    return [str(ws.root / path) for path in paths if path not in private or Path(path).name in log.text]


def _side(shot: Shot) -> Side:
    return Side(shot.status, shot.text, [f"{shot.folder}/{name}" for name in shot.pictures], shot.left_out)
