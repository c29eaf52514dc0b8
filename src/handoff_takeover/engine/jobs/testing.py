"""Running `test` and the todos' checks on a lane's work, merged with the target as it would land.

A failure counts against the lane only if the target passes, and the lane then fails again, alone.
"""

from typing import NamedTuple

from handoff_takeover.engine.checks import baseline, checker, flaky
from handoff_takeover.engine.checks.checker import Outcome
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import blame, shared_files
from handoff_takeover.git import merging, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.language import tr
from handoff_takeover.text import listed


class Tested(NamedTuple):
    commit: str
    ran: list[e.CheckResult]
    back: e.Returned | None = None  # if it has failed


def run(takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]) -> Tested:
    wanted = checker.listed([takeover.config.checks.test, *lane.checks])
    if not wanted:
        return Tested(lane.head, [])
    commit = _as_it_would_land(takeover, lane, base, tip, changes)
    outcome = checker.beside_others(takeover, commit, wanted, lane, lane.topic)
    flaky.note(takeover, commit, outcome, [lane])
    if outcome.failure:
        outcome = _confirm(takeover, lane, commit, tip, wanted, outcome)
    if not outcome.failure:
        return Tested(commit, outcome.ran)
    if commit != lane.head:
        back = blame.together(takeover, lane, base, tip, outcome.failure, lane.topic)
    else:
        back = _inherited(takeover, lane, base, tip, outcome.failure)
    return Tested(commit, outcome.ran, back or _own_fault(lane, outcome.failure))


def _as_it_would_land(takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]) -> str:
    """The lane's own commit, if the target has not moved or cannot be merged with it."""
    if base == tip or not repository.contains(takeover.git, tip, base):
        return lane.head
    tree, conflicts = shared_files.merge(takeover, lane, tip, lane.head, changes)
    return lane.head if conflicts else merging.scratch_commit(takeover.git, tree, tip, lane.head)


def _confirm(takeover: Takeover, lane: Lane, commit: str, tip: str, wanted: list[str], first: Outcome) -> Outcome:
    """The run that counts, after a failure. Raises if the target fails too."""
    broken = first.failure
    assert broken
    baseline.require_passing(takeover, tip, broken)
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


def _inherited(takeover: Takeover, lane: Lane, base: str, tip: str, broken: e.CheckResult) -> e.Returned | None:
    """The lane could not be merged, and was tested on the older commit that it is built on. That may be what is red."""
    wanted = baseline.commands_up_to(takeover, broken.command)
    if base == tip or wanted is None or broken.status is None or takeover.options.allow_red_base:
        return None
    if not checker.from_nothing(takeover, base, wanted, lane).failure:
        return None
    summary = tr("it is built on a red commit of {target}, which has been mended since", target=takeover.target)
    return e.Returned("outdated", summary, merge=True)


def _own_fault(lane: Lane, broken: e.CheckResult) -> e.Returned:
    summary, evidence = broken.verdict, broken.evidence()
    if lane.built.trouble:
        summary += f" ({lane.built.trouble})"
    if lane.ignored:
        words = tr(
            "That ran in a clean worktree, which lacks what git ignores: {paths}", paths=listed(lane.ignored, 20)
        )
        evidence += f"\n\n{words}"
    return e.Returned("verify", summary, evidence)
