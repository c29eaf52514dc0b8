"""What the journal records.

This is a stored format. A new field needs a default. An event is stored under its class name in lower case, so a class
or a field that is renamed must keep its old name with `tag=` or `field(name=)`.
"""

import time
from typing import Literal

from msgspec import Struct, field

from handoff_takeover import files
from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply
from handoff_takeover.config import Checks, Role
from handoff_takeover.git.repository import Change
from handoff_takeover.language import tr
from handoff_takeover.processes import Tree
from handoff_takeover.text import one_line

Cause = Literal[
    "verify",
    "review",
    "unjudged",
    "gate",
    "together",
    "timeout",
    "conflict",
    "rewound",
    "blocked",
    "outdated",
    "untested",
    "told",
    "host",
    "pushed",
]
Grade = Literal["reviewed", "tested", "proven"]  # from the weakest


class AssignedTodo(Struct, omit_defaults=True):
    """A todo as it stood when a builder was given it."""

    id: str
    text: str
    fingerprint: str
    files: list[str] = []
    avoid: list[str] = []
    accept: str = ""
    checks: list[str] = []


class Job(Struct, omit_defaults=True):
    id: str
    role: Role
    topic: str
    cwd: str
    folder: str  # holds the brief, the attachments and the reply
    todos: list[AssignedTodo] = field(default_factory=list, name="tasks")
    answers: list[str] = []  # the ids of the answered questions in a builder's brief
    digests: dict[str, str] = {}  # the logs that a scout is to read
    decided: dict[str, str] | None = None  # `Log.decided`, as a builder's brief gives it
    for_person: bool = False  # a review that no agent may do


class CheckResult(Struct):
    """A command that we ran ourselves."""

    command: str
    status: int | None = 0  # None after a timeout
    seconds: float = 0.0
    output: str = ""  # the file with its output, if that is known

    @property
    def verdict(self) -> str:
        ending = tr("timed out") if self.status is None else tr("fails (exit {status})", status=self.status)
        return f"`{one_line(self.command, 120)}` {ending}"

    @property
    def has_failed_by_itself(self) -> bool:
        """Not by a timeout or a signal. A shell gives 128 and the signal's number for a child that was killed."""
        return self.status is not None and self.status > 0 and self.status not in (130, 137, 143)

    def evidence(self) -> str:
        return f"$ {self.command}\n{files.tail(self.output)}"


def failure(ran: list[CheckResult]) -> CheckResult | None:
    return next((each for each in ran if each.status != 0), None)


class Proof(Struct, omit_defaults=True):
    """What a lane's tests show. `docs/proof.md` explains it."""

    todos: dict[str, Grade] = {}
    old_tests: Literal["pass", "fail", "unchanged"] | None = None  # None if they were not run, though they changed
    tests: list[str] = []  # the changed files that are tests
    rewritten: list[str] = []  # the scripts that `test` runs, if the lane changed them
    failure: CheckResult | None = None  # of the old tests on the new code
    without: list[CheckResult] = []  # what failed on the old code with the new tests
    unsure: str = ""  # why the old code could show nothing
    is_measured: bool = False


class Style(Struct, frozen=True):
    """How the first line of a commit of ours is written."""

    prefix: str = ""
    is_conventional: bool = False


class Event(Struct, tag_field="event", tag=str.lower, kw_only=True, omit_defaults=True):
    at: float = field(default_factory=lambda: time.time())
    lane: int | None = None  # its number, for an event that concerns one lane


class Began(Event):
    target: str
    checkout: str
    branch: str = ""  # the one checked out there
    checks: Checks = Checks()
    style: Style | None = None
    remote: str = ""  # that its pull requests go to; empty if work lands on the local target


class Ended(Event):
    pass


class Checked(Event):
    """The target was checked alone."""

    commit: str
    green: bool
    command: str = ""  # the one that failed
    commands_id: str = ""  # see `Standing.commands_id`


