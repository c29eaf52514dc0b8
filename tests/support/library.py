"""What a command does, called in the test's own process, for tests that are about neither arguments nor output."""

import json

import msgspec
import pytest

from handoff_takeover import wiring
from handoff_takeover.commands import lanes, read, targets
from handoff_takeover.errors import UsageError
from handoff_takeover.report import status
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.views import documents


def workspace(project):
    """As a command would find it now."""
    return wiring.open_workspace(project.root)


def plan(project):
    return workspace(project).planner.plan()


def planned(project, topic):
    return plan(project).topics[topic]


def statuses(project):
    return {name: topic.status for name, topic in plan(project).topics.items()}


def refusal(function, *args, **options):
    """The message and hint of the usage error that the call must raise."""
    with pytest.raises(UsageError) as raised:
        function(*args, **options)
    return words_of(raised)


def apply_reading(project, *topics, questions=()):
    """As `takeover read --apply` does."""
    reply = json.dumps({"topics": topics, "questions": questions})
    return read.apply_reading(workspace(project), [], "", reply.encode())


def undo(project, topic):
    """As `takeover undo --yes` does."""
    lanes.undo(workspace(project), topic, lambda _: False, yes=True)


def retry(project, topic):
    lanes.retry(workspace(project), topic)


def look(project):
    """What `takeover status --json` would print."""
    ws = workspace(project)
    targets.look_back(ws)
    return status_of(ws)


def status_of(ws):
    found = status.gather(ws, warnings=list(about_repository(ws)))
    return msgspec.json.decode(documents.encode(documents.status(found)))


def words_of(raised):
    """The message and the hint of what `pytest.raises` has caught."""
    return f"{raised.value.message} {raised.value.hint}"
