"""Running `test` and the todos' checks on a lane's work, merged with the target as it would land.

A failure counts against the lane only if the target passes, and the lane then fails again, alone.
"""

from typing import NamedTuple

from handoff_takeover.core import findings
from handoff_takeover.core.checks import baseline, checker, flaky
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.lanes import blame, joined_tests
from handoff_takeover.core.lanes.trial_merge import Clean
from handoff_takeover.core.proof.measuring import Passed
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import merging
from handoff_takeover.phrases import Words, concat, listed, phrase


class Failed(NamedTuple):
    broken: CheckResult
    back: e.Returned


def run(takeover: Takeover, lane: Lane, base: str, tip: str, merged: Clean | None) -> Passed | Failed:
    """`merged` is None if the lane holds `tip` already."""
    wanted = checker.to_run([takeover.config.checks.test, *lane.work.checks])
    if not wanted:
        return Passed(base, lane.head, [])
    commit = lane.head
    if merged:
        tree = findings.add_to(takeover.ws, merged.tree, lane, base, lane.head)
        commit = merging.scratch_commit(takeover.git, tree, tip, lane.head)
    outcome = checker.beside_others(takeover, commit, wanted, lane, lane.topic)
    flaky.note(takeover, commit, outcome, [lane])
    if outcome.failure:
        baseline.require_passing(takeover, tip, outcome.failure)
        outcome = _repeat(takeover, lane, commit, tip, wanted, outcome, outcome.failure)
    if outcome.failure:
        back = blame.together(takeover, lane, lane.unjoined or (base, lane.head), tip, outcome.failure, lane.topic)
        return Failed(outcome.failure, back or _own_fault(lane, outcome.failure))
    if merged and merged.joints:
        alone = checker.beside_others(takeover, lane.head, [takeover.config.checks.test], lane, lane.topic)
        if back := joined_tests.lost(takeover, tip, [joined_tests.Side(base, alone.ran)], outcome.ran, merged.joints):
            return Failed(outcome.ran[0], back)
    return Passed(tip, commit, outcome.ran)


def with_trouble(summary: Words, lane: Lane) -> Words:
    """If the builder's call went wrong, that may be why its work is at fault."""
    trouble = lane.work.built.trouble
    return concat(summary, phrase(" ({note})", note=trouble)) if trouble else summary


def _repeat(
    takeover: Takeover, lane: Lane, commit: str, tip: str, wanted: list[str], first: Outcome, broken: CheckResult
) -> Outcome:
    """The run that counts, after `broken` has failed in the `first`. Raises if the target shares a new failure."""
    if blame.may_repeat_alone(takeover, lane, broken):
        again = checker.from_nothing(takeover, commit, wanted, lane, lane.topic)
    elif first.had_company:
        again = checker.beside_others(takeover, commit, wanted, lane, lane.topic)
    else:
        return first
    flaky.note(takeover, commit, again, [lane])
    if again.failure and again.failure.command != broken.command:
        baseline.require_passing(takeover, tip, again.failure)
    return again


def _own_fault(lane: Lane, broken: CheckResult) -> e.Returned:
    evidence = broken.evidence()
    if lane.files.ignored:
        evidence += f"\n\nThat ran in a clean worktree, which lacks what git ignores: {listed(lane.files.ignored, 20)}"
    return e.Returned("verify", with_trouble(broken.verdict, lane), evidence)
