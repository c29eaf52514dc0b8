"""What the journal's events add up to. Pure."""

from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Desk, Lane, OpenJob, apply_to_any_lane, apply_to_live_lane
from handoff_takeover.logs.model import Log

MOST_READINGS = 2  # tries of a scout at one text


class Part(StrEnum):
    """What can stall besides a topic. The journal stores these values; no topic has a slash in its name."""

    TARGET = "/target"
    AGENTS = "/agents"
    SCOUT = "/scout"
    REMOTE = "/remote"
    SETTINGS = "/settings"


def scout_key(job: str) -> str:
    return f"{Part.SCOUT}/{job}"


def is_topic(key: str) -> bool:
    return "/" not in key


class Refused(NamedTuple):
    """How often a scout has failed to read a log as it is, and why it last did."""

    digest: str
    times: int
    why: str


class State(Struct):
    began: e.Began = field(default_factory=lambda: e.Began("", ""))  # of the latest takeover
    first: int = 0  # where its events begin in `history`
    ended: bool = True
    cost: float = 0.0
    lanes: dict[int, Lane] = {}
    latest: dict[str, Lane] = {}  # each topic's newest lane
    of_topic: dict[str, list[Lane]] = {}
    unended: dict[str, Lane] = {}  # the newest lanes that may need a step, so that no turn looks at all the past
    scouts: dict[str, Desk] = {}  # by job
    has_read: dict[str, str] = {}  # by topic, the digest of the log that a scout last read
    refusals: dict[str, Refused] = {}
    jobs: int = 0  # how many were ever posted
    checked: dict[str, e.Checked] = {}  # by commit, the last word on it
    gating: list[int] = []
    closing: dict[str, str] = {}
    writing: dict[str, e.Writing] = {}  # by topic
    committed_logs: dict[str, tuple[str, str]] = {}  # by topic: our commit that holds its log, and its name in done/
    checkout_changes: e.CheckoutChanged = field(default_factory=lambda: e.CheckoutChanged([], {}))
    stalls: dict[str, e.Stalled] = {}
    predicted_conflicts: dict[tuple[int, int], list[str]] = {}
    history: list[e.Event] = []

    def open_jobs(self) -> list[tuple[Desk, OpenJob]]:
        return [(desk, desk.job) for desk in (*self.scouts.values(), *self.unended.values()) if desk.job]

    @property
    def busy(self) -> bool:
        return bool(self.scouts) or any(lane.live for lane in self.unended.values())

    @property
    def since_last_ending(self) -> list[e.Event]:
        """The latest takeover's events, with what came before its first job: a baseline, or a topic that was closed."""
        ends = (number for number in reversed(range(self.first)) if isinstance(self.history[number], e.Ended))
        return self.history[next(ends, 0) :]

    def is_current(self, lane: Lane) -> bool:
        return lane.live or lane.began is self.began

    def is_first_contest(self, pair: tuple[int, int]) -> bool:
        """Whether this predicted conflict is in a file that no earlier one of the same takeover is in."""
        began = self.lanes[pair[0]].began
        earlier = takewhile(lambda other: other != pair, self.predicted_conflicts)
        told = {
            path for other in earlier if self.lanes[other[0]].began is began for path in self.predicted_conflicts[other]
        }
        return not told.issuperset(self.predicted_conflicts[pair])

    def has_noted(self, message: str) -> bool:
        return any(isinstance(event, e.Noted) and event.message == message for event in self.history[self.first :])

    def is_read(self, log: Log) -> bool:
        """Whether a scout has nothing to add to this log as it is."""
        return not log.doubts and (log.read or self.has_read.get(log.topic) == log.digest)

    def refused(self, topic: str, digest: str) -> int:
        return last.times if (last := self.refusals.get(topic)) and last.digest == digest else 0

    def rivals(self, lane: Lane) -> list[str]:
        """The topics whose running lanes this one is predicted to conflict with."""
        pairs = [[self.lanes[number] for number in pair] for pair in self.predicted_conflicts if lane.number in pair]
        running = (pair for pair in pairs if all(each.can_still_conflict for each in pair))
        return [each.topic for pair in running for each in pair if each is not lane]

    def lane_of(self, event: e.Event) -> Lane | None:
        return self.lanes.get(event.lane) if event.lane else None

    def desk_of(self, event: e.Calling | e.Called) -> Desk:
        return self.lanes[event.lane] if event.lane else self.scouts.setdefault(event.job, Desk())

    def apply(self, event: e.Event) -> None:
        """Raises KeyError for an event about a lane that was never opened."""
        if event.lane and not isinstance(event, e.Opened) and event.lane not in self.lanes:
            raise KeyError(event.lane)
        self.history.append(event)
        self._apply_to_takeover(event)
        if self.scouts:
            self.scouts = {name: desk for name, desk in self.scouts.items() if desk.job or desk.call}
        if lane := self.lane_of(event):
            lane.history.append(event)
            if not isinstance(event, (e.Noted, e.Flaked, e.ConflictPredicted, e.Stalled, e.Called)):
                self.stalls.pop(lane.topic, None)
            apply_to_any_lane(lane, event)
            if lane.live:  # a step may finish after its lane was abandoned
                lane.began = self.began
                apply_to_live_lane(lane, event)
            self._file(lane)

    def _file(self, lane: Lane) -> None:
        topic = lane.opened.topic
        if self.latest[topic] is lane and lane.cleaned and lane.has_ended and not lane.call:
            self.unended.pop(topic, None)
        elif self.latest[topic] is lane:
            self.unended[topic] = lane

    def _apply_to_takeover(self, event: e.Event) -> None:
        match event:
            case e.Began():
                self.began, self.first, self.ended, self.cost = event, len(self.history), False, 0.0
                self.checkout_changes = e.CheckoutChanged([], {})
            case e.Ended():
                self.ended = True
            case e.Checked():
                self.checked[event.commit] = event
            case e.Opened(lane=int(number)):
                lane = Lane(
                    number=number,
                    opened=event,
                    began=self.began,
                    branch=event.branch,
                    base=event.base,
                    start=event.start,
                    worktree=Path(event.worktree),
                )
                lane.behind = event.start != event.base
                self.lanes[number] = self.latest[event.topic] = lane
                self.of_topic.setdefault(event.topic, []).append(lane)
            case e.Posted():
                self.jobs += 1
                if not event.lane:
                    self.stalls.pop(Part.SCOUT, None)
                    self.scouts[event.job.id] = Desk(job=OpenJob(event.job, event.at))
            case e.Shown():
                for _, job in self.open_jobs():
                    job.shown |= job.posted.id in event.jobs
            case e.Calling():
                desk = self.desk_of(event)
                desk.call, desk.outage = event, None
                desk.calls_builder = bool(desk.job and desk.job.posted.role == "builder")
            case e.Called():
                self._called(event)
            case e.Scouted():
                self._scouted(event)
            case e.Read():
                self._read(event.digests)
            case e.Gating():
                self.gating = event.lanes
            case e.Gated():
                self._gated(event)
            case e.Landed():
                self.stalls.pop(Part.TARGET, None)
            case e.Writing():
                self.writing[event.topic] = event
            case e.Written():
                self.writing.pop(event.topic, None)
            case e.Closing():
                self.closing = event.names
            case e.Closed():
                self._closed(event)
            case e.Undone(lane=int(number)) if event.commit:
                self.committed_logs[self.lanes[number].topic] = event.commit, ""
            case e.Undone(lane=int(number)):
                self.committed_logs.pop(self.lanes[number].topic, None)
            case e.CheckoutChanged():
                known = self.checkout_changes
                self.checkout_changes = e.CheckoutChanged([*known.paths, *event.paths], known.commits | event.commits)
            case e.Relocated(lane=None):
                self.began.checkout = event.folder
                for desk in (*self.scouts.values(), *self.lanes.values()) if event.is_copy else ():
                    desk.call = None
            case e.Stalled():
                self.stalls[event.key] = event
            case e.Unstalled():
                self.stalls.pop(event.key, None)
            case e.Resumed():
                self.stalls, self.gating = {}, []
            case e.ConflictPredicted(lane=int(number)):
                self.predicted_conflicts[number, event.other] = event.paths

    def _gated(self, event: e.Gated) -> None:
        self.gating = []
        if event.is_void:
            return
        if broken := e.failure(event.ran):
            for number in event.lanes:
                self.lanes[number].failed_on.add(broken.command)
            return
        self.checked[event.commit] = e.Checked(event.commit, True, commands_id=event.commands_id)
        for number in event.lanes:
            self.lanes[number].gate = event

    def _scouted(self, event: e.Scouted) -> None:
        self._read(event.read)
        for name, desk in self.scouts.items():
            if desk.job and event.job in ("", name):
                for topic, digest in desk.job.posted.digests.items():
                    if topic in event.refused:
                        self.refusals[topic] = Refused(digest, self.refused(topic, digest) + 1, event.refused[topic])
                    elif event.gave_up or topic in event.unread:
                        self.refusals[topic] = Refused(digest, MOST_READINGS, "")
                desk.job = None
                self.stalls = {
                    key: stall for key, stall in self.stalls.items() if key not in (Part.SCOUT, scout_key(name))
                }

    def _read(self, digests: dict[str, str]) -> None:
        self.has_read |= digests
        self.refusals = {topic: refusal for topic, refusal in self.refusals.items() if topic not in digests}

    def _called(self, event: e.Called) -> None:
        desk = self.desk_of(event)
        calling, job, desk.call = desk.call, desk.job, None
        desk.outage = event if event.waits_until else None
        self.cost += event.cost
        if job and job.posted.id == event.job:
            job.misses += event.missed
        if lane := self.lane_of(event):
            lane.cost += event.cost
            lane.tokens += event.tokens
            # If the service refused a first call, the conversation may not hold the brief, and is not resumed.
            has_read = event.outcome.has_worked or event.outcome.ending in ("finished", "over_budget")
            briefed = calling and (calling.resume or has_read)
            if event.outcome.ending == "forgotten":
                lane.conversation = None
            elif calling and briefed and lane.calls_builder and event.outcome.conversation:
                lane.conversation = calling.agent, event.outcome

    def _closed(self, event: e.Closed) -> None:
        self.committed_logs |= {topic: (event.commit, name) for topic, name in self.closing.items() if event.commit}
        self.committed_logs |= event.lost
        for topic, name in self.closing.items():
            for lane in (lane for lane in self.of_topic.get(topic, ()) if not lane.closed_as):
                lane.closed_as, lane.phase = name, "finished" if lane.phase == "logged" else lane.phase
                self._file(lane)
        self.stalls = {key: stall for key, stall in self.stalls.items() if key not in self.closing}
        self.closing = {}
