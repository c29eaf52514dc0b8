"""All that can happen in a takeover.

This is a stored format. An event is stored under its class name in lower case, so one that is renamed keeps its stored
name with `tag=`, as a field does with `name=`. A new field needs a default. Any other change needs a new format number,
and a step in `upgrade.py`.
"""

import time
from typing import Literal

from msgspec import Struct, field

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, Tried
from handoff_takeover.config import Checks
from handoff_takeover.core.journal.records import BeforeAndAfter, CheckResult, Job, Proof, Style
from handoff_takeover.git.repository import Change
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words
from handoff_takeover.processes import Tree

Cause = Literal[
    "verify",  # its work was refused, or fails its checks
    "review",  # the reviewer asks for changes
    "unjudged",  # no review could be finished
    "gate",  # it fails the gate alone
    "together",  # it passes alone, and fails with something that has landed
    "timeout",  # its builder ran out of time
    "host",  # a check or a person on its pull request objects
    "conflict",  # it cannot be merged with the target
    "joint",  # it and the target add code at the same place. Both are kept, and no builder is needed
    "sequence",  # it adds a file to a sequence, and the target has gained one that its builder has not seen
    "rewound",  # the target no longer holds the commit that it is built on
    "blocked",  # the builder calls every todo blocked
    "outdated",  # its log, or its folders, changed under it
    "untested",  # no test fails without it
    "told",  # the person has told it something
    "pushed",  # somebody else has pushed to its pull request
]
CLASHES = ("conflict", "joint", "sequence", "together")  # with work that has landed
_FREE_CAUSES = ("conflict", "joint", "sequence", "rewound", "blocked", "outdated", "untested", "told", "pushed")


class Event(Struct, tag_field="event", tag=str.lower, kw_only=True, omit_defaults=True):
    at: float = field(default_factory=lambda: time.time())
    lane: int | None = None  # its number, for an event that concerns one lane


# The takeover as a whole


class Began(Event):
    target: str
    checkout: str
    branch: str = ""  # the one checked out there
    checks: Checks = Checks()
    style: Style | None = None
    remote: str = ""  # that its pull requests go to; empty if work lands on the local target
    is_unconfined: bool = False  # the user has switched the kernel's part of the sandbox off


class Ended(Event):
    pass


class StoodStill(Event):
    """A run has done all that it could, and the takeover goes on only once the person has acted."""


class Resumed(Event):
    """A new run tries again whatever had stalled."""

    is_unconfined: bool = False  # as in `Began`


class Relocated(Event):
    """The lane's worktree, or with no lane the user's checkout, is in another folder now."""

    folder: str
    is_copy: bool = False  # the repository was copied, so the agents that the journal names work for the original


class Stalled(Event):
    """A step has failed, and is tried again later. The notice is an error unless the step only has to wait."""

    key: str  # a topic, or a `Resource`
    notice: Notice


class Unstalled(Event):
    """A step that records nothing else has worked again."""

    key: str


class Noted(Event):
    """Something that the person would want to know, and that stops nothing."""

    notice: Notice
    key: str = ""  # set if it is to be said only once in a takeover: see `State.has_noted`


class CheckoutChanged(Event):
    """The user's checkout changed while a builder worked."""

    paths: list[str]  # uncommitted
    commits: dict[str, list[str]]  # each with its files


# Jobs and calls


class Posted(Event):
    """A job has its brief, and waits for an agent or a person."""

    job: Job


class Shown(Event):
    """`next` has printed these jobs, so they are no longer new."""

    jobs: list[str]


class Calling(Event):
    """An agent program is about to start."""

    job: str
    agent: str
    tree: Tree
    resume: str = ""  # the conversation that it continues
    clock: float = 0.0  # the machine's monotonic one, which stands still while it sleeps


class Called(Event):
    job: str
    outcome: Outcome
    cost: float = 0.0  # of this call alone
    tokens: int = 0
    missed: bool = False  # it ended with no usable reply
    why: Words = ""  # that reply was not usable
    waits_until: float = 0.0  # after a limit or an outage: when the agent is called again
    handed_to: str = ""  # or else the agent that takes the job over


