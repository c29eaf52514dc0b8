"""Whether the tests that pass on the target still pass with a lane. Three things can show that they do not.

1. The runner's report of the lane's own run lacks one: it was deleted, deselected or skipped, or its failure ignored.
2. The tests fail on the lane's code when they are put back as they were: one was gutted, or expects something else.
3. The lane has changed a script that `test` runs, and that command can no longer fail.
"""

from handoff_takeover.config import Checks
from handoff_takeover.core.checks import reports
from handoff_takeover.core.journal.records import CheckResult, Proof, first_failure, result_of
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs

_MOST_NAMES = 100  # that are kept in the journal


def run(runs: Runs, checks: Checks, change: SplitChange, proof: Proof) -> None:
    test = checks.test or ""
    with_lane = [result_of(test, runs.passed)]
    if proof.tests:
        e2e = checks.e2e if change.changes_old_e2e_tests() else None
        ran = runs.run(change.with_old_tests(), test, e2e)
        proof.failure = first_failure(ran)
        proof.old_tests = "pass"
        with_lane.append(result_of(test, ran))
    _find_lost_tests(runs, change, proof, [result for result in with_lane if result and result.has_passed])
    if change.test_scripts and not result_of(test, proof.without):
        passes_now = _passes_when_broken(runs, change, change.head, test)
        proof.cannot_fail = passes_now and not _passes_when_broken(runs, change, change.base, test)


def find_lost_by_undo(runs: Runs, checks: Checks, change: SplitChange, proof: Proof, undone: list[str]) -> None:
    """Only the tests that the landings `undone` have brought may go with them."""
    with_lane = result_of(checks.test, runs.passed)
    if not (with_lane and with_lane.tests):
        return
    lost = reports.lost([runs.test_on_target(change.base)], [with_lane])
    for merge in undone if lost.number else []:
        brought = reports.lost([runs.test_on_target(merge)], [runs.test_on_target(f"{merge}^1")])
        names = [name for name in lost.names if name not in brought.names]
        lost = reports.Lost(len(names) if lost.names else max(0, lost.number - brought.number), names)
    proof.lost = lost.names[:_MOST_NAMES]
    proof.lost_count = lost.number


def _passes_when_broken(runs: Runs, change: SplitChange, commit: str, test: str) -> bool:
    """By its exit code alone, which is all that the project's own CI will see."""
    return runs.one(change.with_sources_broken(commit), test).status == 0


def _find_lost_tests(runs: Runs, change: SplitChange, proof: Proof, with_lane: list[CheckResult]) -> None:
    on_target = [runs.test_on_target(change.base)]
    if not on_target[0].tests:  # the runner is not known, so its exit code stands
        return
    is_named = all(reports.passing(result) is not None for result in [*on_target, *with_lane])
    if not is_named:
        with_lane = [*with_lane, *_without_added_tests(runs, change, on_target[0].command)]
    if not reports.lost(on_target, with_lane).number:
        return
    # A test may have a new name in each run, or skip itself since the target was tested. So the target is asked again.
    again = runs.one(change.base, on_target[0].command)
    if again.tests and again.has_passed == on_target[0].has_passed:
        on_target.append(again)
    lost = reports.lost(on_target, with_lane)
    proof.lost = lost.names[:_MOST_NAMES]
    proof.lost_count = lost.number


def _without_added_tests(runs: Runs, change: SplitChange, test: str) -> list[CheckResult]:
    """Where there are only counts, a new file of tests would make up for a deleted one."""
    if change.added_tests in ([], change.tests):
        return []
    result = runs.one(change.without_added_tests(), test)
    return [result] if result.command == test and result.tests and not result.tests.failed else []
