"""The runs of commands for one lane's proof, and when a failure in them is believed.

It is believed only if it happened alone, or repeats alone, and if the same command passes on the lane's code
afterwards: in an outage everything fails. Only commands that have consent already are run.
"""

from handoff_takeover.core.checks import baseline, checker, flaky, reports
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult, result_of
from handoff_takeover.core.takeover import CheckOutage, Takeover
from handoff_takeover.phrases import phrase


class FlakyNewTest(Exception):
    """A test that the lane brings has failed, passed and failed again on the same code."""

    def __init__(self, broken: CheckResult) -> None:
        super().__init__(broken.command)
        self.broken = broken


class Runs:
    def __init__(self, takeover: Takeover, lane: Lane, tested: str, passed: list[CheckResult]) -> None:
        """The lane's own commands have just `passed` on the commit `tested`."""
        self._takeover = takeover
        self._checks = takeover.config.checks
        self._lane = lane
        self._tested = tested
        self.passed = passed
        self.seconds = 0.0  # that these runs have taken, without waiting for their turns
        self._unconfirmed: set[str] = set()  # the commands that have failed, and have not passed since
        self._passes_by_itself = {(tested, passed[0].command): True} if passed else {}
        self._tests_on: dict[str, CheckResult] = {}

    def run(self, commit: str, *wanted: str | None, timeout: float | None = None) -> list[CheckResult]:
        """Up to the first that fails, which may be `setup`."""
        outcome = self._believable(commit, wanted, timeout)
        for result in outcome.ran:
            if result.has_passed:
                self._unconfirmed.discard(result.command)
            else:
                self._unconfirmed.add(result.command)
        return outcome.ran

    def one(self, commit: str, command: str) -> CheckResult:
        """The command's result, or else that of the `setup` that has failed before it."""
        return self.run(commit, command)[-1]

    def passes_by_itself(self, commit: str, command: str) -> bool:
        """With no command before it. A check that needs what `test` builds never does."""
        if (commit, command) not in self._passes_by_itself:
            self._passes_by_itself[commit, command] = self.one(commit, command).has_passed
        return self._passes_by_itself[commit, command]

    def test_on_target(self, commit: str) -> CheckResult:
        """How `test` went on that commit of the target. The baseline or a gate has usually run it."""
        test = self._checks.test or ""
        verdict = self._takeover.ws.health.verdict_on(commit)
        known = result_of(test, verdict.ran) if verdict else None
        if known and known.has_passed:
            return known
        if commit not in self._tests_on:
            self._tests_on[commit] = self.one(commit, test)
        return self._tests_on[commit]

    def rule_out_an_outage(self) -> None:
        """Raises if what has failed in these runs now fails on the lane's own work too. The lane is then tried anew."""
        if not self._unconfirmed:
            return
        takeover = self._takeover
        passed_before = [result.command for result in self.passed]
        e2e = self._checks.e2e if self._checks.e2e in self._unconfirmed else None
        outcome = checker.beside_others(takeover, self._tested, [*passed_before, e2e], self._lane, self._lane.topic)
        self._unconfirmed.clear()
        broken = outcome.failure
        if not broken:
            return
        baseline.require_passing(takeover, takeover.tip(), broken)
        if broken.command == self._checks.e2e and broken.command not in passed_before:
            return  # this may be the lane's own fault, which is for the gate to judge
        if self._fails_only_new_tests(broken):
            if self._lane.has_flaked_in_this_round(broken.command):
                raise FlakyNewTest(broken)
            flaky.note(takeover, self._tested, outcome, [self._lane])  # once may be a service that only they need
        raise CheckOutage(
            phrase("waits, since its work has just passed and now fails: {verdict}", verdict=broken.verdict),
            phrase("read {output}. A run keeps trying for `run.wait`. After that, run again", output=broken.output),
        )

    def _fails_only_new_tests(self, broken: CheckResult) -> bool:
        """False unless the runner gives names."""
        if broken.command != self._checks.test or not broken.has_failed_by_itself:
            return False
        runs = [self.test_on_target(self._takeover.tip()), result_of(broken.command, self.passed), broken]
        on_target, before, now = map(reports.passing, runs)
        if on_target is None or before is None or now is None:
            return False
        failing = before - now
        return bool(failing) and not failing & on_target

    def _believable(self, commit: str, wanted: checker.Commands, timeout: float | None) -> Outcome:
        """What fails beside other checks may only have met them at a port or in a database."""
        first = checker.beside_others(self._takeover, commit, wanted, self._lane, timeout=timeout)
        self.seconds += first.seconds
        broken = first.failure
        if not broken or not first.had_company or broken.has_timed_out:
            return first
        again = checker.from_nothing(self._takeover, commit, wanted, self._lane, timeout=timeout)
        self.seconds += again.seconds
        if not again.failure:
            self._takeover.record(e.Flaked(broken.command, broken.output, lane=self._lane.number))
        return again
