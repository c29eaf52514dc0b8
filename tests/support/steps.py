"""A takeover whose steps a test takes one at a time, in its own process, with real git. The test is the agent.

    lane = steps.start("a")
    (lane.worktree / "a.txt").write_text("done")
    assert steps.take(lane) is None

A whole takeover starts over a hundred processes, so a test of one rule takes only the steps that lead up to it.
"""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import msgspec

from handoff_takeover import wiring
from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import targets
from handoff_takeover.core import consent
from handoff_takeover.core.jobs import builder_job, job_files, replies, verify
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.landing import queue
from handoff_takeover.core.lanes import cleanup, opening, worktree
from handoff_takeover.core.takeover import Options
from handoff_takeover.git import repository
from handoff_takeover.report import status
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.views import documents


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
        ws = wiring.open_workspace(self.project.root)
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
        consent.Consent(self.ws.home).grant(consent.in_log(self.ws.handoffs.require(topic)))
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

    def hand_in(self, lane, reply=None):
        """As `takeover submit` does. With no reply, the builder claims every todo."""
        if lane.phase == "building":
            data = b"" if reply is None else msgspec.json.encode(reply)
            self.takeover.record(e.Built(replies.builder_reply(lane.worker.job.posted, data), lane=lane.number))

    def take(self, lane, reply=None):
        """Hand the work in, and have it committed. Returns the event that sent the lane back, if one did."""
        self.hand_in(lane, reply)
        if back := verify.take_work(self.takeover, lane, self.takeover.tip()):
            self.takeover.send_back(lane, back)
        return back

    def verify(self, lane, reply=None):
        """Hand the work in, and take it up to its review. Returns the event that sent the lane back, if one did."""
        self.hand_in(lane, reply)
        verify.verify(self.takeover, lane)
        return None if lane.phase == "reviewing" else lane.returns[-1]

    def review(self, lane, verdict="approve", **fields):
        reply = ReviewerReply(verdict, **fields)
        self.takeover.record(*replies.verdict_events(self.ws.config, lane, reply, "scripted"))

    def approved(self, topic="a", files=None):
        """A lane in the queue, with `files` or else `<topic>.txt`. Its work is taken, and neither tested nor graded."""
        lane = self.start(topic)
        write(lane, {f"{topic}.txt": "done\n"} if files is None else files)
        assert self.take(lane) is None, lane.returns
        changes = repository.changes(self.ws.git, lane.base, lane.head)
        self.takeover.record(e.Verified(lane.base, changes, [], lane=lane.number))
        self.review(lane)
        return lane

    def land(self, *lanes):
        """Put them through the queue and the gate."""
        queue.land(self.takeover, list(lanes))

    def clean(self, lane):
        cleanup.clean(self.ws, lane)

    def landed(self, topic="a", files=None):
        """A lane that has landed, and is cleaned up."""
        lane = self.approved(topic, files)
        self.land(lane)
        assert lane.phase == "finished", lane.returns or self.ws.state.stalls
        self.clean(lane)
        return lane

    def status(self):
        """What `takeover status --json` would print."""
        found = status.gather(self.ws, warnings=list(about_repository(self.ws)))
        return msgspec.json.decode(documents.encode(documents.status(found)))


def write(lane, files):
    """Write each file into the lane's worktree, as text or bytes. None deletes it."""
    for name, content in files.items():
        path = lane.worktree / name
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
