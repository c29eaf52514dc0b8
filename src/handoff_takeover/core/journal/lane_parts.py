"""The parts of a lane, one for each stage of its life. Each adds up the events that concern it. Pure."""

from msgspec import Struct, field

from handoff_takeover.agents.replies import BuilderReply, TodoResult, noticed_in
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import AssignedTodo, BeforeAndAfter, CheckResult, Job, Proof
from handoff_takeover.git.repository import Change
from handoff_takeover.notice import Notice

_SAID = ("learned", "needs", "risk", "untouched")


class Files(Struct):
    """What its worktree holds besides finished work."""

    generated: dict[str, str] = {}  # what `setup` made: see `lanes/leftovers.py`
    ignored: list[str] = []  # what the builder left that git ignores
    conflicts: list[str] = []  # left by the latest merge of the target
    unmarked: dict[str, str] = {}  # see `Synced`
    joints: list[str] = []  # as in `Synced`, until a reviewer has seen them
    overtaken: dict[str, list[str]] = {}  # as in `Synced`, until the work is approved

    def apply(self, event: e.Event) -> None:
        match event:
            case e.Prepared():
                self.generated = event.generated
            case e.Generated():
                self.generated = self.generated | event.generated
            case e.Synced():
                self.conflicts = event.conflicts
                self.unmarked = event.unmarked
                self.joints = self.joints + event.joints
                self.overtaken = self.overtaken | event.overtaken
            case e.Approved():
                self.joints = []
                self.overtaken = {}
            case e.Returned(cause="review"):
                self.joints = []
            case e.Committed():
                self.conflicts = []
                self.ignored = event.ignored


class Work(Struct):
    """What its builder was given, and what that builder says it did."""

    round: int = 0  # how many briefs its builder has had
    todos: dict[str, AssignedTodo] = {}
    answers: list[str] = []  # see `Job`
    decided: dict[str, str] | None = None  # see `Job`
    unheard: e.Posted | None = None  # its latest brief, until a builder has worked from that to the end
    results: dict[str, TodoResult] = {}  # by todo
    built: e.Built = field(default_factory=lambda: e.Built(BuilderReply()))  # the latest reply
    said: dict[str, str] = {}  # the latest of each field in `_SAID`, from any round
    said_in: dict[str, int] = {}  # the round in which each was said
    no_test: str = ""  # the builder's reason for adding none
    noticed: list[str] = []  # outside its todos, by its builder and its reviewers, in any round
    is_for_checks: bool = False  # see `Returned`

    @property
    def claimed(self) -> list[AssignedTodo]:
        """The todos that the builder says it has done."""
        return [todo for todo in self.todos.values() if todo.id in self.results and not self.is_blocked(todo.id)]

    @property
    def needing_no_change(self) -> list[AssignedTodo]:
        """As the builder says."""
        return [todo for todo in self.claimed if self.results[todo.id].result == "no_change"]

    @property
    def claimed_ids(self) -> set[str]:
        return {todo.id for todo in self.claimed}

    @property
    def checks(self) -> list[str]:
        return [check for todo in self.claimed for check in todo.checks]

    @property
    def declared(self) -> list[str]:
        """The files and globs that its todos name."""
        return [path for todo in self.todos.values() for path in todo.files]

    def is_blocked(self, todo: str) -> bool:
        return todo in self.results and self.results[todo].result == "blocked"

    def apply(self, event: e.Event) -> None:
        match event:
            case e.Posted() if event.job.role == "builder":
                self._begin_round(event.job)
                self.unheard = event
            case e.Built():
                self._take_reply(event)
                self._add_noticed(noticed_in(event.reply))
            case e.Returned():
                self.is_for_checks = event.is_for_checks
                self._add_noticed(event.noticed)
            case e.Approved() | e.Unexplained():
                self._add_noticed(event.noticed)

    def _begin_round(self, job: Job) -> None:
        """A claim from an earlier round stands only for a todo that still asks for the same."""
        asked = {todo.id: todo.fingerprint for todo in job.todos}
        self.results = {
            todo.id: self.results[todo.id] for todo in self.claimed if asked.get(todo.id) == todo.fingerprint
        }
        self.todos = {todo.id: todo for todo in job.todos}
        self.answers = job.answers
        self.decided = job.decided
        self.round += 1

    def _take_reply(self, event: e.Built) -> None:
        reply = event.reply
        self.built = event
        if event.has_crashed:
            return
        self.unheard = None
        self.no_test = reply.no_test or self.no_test
        said = {name: getattr(reply, name) for name in _SAID if getattr(reply, name)}
        self.said |= said
        self.said_in |= dict.fromkeys(said, self.round)
        if not event.malformed:
            # A reply that names no todo claims them all.
            claims = reply.todos or map(TodoResult, self.todos)
            # A todo stays done if its builder cannot mend a check on the pull request. That check goes to the person.
            standing = self.claimed_ids if self.is_for_checks else set()
            self.results |= {claim.id: claim for claim in claims if claim.id in self.todos.keys() - standing}

    def _add_noticed(self, noticed: list[str]) -> None:
        self.noticed = list(dict.fromkeys([*self.noticed, *noticed]))


