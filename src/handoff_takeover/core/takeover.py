"""A takeover as one process carries it out: the target, the user's options and the means to stop.

A `Takeover` exists only while the run lock is held, so a function that takes one may change lanes and the target.
"""

import threading
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from handoff_takeover.agents import roles
from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.config import Role
from handoff_takeover.core.config_watch import ConfigWatch
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, return_events
from handoff_takeover.core.leaves import Memory, PullRequests, Scout
from handoff_takeover.core.schedule.steps import Facts, Setback
from handoff_takeover.core.turns import IsOver, Turns
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Limit
from handoff_takeover.phrases import phrase
from handoff_takeover.processes import Tree
from handoff_takeover.sandbox import kernel


class Options(Struct, kw_only=True):
    """What the user asked of `next` or `run`."""

    topics: list[str] = []
    target: str = ""
    agent: str = ""
    with_agents: bool = False
    jobs: int | None = None
    yes: bool = False
    adopt: bool = False
    allow_red_base: bool = False
    watch: bool = False


class Failure(Struct):
    """A command's failure, which is remembered because the command is flaky if it passes later."""

    output: str
    had_leftovers: bool  # see `checker.Outcome`


class Rest(Struct):
    """An agent's service is out, so other agents get its jobs: see `jobs/fallback.py`."""

    until: float  # on the wall's clock
    pause: float  # it doubles while the service stays out
    outcome: Outcome


class CheckOutage(WaitingError):
    """A command fails for a cause that is not the lane's and may pass, such as an outage. So a run tries again."""


class Takeover:
    def __init__(
        self,
        ws: Workspace,
        target: str,
        agents: Mapping[Role, str],
        options: Options,
        checks: Tree,
        *,
        scout: Scout,
        memory: Memory,
        pull_requests: PullRequests,
    ) -> None:
        self.ws = ws
        self.git = ws.git
        self.config = ws.config
        self.state = ws.state
        self.record = ws.journal.record
        self.target = target
        self.agents = agents  # the program for each role that has one
        self.options = options
        self.scout = scout
        self.memory = memory
        self.pull_requests = pull_requests

        self.stopping = threading.Event()
        self.git.limit = Limit(ws.config.checks.timeout, self.stopping.is_set)
        self.check_processes = checks  # marks every check, so that the next run can end those that outlive a kill
        self.turns = Turns(ws.config.checks.at_once)
        self.review_line = threading.Lock()  # see `lanes/review_line.py`
        self.config_watch = ConfigWatch(ws, is_on=options.watch)

        # What this run remembers, and the next need not
        self.failures: dict[tuple[str, str], Failure] = {}  # by code and command
        self.regenerated: dict[tuple[str, ...], str] = {}  # trees with their lock files made again
        self.facts = Facts(selected=options.topics)  # as the scheduler last saw them
        self.review_copies: dict[int, Path] = {}  # the one that each lane was last given
        self.rests: dict[str, Rest] = {}  # by agent
        self.setbacks: dict[str, Setback] = {}

    def tip(self) -> str:
        if tip := self.ws.target.tip(self.target):
            return tip
        message = phrase("the branch {target} is gone", target=self.target)
        raise UsageError(message, phrase("restore it, or `takeover abandon` the lanes"))

    def fetch(self) -> str:
        """The target's tip, after a fetch if work lands by pull request."""
        if remote := self.ws.target.remote:
            remote.fetch(self.target)
        return self.tip()

    def programs(self, role: Role) -> list[str]:
        """The agents that may get a job of this role. Its own comes first."""
        return roles.with_fallbacks(self.config, self.agents[role]) if role in self.agents else []

    def code_id(self, commit: str) -> str:
        """The same for two commits that differ only in their logs."""
        return repository.code_id(self.git, commit, self.config.dir)

    def beginning(self) -> list[e.Event]:
        """The event that begins a takeover, unless one is under way. It is recorded along with the first work."""
        began = self.state.began
        if not self.state.ended and (began.target, began.remote) == (self.target, self.config.remote):
            return []
        branch = repository.current_branch(self.git)
        style = self.ws.subjects.style
        config = self.config
        return [e.Began(self.target, str(self.ws.root), branch, config.checks, style, config.remote, kernel.is_off())]

    def is_over(self, lane: Lane | None = None) -> bool:
        """Whether nobody wants the result of a command that runs for `lane` any more."""
        return self.stopping.is_set() or bool(lane and not lane.live)

    def ends_with(self, lane: Lane | None) -> IsOver:
        return lambda: self.is_over(lane)

    def send_back(self, lane: Lane, back: e.Returned) -> None:
        self.record(*return_events(lane, back, self.config.run.attempts))

    def stall(self, key: str, error: HandoffError) -> None:
        """Leave a topic or a `Resource` alone for a while, and say why. The rest goes on."""
        now = time.monotonic()
        last = self.setbacks.get(key, Setback(0, 0))
        patient_until = 0.0
        if isinstance(error, CheckOutage):
            patient_until = last.patient_until or now + self.config.run.wait
        self.setbacks[key] = Setback(now, last.times + 1, self.ws.target.tip(self.target), patient_until)
        notice = error.notice("warning" if isinstance(error, WaitingError) else "error")
        with self.ws.journal.transaction() as state:
            # The hint is not compared, since it may name a new file of output after each try.
            if key not in state.stalls or state.stalls[key].message != notice.message:
                lane = state.latest[key].number if key in state.latest else None
                self.record(e.Stalled(key, notice, lane=lane))
