"""The runs of commands for one lane's proof, and when a failure in them is believed.

It is believed only if it happened alone, or repeats alone, and if the same command passes on the lane's code
afterwards: in an outage everything fails. Only `test`, `e2e` and the todos' checks are run, which have consent already.
"""

from handoff_takeover.core.checks import baseline, checker
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.takeover import CheckOutage, Takeover
from handoff_takeover.phrases import phrase


class Runs:
    def __init__(self, takeover: Takeover, lane: Lane, tested: str) -> None:
        self._takeover = takeover
        self._checks = takeover.config.checks
        self._lane = lane
        self._tested = tested  # the commit that the lane's checks have just passed on
        self._unconfirmed: set[str] = set()  # the commands that have failed, and have not passed since

    def failure(self, commit: str, *wanted: str | None) -> CheckResult | None:
        broken = self._failure_alone(commit, wanted)
        if broken:
            self._unconfirmed.add(broken.command)
        else:
            self._unconfirmed.difference_update(checker.to_run(wanted))
        return broken

    def passes_on_new_code(self, command: str) -> bool:
        """On the lane's own commit, with no command before it. A check that needs what `test` builds never does."""
        head = self._lane.head
        ran_first = command == checker.to_run([self._checks.test, *self._lane.work.checks])[0]
        if ran_first and (self._tested == head or self._takeover.code_id(self._tested) == self._takeover.code_id(head)):
            return True
        return not self.failure(head, command)

    def is_red(self, commit: str) -> bool:
        """Whether `test` fails on that commit of the target, which the baseline or a gate has usually tested."""
        if self._takeover.ws.health.has_baseline(commit):
            return False
        return bool(self.failure(commit, self._checks.test))

    def rule_out_an_outage(self) -> None:
        """Raises if what has failed in these runs now fails on the lane's own work too. The lane is then tried anew."""
        if not self._unconfirmed:
            return
        takeover = self._takeover
        passed_before = [self._checks.test, *self._lane.work.checks]
        e2e = self._checks.e2e if self._checks.e2e in self._unconfirmed else None
        outcome = checker.beside_others(takeover, self._tested, [*passed_before, e2e], self._lane, self._lane.topic)
        broken = outcome.failure
        if not broken:
            return
        baseline.require_passing(takeover, takeover.tip(), broken)
        if broken.command == self._checks.e2e and broken.command not in passed_before:
            return  # this may be the lane's own fault, which is for the gate to judge
        raise CheckOutage(
            phrase("waits, since its work has just passed and now fails: {verdict}", verdict=broken.verdict),
            phrase("read {output}. A run keeps trying for `run.wait`. After that, run again", output=broken.output),
        )

    def _failure_alone(self, commit: str, wanted: checker.Commands) -> CheckResult | None:
        """What fails beside other checks may only have met them at a port or in a database."""
        first = checker.beside_others(self._takeover, commit, wanted, self._lane)
        broken = first.failure
        if not broken or not first.had_company or broken.has_timed_out:
            return broken
        again = checker.from_nothing(self._takeover, commit, wanted, self._lane).failure
        if not again:
            self._takeover.record(e.Flaked(broken.command, broken.output, lane=self._lane.number))
        return again
