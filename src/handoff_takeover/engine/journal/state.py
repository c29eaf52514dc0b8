"""What the journal's events add up to. Pure. `docs/architecture.md` has a diagram of a lane's phases."""

from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, field

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, TodoResult
from handoff_takeover.engine.journal import events as e
from handoff_takeover.git.repository import Change
from handoff_takeover.logs.model import Log

Phase = Literal[
    "opening", "returned", "building", "built", "committed", "reviewing", "approved", "landing",
    "landed", "logged", "finished", "undoing", "undone", "failed", "abandoned",
]  # fmt: skip
Phases = frozenset[Phase]
BEFORE_APPROVAL: Phases = frozenset({"opening", "returned", "building", "built", "committed", "reviewing"})
QUEUED: Phases = frozenset({"approved", "landing"})
UNLANDED: Phases = BEFORE_APPROVAL | QUEUED
LANDED: Phases = frozenset({"landed", "logged", "finished", "undoing"})
LIVE: Phases = UNLANDED | {"landed", "logged"}  # the runner has more to do for it
STOPPED: Phases = frozenset({"failed", "abandoned", "undone"})  # only `retry` leads on from these
ABANDONABLE: Phases = BEFORE_APPROVAL | {"approved", "failed", "abandoned"}
BETWEEN_ROUNDS: Phases = frozenset({"opening", "returned"})
AT_ITS_HEAD: Phases = frozenset({"committed", "reviewing", "approved"})  # `head` holds all of its work
_PUBLIC: dict[Phase, str] = {
    "opening": "building",
    "returned": "building",
    "built": "verifying",
    "committed": "verifying",
}


MOST_READINGS = 2  # tries of a scout at one text


class Part(StrEnum):
    """What can stall besides a topic. The journal stores these values; no topic has a slash in its name."""

    TARGET = "/target"
    AGENTS = "/agents"
    SCOUT = "/scout"


def scout_key(job: str) -> str:
    return f"{Part.SCOUT}/{job}"


def is_topic(key: str) -> bool:
    return "/" not in key


class OpenJob(Struct):
    posted: e.Job
    since: float
    shown: bool = False
    misses: int = 0  # calls that gave no usable reply
    unexplained: int = 0  # approvals that lacked the reason for failing old tests

    @property
    def awaits_person(self) -> bool:
        """An agent is asked for that reason once more, and then no longer."""
        return self.unexplained > 1


class Desk(Struct, kw_only=True):
    """Where one job at a time is done. Each lane is one, and each scout's job has one."""

    job: OpenJob | None = None
    call: e.Calling | None = None  # an agent program that has not ended


class Refused(NamedTuple):
    """How often a scout has failed to read a log as it is, and why it last did."""

    digest: str
    times: int
    why: str


