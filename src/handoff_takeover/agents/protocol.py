"""What an adapter must know: how to start its program, and how to read what that printed."""

import re
import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.agents.endings import Ending
from handoff_takeover.config import Role, RoleOptions
from handoff_takeover.phrases import Words

KEYRING = ("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")  # on Linux, these lead to a login that is kept there


class Access(Struct):
    """What a program needs for its own login and settings. Paths are written as in `sandbox/places.toml`."""

    variables: list[str] = []  # names, or globs
    write: list[str] = []
    read: list[str] = []


class Bounds(Struct):
    """How to confine one call."""

    prefix: list[str]  # goes before a command. Empty if the user has switched the kernel's part off
    guard: str  # the command of `sandbox/guard.py`
    closed_to_search: list[Path]  # the hidden paths of which no part may be read
    login: list[str]  # the variables that the program needs, and its commands do not
    folder: Path  # for files that the agent must not change


class Request(Struct, kw_only=True):
    """What one call of an agent program needs, whichever program it is."""

    role: Role
    name: str  # of the conversation, such as <builder>login
    shared: Path  # a folder outside the worktree, with the attachments and the place for the reply
    checkout: Path  # the user's, whose settings may hold a login
    bounds: Bounds
    options: RoleOptions = RoleOptions()
    resume: str = ""
    budget: float | None = None
    hook: str = ""  # the command that delivers mail
    mail: str = ""  # the folder that `handoff send` and `handoff inbox` write to

    @property
    def writes(self) -> bool:
        return self.role == "builder"

    @property
    def runs_commands(self) -> bool:
        """Only the kernel can keep a reviewer's commands out of the lane."""
        return self.writes or (self.role == "reviewer" and bool(self.bounds.prefix))


class Launch(Struct):
    argv: list[str]
    env: dict[str, str] = {}


class Printed(Struct):
    """What a call left behind: its exit status, and the files that hold its output."""

    status: int
    stdout: Path
    stderr: Path

    def events(self, start: int = 0) -> Iterator[dict[str, Any]]:
        """The lines of output that are JSON objects, from the byte `start` on."""
        with self.stdout.open("rb") as lines:
            lines.seek(start)
            for line in lines:
                try:
                    yield msgspec.json.decode(line, type=dict[str, Any])
                except (msgspec.MsgspecError, UnicodeDecodeError):
                    continue

    def last_words(self) -> str:
        """The end of what the program printed as plain text. Events are left out: they quote the output of tools."""
        with self.stdout.open("rb") as lines:
            plain_lines = deque((line for line in lines if not line.lstrip().startswith(b"{")), maxlen=30)
        plain = b"".join(plain_lines)[-1500:].decode("utf-8-sig", "replace")
        return files.tail(self.stderr, 1500) or plain.strip()

    def read_stderr(self) -> str:
        return self.stderr.read_text("utf-8-sig", "replace")

    def last_in_stderr(self, pattern: re.Pattern[str]) -> str:
        """The last match of `pattern`, or its group if it has one. Empty when nothing matches."""
        matches: list[str] = pattern.findall(self.read_stderr())
        return matches[-1] if matches else ""


class Outcome(Struct, kw_only=True):
    ending: Ending = "finished"
    message: str = ""  # the closing words, or the error
    conversation: str = ""
    cost: float = 0.0
    tokens: int = 0
    denied: list[str] = []
    resets_at: float = 0.0  # when a limit ends, in epoch seconds, if the service has said
    has_worked: bool = False  # its stream shows a step, so its conversation holds the brief

    @property
    def may_have_worked(self) -> bool:
        """A program that prints no steps has done so, unless its service has turned it away."""
        return self.has_worked or self.ending in ("finished", "crashed")


class Adapter(Protocol):
    program: str
    reports_cost: bool
    has_stream: bool  # it prints its steps as events
    running_totals: tuple[str, ...]  # which of cost and tokens include the earlier calls of a resumed conversation

    def access(self, checkout: Path) -> Access: ...

    def launch(self, request: Request) -> Launch:
        """The command line must confine the program, or all that it does, by `request.bounds`."""

    def outcome(self, printed: Printed) -> Outcome: ...

    def activity(self, event: dict[str, Any]) -> Words:
        """A few words for the step that this event of its stream shows, if it shows one."""


def find_program(name: str) -> str:
    """It may be in the user's virtual environment, which the agent's own PATH lacks."""
    return shutil.which(name) or name


def confined(request: Request, argv: list[str]) -> list[str]:
    """The command line that confines a whole program."""
    return [*request.bounds.prefix, find_program(argv[0]), *argv[1:]]


def option(flag: str, value: object) -> list[str]:
    """A flag and its value for a command line, or nothing when there is no value."""
    return [flag, str(value)] if value else []
