"""What was proven stays true: a lane must also pass the checks of todos that have landed before it.

Those are the todos of this takeover, and of the latest finished topics whose files the lane changes. A check counts
only if it has consent, passes on the target, and has not been retired.
"""

from handoff_takeover.core.checks import landed_checks
from handoff_takeover.core.checks.landed_checks import LandedCheck
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import BrokenCheck, CheckResult, Proof, first_failure
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.text import one_line

MOST_TOPICS = 20
_MOST_DECISIONS = 10  # of one topic, for the reviewer


def run(takeover: Takeover, runs: Runs, lane: Lane, change: SplitChange, proof: Proof) -> None:
    ws = takeover.ws
    finished = takeover.memory.finished_logs(ws, lane, [*change.code, *change.tests])[:MOST_TOPICS]
    earlier = landed_checks.in_force(ws, [*landed_checks.of_takeover(ws), *landed_checks.in_logs(finished)], [lane])
    has_passed = [result.command for result in runs.passed]
    waiting = [command for command in earlier if command not in has_passed]
    test = takeover.config.checks.test
    while waiting:
        ran = runs.run(change.head, *waiting)
        proof.kept += [result.command for result in ran if result.has_passed]
        broken = first_failure(ran)
        if not broken or broken.command not in waiting:  # `setup` has failed, which `rule_out_an_outage` looks into
            return
        waiting = waiting[waiting.index(broken.command) + 1 :]
        _judge(ws, runs, change, proof, earlier[broken.command], test)


def _judge(ws: Workspace, runs: Runs, change: SplitChange, proof: Proof, check: LandedCheck, test: str | None) -> None:
    """It has failed with the lane. Both sides now run it after `test`, since it may need what that builds."""
    if not runs.run(change.base, test, check.command)[-1].has_passed:
        proof.lapsed.append(check.command)
    elif broken := first_failure(runs.run(change.head, test, check.command)):
        proof.broken.append(_with_its_decisions(ws, check, broken))
    else:
        proof.kept.append(check.command)


def _with_its_decisions(ws: Workspace, check: LandedCheck, broken: CheckResult) -> BrokenCheck:
    plan = ws.planner.plan()
    log = plan.topics[check.topic].log if check.topic in plan.topics else plan.done.get(check.topic)
    decisions = [decision for decision in log.decisions if not decision.withdrawn] if log else []
    lines = [one_line(f"{each.id} {each.text} {each.reason}", 400) for each in decisions[-_MOST_DECISIONS:]]
    return BrokenCheck(check.topic, check.todo, check.text, broken, lines)
