"""What every step works with: one process's hold on a repository.

Only one process at a time holds it. That process leaves a note of who it is and of the marks on its children, so that
the next one can tell that it was killed and deal with what it left running.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event as Flag

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.config import Role
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import TARGET, Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import Exit, HandoffError, LockedError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.processes import MARKS, Tree
from handoff_takeover.text import command_line, one_line
from handoff_takeover.waits import waits

_GIT_PATIENCE = 60.0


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


class Holder(Struct):
    pid: int
    command: str
    git: Tree
    checks: Tree
    roles: list[Role] = []  # those that it calls programs for
    format: int = 1


class Takeover:
    def __init__(self, workspace: Workspace, holder: Holder, target: str, cast: Mapping[Role, str]) -> None:
        self.ws = workspace
        self.git = workspace.git
        self.config = workspace.config
        self.state = workspace.state
        self.holder = holder
        self.target = target
        self.cast = cast
        self.options = Options()
        self.stopping = Flag()
        self.stalled: dict[str, tuple[float, float]] = {}  # when to try again, and how long that wait is

    def tip(self) -> str:
        if tip := repository.tip(self.git, self.target):
            return tip
        raise UsageError(f"the branch {self.target} is gone", "restore it, or `takeover abandon` the lanes")

    def record(self, *events: e.Event) -> None:
        self.ws.journal.record(*events)

    def begin(self) -> list[e.Event]:
        """Goes before the first event that gives anybody work."""
        if self.state.ended or self.state.began.target != self.target:
            return [e.Began(self.target, str(self.ws.root), repository.current_branch(self.git), self.config.checks)]
        return []

    def subject(self, words: str) -> str:
        """The first line of a commit of ours."""
        return one_line(self.config.commit_prefix + words, 72)

    def is_over(self, lane: Lane | None = None) -> bool:
        return self.stopping.is_set() or bool(lane and not lane.live)

    def stall(self, key: str, error: HandoffError) -> None:
        """Leave `key` alone for a while, and say why. The rest goes on."""
        failed = error.exit != Exit.WAITING
        slowest = waits().slowest_retry_after_failure if failed and key != TARGET else waits().slowest_retry
        wait = min(slowest, 2 * self.stalled[key][1]) if key in self.stalled else waits().first_retry
        self.stalled[key] = time.monotonic() + wait, wait
        with self.ws.journal.transaction() as state:
            if key not in state.stalls or state.stalls[key].message != error.message:
                lane = state.latest[key].number if key in state.latest else 0
                self.record(e.Stalled(key, error.message, error.hint, failed, lane=lane))


@contextmanager
def hold(workspace: Workspace, target: str, cast: Mapping[Role, str] | None = None) -> Iterator[Takeover]:
    from filelock import FileLock, Timeout

    workspace.home.mkdir(exist_ok=True)
    lock, note = FileLock(workspace.home / "run.lock"), workspace.home / "holder.json"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        other = _holder(workspace)
        who = f": `{other.command}`, pid {other.pid}" if other else ""
        raise LockedError(f"another takeover is running{who}", "wait for it, or stop it with Ctrl-C") from None
    try:
        killed = _holder(workspace)
        holder = Holder(os.getpid(), command_line("takeover", *sys.argv[1:]), Tree.new(), Tree.new(), list(cast or ()))
        if killed:
            holder.git, holder.checks = killed.git, killed.checks  # so that a kill right now loses track of nothing
        files.replace(note, msgspec.json.encode(holder))
        if killed:
            _clear_up_after(killed)
        workspace.git.env[MARKS] = holder.git.marked(os.environ)[MARKS]
        workspace.journal.refresh()
        yield Takeover(workspace, holder, target, cast or {})
    finally:
        note.unlink(missing_ok=True)
        lock.release()


def running(workspace: Workspace) -> Holder | None:
    with suppress(OSError):
        if holder := _holder(workspace):
            os.kill(holder.pid, 0)
            return holder
    return None


def _holder(workspace: Workspace) -> Holder | None:
    with suppress(FileNotFoundError, msgspec.MsgspecError):
        return msgspec.json.decode((workspace.home / "holder.json").read_bytes(), type=Holder)
    return None


def _clear_up_after(killed: Holder) -> None:
    """Its checks are worthless. Its git commands may be half-way through the user's files, and must finish."""
    killed.checks.end()
    deadline = time.monotonic() + _GIT_PATIENCE
    while killed.git.runs("git", "env") and time.monotonic() < deadline:
        time.sleep(0.05)
