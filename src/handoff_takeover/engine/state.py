"""What the journal's events add up to. Pure.

opening -> returned -> building -> built -> committed -> reviewing -> approved -> landing -> landed -> recorded
              ^-------------- any failure, or `failed` when attempts are spent ------/                   -> filed
"""

from typing import Literal

from msgspec import Struct, field

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, TodoResult
from handoff_takeover.engine import events as e
from handoff_takeover.git.repository import Change

# What can stall besides a topic. No topic has a slash in its name.
TARGET, AGENTS, SCOUT = "/target", "/agents", "/scout"

Phase = Literal[
    "opening", "returned", "building", "built", "committed", "reviewing", "approved", "landing",
    "landed", "recorded", "filed", "failed", "abandoned", "undone",
]  # fmt: skip
UNLANDED = ("opening", "returned", "building", "built", "committed", "reviewing", "approved", "landing")
LANDED = ("landed", "recorded", "filed")
_PUBLIC = {"opening": "building", "returned": "building", "built": "verifying", "committed": "verifying"}


class OpenJob(Struct):
    posted: e.Job
    lane: int
    since: float
    shown: bool = False
    misses: int = 0


class Lane(Struct, kw_only=True):
    number: int
    opened: e.Opened
    began: e.Began  # of the latest takeover that it had a part in
    branch: str
    base: str  # the newest commit of the target that it holds
    phase: Phase = "opening"
    head: str = ""
    behind: bool = False  # the target is to be merged in before the next round
    conflicts: list[str] = []
    unmarked: dict[str, str] = {}
    attempt: int = 0
    failures: int = 0
    moves: int = 0
    litter: dict[str, str] = {}  # what setup and checks left in the worktree, with each file's signature
    ignored: list[str] = []
    job: OpenJob | None = None
    tasks: dict[str, e.Task] = {}
    answers: list[str] = []
    results: dict[str, TodoResult] = {}
    built: e.Built = field(default_factory=lambda: e.Built(BuilderReply()))
    said: dict[str, str] = {}  # the builder's latest learned, needs, risk and untouched
    changes: list[Change] = []
    verified: list[e.Ran] = []
    verified_head: str = ""
    reviewed: str = ""  # the commit that was last given a verdict
    approval: e.Approved | None = None
    returns: list[e.Returned] = []
    gate: e.Gated | None = None
    failed_on: set[str] = set()  # the commands that any candidate with this lane in it has failed
    merge: str = ""
    done: list[str] = []
    filed_as: str = ""  # the topic's name in done/
    revert: str = ""
    released: bool = False  # it no longer holds its topic back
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
        return self.phase in UNLANDED or self.phase in ("landed", "recorded")

    @property
    def holds(self) -> bool:
        """Whether its topic must wait for `retry`."""
        return self.phase in ("failed", "abandoned", "undone") and not (self.released or self.filed_as)

    @property
    def state(self) -> str:
        if self.phase in LANDED:
            return "closed" if self.filed_as else "landed"
        return _PUBLIC.get(self.phase, self.phase)

    @property
    def claimed(self) -> list[e.Task]:
        return [task for name, task in self.tasks.items() if name in self.results and not self.is_blocked(name)]

    @property
    def checks(self) -> list[str]:
        return [check for task in self.claimed for check in task.checks]

    @property
    def declared(self) -> list[str]:
        return [path for task in self.tasks.values() for path in task.files]

    @property
    def mark(self) -> str:
        """The id of its results entry."""
        return self.merge[:12]

    def is_blocked(self, todo: str) -> bool:
        return todo in self.results and self.results[todo].result == "blocked"