class Passed(Event):
    """Earlier releases stored these. They are read, and count for nothing."""

    key: str
    revoked: bool = False


class Flaked(Event):
    """A command has failed, and then passed on the same code."""

    command: str
    output: str  # the file with the output of its failure


class Opened(Event):
    topic: str
    branch: str
    worktree: str
    port: int
    base: str  # the target's tip
    start: str  # differs from `base` when earlier work is taken over
    origin: str = ""  # where that work comes from
    digest: str = ""  # of its log
    remote_branch: str = ""  # where work lands by pull request
    claim: str = ""  # the commit by which that branch is ours


class Prepared(Event):
    generated: dict[str, str] = field(default_factory=dict, name="litter")


class Synced(Event):
    """The lane was brought up to the target's tip."""

    base: str
    branch: str
    conflicts: list[str] = []
    unmarked: dict[str, str] = {}  # the conflicts that markers cannot show, with each file's signature
    head: str = ""


class Posted(Event):
    job: Job


class Shown(Event):
    """`next` has printed these jobs, so they are no longer new."""

    jobs: list[str]


class Calling(Event):
    job: str
    agent: str
    tree: Tree
    resume: str = ""
    clock: float = 0.0  # the machine's monotonic one, which stands still while it sleeps


class Called(Event):
    job: str
    outcome: Outcome
    cost: float = 0.0  # of this call alone
    tokens: int = 0
    missed: bool = False  # it ended with no usable reply
    why: str = ""  # it was not usable
    waits_until: float = 0.0  # after a limit or an outage: when the agent is called again


class Scouted(Event):
    """A scout's job is over."""

    gave_up: bool = False  # on all of its logs
    job: str = ""  # 0.1.0 had one at a time, and did not name it
    read: dict[str, str] = {}  # as in `Read`
    unread: list[str] = []  # the doubted logs whose todos it did not give
    refused: dict[str, str] = {}  # by topic, why


class Read(Event):
    """A scout's reply is good for these logs, given with their digests. If it changed nothing, only this says so."""

    digests: dict[str, str]


class Built(Event):
    reply: BuilderReply
    trouble: str = ""  # how the call went wrong, if it did
    malformed: str = ""


class Committed(Event):
    head: str
    ignored: list[str] = []  # what the builder left that git ignores


class Generated(Event, tag="littered"):
    """`setup` made these files in the worktree."""

    generated: dict[str, str] = field(name="litter")
    is_remade: bool = False  # the whole worktree had been deleted


class Verified(Event):
    base: str
    changes: list[Change]
    ran: list[CheckResult]
    proof: Proof = field(default_factory=Proof)


class Approved(Event):
    by: str
    remarks: list[str] = []
    old_tests: str = ""  # why it is right that they fail
    noticed: list[str] = []


class Unexplained(Event):
    """A reviewer approved, and did not say why the old tests may fail. That is no approval."""

    noticed: list[str] = []


class Moved(Event):
    """The lane's head is no longer the commit that was approved."""


class Returned(Event):
    cause: Cause
    summary: str
    evidence: str = ""
    others: list[int] = []  # the lanes that it conflicts or fails with
    merge: bool = False  # the target is to be merged in first, whatever the cause
    paths: list[str] = []  # where it conflicts
    noticed: list[str] = []  # by the reviewer
    heard: list[str] = []  # the ids of the reviews, comments and checks on its pull request that this answers

    @property
    def free(self) -> bool:
        """Whether it is no fault of the work, and so costs no attempt."""
        return self.cause in ("conflict", "rewound", "blocked", "outdated", "untested", "told", "pushed")


class Failed(Event):
    pass


class Gating(Event):
    lanes: list[int]  # none for the baseline


