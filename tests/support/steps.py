"""A takeover whose steps a test takes one at a time, in its own process, with real git. The test is the agent.

    lane = steps.start("a")
    assert steps.take(lane, "echo done > a.txt") is None

A builder's `work` is a shell command, or a table of files as for `write`.

A whole takeover starts over a hundred processes, so a test of one rule takes only the steps that lead up to it.
"""

import subprocess
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import msgspec

from handoff_takeover import wiring
from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import targets
from handoff_takeover.core import confinement, consent
from handoff_takeover.core.checks import baseline
from handoff_takeover.core.jobs import builder_job, calls, job_files, replies, verify
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.landing import queue
from handoff_takeover.core.lanes import cleanup, opening, worktree
from handoff_takeover.core.takeover import Options
from handoff_takeover.git import repository
from support.library import status_of, workspace


class Steps(ExitStack):
    """The config is read, and the run lock taken, at the first step. Call `release` before running a command."""

    def __init__(self, project):
        super().__init__()
        self.project = project
        self.options = Options()

    @cached_property
    def takeover(self):
        if not (self.project.root / "handoff.toml").exists():
            self.project.configure(None)
        ws = workspace(self.project)
        if self.project.opened:
            ws.consent.grant(confinement.openings(ws.config))
        return self.enter_context(wiring.hold(ws, targets.require(ws, self.options.target), {}, self.options))

    @property
    def ws(self):
        return self.takeover.ws

    def release(self):
        """As at the end of a command. The next step reads the config and the journal anew, so use `lane` again."""
        self.close()
        vars(self).pop("takeover", None)

    def lane(self, topic="a"):
        return self.ws.journal.refresh().latest[topic]

    def open(self, topic="a"):
        """A lane with its worktree ready. A topic that has no log gets the default one."""
        if not (self.project.root / f"docs/handoffs/{topic}").exists() and not self.ws.handoffs.get(topic):
            self.project.log(topic)
        self.ws.consent.grant(consent.in_log(self.ws.handoffs.require(topic)))
        opening.open_lane(self.takeover, topic)
        worktree.prepare(self.takeover, self.lane(topic))
        return self.lane(topic)

    def brief(self, lane):
        """Begin a round, and return the builder's brief."""
        builder_job.post(self.takeover, lane, self.ws.planner.plan())
        return self.brief_of(lane)

    def brief_of(self, lane):
        """That of its open job. Empty if it has none."""
        job = lane.worker.job
        return Path(job.posted.folder, job_files.BRIEF).read_text() if job else ""

    def start(self, topic="a"):
        """A lane whose builder is at work."""
        lane = self.open(topic)
        self.brief(lane)
        return lane

    def work(self, lane, work):
        """Be the builder for a round, which begins now if the lane was sent back."""
        if lane.phase == "returned":
            self.brief(lane)
        if isinstance(work, str):
            sh(lane, work)
        else:
            write(lane, work)

    def call(self, lane, agent="scripted"):
        """Have that program do the lane's open job."""
        self.takeover.agents = {"builder": agent, "reviewer": agent}
        calls.call(self.takeover, lane.worker, lane)

    def hand_in(self, lane, work=None, reply=None):
        """Do the work, if any is given, and then as `takeover submit` does. With no reply, every todo is claimed."""
        if work is not None:
            self.work(lane, work)
        if lane.phase == "building":
            data = b"" if reply is None else msgspec.json.encode(reply)
            self.takeover.record(e.Built(replies.builder_reply(lane.worker.job.posted, data), lane=lane.number))

    def take(self, lane, work=None, reply=None):
        """Hand the work in, and have it committed. Returns the event that sent the lane back, if one did."""
        self.hand_in(lane, work, reply)
        if back := verify.take_work(self.takeover, lane, self.takeover.tip()):
            self.takeover.send_back(lane, back)
        return back

    def verify(self, lane, work=None, reply=None):
        """Hand the work in, and take it up to its review. Returns the event that sent the lane back, if one did."""
        self.hand_in(lane, work, reply)
        verify.verify(self.takeover, lane)
        return None if lane.phase == "reviewing" else lane.returns[-1]

    def review(self, lane, verdict="approve", **fields):
        reply = ReviewerReply(verdict, **fields)
        self.takeover.record(*replies.verdict_events(self.ws.config, lane, reply, "scripted"))

    def approve(self, lane, work=None, reply=None):
        """Hand the work in, and take it through its checks and its review."""
        assert self.verify(lane, work, reply) is None, lane.returns
        self.review(lane)

    def land(self, *lanes):
        """Put them through the queue and the gate, once."""
        queue.land(self.takeover, list(lanes))

    def land_all(self, *lanes):
        """As the scheduler does, go through the queue until each has landed or gone back. By default, all in it."""
        lanes = lanes or self.ws.journal.lanes_in({"approved"})
        for _ in range(5):
            if queued := [lane for lane in lanes if lane.phase == "approved"]:
                self.land(*queued)

    def clean(self, lane):
        cleanup.clean(self.ws, lane)

    def end(self):
        """End the takeover, unless a lane is live."""
        cleanup.end(self.ws)

    def review_and_land(self, lane, **fields):
        self.review(lane, **fields)
        self.land(lane)

    def land_and_clean(self, *lanes):
        """Each of them must land."""
        self.land(*lanes)
        for lane in lanes:
            assert lane.phase == "finished", lane.returns or self.ws.state.stalls
            self.clean(lane)

    def land_and_end(self, *lanes):
        self.land_and_clean(*lanes)
        self.end()

    def finish(self, lane, work=None, reply=None):
        """A round that is good enough to land, up to the end of the takeover."""
        self.approve(lane, work, reply)
        self.land_and_end(lane)

    def run_baseline(self):
        baseline.run(self.takeover, self.takeover.tip())

    def assume_green(self):
        """Record what a baseline that passes would, without the time that it takes."""
        ran = [CheckResult(self.ws.config.checks.test or "")]
        self.takeover.record(e.Checked(self.takeover.tip(), True, "", self.ws.health.commands_id, ran))

    # A new lane that has come so far, with `files` or else `<topic>.txt`

    def built(self, topic="a", files=None):
        """Its builder has written the files, and has not handed them in."""
        lane = self.start(topic)
        write(lane, {f"{topic}.txt": "done\n"} if files is None else files)
        return lane

    def in_review(self, topic="a", files=None, reply=None):
        lane = self.built(topic, files)
        assert self.verify(lane, reply=reply) is None, lane.returns
        return lane

    def approved(self, topic="a", files=None):
        """It is in the queue. Its work is taken, and neither tested nor graded."""
        lane = self.built(topic, files)
        assert self.take(lane) is None, lane.returns
        changes = repository.changes(self.ws.git, lane.base, lane.head)
        self.takeover.record(e.Verified(lane.base, changes, [], lane=lane.number))
        self.review(lane)
        return lane

    def landed(self, topic="a", files=None):
        """It has landed, and is cleaned up."""
        lane = self.approved(topic, files)
        self.land_and_clean(lane)
        return lane

    # What came of it

    def status(self):
        """What `takeover status --json` would print."""
        return status_of(self.ws)

    def gated(self):
        """The topics of each candidate that was put through the gate."""
        state = self.ws.state
        gatings = [event for event in state.history if isinstance(event, e.Gating)]
        return [[state.lanes[number].topic for number in gating.lanes] for gating in gatings]

    def news_in_next_brief(self, lane):
        """Begin the second round. Returns what its brief says that the first did not."""
        first_job = next(event.job for event in lane.history if isinstance(event, e.Posted))
        before = Path(first_job.folder, job_files.BRIEF).read_text().splitlines()
        return " ".join(line for line in self.brief(lane).splitlines() if line not in before)


def write(lane, files):
    """Write each file into the lane's worktree, as text or bytes. None deletes it."""
    for name, content in files.items():
        path = lane.worktree / name
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def sh(lane, command):
    done = subprocess.run(["sh", "-c", command], cwd=lane.worktree, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