class Lane(Desk, kw_only=True):
    number: int
    opened: e.Opened
    began: e.Began  # of the latest takeover that it had a part in
    branch: str
    worktree: Path
    base: str  # the newest commit of the target that it holds
    phase: Phase = "opening"
    start: str  # its commit before its builder's latest round
    head: str = ""  # the commit that was last taken from its builder
    committed_at: float = 0.0
    behind: bool = False  # the target is to be merged in before the next round
    conflicts: list[str] = []
    unmarked: dict[str, str] = {}
    attempt: int = 0
    failures: int = 0
    moves: int = 0  # how often, in this round, a commit was added after the review began
    generated: dict[str, str] = {}  # what `setup` and checks made in the worktree, with each file's signature
    ignored: list[str] = []  # what the builder left that git ignores
    todos: dict[str, e.AssignedTodo] = {}
    answers: list[str] = []
    results: dict[str, TodoResult] = {}
    built: e.Built = field(default_factory=lambda: e.Built(BuilderReply()))
    said: dict[str, str] = {}  # the builder's latest learned, needs, risk and untouched
    changes: list[Change] = []
    verified: list[e.CheckResult] = []
    verified_head: str = ""
    proof: e.Proof = field(default_factory=e.Proof)  # of that commit
    no_test: str = ""  # the builder's reason for adding none
    reviewed: str = ""  # the commit that was last given a verdict
    approval: e.Approved | None = None
    returns: list[e.Returned] = []
    gate: e.Gated | None = None
    failed_on: set[str] = set()  # the commands that any candidate with this lane in it has failed
    merge: str = ""  # the commit that lands it
    done: list[str] = []
    closed_as: str = ""  # the topic's name in done/
    was_closed_as: str = ""  # the same, before it was undone
    revert: str = ""
    retried: bool = False  # it has stopped, and a new lane may take its topic
    abandoned: e.Abandoned | None = None
    cleaned: e.Cleaned | None = None
    conversation: tuple[str, Outcome] | None = None  # the builder's program, and its last call
    cost: float = 0.0
    tokens: int = 0
    history: list[e.Event] = []

    @property
    def topic(self) -> str:
        return self.opened.topic

    @property
    def live(self) -> bool:
        return self.phase in LIVE

    @property
    def was_prepared(self) -> bool:
        """Whether its worktree was ever ready for a builder."""
        return any(isinstance(event, e.Prepared) for event in self.history)

    @property
    def has_lost_a_folder(self) -> bool:
        """The first time is nobody's fault. But an agent that deletes its own folders must not be paid for ever."""
        return any(isinstance(event, e.Generated) and event.is_remade for event in self.history)

    @property
    def awaits_retry(self) -> bool:
        return self.phase in STOPPED and not (self.retried or self.closed_as)

    @property
    def awaits_cleaning(self) -> bool:
        return self.phase in ("logged", "finished", "undoing", "undone", "abandoned") and not self.cleaned

    @property
    def has_ended(self) -> bool:
        """Whether nothing is left to do for it, so that its topic may get a new lane."""
        return bool(self.cleaned) and not (self.live or self.awaits_retry or self.phase == "undoing")

    @property
    def can_be_given_up(self) -> bool:
        """Whether it may go once its log asks for nothing more. Work that is handed in is seen through first."""
        return self.phase in BETWEEN_ROUNDS or self.phase in ("building", "reviewing", "failed")

    @property
    def can_still_conflict(self) -> bool:
        return self.phase in BEFORE_APPROVAL or self.phase == "approved"

    @property
    def state(self) -> str:
        """The phase as users know it."""
        if self.phase in LANDED:
            return "closed" if self.closed_as else "landed"
        return _PUBLIC.get(self.phase, self.phase)

    @property
    def claimed(self) -> list[e.AssignedTodo]:
        """The todos that the builder says it has done."""
        return [todo for name, todo in self.todos.items() if name in self.results and not self.is_blocked(name)]

    @property
    def grades(self) -> dict[str, e.Grade]:
        """Those of the work as it is now. There are none until it is verified."""
        is_verified = self.verified_head and (self.phase == "reviewing" or self.approval)
        return {todo.id: self.proof.todos.get(todo.id, "reviewed") for todo in self.claimed} if is_verified else {}

    @property
    def reasons(self) -> dict[str, str]:
        """Why its old tests may fail, and why it brings no test, as far as either was said and matters."""
        no_test = self.no_test if "reviewed" in self.grades.values() else ""
        return {"old_tests": self.approval.old_tests if self.approval else "", "no_test": no_test}

    @property
    def contest(self) -> e.Returned | None:
        """The conflict that it is resolving, until that has landed."""
        conflicts = (back for back in reversed(self.returns) if back.paths)
        return next(conflicts, None) if self.phase in UNLANDED else None

    @property
    def checks(self) -> list[str]:
        return [check for todo in self.claimed for check in todo.checks]

    @property
    def declared(self) -> list[str]:
        return [path for todo in self.todos.values() for path in todo.files]

    @property
    def results_id(self) -> str:
        """The id of its results entry in the log."""
        return self.merge[:12]

    def is_blocked(self, todo: str) -> bool:
        return todo in self.results and self.results[todo].result == "blocked"


