"""The `steps` of a lane whose builder is a shell command, and what became of its work."""

import subprocess
from pathlib import Path

from handoff_takeover.core.jobs import job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.lanes import cleanup
from support.observing import start
from support.sloppy import files


def begin(steps, **config):
    """Commit all that the test has written, with a config. Returns the lane `a`, whose builder is at work."""
    start(steps.project, "a", agent=None, **config)
    return steps.start("a")


def begin_with_todos(steps, todos, **config):
    steps.project.log("a", f"### Todos\n{todos}")
    start(steps.project, agent=None, **config)
    return steps.start("a")


def sh(lane, command):
    done = subprocess.run(["sh", "-c", command], cwd=lane.worktree, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def work(steps, lane, command):
    """Be the builder for a round, which begins now if the lane was sent back."""
    if lane.phase == "returned":
        steps.brief(lane)
    sh(lane, command)


def take(steps, lane, command):
    """A round, up to its commit. Returns the event that sent the lane back, if one did."""
    work(steps, lane, command)
    return steps.take(lane)


def verify(steps, lane, command):
    """A round, up to its review. Returns the event that sent the lane back, if one did."""
    work(steps, lane, command)
    return steps.verify(lane)


def approve(steps, lane, command):
    assert verify(steps, lane, command) is None, lane.returns
    steps.review(lane)


def finish(steps, lane, command):
    """A round that is good enough to land, up to the end of the takeover."""
    approve(steps, lane, command)
    land(steps, lane)


def land(steps, *lanes):
    """Land approved lanes, and clean up."""
    steps.land(*lanes)
    for lane in lanes:
        assert lane.phase == "finished", lane.returns or steps.ws.state.stalls
        steps.clean(lane)
    cleanup.end(steps.ws)


def land_what_can(steps, *lanes):
    """Go through the queue until each lane has landed or gone back. A lane may have to wait for the others' fate."""
    for _ in lanes:
        if queued := [lane for lane in lanes if lane.phase == "approved"]:
            steps.land(*queued)


def gated(steps):
    """The topics of each candidate that was put through the gate."""
    state = steps.ws.state
    gatings = [event for event in state.history if isinstance(event, e.Gating)]
    return [[state.lanes[number].topic for number in gating.lanes] for gating in gatings]


def news_in_next_brief(steps, lane):
    """Begin the second round. Returns what its brief says that the first did not."""
    first_job = next(event.job for event in lane.history if isinstance(event, e.Posted))
    before = Path(first_job.folder, job_files.BRIEF).read_text().splitlines()
    return " ".join(line for line in steps.brief(lane).splitlines() if line not in before)


def ever_in(project, head):
    """Every path in every commit that `head` reaches. A landing brings them all to the target."""
    return set().union(*(files(project, commit) for commit in project.git("rev-list", head).split()))


def subjects(project, commits):
    return project.git("log", "--format=%s", commits).split("\n")


def words_of(raised):
    """The message and the hint of what `pytest.raises` has caught."""
    return f"{raised.value.message} {raised.value.hint}"