class Review(Struct):
    """What we found when we checked its work, and what its reviewer made of it."""

    changes: list[Change] = []
    ran: list[CheckResult] = []
    proof: Proof = field(default_factory=Proof)
    verified_head: str = ""  # the commit that those three are about
    target: str = ""  # see `Verified`
    taken_numbers: dict[str, str] = {}  # the same
    shows: list[BeforeAndAfter] = []  # the same
    judged_head: str = ""  # the commit that was last given a verdict
    judged_base: str = ""  # the lane's base at that time
    approval: e.Approved | None = None
    is_accepted: bool = False  # see `Accepted`. It holds until somebody works on the lane again
    late_commits: int = 0  # how often, in this round, a commit was added after the review began

    def apply(self, event: e.Event, base: str, head: str) -> None:
        match event:
            case e.Posted() if event.job.role == "builder":
                self.late_commits = 0
                self.is_accepted = False
            case e.Verified():
                self.changes = event.changes
                self.ran = event.ran
                self.proof = event.proof
                self.verified_head = head
                self.target = event.target or event.base
                self.taken_numbers = event.taken_numbers
                self.shows = event.shows
            case e.Approved():
                self.approval = event
                self.judged_head = head
                self.judged_base = base
            case e.Accepted():
                self.is_accepted = True
            case e.Moved():
                self.approval = None
                self.is_accepted = False
                self.late_commits += 1
            case e.Returned(cause="review"):
                self.approval = None
                self.judged_head = head
                self.judged_base = base
            case e.Returned() | e.Committed():
                self.approval = None


class Landing(Struct):
    """Its way through the gate, onto the target and into `done/`."""

    gate: e.Gated | None = None  # the latest that it passed
    failed_commands: set[str] = set()  # those that any candidate with this lane in it has failed
    merge: str = ""  # the commit that lands it
    done: list[str] = []  # the todos that its landing has ticked
    closed_as: str = ""  # the topic's name in done/
    was_closed_as: str = ""  # the same, before it was undone
    revert: str = ""  # the commit that undoes it

    def reopen(self) -> None:
        self.was_closed_as = self.closed_as or self.was_closed_as
        self.closed_as = ""

    def apply(self, event: e.Event) -> None:
        match event:
            case e.Landing():
                self.merge = event.merge
            case e.Requeued():
                self.merge = ""
            case e.Logged():
                self.done = event.done


class PullRequest(Struct):
    """Its branch on the remote. It stays empty where work lands on the local target."""

    pushed: str | None = None  # see `Pushed`; None until its topic is claimed
    rounds: list[e.Submitting] = []  # all that was to be pushed, oldest first
    sent: e.Submitting | None = None  # the latest of those that has reached the remote
    submitted: e.Submitted | None = None

    @property
    def submitting(self) -> e.Submitting | None:
        return self.rounds[-1] if self.rounds else None

    @property
    def is_released(self) -> bool:
        """Whether we have given its branch on the remote up."""
        return self.pushed == ""

    @property
    def url(self) -> str:
        return self.submitted.url if self.submitted else ""

    @property
    def need(self) -> Notice | None:
        return self.submitted.need if self.submitted else None

    def note_push(self, commit: str) -> None:
        self.pushed = commit
        if self.submitting and self.submitting.commit == commit:
            self.sent = self.submitting

    def round_with(self, commit: str) -> e.Submitting | None:
        for submitting in self.rounds:
            if submitting.commit == commit:
                return submitting
        return None
