"""The message of the commit that lands a lane."""

import textwrap

from handoff_takeover.core import findings
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.target import results_entry, trailers
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.logs.model import Log
from handoff_takeover.text import one_line, unmarked


def is_merged(ws: Workspace, lane: Lane) -> bool:
    """Whether the lane's own commits land. Those of an undo hold conflict markers, and findings may be private."""
    may_hold_findings = findings.of_lane(ws, lane) or findings.asked_for(ws, lane)  # if only in an earlier commit
    return ws.config.land.how == "merge" and not (lane.is_undo or may_hold_findings)


def for_revert(ws: Workspace, lanes: list[Lane]) -> str:
    """For the commit that takes back these landings of one topic."""
    topic = lanes[0].topic
    body = "\n".join(f"This reverts {lane.landing.merge}." for lane in lanes)
    return f"{ws.subjects.line(f'Revert {topic}')}\n\n{body}\n\n{trailers.for_undo(topic)}\n"


def for_landing(ws: Workspace, lane: Lane) -> str:
    if lane.is_undo:
        return for_revert(ws, ws.state.undone_by(lane))
    log = ws.handoffs.get(lane.topic)
    if is_merged(ws, lane):
        subject = _of_a_merge(ws, lane, log)
        grades = {}
    else:
        title = unmarked(ws.subjects.quote(lane.topic, _title(lane, log)))
        subject = ws.subjects.asked_for_by(log) or ws.subjects.of_work(lane.topic, title)
        grades = {todo: f" ({grade})" for todo, grade in lane.grades.items()}
    lines = [subject, ""]
    for todo in lane.work.claimed:
        text = one_line(ws.subjects.quote(lane.topic, todo.text), 200)
        lines.append(textwrap.fill(f"- {todo.id} {text}{grades.get(todo.id, '')}", 72, subsequent_indent="  "))
    lines += ["", trailers.for_topic(lane.topic)]
    if log:
        lines += trailers.for_todos(log, results_entry.ticked(lane, log))
    return "\n".join([*lines, ""])


def for_note(ws: Workspace, lane: Lane, log: Log, merge: str) -> str:
    """For an empty commit that names the todos of `merge` once more."""
    subject = ws.subjects.line(f"Note the landed todos of {lane.topic}")
    todos = trailers.for_todos(log, results_entry.ticked(lane, log))
    return "\n".join([subject, "", trailers.for_earlier_landing(merge, lane.topic), *todos, ""])


def _of_a_merge(ws: Workspace, lane: Lane, log: Log | None) -> str:
    """The log's own subject is normally on the lane's first commit. It is free if the builder made the commits."""
    asked_for = ws.subjects.asked_for_by(log)
    if asked_for and asked_for not in repository.subjects(ws.git, lane.base, lane.head):
        return asked_for
    return ws.subjects.line(f"Land {lane.topic}")


def _title(lane: Lane, log: Log | None) -> str:
    if log and log.title != lane.topic:
        return log.title
    return "; ".join(todo.text for todo in lane.work.claimed)
