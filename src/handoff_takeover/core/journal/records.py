"""The values that events carry. Like the events, they are a stored format: see `events.py`."""

from typing import Literal

from msgspec import Struct, field

from handoff_takeover import files
from handoff_takeover.config import Role
from handoff_takeover.phrases import Words, concat, phrase
from handoff_takeover.text import one_line

Grade = Literal["reviewed", "tested", "proven"]  # from the weakest

# A shell reports a child that a signal has killed as 128 plus that signal: SIGINT, SIGKILL and SIGTERM.
_KILLED = (130, 137, 143)


class AssignedTodo(Struct, omit_defaults=True):
    """A todo as it stood when a builder was given it."""

    id: str
    text: str
    fingerprint: str
    files: list[str] = []
    avoid: list[str] = []
    accept: str = ""
    checks: list[str] = []


class Job(Struct, omit_defaults=True):
    """One piece of work for a builder, a reviewer or a scout."""

    id: str
    role: Role
    topic: str
    cwd: str
    folder: str  # holds the brief, the attachments and the reply
    todos: list[AssignedTodo] = field(default_factory=list, name="tasks")
    answers: list[str] = []  # the ids of the answers, and of the person's `tell`s, that a builder's brief holds
    digests: dict[str, str] = {}  # the logs that a scout is to read
    decided: dict[str, str] | None = None  # `Log.decided`, as a builder's brief gives it
    for_person: bool = False  # a review that no agent may do


class CheckResult(Struct):
    """A command that we ran ourselves."""

    command: str
    status: int | None = 0  # None after a timeout
    seconds: float = 0.0
    output: str = ""  # the file with its output, if that is known

    @property
    def has_timed_out(self) -> bool:
        return self.status is None

    @property
    def has_failed_by_itself(self) -> bool:
        """Whether it ran to its end and failed, without a timeout or a signal."""
        return self.status is not None and self.status > 0 and self.status not in _KILLED

    @property
    def verdict(self) -> Words:
        ending = phrase("timed out") if self.has_timed_out else phrase("fails (exit {status})", status=self.status)
        return concat(f"`{one_line(self.command, 120)}` ", ending)

    def evidence(self) -> str:
        return f"$ {self.command}\n{files.tail(self.output)}"


def first_failure(ran: list[CheckResult]) -> CheckResult | None:
    for result in ran:
        if result.status != 0:
            return result
    return None


class Proof(Struct, omit_defaults=True):
    """What a lane's tests show. `docs/proof.md` explains it."""

    todos: dict[str, Grade] = {}
    old_tests: Literal["pass", "fail", "unchanged"] | None = None  # None if they were not run, though they changed
    tests: list[str] = []  # the changed files that are tests
    rewritten: list[Words] = []  # the scripts that `test` runs, if the lane changed them
    failure: CheckResult | None = None  # of the old tests on the new code
    without: list[CheckResult] = []  # what failed on the old code with the new tests
    unsure: Words = ""  # why the old code could show nothing
    is_measured: bool = False


class Style(Struct, frozen=True):
    """How the first line of a commit of ours is written."""

    prefix: str = ""
    is_conventional: bool = False
