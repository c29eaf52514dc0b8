"""The checks of todos that have landed. Later lanes must keep them passing: see `proof/earlier_checks.py`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_takeover.core.consent_file import Command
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


def in_force(ws: Workspace, checks: Iterable[LandedCheck]) -> dict[str, LandedCheck]:
    """By command, those that have consent, and that no landed lane has broken with a reason."""
    retired = set()
    for lane in ws.journal.lanes_in(LANDED):
        if lane.reasons["old_tests"]:
            retired |= {(broken.topic, broken.result.command) for broken in lane.review.proof.broken}
    return {
        check.command: check
        for check in checks
        if (check.topic, check.command) not in retired and not ws.consent.missing([Command("", check.command)])
    }
