"""What a command does, called in the test's own process, for tests that are about neither arguments nor output."""

import json

import pytest

from handoff_takeover import wiring
from handoff_takeover.commands import read
from handoff_takeover.errors import UsageError
from support.steps import write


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
    return f"{raised.value.message} {raised.value.hint}"


def apply_reading(project, *topics, questions=()):
    """As `takeover read --apply` does."""
    reply = json.dumps({"topics": topics, "questions": questions})
    return read.apply_reading(workspace(project), [], "", reply.encode())


def finish(steps, lane, files=None, reply=None):
    """Take a lane whose builder is at work through its checks and its review, and land it. Gives the review's brief."""
    write(lane, files or {f"{lane.topic}.txt": "done\n"})
    assert steps.verify(lane, reply) is None, lane.returns
    brief = steps.brief_of(lane)
    steps.review(lane)
    steps.land(lane)
    steps.clean(lane)
    return brief
