"""The run lock: only one process at a time works on a repository's lanes and target.

Its owner leaves a note of who it is and of the marks on its children. If the next owner finds that note, the last one
was killed, and the marks show what it left running.
"""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.config import Role
from handoff_takeover.errors import LockedError
from handoff_takeover.phrases import phrase
from handoff_takeover.processes import Tree
from handoff_takeover.text import command_line

_NOTE = "holder.json"
_GIT_PATIENCE = 60.0  # seconds


class Owner(Struct):
    pid: int
    command: str
    git: Tree
    checks: Tree
    roles: list[Role] = []  # those that it calls programs for
    format: int = 1
    home: str = ""  # a copy of the repository has a copy of the note
    topics: list[str] = []  # those that the user has limited it to


@contextmanager
def acquire(home: Path, roles: Collection[Role], topics: Collection[str]) -> Iterator[Owner]:
    with ExitStack() as held:
        try:
            held.enter_context(files.Lock(home / "run.lock", waits=False))
        except BlockingIOError:
            raise _taken_by(_read_note(home)) from None
        held.callback((home / _NOTE).unlink, missing_ok=True)
        killed = _read_note(home)
        ours = Owner(os.getpid(), command_line("takeover", *sys.argv[1:]), Tree.new(), Tree.new(), list(roles))
        ours.home = str(home)
        ours.topics = list(topics)
        if killed:  # with its marks, its children can still be found if we are killed in turn
            ours.git = killed.git
            ours.checks = killed.checks
        files.replace(home / _NOTE, msgspec.json.encode(ours))
        if killed:
            _clear_up_after(killed)
        yield ours


def owner(home: Path) -> Owner | None:
    """The process that has the lock now."""
    with suppress(OSError):
        if noted := _read_note(home):
            os.kill(noted.pid, 0)
            return noted
    return None


def _taken_by(other: Owner | None) -> LockedError:
    who = phrase(": `{command}`, pid {pid}", command=other.command, pid=other.pid) if other else ""
    return LockedError(
        phrase("another takeover is running{who}", who=who), phrase("wait for it, or stop it with Ctrl-C")
    )


def _read_note(home: Path) -> Owner | None:
    try:
        noted = msgspec.json.decode((home / _NOTE).read_bytes(), type=Owner)
    except (FileNotFoundError, msgspec.MsgspecError):
        return None
    is_from_the_original = noted.home not in ("", str(home)) and Path(noted.home).exists()
    return None if is_from_the_original else noted


def _clear_up_after(killed: Owner) -> None:
    """Nobody will read its checks' results. Its git commands may be changing the user's files, so they must finish."""
    killed.checks.end()
    deadline = time.monotonic() + _GIT_PATIENCE
    while killed.git.runs("git", "env") and time.monotonic() < deadline:
        time.sleep(0.05)
