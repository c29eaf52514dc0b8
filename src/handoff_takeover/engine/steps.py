"""What the scheduler and the runner say to each other: the facts of the moment, and the steps that are due."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from handoff_takeover.config import Role
from handoff_takeover.engine.journal.state import Part, scout_key
from handoff_takeover.waits import Waits

LaneKind = Literal[
    "prepare",
    "brief",
    "call",
    "verify",
    "refresh",
    "give_up",
    "log_results",
    "reopen",
    "clean",
    "publish",
    "follow",
    "release",
]
Kind = Literal[
    LaneKind,
    "baseline",
    "brief_scouts",
    "call_scout",
    "dismiss_scout",
    "open",
    "land",
    "close",
    "watch_conflicts",
    "fetch",
]
_PARTS: dict[Kind, Part] = {"baseline": Part.TARGET, "brief_scouts": Part.SCOUT, "fetch": Part.REMOTE}


class Step(NamedTuple):
    kind: Kind
    topics: tuple[str, ...] = ()
    job: str = ""  # of a scout

    @property
    def keys(self) -> tuple[str, ...]:
        """What it works on. No two running steps share a key, and a step that fails stalls its keys."""
        return (scout_key(self.job),) if self.job else (_PARTS[self.kind],) if self.kind in _PARTS else self.topics


class Setback(NamedTuple):
    at: float  # when a key last stalled
    times: int  # how often it has in this run
    tip: str = ""  # of the target, then
    patient_until: float = 0.0  # after a `CheckOutage`: when a run that does not watch stops trying


class Facts(Struct, kw_only=True):
    """What only the running process knows. Times are seconds on its own clock."""

    selected: Collection[str] = ()  # the topics that the user named; empty for all
    agents: Collection[Role] = ()  # the roles that this run can call a program for
    slots: int | None = None
    scouting: bool = True
    watching: bool = False
    allow_red_base: bool = False
    waits: Waits = Waits()
    started: float = 0.0
    now: float = 0.0
    wall_time: float = 0.0  # the same moment, on the journal's clock
    running: Collection[Step] = ()
    paused: bool = False  # no agent can work until a person has acted
    unconsented: Collection[str] = ()
    written_to: Collection[str] = ()  # the topics whose lanes have an unread message from the person
    changed_at: Mapping[str, float] = {}  # for each log
    setbacks: Mapping[str, Setback] = {}
    tip: str = ""  # of the target
    baseline: str = ""  # the commit that this run last tested alone
    is_red: bool = False  # some command has failed at that tip
    has_baseline: bool = False  # `setup` and `test` pass at that tip
    by_pull_request: bool = False
    fetched: float | None = None  # when this run last did
    followed: Mapping[str, float] = {}  # when it last asked after each topic's pull request
    last_watch: tuple[float, float] = (0.0, 0.0)  # when the latest look for conflicts began and ended
