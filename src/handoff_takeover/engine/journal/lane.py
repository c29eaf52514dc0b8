"""A lane, as its events add up. Pure. `docs/architecture.md` has a diagram of its phases."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, TodoResult, noticed_in
from handoff_takeover.engine.journal import events as e
from handoff_takeover.git.repository import Change

Phase = Literal[
    "opening", "returned", "building", "built", "committed", "reviewing", "approved", "landing",
    "submitting", "submitted",
    "landed", "logged", "finished", "undoing", "undone", "failed", "abandoned",
]  # fmt: skip
Phases = frozenset[Phase]
BEFORE_APPROVAL: Phases = frozenset({"opening", "returned", "building", "built", "committed", "reviewing"})
QUEUED: Phases = frozenset({"approved", "landing"})
UNLANDED: Phases = BEFORE_APPROVAL | QUEUED
LANDED: Phases = frozenset({"landed", "logged", "finished", "undoing"})
LIVE: Phases = UNLANDED | {"submitting", "submitted", "landed", "logged"}  # the runner has more to do for it
STOPPED: Phases = frozenset({"failed", "abandoned", "undone"})  # only `retry` leads on from these
ABANDONABLE: Phases = BEFORE_APPROVAL | {"approved", "submitting", "submitted", "failed", "abandoned"}
BETWEEN_ROUNDS: Phases = frozenset({"opening", "returned"})
AT_ITS_HEAD: Phases = frozenset({"committed", "reviewing", "approved"})  # `head` holds all of its work
_PUBLIC: dict[Phase, str] = {
    "opening": "building",
    "returned": "building",
    "built": "verifying",
    "committed": "verifying",
    "submitting": "landing",
}
MOST_MISSES = 2


class OpenJob(Struct):
    posted: e.Job
    since: float
    shown: bool = False
    misses: int = 0  # calls that gave no usable reply
    unexplained: int = 0  # approvals that lacked the reason for failing old tests

    @property
    def awaits_person(self) -> bool:
        """A reviewer is asked once more for its verdict or for that reason, and then no longer."""
        return self.posted.for_person or self.misses >= MOST_MISSES or self.unexplained >= MOST_MISSES


class Desk(Struct, kw_only=True):
    """Where one job at a time is done. Each lane is one, and each scout's job has one."""

    job: OpenJob | None = None
    call: e.Calling | None = None  # an agent program that has not ended
    calls_builder: bool = False  # kept apart from the job, which `tell` can take away in the middle of the call
    outage: e.Called | None = None  # the last call, if the run is waiting for its service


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
    behind: bool = False  # the target is to be merged in before the next round
    conflicts: list[str] = []
    unmarked: dict[str, str] = {}
    attempt: int = 0
    failures: int = 0
    moves: int = 0  # how often, in this round, a commit was added after the review began
    generated: dict[str, str] = {}  # what `setup` made in the worktree, with each file's signature
    ignored: list[str] = []  # what the builder left that git ignores
    todos: dict[str, e.AssignedTodo] = {}
    answers: list[str] = []
    decided: dict[str, str] | None = None  # see `Job.decided`
    results: dict[str, TodoResult] = {}
    built: e.Built = field(default_factory=lambda: e.Built(BuilderReply()))
    said: dict[str, str] = {}  # the builder's latest learned, needs, risk and untouched
    noticed: list[str] = []  # outside its todos, by its builder and its reviewers, in any round
    changes: list[Change] = []
    verified: list[e.CheckResult] = []
    verified_head: str = ""
    proof: e.Proof = field(default_factory=e.Proof)  # of that commit
    no_test: str = ""  # the builder's reason for adding none
    reviewed: str = ""  # the commit that was last given a verdict
    approval: e.Approved | None = None
    returns: list[e.Returned] = []
    gate: e.Gated | None = None  # the latest that it passed
    failed_on: set[str] = set()  # the commands that any candidate with this lane in it has failed
    merge: str = ""  # the commit that lands it
    pushed: str | None = None  # see `Pushed`; None until its topic is claimed
    submitting: e.Submitting | None = None
    sent: e.Submitting | None = None  # the latest that has reached the remote
    pull: e.Submitted | None = None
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
    def awaits_release(self) -> bool:
        """Whether it may still hold a claim that has no work in it."""
        return self.phase == "abandoned" and bool(self.opened.claim) and not self.sent and self.pushed != ""

    @property
    def url(self) -> str:
        return self.pull.url if self.pull else ""

    @property
    def has_ended(self) -> bool:
        """Whether nothing is left to do for it, so that its topic may get a new lane."""
        return bool(self.cleaned) and not (
            self.live or self.awaits_retry or self.awaits_release or self.phase == "undoing"
        )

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
        is_verified = self.verified_head and (self.phase == "reviewing" or self.approval or self.done)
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
        return (self.sent.work if self.sent and self.sent.carries_log else self.merge)[:12]

    def is_blocked(self, todo: str) -> bool:
        return todo in self.results and self.results[todo].result == "blocked"


def send_back(attempts: int, lane: Lane, back: e.Returned) -> list[e.Event]:
    """The events that return a lane to its builder, or fail it if this uses up its `attempts`."""
    back.lane = lane.number
    is_spent = not back.free and lane.failures + 1 >= attempts
    return [back, e.Failed(lane=lane.number)] if is_spent else [back]


def apply_to_any_lane(lane: Lane, event: e.Event) -> None:
    match event:
        case e.Relocated():
            lane.worktree = Path(event.folder)
        case e.Landed() if lane.phase == "finished":  # a reset took its results away, and left its work
            lane.phase, lane.closed_as = "landed", ""
        case e.Pushed():
            lane.pushed = event.commit
            lane.sent = lane.submitting if lane.submitting and lane.submitting.commit == event.commit else lane.sent
        case e.Submitted():
            lane.pull, lane.phase = event, "submitted" if lane.phase == "submitting" else lane.phase
        case e.Merged() if lane.sent:  # later rounds are not in it, so their worktree is kept
            rounds = (each for each in lane.history if isinstance(each, e.Submitting))
            lane.sent = sent = next((each for each in rounds if each.commit == event.taken), lane.sent)
            lane.merge, lane.head, lane.job = event.commit, sent.head, None
            lane.phase, lane.done, lane.closed_as = (
                "finished" if sent.carries_log else "landed",
                sent.done,
                sent.closed_as,
            )
        case e.Cleaned():
            lane.cleaned = event
        case e.Retried() if lane.phase == "failed":
            lane.phase, lane.failures, lane.behind = "returned", 0, True
        case e.Retried() if lane.job:
            lane.job.misses = lane.job.unexplained = 0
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


def apply_to_live_lane(lane: Lane, event: e.Event) -> None:
    if isinstance(event, (e.Built, e.Approved, e.Unexplained, e.Returned)):
        noticed = noticed_in(event.reply) if isinstance(event, e.Built) else event.noticed
        lane.noticed = list(dict.fromkeys([*lane.noticed, *noticed]))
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
            lane.start, lane.job, lane.approval = event.head, None, None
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
        case e.Submitting():
            lane.phase, lane.submitting = "submitting", event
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
    lane.decided = job.decided


def _built(lane: Lane, event: e.Built) -> None:
    reply = event.reply
    claims = reply.todos or [TodoResult(name) for name in lane.todos]
    lane.results |= {claim.id: claim for claim in claims if claim.id in lane.todos and not event.malformed}
    lane.said |= {name: said for name in ("learned", "needs", "risk", "untouched") if (said := getattr(reply, name))}
    lane.phase, lane.job, lane.built = "built", None, event
    lane.no_test = reply.no_test or lane.no_test
