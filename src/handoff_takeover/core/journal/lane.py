"""A lane, as its events add up: one topic's branch and worktree, on their way to the target. Pure.

Here and elsewhere, "a reset" means that the user has moved the target back, as `git reset` does, and has not told us.
That can take away a landing, its log or its revert, so a few events lead back to an earlier phase.
"""

from itertools import takewhile
from pathlib import Path

from msgspec import Struct, field

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane_parts import Files, Landing, PullRequest, Review, Work
from handoff_takeover.core.journal.phases import (
    BEFORE_APPROVAL,
    BETWEEN_ROUNDS,
    LANDED,
    LIVE,
    PHASE_AFTER,
    SHOWN_AS,
    STOPPED,
    UNLANDED,
    Phase,
)
from handoff_takeover.core.journal.records import BeforeAndAfter, Grade, Proof
from handoff_takeover.core.journal.worker import Worker
from handoff_takeover.git.paths import paths_of


class Lane(Struct, kw_only=True):
    number: int
    opened: e.Opened
    began: e.Began  # of the latest takeover that it had a part in
    phase: Phase = "opening"
    history: list[e.Event] = []

    branch: str
    worktree: Path
    base: str  # the newest commit of the target that it holds
    start: str  # its commit before its builder's latest round
    head: str = ""  # the commit that was last taken from its builder
    is_behind: bool = False  # the target is to be merged in before the next round
    in_line: e.InLine | None = None  # for `head`
    unjoined: tuple[str, str] | None = None  # its base and its head before a joint that no builder has seen

    returns: list[e.Returned] = []
    failures: int = 0  # the attempts that it has used up
    frees_its_topic: bool = False  # it has stopped, and a new lane may take its topic
    abandoned: e.Abandoned | None = None
    cleaned: e.Cleaned | None = None

    worker: Worker = field(default_factory=Worker)
    files: Files = field(default_factory=Files)
    work: Work = field(default_factory=Work)
    review: Review = field(default_factory=Review)
    landing: Landing = field(default_factory=Landing)
    pull: PullRequest = field(default_factory=PullRequest)

    @property
    def topic(self) -> str:
        return self.opened.topic

    @property
    def live(self) -> bool:
        return self.phase in LIVE

    @property
    def is_undo(self) -> bool:
        """Whether its work is to take earlier landings of its topic back."""
        return bool(self.opened.undoes)

    @property
    def state(self) -> str:
        """The phase as users know it."""
        if self.phase in LANDED:
            return "closed" if self.landing.closed_as else "landed"
        return SHOWN_AS.get(self.phase, self.phase)

    @property
    def changed_paths(self) -> list[str]:
        """As of the last time that its work was verified."""
        return paths_of(self.review.changes)

    @property
    def was_prepared(self) -> bool:
        """Whether its worktree was ever ready for a builder."""
        return any(isinstance(event, e.Prepared) for event in self.history)

    @property
    def has_lost_a_folder(self) -> bool:
        """The first loss costs no attempt. Later ones do, or an agent that deletes its folders is paid for ever."""
        return any(isinstance(event, e.Generated) and event.is_remade for event in self.history)

    @property
    def was_given_up_by_us(self) -> bool:
        """Its log had nothing left for it, or another clone had its topic."""
        return self.phase == "abandoned" and bool(self.abandoned and self.abandoned.why)

    @property
    def awaits_retry(self) -> bool:
        return self.phase in STOPPED and not self.frees_its_topic and not self.landing.closed_as

    @property
    def awaits_cleaning(self) -> bool:
        return self.phase in ("logged", "finished", "undoing", "undone", "abandoned") and not self.cleaned

    @property
    def awaits_release(self) -> bool:
        """Whether it may still hold a claim on the remote that has no work in it."""
        has_only_a_claim = bool(self.opened.claim) and not self.pull.sent
        return self.phase == "abandoned" and has_only_a_claim and not self.pull.is_released

    @property
    def has_ended(self) -> bool:
        """Whether nothing is left to do for it, so that its topic may get a new lane."""
        if not self.cleaned:
            return False
        return not (self.live or self.awaits_retry or self.awaits_release or self.phase == "undoing")

    @property
    def can_be_given_up(self) -> bool:
        """Whether it may go once its log asks for nothing more. Work that is handed in is seen through first."""
        return self.phase in BETWEEN_ROUNDS or self.phase in ("building", "reviewing", "failed")

    @property
    def can_still_conflict(self) -> bool:
        return self.phase in BEFORE_APPROVAL or self.phase == "approved"

    @property
    def clash(self) -> e.Returned | None:
        """Its latest return for a clash with work that has landed, until it has landed itself."""
        if self.phase in UNLANDED:
            for back in reversed(self.returns):
                if back.cause in e.CLASHES:
                    return back
        return None

    @property
    def this_round(self) -> list[e.Event]:
        """What has happened since its builder was last briefed."""
        for index, event in reversed(list(enumerate(self.history))):
            if isinstance(event, e.Posted) and event.job.role == "builder":
                return self.history[index:]
        return self.history[:]

    @property
    def grades(self) -> dict[str, Grade]:
        """Those of the work as it is now. There are none until it is verified."""
        is_unchanged = self.phase == "reviewing" or self.review.approval or self.landing.done
        if not (self.review.verified_head and is_unchanged):
            return {}
        return {todo.id: self.review.proof.todos.get(todo.id, "reviewed") for todo in self.work.claimed}

    @property
    def proof(self) -> Proof:
        """That of the work as it is now. It is empty until that is verified."""
        return self.review.proof if self.grades else Proof()

    @property
    def shows(self) -> list[BeforeAndAfter]:
        """Those of the work as it is now."""
        return self.review.shows if self.grades else []

    @property
    def verdicts(self) -> list[e.Approved | e.Returned]:
        """Those of its reviewers, oldest first."""
        reviews = [event for event in self.history if isinstance(event, (e.Approved, e.Returned))]
        return [event for event in reviews if isinstance(event, e.Approved) or event.cause == "review"]

    def has_flaked_in_this_round(self, command: str) -> bool:
        this_round = takewhile(lambda event: not isinstance(event, e.Returned), reversed(self.history))
        return any(isinstance(event, e.Flaked) and event.command == command for event in this_round)

    @property
    def reasons(self) -> dict[str, str]:
        """Why its old tests may fail, and why it brings no test. Each is empty unless it was said and matters."""
        approval = self.review.approval
        return {
            "old_tests": approval.old_tests if approval else "",
            "no_test": self.work.no_test if "reviewed" in self.grades.values() else "",
        }

    @property
    def results_id(self) -> str:
        """The id of its results entry in the log."""
        sent = self.pull.sent
        commit = sent.work if sent and sent.carries_log else self.landing.merge
        return commit[:12]

    def apply(self, event: e.Event, began: e.Began) -> None:
        """`began` is the takeover under way."""
        self.history.append(event)
        self._apply_in_any_phase(event)
        # A step may finish after its lane was abandoned. What it records must not bring the lane back to life.
        if self.live:
            self.began = began
            self._apply_while_live(event)

    def _apply_in_any_phase(self, event: e.Event) -> None:
        match event:
            case e.Relocated():
                self.worktree = Path(event.folder)
            case e.Cleaned():
                self.cleaned = event
            case e.Landed() if self.phase == "finished":  # a reset took its results away, and left its work
                self.phase = "landed"
                self.landing.closed_as = ""
            case e.Pushed() | e.Submitted() | e.Merged():
                self._follow_pull_request(event)
            case e.Retried():
                self._retry()
            case e.Abandoned():
                self.phase = "abandoned"
                self.worker.job = None
                self.abandoned = event
                self.frees_its_topic = bool(event.why)  # only a lane that the person gave up holds its topic
            case e.Reopened():
                self.landing.reopen()
            case e.Undoing() | e.Undone():
                self._undo(event)

    def _apply_while_live(self, event: e.Event) -> None:
        self.phase = PHASE_AFTER.get(type(event), self.phase)
        match event:
            case e.Posted() if event.job.role == "builder":
                self.phase = "building"
                self.unjoined = None
            case e.Posted():
                self.phase = "reviewing"
            case e.Synced():
                self.base = event.base
                self.branch = event.branch
                self.start = event.head or self.start
                self.is_behind = False
            case e.Committed():
                self.start = self.head = event.head
                self.in_line = None
            case e.InLine():
                self.in_line = event
            case e.Verified():
                self.base = event.base
            case e.Returned():
                self.returns.append(event)
                self.is_behind = event.needs_the_target
                if event.cause == "joint" and not self.unjoined:
                    self.unjoined = self.base, self.head
                if not event.is_free:
                    self.failures += 1
            case e.Submitting():
                self.pull.rounds.append(event)
        self.worker.apply(event)
        self.files.apply(event)
        self.work.apply(event)
        self.review.apply(event, self.base, self.head)
        self.landing.apply(event)

    def _follow_pull_request(self, event: e.Pushed | e.Submitted | e.Merged) -> None:
        match event:
            case e.Pushed():
                self.pull.note_push(event.commit)
            case e.Submitted():
                self.pull.submitted = event
                if self.phase == "submitting":
                    self.phase = "submitted"
                elif self.phase == "committed" and event.is_unchanged:
                    self.phase = "submitted"
                    self.review.approval = [each for each in self.history if isinstance(each, e.Approved)][-1]
            case e.Merged() if self.pull.sent:
                # An earlier round may be what was merged. Taking its head keeps the worktree, with the later work.
                merged = self.pull.sent = self.pull.round_with(event.taken) or self.pull.sent
                self.phase = "finished" if merged.carries_log else "landed"
                self.head = merged.head
                self.worker.job = None
                self.landing.merge = event.commit
                self.landing.done = merged.done
                self.landing.closed_as = merged.closed_as

    def _retry(self) -> None:
        job = self.worker.job
        if self.phase == "failed":
            self.phase = "returned"
            self.failures = 0
            self.is_behind = True
        elif job:  # its reviewer is asked again
            job.misses = job.unexplained = 0
        else:
            self.frees_its_topic = True

    def _undo(self, event: e.Undoing | e.Undone) -> None:
        landing = self.landing
        if isinstance(event, e.Undone):
            self.phase = "undone"
            self.frees_its_topic = False
            landing.reopen()
        elif self.phase == "undone":  # a reset took its revert away, so it is a landed lane again
            self.phase = "finished"
            landing.revert = ""
            landing.closed_as = landing.was_closed_as
        else:
            self.phase = "undoing" if event.revert else "finished"
            landing.revert = event.revert


def return_events(lane: Lane, back: e.Returned, attempts: int) -> list[e.Event]:
    """The events that return a lane to its builder, and that fail it if this uses up its `attempts`."""
    back.lane = lane.number
    # Its builder could not know what would land meanwhile. After that it has been told.
    back.is_forgiven = back.cause == "together" and not any(each.cause == "together" for each in lane.returns)
    if not back.is_free and lane.failures + 1 >= attempts:
        return [back, e.Failed(lane=lane.number)]
    return [back]


def verify_again(lane: Lane) -> e.Event:
    """The event that has a lane's commit checked and reviewed anew, with no round of its builder."""
    return e.Committed(lane.head, lane.files.ignored, lane=lane.number)
