"""What the scheduler and the runner say to each other: the facts of the moment, and the steps that are due."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from handoff_takeover.config import Role
from handoff_takeover.core.journal.state import Resource, scout_key
from handoff_takeover.waits import Waits

LaneKind = Literal[
    "prepare",  # make its worktree
    "brief",  # post its builder's job
    "call",  # have an agent do its open job
    "verify",  # take its builder's work, check it, and post the reviewer's job
    "refresh",  # send it back, since the person has said something
    "give_up",  # its log asks for nothing more
    "log_results",
    "reopen",  # finish an undo
    "clean",
    "publish",  # push it, and open its pull request
    "follow",  # ask what has become of its pull request
    "release",  # free its claim on the remote
]
Kind = Literal[
    LaneKind,
    "baseline",  # test the target alone
    "brief_scouts",
    "call_scout",
    "dismiss_scout",
    "open",
    "land",
    "close",  # move finished logs to done/
    "watch_conflicts",
    "fetch",
]
_RESOURCES: dict[Kind, Resource] = {
    "baseline": Resource.TARGET,
    "brief_scouts": Resource.SCOUT,
    "fetch": Resource.REMOTE,
}


class Step(NamedTuple):
    kind: Kind
    topics: tuple[str, ...] = ()
    job: str = ""  # of a scout

    @property
    def keys(self) -> tuple[str, ...]:
        """What it works on. No two running steps share a key, and a step that fails stalls its keys."""
        if self.job:
            return (scout_key(self.job),)
        if self.kind in _RESOURCES:
            return (_RESOURCES[self.kind],)
        return self.topics

    @property
    def uses_the_target(self) -> bool:
        """Whether it moves the target or tests it. Only one such step runs at a time."""
        return self.kind in ("baseline", "land", "close", "reopen")

    @property
    def calls_an_agent(self) -> bool:
        return self.kind in ("call", "call_scout")


class Setback(NamedTuple):
    """What this run remembers of a key that has stalled."""

    at: float  # when it last did
    times: int  # how often it has
    tip: str = ""  # of the target, then
    patient_until: float = 0.0  # after a `CheckOutage`: when a run that does not watch stops trying


class Facts(Struct, kw_only=True):
    """What only the running process knows. Times are seconds on its own clock."""

    # What the user asked for
    selected: Collection[str] = ()  # the topics that they named; empty for all
    agents: Collection[Role] = ()  # the roles that this run can call a program for
    slots: int | None = None  # how many agents may work at once
    scouting: bool = True
    watching: bool = False
    allow_red_base: bool = False
    is_reviewed_by_the_person: bool = False
    by_pull_request: bool = False

    # Time
    waits: Waits = Waits()
    started: float = 0.0
    now: float = 0.0
    wall_time: float = 0.0  # the same moment, on the journal's clock

    # What this run is doing, and has done
    running: Collection[Step] = ()
    paused: bool = False  # no agent can work until a person has acted
    setbacks: Mapping[str, Setback] = {}
    baseline: str = ""  # the commit that it last tested alone
    fetched: float | None = None  # when it last did
    followed: Mapping[str, float] = {}  # when it last asked after each topic's pull request
    last_conflict_scan: tuple[float, float] = (0.0, 0.0)  # when the latest look for conflicts began and ended

    # The topics
    unconsented: Collection[str] = ()  # those with a check that the user has not agreed to
    written_to: Collection[str] = ()  # those whose lanes have an unread message from the person
    changed_at: Mapping[str, float] = {}  # for each log

    # The target
    tip: str = ""
    is_red: bool = False  # some command has failed at that tip
    has_baseline: bool = False  # `setup` and `test` pass at that tip

    def is_selected(self, topic: str) -> bool:
        return not self.selected or topic in self.selected
