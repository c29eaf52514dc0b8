"""The checks of todos that have landed. Later lanes must keep them passing: see `proof/earlier_checks.py`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_takeover.core import findings
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.logs.model import Log


class LandedCheck(NamedTuple):
    topic: str
    todo: str
    text: str  # of the todo
    command: str


def of_takeover(ws: Workspace) -> Iterator[LandedCheck]:
    for lane in filter(ws.state.is_current, ws.journal.lanes_in(LANDED)):
        for todo in lane.work.claimed:
            for command in todo.checks:
                yield LandedCheck(lane.topic, todo.id, todo.text, command)


def in_logs(logs: Iterable[Log]) -> Iterator[LandedCheck]:
    for log in logs:
        for todo in log.todos:
            if todo.state == "done":
                yield from (LandedCheck(log.topic, todo.id, todo.text, command) for command in todo.checks)


def in_force(ws: Workspace, checks: Iterable[LandedCheck], lanes: Iterable[Lane]) -> dict[str, LandedCheck]:
    """By command, those that bind these lanes: they have consent, and no landed lane has broken them with a reason."""
    being_undone = {lane.topic for lane in lanes if lane.is_undo}
    retired = set()
    for lane in ws.journal.lanes_in(LANDED):
        if lane.reasons["old_tests"]:
            retired |= {(broken.topic, broken.result.command) for broken in lane.review.proof.broken}
    found = {}
    for check in checks:
        is_over = (check.topic, check.command) in retired or findings.are_read_by(ws, check.topic, check.command)
        if not (is_over or check.topic in being_undone or ws.consent.missing([Command("", check.command)])):
            found[check.command] = check
    return found
