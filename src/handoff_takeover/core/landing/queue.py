"""The merge queue.

1. All approved lanes go into one candidate, with their logs. The target moves only to a candidate that passed.
2. When a candidate fails, its lanes are the suspects. Their first half is tried: if that lands, the fault is in the
   rest; if not, it is in that half. This goes on until one lane is left.
3. That lane waits if the target fails without it. Otherwise it is tried again, without its logs. If it fails again,
   `blame` says why, and it goes back.
4. A lane that conflicts only with others in the candidate waits for their fate.
5. If the target has moved when a candidate is to land, nothing lands, and the queue starts over.
6. A candidate that passes, but in which a joint has hidden a test, counts as one that fails.
7. Where work lands by pull request, a candidate has one lane, and is submitted in place of moving the target.
"""

from handoff_takeover.core.checks import baseline, flaky, gate
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.landing import batches, local
from handoff_takeover.core.landing.candidate import Candidate, build, without_logs
from handoff_takeover.core.lanes import blame, joined_tests
from handoff_takeover.core.takeover import CheckOutage, Takeover


def land(takeover: Takeover, lanes: list[Lane]) -> None:
    if interrupted := [lane for lane in lanes if lane.phase == "landing"]:
        local.finish_interrupted(takeover, interrupted)
        return
    failed_batches: list[list[int]] = []
    while candidate := _next_candidate(takeover, lanes, failed_batches):
        broken = _gate(takeover, candidate)
        if len(candidate.lanes) > 1 and (broken or _hidden_tests(takeover, candidate)):  # rule 2
            failed_batches.append([lane.number for lane in candidate.lanes])
            continue
        has_target_moved = _settle(takeover, candidate, broken)
        # If half of a failed batch has landed, the culprit is in the other half, and the search goes on.
        # After anything else, the scheduler decides anew.
        is_searching = bool(failed_batches) and has_target_moved
        if not is_searching:
            return


def _next_candidate(takeover: Takeover, lanes: list[Lane], failed_batches: list[list[int]]) -> Candidate | None:
    batch = batches.next_batch([lane.number for lane in lanes if lane.phase == "approved"], failed_batches)
    if not batch:
        return None
    return build(takeover, [takeover.state.lanes[number] for number in batch], takeover.fetch())


def _settle(takeover: Takeover, gated: Candidate, broken: CheckResult | None) -> bool:
    """For a candidate that has passed, or whose only lane has failed. Returns whether the target has moved."""
    green = _after_failing_alone(takeover, gated, broken) if broken else gated
    if green is None:
        return False
    if len(green.lanes) == 1 and (back := _hidden_tests(takeover, green)):
        takeover.send_back(green.lanes[0], back)
        return False
    if takeover.ws.target.remote:  # rule 7
        takeover.pull_requests.submit(takeover, green)
        return False
    return local.advance(takeover, green)


def _gate(takeover: Takeover, candidate: Candidate) -> CheckResult | None:
    outcome = gate.run(takeover, candidate.commit, candidate.lanes)
    flaky.note(takeover, candidate.commit, outcome, candidate.lanes)
    return outcome.failure


def _hidden_tests(takeover: Takeover, green: Candidate) -> e.Returned | None:
    """Rule 6."""
    passed = green.lanes[0].landing.gate
    if not green.joints or not passed:
        return None
    sides = [joined_tests.Side(lane.review.target, lane.review.ran) for lane in green.lanes]
    return joined_tests.lost(takeover, green.tip, sides, passed.ran, green.joints)


def _after_failing_alone(takeover: Takeover, candidate: Candidate, broken: CheckResult) -> Candidate | None:
    """Rule 3. Returns a candidate of the lane that has passed since, if there is one."""
    (lane,) = candidate.lanes
    try:
        baseline.require_passing(takeover, candidate.tip, broken)
        second_try = broken
        if blame.may_repeat_alone(takeover, lane, broken):
            result = _try_without_logs(takeover, candidate, broken)
            if isinstance(result, Candidate):
                return result
            second_try = result
        if second_try.command != broken.command:
            baseline.require_passing(takeover, candidate.tip, second_try)
    except CheckOutage as error:
        takeover.stall(lane.topic, error)
        return None
    takeover.send_back(lane, blame.in_the_gate(takeover, lane, candidate.tip, second_try))
    return None


def _try_without_logs(takeover: Takeover, candidate: Candidate, broken: CheckResult) -> Candidate | CheckResult:
    """Returns the candidate that is to land, or else what has failed."""
    bare = without_logs(takeover.ws, candidate, broken)
    outcome = gate.run(takeover, bare.commit, bare.lanes)
    if not outcome.failure and candidate.has_logs:
        return _with_logs_if_green(takeover, candidate, bare)
    flaky.note(takeover, bare.commit, outcome, bare.lanes)
    return outcome.failure or candidate


def _with_logs_if_green(takeover: Takeover, candidate: Candidate, bare: Candidate) -> Candidate:
    """The work has passed without its logs. They get two tries, since a test that fails every other time is flaky."""
    for _ in range(2):
        if not _gate(takeover, candidate):
            return candidate
    flaky.forget_failures(takeover)
    return bare
