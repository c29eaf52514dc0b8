"""The values that events carry. Like the events, they are a stored format: see `events.py`."""

from typing import Literal

from msgspec import Struct, field

from handoff_takeover import files
from handoff_takeover.config import Role
from handoff_takeover.phrases import Words, concat, phrase
from handoff_takeover.runners.passes import without_passes
from handoff_takeover.text import one_line

Grade = Literal["reviewed", "tested", "proven"]  # from the weakest

# A shell reports a child that a signal has killed as 128 plus that signal: SIGINT, SIGKILL and SIGTERM.
_KILLED = (130, 137, 143)
_EVIDENCE = 6000  # characters
_SEARCHED_FOR_FAILURES = 4_000_000  # bytes, from the end of a runner's output


class AssignedTodo(Struct, omit_defaults=True):
    """A todo as it stood when a builder was given it."""

    id: str
    text: str
    fingerprint: str
    files: list[str] = []
    avoid: list[str] = []
    accept: str = ""
    checks: list[str] = []
    shows: list[str] = []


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
    mail: list[str] = []  # the ids of the messages in a builder's brief


class TestCounts(Struct, omit_defaults=True):
    """What a test runner has said of its run."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    runners: list[str] = []

    @property
    def has_run_none(self) -> bool:
        return not (self.passed or self.failed)


class CheckResult(Struct, omit_defaults=True):
    """A command that we ran ourselves."""

    command: str
    status: int | None = 0  # None after a timeout
    seconds: float = 0.0
    output: str = ""  # the file with its output, if that is known
    tests: TestCounts | None = None  # None unless a runner that we know has run
    has_no_tests: bool = False  # it is `test`, and has found none since the project has none yet
    has_started: bool = True  # otherwise git could not prepare the worktree for it, and `output` has git's error

    @property
    def has_passed(self) -> bool:
        """A run in which no test ran is no pass, whatever its exit code."""
        if self.has_no_tests:
            return True
        return self.status == 0 and not (self.tests and self.tests.has_run_none)

    @property
    def has_timed_out(self) -> bool:
        return self.status is None

    @property
    def has_failed_by_itself(self) -> bool:
        """Whether it ran to its end and failed, without a timeout or a signal."""
        return not self.has_passed and self.status is not None and self.status > 0 and self.status not in _KILLED

    @property
    def verdict(self) -> Words:
        return concat(f"`{one_line(self.command, 120)}` ", self._ending())

    def evidence(self) -> str:
        return f"$ {self.command}\n{self.last_lines()}"

    def last_lines(self) -> str:
        if not self.tests:
            return files.tail(self.output)
        return without_passes(files.tail(self.output, _SEARCHED_FOR_FAILURES))[-_EVIDENCE:]

    def _ending(self) -> Words:
        if self.has_timed_out:
            return phrase("timed out")
        if not (self.tests and self.tests.has_run_none):
            return phrase("fails (exit {status})", status=self.status)
        if self.tests.skipped:
            return phrase("skips all of its tests ({skipped})", skipped=self.tests.skipped)
        return phrase("finds no test (exit {status})", status=self.status)


def first_failure(ran: list[CheckResult]) -> CheckResult | None:
    for result in ran:
        if not result.has_passed:
            return result
    return None


def result_of(command: str | None, ran: list[CheckResult]) -> CheckResult | None:
    for result in ran:
        if result.command == command:
            return result
    return None


class BrokenCheck(Struct):
    """The check of a todo that has landed. It passes on the target, and fails with this lane."""

    topic: str
    todo: str
    text: str  # of that todo
    result: CheckResult
    decisions: list[str] = []  # of that topic


class Place(Struct, order=True):
    """Where a hunk or a new function begins, in the lane's own commit."""

    file: str
    line: int
    lines: int = 1  # of code

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Probing(Struct):
    """How much of a lane's code was probed."""

    places: int = 0  # its hunks of code, and its new functions
    probed: int = 0
    lines: int = 0  # of code, in all of its hunks
    seconds: float = 0.0


class Proof(Struct, omit_defaults=True):
    """What a lane's tests show. `docs/proof.md` explains it."""

    todos: dict[str, Grade] = {}
    old_tests: Literal["pass", "fail", "unchanged"] | None = None  # None if they were not run, though they changed
    tests: list[str] = []  # the changed files that are tests, hold tests, or say what `test` runs
    is_measured: bool = False

    # Without the change
    without: list[CheckResult] = []  # what fails with the new tests, and so shows that the change is needed
    unsure: Words = ""  # why the old code could show nothing
    lacks_a_test: bool = False  # see `rules.lacks_a_test`
    unguarded: list[Place] = []
    probing: Probing = field(default_factory=Probing)

    # Why `old_tests` is "fail"
    failure: CheckResult | None = None  # of the old tests on the new code
    lost_count: int = 0  # the tests that pass on the target, and not with the lane
    lost: list[str] = []  # the first of their names, if the runner gives names
    broken: list[BrokenCheck] = []
    cannot_fail: bool = False  # with the lane, `test` passes even when all sources are broken

    # The other checks of todos that have landed
    kept: list[str] = []  # they pass with the lane, and so must in its gate
    lapsed: list[str] = []  # they fail on the target already


class Shot(Struct, omit_defaults=True):
    """What one run of a todo's `show` has given."""

    status: int | None = 0  # None after a timeout
    text: str = ""  # its output, or the part of it that differs
    folder: str = ""  # holds the pictures, until they are pruned
    pictures: list[str] = []  # their names in it
    left_out: list[str] = []  # the first of the files that are no pictures, or are over a limit

    @property
    def has_failed(self) -> bool:
        return self.status != 0


class BeforeAndAfter(Struct, omit_defaults=True):
    """A todo's `show`, on the old code and on the new."""

    todo: str
    command: str
    before: Shot
    after: Shot
    is_same: bool = False  # in its whole output, its pictures and its exit status


class Style(Struct, frozen=True):
    """How the first line of a commit of ours is written."""

    prefix: str = ""
    is_conventional: bool = False