class State(Struct):
    began: e.Began = field(default_factory=lambda: e.Began("", ""))  # of the latest takeover
    first: int = 0  # where its events begin in `history`
    ended: bool = True
    cost: float = 0.0
    lanes: dict[int, Lane] = {}
    latest: dict[str, Lane] = {}  # each topic's newest lane
    scouts: dict[str, Desk] = {}  # by job
    has_read: dict[str, str] = {}  # by topic, the digest of the log that a scout last read
    refusals: dict[str, Refused] = {}
    jobs: int = 0  # how many were ever posted
    passed: set[str] = set()
    checked: e.Checked | None = None
    gating: list[int] = []
    closing: dict[str, str] = {}
    committed_logs: dict[str, tuple[str, str]] = {}  # by topic: our commit that holds its log, and its name in done/
    checkout_changes: e.CheckoutChanged = field(default_factory=lambda: e.CheckoutChanged([], {}))
    stalls: dict[str, e.Stalled] = {}
    predicted_conflicts: dict[tuple[int, int], list[str]] = {}
    history: list[e.Event] = []

    def open_jobs(self) -> list[tuple[Desk, OpenJob]]:
        return [(desk, desk.job) for desk in (*self.scouts.values(), *self.latest.values()) if desk.job]

    @property
    def busy(self) -> bool:
        return bool(self.scouts) or any(lane.live for lane in self.latest.values())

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
            if not isinstance(event, (e.Noted, e.ConflictPredicted, e.Stalled, e.Called)):
                self.stalls.pop(lane.topic, None)
            _apply_to_any_lane(lane, event)
            if lane.live:  # a step may finish after its lane was abandoned
                lane.began = self.began
                _apply_to_live_lane(lane, event)

    def _apply_to_takeover(self, event: e.Event) -> None:
        match event:
            case e.Began():
                self.began, self.first, self.ended, self.cost = event, len(self.history), False, 0.0
                self.checkout_changes = e.CheckoutChanged([], {})
            case e.Ended():
                self.ended = True
            case e.Checked():
                self.checked = event
                self.stalls.pop(Part.TARGET, None)
            case e.Passed():
                (self.passed.discard if event.revoked else self.passed.add)(event.key)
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
            case e.Posted():
                self.jobs += 1
                if not event.lane:
                    self.stalls.pop(Part.SCOUT, None)
                    self.scouts[event.job.id] = Desk(job=OpenJob(event.job, event.at))
            case e.Shown():
                for _, job in self.open_jobs():
                    job.shown |= job.posted.id in event.jobs
            case e.Calling():
                self.desk_of(event).call = event
            case e.Called():
                self._called(event)
            case e.Scouted():
                self._scouted(event)
            case e.Read():
                self._read(event.digests)
            case e.Gating():
                self.gating = event.lanes
            case e.Gated():
                self.gating = []
                for number in event.lanes:
                    self.lanes[number].gate = event
                    self.lanes[number].failed_on |= {ran.command for ran in event.ran if ran.status != 0}
            case e.Landed():
                self.checked = None
            case e.Closing():
                self.closing = event.names
            case e.Closed():
                self._closed(event)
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
            case e.Resumed():
                self.stalls, self.gating = {}, []
            case e.ConflictPredicted(lane=int(number)):
                self.predicted_conflicts[number, event.other] = event.paths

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
        self.cost += event.cost
        if job and job.posted.id == event.job:
            job.misses += event.missed
        if lane := self.lane_of(event):
            lane.cost += event.cost
            lane.tokens += event.tokens
            # If the service refused a first call, the conversation may not hold the brief, and is not resumed.
            briefed = calling and (calling.resume or event.outcome.ending in ("finished", "over_budget"))
            if event.outcome.ending == "forgotten":
                lane.conversation = None
            elif calling and briefed and lane.phase == "building" and event.outcome.conversation:
                lane.conversation = calling.agent, event.outcome

    def _closed(self, event: e.Closed) -> None:
        self.committed_logs |= {topic: (event.commit, name) for topic, name in self.closing.items() if event.commit}
        for lane in self.lanes.values():
            if lane.topic in self.closing and not lane.closed_as:
                lane.closed_as = self.closing[lane.topic]
                lane.phase = "finished" if lane.phase == "logged" else lane.phase
        self.stalls = {key: stall for key, stall in self.stalls.items() if key not in self.closing}
        self.closing = {}


def send_back(attempts: int, lane: Lane, back: e.Returned) -> list[e.Event]:
    """The events that return a lane to its builder, or fail it if this uses up its `attempts`."""
    back.lane = lane.number
    is_spent = not back.free and lane.failures + 1 >= attempts
    return [back, e.Failed(lane=lane.number)] if is_spent else [back]


