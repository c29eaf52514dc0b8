"""Single steps that the tests of checks, proof and jobs share."""

from handoff_takeover.core.checks import baseline
from handoff_takeover.core.jobs import calls
from handoff_takeover.core.journal import events as e
from support.steps import write

SHORT = 0.5  # seconds: a timeout to wait for, where all that has to pass is a shell's own work


def run_baseline(steps):
    baseline.run(steps.takeover, steps.takeover.tip())


def assume_green(steps):
    """Record what a baseline that passes would, without the time that it takes."""
    steps.takeover.record(e.Checked(steps.takeover.tip(), True, "", steps.ws.health.commands_id))


def built(steps, files=None, topic="a"):
    """A lane whose builder has written `files`, or else `<topic>.txt`, and has not handed them in."""
    lane = steps.start(topic)
    write(lane, {f"{topic}.txt": "done\n"} if files is None else files)
    return lane


def in_review(steps, files=None, topic="a", reply=None):
    lane = built(steps, files, topic)
    assert steps.verify(lane, reply) is None
    return lane


def approve_and_land(steps, lane, **fields):
    steps.review(lane, **fields)
    steps.land(lane)


def call(steps, lane, agent="scripted"):
    """Have that program do the lane's open job."""
    steps.takeover.agents = {"builder": agent, "reviewer": agent}
    calls.call(steps.takeover, lane.worker, lane)


def messages(notices):
    return " ".join(notice["message"] for notice in notices)
