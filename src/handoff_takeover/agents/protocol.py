"""What an adapter must know: how to start its program, and how to read what that printed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.config import Role, RoleOptions

Ending = Literal["finished", "crashed", "rate_limited", "logged_out", "over_budget", "forgotten"]
_RATE_LIMITED = re.compile(r"\b(429|529|503)\b|rate.?limit|usage limit|overloaded|quota|RESOURCE_EXHAUSTED", re.I)
_LOGGED_OUT = re.compile(r"\b401\b|unauthori[sz]ed|authenticat|not logged in|/login|api.?key|auth method", re.I)
_FORGOTTEN = re.compile(r"no (conversation|rollout|previous sessions?) found|session not found|invalid session", re.I)


class Request(Struct, kw_only=True):
    role: Role
    name: str  # of the conversation, such as <builder>login
    shared: Path  # a folder outside the worktree, with the attachments and the place for the reply
    options: RoleOptions = RoleOptions()
    resume: str = ""
    budget: float | None = None
    hook: str = ""  # the command that delivers mail
    mail: str = ""  # the folder that `handoff send` and `handoff inbox` write to

    @property
    def writes(self) -> bool:
        return self.role == "builder"


class Launch(Struct):
    argv: list[str]
    env: dict[str, str] = {}


class Printed(Struct):
    status: int
    stdout: Path
    stderr: Path

    def events(self) -> Iterator[dict[str, Any]]:
        """The lines of output that are JSON objects."""
        with self.stdout.open("rb") as lines:
            for line in lines:
                try:
                    yield msgspec.json.decode(line, type=dict[str, Any])
                except (msgspec.MsgspecError, UnicodeDecodeError):
                    continue

    def last_words(self) -> str:
        return files.tail(self.stderr, 1500) or files.tail(self.stdout, 1500)


class Outcome(Struct, kw_only=True):
    ending: Ending = "finished"
    message: str = ""  # the closing words, or the error
    conversation: str = ""
    cost: float = 0.0
    tokens: int = 0
    denied: list[str] = []


class Adapter(Protocol):
    program: str
    reports_cost: bool
    running_totals: tuple[str, ...]  # which of cost and tokens include the earlier calls of a resumed conversation

    def launch(self, request: Request) -> Launch: ...

    def outcome(self, printed: Printed) -> Outcome: ...


def ending_of(error: str) -> Ending:
    """For programs that say what went wrong only in words."""
    if _FORGOTTEN.search(error):
        return "forgotten"
    return "rate_limited" if _RATE_LIMITED.search(error) else "logged_out" if _LOGGED_OUT.search(error) else "crashed"


def option(flag: str, value: object) -> list[str]:
    return [flag, str(value)] if value else []