class Scouted(Event):
    """A scout's job is over."""

    job: str
    read: dict[str, str] = {}  # as `Read.digests`
    unread: list[str] = []  # the doubted logs whose todos it did not give
    refused: dict[str, Words] = {}  # by topic, why


class Read(Event):
    """A scout's reply is good for these logs. A reply that changes nothing leaves no entry, so only this says so."""

    digests: dict[str, str]


# A lane, up to its approval


class Opened(Event):
    topic: str
    branch: str
    worktree: str
    port: int
    base: str  # the target's tip
    start: str  # differs from `base` when earlier work is taken over
    origin: Words = ""  # where that work comes from
    digest: str = ""  # of its log
    remote_branch: str = ""  # where work lands by pull request
    claim: str = ""  # the commit that reserves that branch for this clone: see `github/claims.py`
    undoes: list[int] = []  # the lanes whose landings it is to take back: see `landing/revert.py`
    attachments: list[str] = []  # the files of its folder that a started branch has. They are no findings


class Prepared(Event):
    """The worktree is ready for its first builder."""

    generated: dict[str, str] = field(default_factory=dict, name="litter")  # see `lanes/leftovers.py`


class Generated(Event, tag="littered"):
    """`setup` has run in the worktree again."""

    generated: dict[str, str] = field(name="litter")
    is_remade: bool = False  # the whole worktree had been deleted


class Synced(Event):
    """The lane was brought up to the target's tip."""

    base: str
    branch: str
    conflicts: list[str] = []
    unmarked: dict[str, str] = {}  # the conflicts that markers cannot show, with each file's signature
    head: str = ""
    joints: list[str] = []  # as PATH:LINE
    overtaken: dict[str, list[str]] = {}  # by sequence that the lane adds to, the files that the target has brought


class Built(Event):
    reply: BuilderReply
    trouble: Words = ""  # how the call went wrong, if it did
    malformed: Words = ""  # why the reply could not be read
    has_crashed: bool = False  # its builder has, and so claims nothing


class Committed(Event):
    head: str
    ignored: list[str] = []  # what the builder left that git ignores


class InLine(Event):
    """Its commit may go on to be checked and reviewed, unless another lane must land first."""

    behind: int = 0  # the number of that lane
    paths: list[str] = []  # where they meet


class Verified(Event):
    base: str
    changes: list[Change]
    ran: list[CheckResult]
    proof: Proof = field(default_factory=Proof)
    target: str = ""  # the newest commit of the target that `ran` had in it. `base` may be older
    taken_numbers: dict[str, str] = {}  # see `TargetSequences.taken_numbers`
    shows: list[BeforeAndAfter] = []


class Approved(Event):
    by: str
    remarks: list[str] = []
    old_tests: str = ""  # the reason why the project's old tests may fail on this code: see `proof/old_tests.py`
    noticed: list[str] = []
    tried: Tried | None = None


class Accepted(Event):
    """The person has given the final review that its log asks for."""


class Unexplained(Event):
    """A reviewer approved, and did not say why the old tests may fail. That is no approval."""

    noticed: list[str] = []


class Moved(Event):
    """The lane's head is no longer the commit that was approved."""


class Returned(Event):
    """The lane goes back to its builder."""

    cause: Cause
    summary: Words
    evidence: str = ""  # for the builder's brief
    others: list[int] = []  # the lanes that it conflicts or fails with
    merge: bool = False  # the target is to be merged in first, whatever the cause
    paths: list[str] = []  # where it conflicts
    noticed: list[str] = []  # by the reviewer
    tried: Tried | None = None  # the same
    heard: list[str] = []  # the ids of the reviews, comments and checks on its pull request that this answers
    is_forgiven: bool = False  # it costs no attempt this once, though its cause usually does
    is_for_checks: bool = False  # only checks on its pull request object

    @property
    def is_free(self) -> bool:
        """Whether it is no fault of the work, and so costs no attempt."""
        return self.is_forgiven or self.cause in _FREE_CAUSES

    @property
    def needs_the_target(self) -> bool:
        """Whether the target is merged into the lane before its next round."""
        return self.merge or self.cause in (*CLASHES, "rewound", "blocked")


