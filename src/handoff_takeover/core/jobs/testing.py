"""Running `test` and the todos' checks on a lane's work, merged with the target as it would land.

A failure counts against the lane only if the target passes, and the lane then fails again, alone.
"""

from typing import NamedTuple

from handoff_takeover.core.checks import baseline, checker, flaky
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.lanes import blame, shared_files
from handoff_takeover.core.proof.measuring import Passed
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import merging, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.phrases import Words, concat, listed, phrase


class Failed(NamedTuple):
    broken: CheckResult
    back: e.Returned


def run(takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]) -> Passed | Failed:
    wanted = checker.to_run([takeover.config.checks.test, *lane.work.checks])
    if not wanted:
        return Passed(base, lane.head, [])
    commit = _as_it_would_land(takeover, lane, base, tip, changes)
    outcome = checker.beside_others(takeover, commit, wanted, lane, lane.topic)
    flaky.note(takeover, commit, outcome, [lane])
    if outcome.failure:
        baseline.require_passing(takeover, tip, outcome.failure)
        outcome = _repeat(takeover, lane, commit, tip, wanted, outcome, outcome.failure)
    if not outcome.failure:
        return Passed(base if commit == lane.head else tip, commit, outcome.ran)
    if commit == lane.head:
        back = _built_on_a_red_commit(takeover, lane, base, tip, outcome.failure)
    else:
        back = blame.together(takeover, lane, base, tip, outcome.failure, lane.topic)
    return Failed(outcome.failure, back or _own_fault(lane, outcome.failure))


def with_trouble(summary: Words, lane: Lane) -> Words:
    """If the builder's call went wrong, that may be why its work is at fault."""
    trouble = lane.work.built.trouble
    return concat(summary, " (", trouble, ")") if trouble else summary


def _as_it_would_land(takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]) -> str:
    """The lane's own commit, if the target has not moved or cannot be merged with it."""
    if base == tip or not repository.contains(takeover.git, tip, base):
        return lane.head
    tree, conflicts = shared_files.merge(takeover, lane, tip, lane.head, changes)
    return lane.head if conflicts else merging.scratch_commit(takeover.git, tree, tip, lane.head)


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


def _built_on_a_red_commit(
    takeover: Takeover, lane: Lane, base: str, tip: str, broken: CheckResult
) -> e.Returned | None:
    """The lane could not be merged, and was tested on the older commit that it is built on. That may be what is red."""
    wanted = baseline.commands_up_to(takeover.config.checks, broken.command)
    if base == tip or wanted is None or broken.has_timed_out or takeover.options.allow_red_base:
        return None
    if not checker.from_nothing(takeover, base, wanted, lane).failure:
        return None
    summary = phrase("it is built on a red commit of {target}, which has been mended since", target=takeover.target)
    return e.Returned("outdated", summary, merge=True)


def _own_fault(lane: Lane, broken: CheckResult) -> e.Returned:
    evidence = broken.evidence()
    if lane.files.ignored:
        evidence += f"\n\nThat ran in a clean worktree, which lacks what git ignores: {listed(lane.files.ignored, 20)}"
    return e.Returned("verify", with_trouble(broken.verdict, lane), evidence)
