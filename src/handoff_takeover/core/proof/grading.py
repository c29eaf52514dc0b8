"""Grading a lane's todos, by running the two cases that the baseline and the lane's own test run leave open.

    |          | old tests    | new tests            |
    | old code | the baseline | must fail            |
    | new code | must pass    | the lane's test run  |

A todo is `proven` if one of its own checks fails on the old code, and `tested` if `test` does. Otherwise it is only
`reviewed`.
"""

from functools import cache

from handoff_takeover.config import Checks
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import AssignedTodo, CheckResult, Proof
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git.repository import Change
from handoff_takeover.phrases import phrase


def measure(takeover: Takeover, lane: Lane, base: str, changes: list[Change], tested: str) -> Proof:
    """`tested` is the commit that the lane's checks have passed on: its own, or that merged with the target."""
    checks = takeover.config.checks
    change = SplitChange(takeover.git, takeover.config, base, lane.head, changes)
    proof = Proof(
        todos={todo.id: "reviewed" for todo in lane.work.claimed},
        old_tests=None if change.tests else "unchanged",
        tests=change.tests,
        rewritten=change.rewritten_test_command(),
    )
    runs_different_scripts = bool(proof.rewritten)
    if checks.proof != "off":
        _run_both_cases(Runs(takeover, lane, tested), checks, lane, change, proof)
        _add_what_runs_cannot_show(checks, change, proof)
    if proof.rewritten:  # the old tests were not run as they were, so the reviewer must give a reason
        proof.old_tests = "fail"
    if runs_different_scripts and not proof.unsure:
        proof.unsure = phrase("the two sides run different scripts")
    return proof


def _run_both_cases(runs: Runs, checks: Checks, lane: Lane, change: SplitChange, proof: Proof) -> None:
    proof.is_measured = True
    if change.code:
        # On the old code, `test` shows nothing if the lane brings no test, or has changed what the command runs.
        can_test_fail = change.brings_tests and not proof.rewritten
        test = checks.test if can_test_fail else None
        _grade_todos(runs, lane, change, proof, test or "")
    if change.tests and checks.test:  # second, since its pass also shows that a failure above was no outage
        _run_old_tests(runs, checks, change, proof)
    runs.rule_out_an_outage()


def _grade_todos(runs: Runs, lane: Lane, change: SplitChange, proof: Proof, test: str) -> None:
    """Raise each todo to the grade that it earns. `test` is empty if that command could show nothing."""
    built = _built_todos(lane)
    has_a_command_to_run = bool(test) or any(todo.checks for todo in built)
    if not built or not has_a_command_to_run:
        return
    if runs.is_red(change.base):
        proof.unsure = phrase("`test` fails on the old code even with the old tests")
        return
    old_code = _OldCode(runs, change, proof)
    counted: set[str] = set()
    for todo in built:
        if any(map(old_code.is_proven_by, todo.checks)):
            proof.todos[todo.id] = "proven"
            counted.update(todo.checks)
        elif test and old_code.needs_the_change(test):
            proof.todos[todo.id] = "tested"
            counted.add(test)
    # The report shows, of all that failed without the change, only what has earned a grade.
    proof.without = [result for result in old_code.failures if result.command in counted]


def _built_todos(lane: Lane) -> list[AssignedTodo]:
    """A todo that needed no change cannot fail without one, so it is left out."""
    return [todo for todo in lane.work.claimed if lane.work.results[todo.id].result == "done"]


class _OldCode:
    """The old code with the new tests. Each command runs on it once, however many todos ask."""

    def __init__(self, runs: Runs, change: SplitChange, proof: Proof) -> None:
        self._runs = runs
        self._change = change
        self._proof = proof
        self._commit = change.old_code_with_new_tests()
        self.failures: list[CheckResult] = []
        self.needs_the_change = cache(self._needs_the_change)

    def is_proven_by(self, check: str) -> bool:
        """A check proves nothing if the lane has rewritten what it runs."""
        return not self._change.rewritten_recipes(check) and self.needs_the_change(check)

    def _needs_the_change(self, command: str) -> bool:
        if self._proof.unsure:
            return False
        broken = self._runs.failure(self._commit, command)
        if not broken:
            return False
        if broken.command != command:  # `setup` has failed, so the command never ran
            self._proof.unsure = phrase("on the old code with the new tests, {verdict}", verdict=broken.verdict)
            return False
        if not broken.has_failed_by_itself:  # a timeout or a kill says nothing of the code
            return False
        self.failures.append(broken)
        return self._runs.passes_on_new_code(command)


def _run_old_tests(runs: Runs, checks: Checks, change: SplitChange, proof: Proof) -> None:
    e2e = checks.e2e if change.changes_old_e2e_tests() else None
    failure = runs.failure(change.new_code_with_old_tests(), checks.test, e2e)
    # Some runners fail when they find no test. That is no reason to hold a project's first one.
    if failure and change.brings_the_first_tests() and runs.is_red(change.base):
        failure = None
    proof.failure = failure
    proof.old_tests = "fail" if failure else "pass"


def _add_what_runs_cannot_show(checks: Checks, change: SplitChange, proof: Proof) -> None:
    has_test_failed = any(result.command == checks.test for result in proof.without)
    if not has_test_failed:
        proof.rewritten += change.shortened_test_scripts()
    if not proof.without and not proof.unsure and change.adds_tests_inside_rust():
        proof.unsure = phrase("its new tests are inside a Rust source, and cannot be run without that source")