class Gated(Event):
    lanes: list[int]
    commit: str
    ran: list[CheckResult]
    commands_id: str = ""  # see `Standing.commands_id`
    # Only earlier releases stored these two.
    flaky: str = ""  # as `Flaked.command`
    is_void: bool = field(default=False, name="is_early")  # it decided nothing


class Landing(Event):
    """The target is about to move. After a kill, git says whether it did."""

    merge: str


class Requeued(Event):
    pass


class Landed(Event):
    pass


class Pushed(Event):
    """The lane's branch on the remote is at this commit, and all in it is accounted for. Empty once it is freed."""

    commit: str


class Submitting(Event):
    """This is about to be pushed, and to have a pull request."""

    commit: str
    work: str  # the commit under it that the results entry names
    head: str  # the lane's own
    base: str  # the target's tip
    title: str
    body: str
    done: list[str]
    carries_log: bool
    closed_as: str = ""


class Submitted(Event):
    number: int
    url: str


class Merged(Event):
    """Its pull request is merged."""

    commit: str
    taken: str = ""  # the latest commit of ours that it held. Empty if that cannot be told


class Writing(Event):
    """A topic's folder is about to change on disk, as it does in a candidate. Folders count from the checkout."""

    topic: str
    source: str  # the folder as it is
    place: str  # where it is to be; the same if it stays
    entry: str = ""  # to append to the log
    entry_id: str = ""
    done: list[str] = []  # the todos that the entry ticks
    after: str = ""  # the commit that the target must hold first, if any
    commit: str = ""  # the one that holds the folder; empty if it stays out of git
    uncommitted: str = ""  # why it does
    output: str = ""  # of the check that has failed with it, if one has
    replaces: list[str] = []  # the folders in which the target has had this handoff
    private: list[str] = []  # the files that git ignores or encrypts at `source`, by their names in it
    unfit: dict[str, str] = {}  # the other files that stay out of git, each with why
    reformatted: dict[str, str] = {}  # the files that a hook has rewritten, each with its signature on disk

    @property
    def folders(self) -> set[str]:
        return {self.source, self.place, *self.replaces}


class Written(Event):
    """Nothing more is to be done about the topic's `Writing`."""

    topic: str


class Logged(Event, tag="recorded"):
    """The results of a landing are in the log."""

    done: list[str]


class Closing(Event, tag="filing"):
    names: dict[str, str]  # each topic's name in done/; empty for one that stays open


class Closed(Event, tag="filed"):
    uncommitted: str = ""  # why the logs could not be committed
    commit: str = ""  # the one that holds them
    lost: dict[str, tuple[str, str]] = {}  # logs that a reset took before this: the commit, and the name in done/
    folder: str = ""  # in which the uncommitted logs are
    output: str = ""  # of the check that has failed with them, if one has


class Cleaned(Event):
    kept: str = ""  # why the worktree stays
    in_use: bool = False  # it stays only because a process works in it


class Stalled(Event):
    key: str  # a topic, or a `Part`
    message: str
    hint: str
    failed: bool = False


class Unstalled(Event):
    """A step that records nothing else has worked again."""

    key: str


class Resumed(Event):
    """A new run tries again whatever had stalled."""


class Retried(Event):
    pass


class Abandoned(Event):
    why: str = ""  # empty when a person asked for it
    was_closed: bool = False  # that person closed its pull request


class Undoing(Event):
    revert: str  # the commit that is about to land; empty when it did not land after all


class Undone(Event):
    commit: str = ""  # ours, which holds the reopened log


class ConflictPredicted(Event, tag="foreseen"):
    other: int
    paths: list[str]


class CheckoutChanged(Event):
    """The user's checkout changed while a builder worked."""

    paths: list[str]  # uncommitted
    commits: dict[str, list[str]]  # each with its files


class Relocated(Event):
    """The lane's worktree, or with no lane the user's checkout, is in another folder now."""

    folder: str
    is_copy: bool = False  # the agents that the journal names work for the original


class Noted(Event):
    message: str
    hint: str = ""
