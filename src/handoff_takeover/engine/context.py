"""A takeover as one process carries it out: the target, the user's options and the means to stop.

A `Takeover` exists only while the run lock is held, so a function that takes one may change lanes and the target.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Event as Flag

from msgspec import Struct

from handoff_takeover.config import Role
from handoff_takeover.engine import lock, relocation
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.settings import SettingsWatch
from handoff_takeover.engine.steps import Setback
from handoff_takeover.engine.turns import IsOver, Turns
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import Exit, HandoffError, UsageError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Limit
from handoff_takeover.language import tr
from handoff_takeover.processes import MARKS, Tree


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
    """Of a command, which is flaky if it passes later."""

    output: str
    had_leftovers: bool


class CheckOutage(WaitingError):
    """A command fails for a cause that is not the lane's and may pass, such as an outage. So a run tries again."""


class Takeover:
    def __init__(self, ws: Workspace, target: str, agents: Mapping[Role, str], options: Options, checks: Tree) -> None:
        self.ws = ws
        self.git = ws.git
        self.config = ws.config
        self.state = ws.state
        self.record = ws.journal.record
        self.target = target
        self.agents = agents  # the program for each role that has one
        self.options = options
        self.checks = checks  # marks every check, so that the next run can end those that outlive a kill
        self.stopping = Flag()
        self.git.limit = Limit(ws.config.checks.timeout, self.stopping.is_set)
        self.turns = Turns(ws.config.checks.at_once)
        self.failures: dict[tuple[str, str], Failure] = {}  # by code and command, to tell what is flaky
        self.regenerated: dict[tuple[str, ...], str] = {}  # trees with their lock files made again
        self.setbacks: dict[str, Setback] = {}
        self.settings = SettingsWatch(ws, is_on=options.watch)

    def tip(self) -> str:
        if tip := self.ws.standing.tip(self.target):
            return tip
        raise UsageError(
            tr("the branch {target} is gone", target=self.target), tr("restore it, or `takeover abandon` the lanes")
        )

    def fetch(self) -> str:
        """The target's tip, after a fetch if work lands by pull request."""
        if self.ws.remote:
            self.ws.remote.fetch(self.target)
        return self.tip()

    def beginning(self) -> list[e.Event]:
        """The event that begins a takeover, unless one is under way. It is recorded along with the first work."""
        if self.state.ended or (self.state.began.target, self.state.began.remote) != (self.target, self.config.remote):
            return [
                e.Began(
                    self.target,
                    str(self.ws.root),
                    repository.current_branch(self.git),
                    self.config.checks,
                    self.ws.style,
                    self.config.remote,
                )
            ]
        return []

    def is_over(self, lane: Lane | None = None) -> bool:
        """Whether nobody wants the result of a command that runs for `lane` any more."""
        return self.stopping.is_set() or bool(lane and not lane.live)

    def ends_with(self, lane: Lane | None) -> IsOver:
        return lambda: self.is_over(lane)

    def stall(self, key: str, error: HandoffError) -> None:
        """Leave a topic or a `Part` alone for a while, and say why. The rest goes on."""
        now, last = time.monotonic(), self.setbacks.get(key, Setback(0, 0))
        patient_until = 0.0
        if isinstance(error, CheckOutage):
            patient_until = last.patient_until or now + self.config.run.longest_wait
        self.setbacks[key] = Setback(now, last.times + 1, self.ws.standing.tip(self.target), patient_until)
        with self.ws.journal.transaction() as state:
            if key not in state.stalls or state.stalls[key].message != error.message:
                lane = state.latest[key].number if key in state.latest else None
                self.record(e.Stalled(key, error.message, error.hint, error.exit != Exit.WAITING, lane=lane))


@contextmanager
def hold(
    ws: Workspace, target: str, agents: Mapping[Role, str] | None = None, options: Options | None = None
) -> Iterator[Takeover]:
    with lock.acquire(ws.home, list(agents or ())) as owner:
        ws.git.env[MARKS] = owner.git.marked(os.environ)[MARKS]
        ws.journal.refresh()
        relocation.follow(ws)
        try:
            yield Takeover(ws, target, agents or {}, options or Options(), owner.checks)
        finally:
            ws.git.limit = Limit(ws.config.checks.timeout)
