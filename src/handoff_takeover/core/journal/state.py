"""What the journal's events add up to. Pure."""

from collections.abc import Collection
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, field

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Job, first_failure
from handoff_takeover.core.journal.scouts import Scouts
from handoff_takeover.core.journal.worker import OpenJob, Worker
from handoff_takeover.notice import Notice

# These can be recorded for a lane while one of its steps keeps failing, so they do not end its stall.
_NO_PROGRESS = (e.Noted, e.Flaked, e.ConflictPredicted, e.Stalled, e.Called)
# These show that a takeover is at work. Others can be recorded by a run that finds nothing to do.
_WORK = (e.Opened, e.Posted, e.Calling, e.Built, e.Gated, e.Landed, e.Merged, e.Closing, e.Undone)


class Resource(StrEnum):
    """What a step can work on, and stall, besides a topic. These are stored; no topic has a slash in its name."""

    TARGET = "/target"
    AGENTS = "/agents"
    SCOUT = "/scout"
    REMOTE = "/remote"
    SETTINGS = "/settings"


def scout_key(job: str) -> str:
    return f"{Resource.SCOUT}/{job}"


def is_topic(key: str) -> bool:
    return "/" not in key


class UnknownLane(Exception):
    """An event is about a lane that was never opened."""


class State(Struct):
    history: list[e.Event] = []

    # The latest takeover
    began: e.Began = field(default_factory=lambda: e.Began("", ""))
    first: int = 0  # where its events begin in `history`
    ended: bool = True
    still_since: int | None = 0  # where in `history` it ended, or began to wait for the person. None once work goes on
    stretch: int = 0  # where in `history` it last stood still before it went on
    cost: float = 0.0
    was_unconfined: bool = False  # in any of its runs
    stalls: dict[str, Notice] = {}  # by topic or `Resource`
    checkout_changes: e.CheckoutChanged = field(default_factory=lambda: e.CheckoutChanged([], {}))

    # Lanes and jobs
    lanes: dict[int, Lane] = {}
    of_topic: dict[str, list[Lane]] = {}
    latest: dict[str, Lane] = {}  # each topic's newest lane
    unended: dict[str, Lane] = {}  # those of them that may need a step, so that the scheduler skips the past
    predicted_conflicts: dict[tuple[int, int], list[str]] = {}
    scouts: Scouts = field(default_factory=Scouts)
    jobs_posted: int = 0

    # Checks
    checked: dict[str, e.Checked] = {}  # by commit, its latest verdict
    gating: list[int] = []  # the lanes that are in the gate

    # Logs, by topic
    log_updates: dict[str, e.LogUpdate] = {}  # begun, and not ended
    closing: dict[str, str] = {}  # see `Closing`
    committed_logs: dict[str, tuple[str, str]] = {}  # our commit that holds the log, and its name in done/

    @property
    def busy(self) -> bool:
        return bool(self.scouts.workers) or any(lane.live for lane in self.unended.values())

    @property
    def since_last_ending(self) -> list[e.Event]:
        """The latest takeover's events, with what came before its first job: a baseline, or a topic that was closed."""
        for number in reversed(range(self.first)):
            if isinstance(self.history[number], e.Ended):
                return self.history[number:]
        return self.history[:]

    def open_jobs(self) -> list[tuple[Worker, OpenJob]]:
        workers = [*self.scouts.workers.values(), *(lane.worker for lane in self.unended.values())]
        return [(worker, worker.job) for worker in workers if worker.job]

    def lane_with(self, job: Job) -> Lane | None:
        """The lane that has this open job. A scout's has none."""
        return None if job.role == "scout" else self.latest[job.topic]

    def lane_of(self, event: e.Event) -> Lane | None:
        return self.lanes.get(event.lane) if event.lane else None

    def undone_by(self, lane: Lane) -> list[Lane]:
        return [self.lanes[number] for number in lane.opened.undoes]

    def is_current(self, lane: Lane) -> bool:
        """Whether the lane has a part in the latest takeover."""
        return lane.live or lane.began is self.began

    def has_noted(self, key: str) -> bool:
        return any(isinstance(event, e.Noted) and event.key == key for event in self.history[self.first :])

    def apply(self, event: e.Event) -> None:
        if event.lane and not isinstance(event, e.Opened) and event.lane not in self.lanes:
            raise UnknownLane(event.lane)
        self.history.append(event)
        self._apply_to_takeover(event)
        self._apply_to_stretch(event)
        self._apply_to_jobs(event)
        self._apply_to_checks(event)
        self._apply_to_logs(event)
        self.scouts.drop_idle_workers()
        if event.lane:
            self._apply_to_lane(event.lane, event)

    def _apply_to_stretch(self, event: e.Event) -> None:
        if isinstance(event, (e.Ended, e.StoodStill)):
            self.still_since = len(self.history)
        elif self.still_since is not None and isinstance(event, _WORK):
            self.stretch = self.still_since
            self.still_since = None

    def _apply_to_takeover(self, event: e.Event) -> None:
        match event:
            case e.Began():
                self.began = event
                self.first = len(self.history)
                self.ended = False
                self.cost = 0.0
                self.was_unconfined = event.is_unconfined
                self.checkout_changes = e.CheckoutChanged([], {})
            case e.Ended():
                self.ended = True
            case e.Stalled():
                self.stalls[event.key] = event.notice
            case e.Unstalled():
                self.stalls.pop(event.key, None)
            case e.Resumed():
                self.was_unconfined |= event.is_unconfined and not self.ended
                self.stalls = {}
                self.gating = []
            case e.CheckoutChanged():
                known = self.checkout_changes
                self.checkout_changes = e.CheckoutChanged([*known.paths, *event.paths], known.commits | event.commits)
            case e.Relocated(lane=None):
                self._relocate(event)

    def _apply_to_jobs(self, event: e.Event) -> None:
        match event:
            case e.Posted():
                self.jobs_posted += 1
                if not event.lane:
                    self.stalls.pop(Resource.SCOUT, None)
                    self.scouts.workers[event.job.id] = Worker(OpenJob(event.job, event.at))
            case e.Shown():
                for _, job in self.open_jobs():
                    job.shown |= job.posted.id in event.jobs
            case e.Calling():
                self._worker_of(event).begin_call(event)
            case e.Called():
                self._worker_of(event).end_call(event)
                self.cost += event.cost
            case e.Scouted():
                if self.scouts.end_job(event):
                    self._end_stalls([Resource.SCOUT, scout_key(event.job)])
            case e.Read():
                self.scouts.mark_read(event.digests)

    def _apply_to_checks(self, event: e.Event) -> None:
        match event:
            case e.Checked():
                self.checked[event.commit] = event
            case e.Gating():
                self.gating = event.lanes
            case e.Gated():
                self._end_gate(event)
            case e.Landed():  # the target has passed the gate, so it is no longer red
                self.stalls.pop(Resource.TARGET, None)

    def _apply_to_logs(self, event: e.Event) -> None:
        match event:
            case e.LogUpdate():
                self.log_updates[event.topic] = event
            case e.LogUpdateEnded():
                self.log_updates.pop(event.topic, None)
            case e.Closing():
                self.closing = event.names
            case e.Closed():
                self._close(event)
            case e.Undone(lane=int(number)) if event.commit:
                self.committed_logs[self.lanes[number].topic] = event.commit, ""
            case e.Undone(lane=int(number)):
                self.committed_logs.pop(self.lanes[number].topic, None)

    def _apply_to_lane(self, number: int, event: e.Event) -> None:
        if isinstance(event, e.Opened):
            self._open_lane(number, event)
        elif isinstance(event, e.ConflictPredicted):
            self.predicted_conflicts[number, event.other] = event.paths
        lane = self.lanes[number]
        if not isinstance(event, _NO_PROGRESS):
            self.stalls.pop(lane.topic, None)
        lane.apply(event, self.began)
        self._update_unended(lane)

    def _open_lane(self, number: int, event: e.Opened) -> None:
        lane = Lane(
            number=number,
            opened=event,
            began=self.began,
            branch=event.branch,
            worktree=Path(event.worktree),
            base=event.base,
            start=event.start,
            is_behind=event.start != event.base,
        )
        self.lanes[number] = self.latest[event.topic] = lane
        self.of_topic.setdefault(event.topic, []).append(lane)

    def _update_unended(self, lane: Lane) -> None:
        if self.latest[lane.topic] is not lane:
            return
        if lane.has_ended and not lane.worker.call:
            self.unended.pop(lane.topic, None)
        else:
            self.unended[lane.topic] = lane

    def _worker_of(self, event: e.Calling | e.Called) -> Worker:
        if event.lane:
            return self.lanes[event.lane].worker
        return self.scouts.workers.setdefault(event.job, Worker())

    def _relocate(self, event: e.Relocated) -> None:
        self.began.checkout = event.folder
        if event.is_copy:  # those agents work for the original, and are not ours to wait for or to end
            for worker in (*self.scouts.workers.values(), *(lane.worker for lane in self.lanes.values())):
                worker.call = None

    def _end_gate(self, event: e.Gated) -> None:
        self.gating = []
        broken = first_failure(event.ran)
        if not broken:
            self.checked[event.commit] = e.Checked(event.commit, True, commands_id=event.commands_id, ran=event.ran)
        for number in event.lanes:
            landing = self.lanes[number].landing
            if broken:
                landing.failed_commands.add(broken.command)
            else:
                landing.gate = event

    def _close(self, event: e.Closed) -> None:
        for topic, name in self.closing.items():
            if event.commit:
                self.committed_logs[topic] = event.commit, name
            for lane in self.of_topic.get(topic, ()):
                self._close_lane(lane, name)
        self.committed_logs |= event.lost
        self._end_stalls(self.closing)
        self.closing = {}

    def _close_lane(self, lane: Lane, name_in_done: str) -> None:
        if lane.landing.closed_as:  # it belongs to an earlier handoff of the same name
            return
        lane.landing.closed_as = name_in_done
        if lane.phase == "logged":
            lane.phase = "finished"
        self._update_unended(lane)

    def _end_stalls(self, keys: Collection[str]) -> None:
        self.stalls = {key: notice for key, notice in self.stalls.items() if key not in keys}
