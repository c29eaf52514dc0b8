"""What an adapter must know: how to start its program, and how to read what that printed."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.config import Role, RoleOptions
from handoff_takeover.language import later, tr
from handoff_takeover.text import one_line

Ending = Literal[
    "finished",
    "crashed",  # after it had begun to work. What it left is verified like any work
    "rate_limited",  # a limit or an outage: waiting helps
    "logged_out",
    "refused",  # an empty balance, an unknown model, a failure at start-up: only a person can help
    "over_budget",
    "forgotten",  # the conversation that it was to resume is gone
]
_SIGNS: dict[Ending, str] = {  # the first that matches counts
    "forgotten": r"no (conversation|rollout|previous sessions?) found|session not found|invalid session",
    # Codex's words for an empty balance. Gemini's "Quota exceeded for ..." is a limit that ends.
    "refused": r"^Quota exceeded\. |credit balance|out of credits|status 40[24]\b"
    r"|model.not.found|\bmodel\b.{0,80}(does not exist|is not supported)",
    "rate_limited": r"\b(429|529|503)\b|rate.?limit|usage limit|overloaded|quota|RESOURCE_EXHAUSTED"
    r"|(status|code)\W{1,4}5\d\d\b|at capacity|high demand|stream disconnected|connection failed|error sending request",
    "logged_out": r"\b401\b|unauthori[sz]ed|authenticat|not logged in|/login|sign in again|api.?key|auth method",
}
_VERBS = (("edit|write|replace|patch", later("editing {file}")), ("read", later("reading {file}")))


class Request(Struct, kw_only=True):
    role: Role
    name: str  # of the conversation, such as <builder>login
    shared: Path  # a folder outside the worktree, with the attachments and the place for the reply
    options: RoleOptions = RoleOptions()
    resume: str = ""
    budget: float | None = None
    hook: str = ""  # the command that delivers mail
    mail: str = ""  # the folder that `handoff send` and `handoff inbox` write to
    checkout: Path | None = None  # the user's, whose settings may hold a login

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
        """The program's own. Its events are left out: a tool's output in them may say anything."""
        with self.stdout.open("rb") as lines:
            plain = b"".join(deque((line for line in lines if not line.lstrip().startswith(b"{")), maxlen=30))
        return files.tail(self.stderr, 1500) or plain[-1500:].decode(errors="replace").strip()


class Outcome(Struct, kw_only=True):
    ending: Ending = "finished"
    message: str = ""  # the closing words, or the error
    conversation: str = ""
    cost: float = 0.0
    tokens: int = 0
    denied: list[str] = []
    resets_at: float = 0.0  # when a limit ends, in epoch seconds, if the service has said
    has_worked: bool = False  # its stream shows a step, so its conversation holds the brief


class Adapter(Protocol):
    program: str
    reports_cost: bool
    has_stream: bool  # it prints its steps as events
    running_totals: tuple[str, ...]  # which of cost and tokens include the earlier calls of a resumed conversation

    def launch(self, request: Request) -> Launch: ...

    def outcome(self, printed: Printed) -> Outcome: ...

    def activity(self, event: dict[str, Any]) -> str:
        """A few words for the step that this event of its stream shows, if it shows one."""


def ending_of(error: str) -> Ending:
    """For programs that say what went wrong only in words."""
    return next((ending for ending, sign in _SIGNS.items() if re.search(sign, error, re.I)), "crashed")


def step(tool: str, given: dict[str, Any]) -> str:
    """A tool's call in a few words. The programs differ in the tools' names, and little in what they are given."""
    path = next((str(given[key]) for key in ("file_path", "filePath", "path") if given.get(key)), "")
    if command := given.get("command"):
        return tr("running {command}", command=one_line(str(command), 200))
    if path and (verb := next((verb for words, verb in _VERBS if re.search(words, tool, re.I)), "")):
        return tr(verb, file=one_line(PurePath(path).name, 200))
    return tr("searching") if re.search("grep|glob|search", tool, re.I) else tr("using {tool}", tool=one_line(tool, 60))


def saying(text: str) -> str:
    return text.strip() and tr("saying: {text}", text=one_line(text, 200))


def option(flag: str, value: object) -> list[str]:
    return [flag, str(value)] if value else []
