"""A lane's proof: the runs that the baseline and the lane's own tests leave open. `docs/proof.md` explains them.

|          | old tests                   | new tests                |
| old code | the baseline                | must fail (`grading.py`) |
| new code | must pass (`old_tests.py`)  | the lane's own run       |
"""

from typing import NamedTuple

from handoff_takeover.core import findings
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult, Proof
from handoff_takeover.core.proof import earlier_checks, grading, old_tests, probing, rules
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.phrases import phrase


class Passed(NamedTuple):
    """A lane's work, on which `test` and its todos' checks have passed."""

    target: str  # the newest commit of the target that `commit` holds
    commit: str  # the lane's own, or that merged with the target
    ran: list[CheckResult]


def measure(takeover: Takeover, lane: Lane, base: str, passed: Passed) -> Proof:
    """`base` is the newest commit of the target that the lane's own commit holds."""
    config = takeover.config
    change = SplitChange(takeover.git, config, passed.target, passed.commit)
    proof = Proof(todos={todo.id: "reviewed" for todo in lane.work.claimed}, tests=change.how_it_is_tested())
    if not proof.tests:
        proof.old_tests = "unchanged"
    if config.checks.proof == "off":
        return proof
    proof.is_measured = True
    runs = Runs(takeover, lane, passed.commit, passed.ran)
    if lane.is_undo:  # no test can need it, and the tests of what it takes back are meant to go
        undone = [landed.landing.merge for landed in takeover.state.undone_by(lane)]
        old_tests.find_lost_by_undo(runs, config.checks, change, proof, undone)
    else:
        _measure_change(takeover, lane, base, runs, change, proof)
    earlier_checks.run(takeover, runs, lane, change, proof)
    runs.rule_out_an_outage()
    if proof.failure or proof.lost_count or proof.broken or proof.cannot_fail:
        proof.old_tests = "fail"
    return proof


def _grade_findings(takeover: Takeover, lane: Lane, runs: Runs, change: SplitChange, proof: Proof) -> None:
    """A check that reads them proves its todo if it fails on the target. That says nothing of the lane's code."""
    for todo in lane.work.claimed:
        for check in todo.checks:
            if findings.are_read_by(takeover.ws, lane.topic, check):
                result = runs.one(change.base, check)
                if result.command == check and result.has_failed_by_itself:
                    proof.todos[todo.id] = "proven"


def _measure_change(takeover: Takeover, lane: Lane, base: str, runs: Runs, change: SplitChange, proof: Proof) -> None:
    config = takeover.config
    if config.checks.test and not runs.test_on_target(change.base).has_passed:
        proof.unsure = phrase("`test` fails on the old code even with the old tests")
    else:
        grading.grade(runs, config.checks, lane, change, proof)
    _grade_findings(takeover, lane, runs, change, proof)
    changes_code = not all(map(change.is_only_prose, change.code))
    proof.lacks_a_test = rules.lacks_a_test(config.checks, lane, changes_code, proof, runs.passed)
    if config.checks.test:  # next, since a pass here also shows that the failures above were no outage
        old_tests.run(runs, config.checks, change, proof)
    runs.rule_out_an_outage()
    if proof.without:
        # The reviewer is given line numbers, and reads the lane's own commit.
        as_built = change if change.head == lane.head else SplitChange(takeover.git, config, base, lane.head)
        probing.probe(runs, config, lane, as_built, proof)