class State(Struct):
    began: e.Began = field(default_factory=lambda: e.Began("", ""))  # of the latest takeover
    first: int = 0  # where its events begin in `history`
    ended: bool = True
    cost: float = 0.0
    lanes: dict[int, Lane] = {}
    latest: dict[str, Lane] = {}
    scout: OpenJob | None = None
    unread: dict[str, str] = {}  # the digests of the logs that a scout failed to read
    jobs: int = 0
    calls: dict[int, e.Calling] = {}  # by lane, those that have not ended; the scout's is 0
    passed: set[str] = set()
    checked: e.Checked | None = None
    gating: list[int] = []
    filing: dict[str, str] = {}
    stalls: dict[str, e.Stalled] = {}
    foreseen: dict[tuple[int, int], list[str]] = {}
    history: list[e.Event] = []

    def open_jobs(self) -> list[OpenJob]:
        return [job for job in (self.scout, *(lane.job for lane in self.latest.values())) if job]

    @property
    def busy(self) -> bool:
        return bool(self.scout) or any(lane.live for lane in self.latest.values())

    def is_current(self, lane: Lane) -> bool:
        return lane.live or lane.began is self.began

    def job_of(self, lane: int) -> OpenJob | None:
        return self.lanes[lane].job if lane else self.scout

    def apply(self, event: e.Event) -> None:
        self.history.append(event)
        self._apply_to_takeover(event)
        if lane := self.lanes.get(event.lane):
            lane.history.append(event)
            if not isinstance(event, (e.Noted, e.Foreseen, e.Stalled, e.Called)):
                self.stalls.pop(lane.topic, None)
            _apply_to_any_lane(lane, event)
            if lane.live:  # a step may finish after its lane was abandoned
                lane.began = self.began
                _apply_to_live_lane(lane, event)

    def _apply_to_takeover(self, event: e.Event) -> None:
        match event:
            case e.Began():
                self.began, self.first, self.ended, self.cost = event, len(self.history), False, 0.0
            case e.Ended():
                self.ended = True
            case e.Checked():
                self.checked = event
                self.stalls.pop(TARGET, None)
            case e.Passed():
                (self.passed.discard if event.revoked else self.passed.add)(event.key)
            case e.Opened():
                lane = Lane(number=event.lane, opened=event, began=self.began, branch=event.branch, base=event.base)
                lane.behind = event.start != event.base
                self.lanes[event.lane] = self.latest[event.topic] = lane
            case e.Posted():
                self.jobs += 1
                self.scout = self.scout if event.lane else OpenJob(event.job, 0, event.at)
            case e.Shown():
                for job in self.open_jobs():
                    job.shown |= job.posted.id in event.jobs
            case e.Calling():
                self.calls[event.lane] = event
            case e.Called():
                self._called(event)
            case e.Scouted():
                self.unread |= self.scout.posted.digests if self.scout and event.gave_up else {}
                self.scout = None
                self.stalls.pop(SCOUT, None)
            case e.Gating():
                self.gating = event.lanes
            case e.Gated():
                self.gating = []
                for number in event.lanes:
                    self.lanes[number].gate = event
                    self.lanes[number].failed_on |= {ran.command for ran in event.ran if ran.status != 0}
            case e.Landed():
                self.checked = e.Checked(self.lanes[event.lane].merge, True, at=event.at)
            case e.Filing():
                self.filing = event.names
            case e.Filed():
                self._filed()
            case e.Stalled():
                self.stalls[event.key] = event
            case e.Resumed():
                self.stalls, self.gating = {}, []
            case e.Foreseen():
                self.foreseen[event.lane, event.other] = event.paths

    def _called(self, event: e.Called) -> None:
        calling, job = self.calls.pop(event.lane, None), self.job_of(event.lane)
        self.cost += event.cost
        if job and job.posted.id == event.job:
            job.misses += event.missed
        if lane := self.lanes.get(event.lane):
            lane.cost += event.cost
            lane.tokens += event.tokens
            # A first call that was turned away may not have kept its brief.
            briefed = calling and (calling.resume or event.outcome.ending in ("finished", "over_budget"))
            if event.outcome.ending == "forgotten":
                lane.conversation = None
            elif calling and briefed and lane.phase == "building" and event.outcome.conversation:
                lane.conversation = calling.agent, event.outcome

    def _filed(self) -> None:
        for lane in self.lanes.values():
            if lane.topic in self.filing and not lane.filed_as:
                lane.filed_as = self.filing[lane.topic]
                lane.phase = "filed" if lane.phase == "recorded" else lane.phase
        self.stalls = {key: stall for key, stall in self.stalls.items() if key not in self.filing}
        self.filing = {}


def _apply_to_any_lane(lane: Lane, event: e.Event) -> None:
    match event:
        case e.Cleaned():
            lane.cleaned = event
        case e.Retried() if lane.phase == "failed":
            lane.phase, lane.failures, lane.behind = "returned", 0, True
        case e.Retried():
            lane.released = True
        case e.Abandoned():
            lane.phase, lane.job, lane.abandoned, lane.released = "abandoned", None, event, bool(event.why)
        case e.Undoing():
            lane.revert = event.revert
        case e.Undone():
            lane.phase, lane.filed_as = "undone", ""


def _apply_to_live_lane(lane: Lane, event: e.Event) -> None:
    match event:
        case e.Prepared():
            lane.phase, lane.litter = "returned", event.litter
        case e.Littered():
            lane.litter = lane.litter | event.litter
        case e.Synced():
            lane.base, lane.branch, lane.conflicts, lane.behind = event.base, event.branch, event.conflicts, False
            lane.unmarked = event.unmarked
        case e.Posted():
            lane.job = OpenJob(event.job, lane.number, event.at)
            lane.phase = "building" if event.job.role == "builder" else "reviewing"
            if event.job.role == "builder":
                _begin_round(lane, event.job)
        case e.Built():
            _built(lane, event)
        case e.Committed():
            lane.phase, lane.head, lane.ignored, lane.conflicts = "committed", event.head, event.ignored, []
        case e.Verified():
            lane.base, lane.changes, lane.verified, lane.verified_head = event.base, event.changes, event.ran, lane.head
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
        case e.Recorded():
            lane.phase, lane.done = "recorded", event.done


def _begin_round(lane: Lane, job: e.Job) -> None:
    tasks = {task.id: task for task in job.tasks}
    same = {name for name, task in lane.tasks.items() if name in tasks and tasks[name].fingerprint == task.fingerprint}
    lane.results = {name: result for name, result in lane.results.items() if name in same and not lane.is_blocked(name)}
    lane.tasks, lane.answers, lane.attempt, lane.moves = tasks, job.answers, lane.attempt + 1, 0


def _built(lane: Lane, event: e.Built) -> None:
    reply = event.reply
    claims = reply.todos or [TodoResult(name) for name in lane.tasks]
    lane.results |= {claim.id: claim for claim in claims if claim.id in lane.tasks and not event.malformed}
    lane.said |= {name: said for name in ("learned", "needs", "risk", "untouched") if (said := getattr(reply, name))}
    lane.phase, lane.job, lane.built = "built", None, event
