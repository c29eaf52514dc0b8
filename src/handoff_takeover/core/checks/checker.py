"""The one way to check a commit: put it into a clean worktree, make that ready, and run commands until one fails.

`from_nothing` has the last word. Its worktree is new, and no other check runs beside it, so that a pass there is a
pass in a fresh clone. `beside_others` is quicker: its worktree keeps what `setup` made the last time.

No result is ever reused.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.core.checks import build_products, commands
from handoff_takeover.core.checks.reused_worktree import ReusedWorktree
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult, first_failure
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.turns import Turn
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import GitError
from handoff_takeover.runners.report import Report
from handoff_takeover.suites import test_files

CHECK_OUT = " ".join(["git", *worktrees.CHECK_OUT])

Commands = Sequence[str | None]  # one that is not configured is left out


class Outcome(NamedTuple):
    ran: list[CheckResult]
    had_company: bool = False  # another check ran at the same time
    had_leftovers: bool = False  # its worktree still held what an earlier `setup` had made
    seconds: float = 0.0  # with the checkout and `setup`

    @property
    def failure(self) -> CheckResult | None:
        return first_failure(self.ran)


class CleanWorktree:
    """The worktree of one turn."""

    def __init__(self, takeover: Takeover, turn: Turn, lane: Lane | None, topic: str, timeout: float | None) -> None:
        ws = takeover.ws
        self.takeover = takeover
        self.turn = turn
        self._files = ReusedWorktree(takeover, f"checks-{turn.number}")
        self.folder = self._files.folder
        self.git = self._files.git
        with ws.journal.guard:
            turn.port = commands.free_port(self.folder, commands.ports_in_use(takeover))
        port = lane.opened.port if lane and topic else turn.port  # a lane's checks have the port that its builder had
        self.site = commands.Site(
            self.folder, port, topic, takeover.ends_with(lane), timeout or ws.config.checks.timeout
        )

    def check_out(self, commit: str) -> None:
        self._files.check_out(commit, anew=self.turn.is_alone)

    def set_up(self) -> CheckResult | None:
        return self._files.set_up(self.site)

    def prepare(self, commit: str) -> CheckResult | None:
        """Returns what failed. A commit that cannot be checked out may be one lane's fault, so that counts too."""
        try:
            self.check_out(commit)
        except GitError as error:
            output = self.takeover.ws.home / "output" / f"checkout-{commit[:12]}.log"
            files.replace(output, error.output.encode(errors="replace"))
            return CheckResult(CHECK_OUT, 1, output=str(output))
        return self.set_up()

    def run(self, wanted: Commands) -> list[CheckResult]:
        ran: list[CheckResult] = []
        for command in to_run(wanted):
            if not self.folder.is_dir():
                return [*ran, CheckResult(command, 1, output=os.devnull)]
            result, report = commands.run_check(self.takeover, command, self.site)
            result.has_no_tests = bool(report and self._has_no_tests(result, report))
            ran.append(result)
            if not result.has_passed:
                break
        return ran

    def check(self, commit: str, wanted: Commands) -> Outcome:
        """Commands whose worktree was deleted under them show nothing, so they are run once more."""
        began = time.monotonic()
        ran = self._check_once(commit, wanted)
        if not self.folder.is_dir():
            ran = self._check_once(commit, wanted)
        return Outcome(ran, self.turn.had_company, self._files.has_leftovers, time.monotonic() - began)

    def _check_once(self, commit: str, wanted: Commands) -> list[CheckResult]:
        if broken := self.prepare(commit):
            return [broken]
        ran = self.run(wanted)
        build_products.remember(self.takeover.ws, self.folder, self._files.ignored())
        return ran

    def _has_no_tests(self, result: CheckResult, report: Report) -> bool:
        """If the commit holds tests that `test` does not find, that command is wrong, and must not be trusted."""
        checks = self.takeover.config.checks
        if result.command != checks.test or report.passed or report.failed or report.skipped:
            return False
        if result.status != 0 and not (report.fails_if_empty and result.has_failed_by_itself):
            return False
        with_a_test = repository.files_matching(self.git, "HEAD", test_files.A_TEST)
        return not any(path.endswith(".rs") or test_files.is_test(path, checks.test_files, ()) for path in with_a_test)


@contextmanager
def clean_worktree(
    takeover: Takeover, lane: Lane | None = None, topic: str = "", *, alone: bool = False, timeout: float | None = None
) -> Iterator[CleanWorktree]:
    """Its commands are ended if `lane` is given up. `topic` is what they find in `HANDOFF_TOPIC`."""
    with takeover.turns.take(takeover.ends_with(lane), alone=alone) as turn:
        yield CleanWorktree(takeover, turn, lane, topic, timeout)


def from_nothing(
    takeover: Takeover,
    commit: str,
    wanted: Commands,
    lane: Lane | None = None,
    topic: str = "",
    *,
    timeout: float | None = None,
) -> Outcome:
    if not (takeover.config.checks.setup or to_run(wanted)):
        return Outcome([])
    with clean_worktree(takeover, lane, topic, alone=True, timeout=timeout) as worktree:
        return worktree.check(commit, wanted)


def beside_others(
    takeover: Takeover,
    commit: str,
    wanted: Commands,
    lane: Lane | None = None,
    topic: str = "",
    *,
    timeout: float | None = None,
) -> Outcome:
    """`e2e` is the exception. It tends to own a port or a database, so nothing ever runs beside it."""
    checks = takeover.config.checks
    if checks.e2e in to_run(wanted) or not (checks.setup or to_run(wanted)):
        return from_nothing(takeover, commit, wanted, lane, topic, timeout=timeout)
    with clean_worktree(takeover, lane, topic, timeout=timeout) as worktree:
        return worktree.check(commit, wanted)


def to_run(wanted: Commands) -> list[str]:
    """Each command that is set, once."""
    return [command for command in dict.fromkeys(wanted) if command]
