"""Starting commands, and ending everything that they started.

A command runs in a session of its own with files for input and output, so it cannot deadlock on a pipe and it
outlives a kill of this process. Children leave their process group and lose their parent, so a tree is recognised by
a mark in its environment, which a later run can look for too.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

from msgspec import Struct

from handoff_takeover.waits import waits

if TYPE_CHECKING:
    import psutil

MARKS = "HANDOFF_MARKS"
_PID_REUSE = 10.0  # seconds within which no process id is used twice
REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
)
impatient = Event()  # a second Ctrl-C sets it: whatever is being ended gets no more time to clear up


class Cancelled(Exception):
    """The command was ended because nobody wants its result any more."""


class Tree(Struct, frozen=True):
    """Every process that carries `mark`."""

    mark: str
    since: float

    @classmethod
    def new(cls) -> "Tree":
        return cls(os.urandom(8).hex(), time.time())

    def marked(self, env: Mapping[str, str]) -> dict[str, str]:
        return {**env, MARKS: f"{env.get(MARKS, '')} {self.mark}".strip()}

    def members(self, strangers: Collection[int] = ()) -> "list[psutil.Process]":
        import psutil

        found = []
        for pid in set(psutil.pids()).difference(strangers):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                # Start times count from a boot time that is rounded to seconds.
                if process.create_time() >= self.since - 2 and self.mark in process.environ().get(MARKS, ""):
                    found.append(process)
        return sorted(found, key=lambda process: (process.create_time(), process.pid))

    def runs(self, *programs: str) -> bool:
        """Whether one of `programs` that we started still runs. Daemons that it left do not count."""
        import psutil

        for process in self.members():
            with suppress(psutil.Error, OSError):
                if process.name() in programs and "fsmonitor--daemon" not in process.cmdline():
                    return True
        return False

    def end(self, strangers: Collection[int] = (), known: "Sequence[psutil.Process]" = ()) -> None:
        """SIGTERM, oldest first, then SIGKILL for whatever is left after the grace period.

        `strangers` are ids that cannot be members, and `known` are members whose mark may be hidden.
        """
        kill_at = time.monotonic() + waits().grace
        give_up_at = kill_at + waits().grace
        signalled: list[psutil.Process] = []
        while True:
            found = _with_descendants([*known, *self.members(strangers)])
            alive = [process for process in dict.fromkeys(signalled + found) if _is_alive(process)]
            if not alive or time.monotonic() > give_up_at:
                return
            if time.monotonic() > kill_at or impatient.is_set():
                _send(signal.SIGKILL, alive)
            else:
                _send(signal.SIGTERM, [process for process in alive if process not in signalled])
            signalled = alive
            time.sleep(0.02)


def recorded_in(note: Path, tree: Tree) -> "list[psutil.Process]":
    """The process that wrote its id to `note`, if it still runs. macOS hides a shell's environment, and so its mark."""
    import psutil

    with suppress(psutil.Error, OSError, ValueError):
        process = psutil.Process(int(note.read_bytes()))
        # One that started after the note was written has only been given the same id.
        if tree.since - 2 <= process.create_time() <= note.stat().st_mtime + 2 and _is_alive(process):
            return [process]
    return []


def _with_descendants(parents: "list[psutil.Process]") -> "list[psutil.Process]":
    """A child that has cleared its environment has lost the mark, and is found only through its parent."""
    import psutil

    found = list(parents)
    for parent in parents:
        with suppress(psutil.Error):
            found += parent.children(recursive=True)
    return found


def _send(number: signal.Signals, recipients: "list[psutil.Process]") -> None:
    import psutil

    for process in recipients:
        with suppress(psutil.Error):
            process.send_signal(number)


def _by_id(pid: int) -> "list[psutil.Process]":
    import psutil

    with suppress(psutil.Error):
        return [psutil.Process(pid)]
    return []


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def environment() -> dict[str, str]:
    """Ours, without what would point a child's git at another repository."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


def run(
    argv: Sequence[str],
    *,
    tree: Tree,
    cwd: Path,
    env: Mapping[str, str],
    output: Path,
    timeout: float,
    cancelled: Callable[[], bool] = lambda: False,
    stdin: Path = Path(os.devnull),
    errors: Path | None = None,
    may_leave_daemons: bool = False,
) -> int | None:
    """The exit status, or None after `timeout`.

    Nothing of the tree is left running, unless the command ends by itself and `may_leave_daemons`.
    """
    import psutil

    older_pids = psutil.pids()
    started = time.monotonic()
    output.parent.mkdir(parents=True, exist_ok=True)
    with stdin.open("rb") as source, output.open("wb") as out, open(errors or os.devnull, "wb") as err:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=tree.marked({**env, "PWD": str(cwd)}),
            stdin=source,
            stdout=out,
            stderr=err if errors else out,
            start_new_session=True,
        )
    exited = Event()

    def reap() -> None:
        child.wait()
        exited.set()

    Thread(target=reap, daemon=True).start()
    try:
        return child.returncode if wait(exited.wait, timeout, cancelled) else None
    finally:
        if not (may_leave_daemons and exited.is_set()):
            known = [] if exited.is_set() else _by_id(child.pid)
            # Skipping the processes that were there before saves time, until their ids may have been reused.
            strangers = older_pids if time.monotonic() - started < _PID_REUSE else []
            tree.end(strangers, known)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # orphans that cleared their environment


def wait(done: Callable[[float], bool], timeout: float, cancelled: Callable[[], bool]) -> bool:
    """Call `done`, which blocks for up to the seconds that it is given, until it says yes or the time is up."""
    deadline = time.monotonic() + timeout
    while not done(min(0.2, max(0.0, deadline - time.monotonic()))):
        if cancelled():
            raise Cancelled
        if time.monotonic() >= deadline:
            return False
    return True


def working_in(folder: Path) -> list[int]:
    """The ids of processes whose working directory is inside `folder`."""
    import psutil

    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if f"{psutil.Process(pid).cwd()}/".startswith(f"{folder}/"):
                found.append(pid)
    return found