def _apply_to_any_lane(lane: Lane, event: e.Event) -> None:
    match event:
        case e.Relocated():
            lane.worktree = Path(event.folder)
        case e.Landed() if lane.phase == "finished":  # a reset took its results away, and left its work
            lane.phase, lane.closed_as = "landed", ""
        case e.Cleaned():
            lane.cleaned = event
        case e.Retried() if lane.phase == "failed":
            lane.phase, lane.failures, lane.behind = "returned", 0, True
        case e.Retried():
            lane.retried = True
        case e.Abandoned():
            lane.phase, lane.job, lane.abandoned, lane.retried = "abandoned", None, event, bool(event.why)
        case e.Undoing() if lane.phase == "undone":  # a reset took its revert away
            lane.phase, lane.revert, lane.closed_as = "finished", "", lane.was_closed_as
        case e.Undoing():
            lane.phase, lane.revert = "undoing" if event.revert else "finished", event.revert
        case e.Undone():
            lane.phase, lane.closed_as, lane.was_closed_as = "undone", "", lane.closed_as


def _apply_to_live_lane(lane: Lane, event: e.Event) -> None:
    match event:
        case e.Prepared():
            lane.phase, lane.generated = "returned", event.generated
        case e.Generated():
            lane.generated = lane.generated | event.generated
        case e.Synced():
            lane.base, lane.branch, lane.conflicts, lane.behind = event.base, event.branch, event.conflicts, False
            lane.unmarked, lane.start = event.unmarked, event.head or lane.start
        case e.Posted():
            lane.job = OpenJob(event.job, event.at)
            lane.phase = "building" if event.job.role == "builder" else "reviewing"
            if event.job.role == "builder":
                _begin_round(lane, event.job)
        case e.Built():
            _built(lane, event)
        case e.Committed():
            lane.phase, lane.head, lane.ignored, lane.conflicts = "committed", event.head, event.ignored, []
            lane.start, lane.committed_at, lane.job, lane.approval = event.head, event.at, None, None
        case e.Verified():
            lane.base, lane.changes, lane.verified, lane.verified_head = event.base, event.changes, event.ran, lane.head
            lane.proof = event.proof
        case e.Unexplained() if lane.job:
            lane.job.unexplained += 1
        case e.Approved():
            lane.phase, lane.job, lane.approval, lane.reviewed = "approved", None, event, lane.head
        case e.Moved():
            lane.phase, lane.approval, lane.moves = "built", None, lane.moves + 1
        case e.Returned():
            lane.reviewed = lane.head if event.cause == "review" else lane.reviewed
            lane.phase, lane.job, lane.approval = "returned", None, None
            lane.returns.append(event)
            lane.failures += not event.free
            lane.behind = event.merge or event.cause in ("conflict", "together", "rewound", "blocked")
        case e.Failed():
            lane.phase = "failed"
        case e.Landing():
            lane.phase, lane.merge = "landing", event.merge
        case e.Requeued():
            lane.phase, lane.merge = "approved", ""
        case e.Landed():
            lane.phase = "landed"
        case e.Logged():
            lane.phase, lane.done = "logged", event.done


def _begin_round(lane: Lane, job: e.Job) -> None:
    assigned = {todo.id: todo for todo in job.todos}
    same = {
        name for name, todo in lane.todos.items() if name in assigned and assigned[name].fingerprint == todo.fingerprint
    }
    lane.results = {name: result for name, result in lane.results.items() if name in same and not lane.is_blocked(name)}
    lane.todos, lane.answers, lane.attempt, lane.moves = assigned, job.answers, lane.attempt + 1, 0


def _built(lane: Lane, event: e.Built) -> None:
    reply = event.reply
    claims = reply.todos or [TodoResult(name) for name in lane.todos]
    lane.results |= {claim.id: claim for claim in claims if claim.id in lane.todos and not event.malformed}
    lane.said |= {name: said for name in ("learned", "needs", "risk", "untouched") if (said := getattr(reply, name))}
    lane.phase, lane.job, lane.built = "built", None, event
    lane.no_test = reply.no_test or lane.no_test