class Failed(Event):
    """The lane has no attempt left."""


class ConflictPredicted(Event, tag="foreseen"):
    other: int
    paths: list[str]


# Checks


class Checked(Event):
    """The target was checked alone."""

    commit: str
    green: bool
    command: str = ""  # the one that failed
    commands_id: str = ""  # see `Health.commands_id`
    ran: list[CheckResult] = []


class Flaked(Event):
    """A command has failed, and then passed on the same code."""

    command: str
    output: str  # the file with the output of its failure


class Gating(Event):
    lanes: list[int]  # none for the baseline


class Gated(Event):
    lanes: list[int]
    commit: str
    ran: list[CheckResult]
    commands_id: str = ""


# Landing on the local target


class Landing(Event):
    """The target is about to move. After a kill, git says whether it did."""

    merge: str


class Requeued(Event):
    pass


class Landed(Event):
    pass


class Cleaned(Event):
    kept: Words = ""  # why the worktree stays
    in_use: bool = False  # it stays only because a process works in it


# Landing by pull request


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
    """Its pull request is open. This is recorded again whenever `need` changes."""

    number: int
    url: str
    need: Notice | None = None  # what the person must do about it, if that is more than to have it merged
    is_unchanged: bool = False  # a round has changed nothing, so the pull request and its approval stand


class Merged(Event):
    """Its pull request is merged."""

    commit: str
    taken: str = ""  # the latest commit of ours that it held. Empty if that cannot be told


# Logs


class LogUpdate(Event, tag="writing"):
    """A topic's folder is about to change on disk, as it does in a candidate. Folders count from the checkout."""

    topic: str
    source: str  # the folder as it is
    place: str  # where it is to be; the same if it stays
    entry: str = ""  # to append to the log
    entry_id: str = ""
    done: list[str] = []  # the todos that the entry ticks
    after: str = ""  # the commit that the target must hold first, if any
    commit: str = ""  # the one that holds the folder; empty if it stays out of git
    uncommitted: Words = ""  # why it does
    output: str = ""  # of the check that has failed with it, if one has
    replaces: list[str] = []  # the folders in which the target has had this handoff
    private: list[str] = []  # the files that git ignores or encrypts at `source`, by their names in it
    unfit: dict[str, Words] = {}  # the other files that stay out of git, each with why
    reformatted: dict[str, str] = {}  # the files that a hook has rewritten, each with its signature on disk
    findings: list[str] = []  # the files that its builder has written for the folder, by their names in it
    work: str = ""  # the lane's commit, which holds those

    @property
    def folders(self) -> set[str]:
        return {self.source, self.place, *self.replaces}

    @property
    def is_move(self) -> bool:
        return self.place != self.source


class LogUpdateEnded(Event, tag="written"):
    """The topic's `LogUpdate` was carried out, or given up."""

    topic: str


class Logged(Event, tag="recorded"):
    """The results of a landing are in the log."""

    done: list[str]


class Closing(Event, tag="filing"):
    """These topics' logs are to be put in their places. `Closed` follows when that is done, and names no topic."""

    names: dict[str, str]  # each topic's name in done/; empty for one that stays open


class Closed(Event, tag="filed"):
    """The topics of the latest `Closing` are in their places."""

    uncommitted: Words = ""  # why the logs could not be committed
    commit: str = ""  # the one that holds them
    lost: dict[str, tuple[str, str]] = {}  # logs that a reset took before this: the commit, and the name in done/
    folder: str = ""  # in which the uncommitted logs are
    output: str = ""  # of the check that has failed with them, if one has


# What the person decides


class Retried(Event):
    pass


class Abandoned(Event):
    why: Words = ""  # empty when a person asked for it
    was_closed: bool = False  # that person closed its pull request


class Reopened(Event):
    """Its topic leaves `done/`, so that a builder can undo it."""


class Undoing(Event):
    revert: str  # the commit that is about to land; empty when it did not land after all


class Undone(Event):
    commit: str = ""  # ours, which holds the reopened log
