"""The merge queue.

1. All approved lanes go into one candidate, with their logs. The target moves only to a candidate that passed.
2. When a candidate fails, its lanes are the suspects. Their first half is tried: if that lands, the fault is in the
   rest; if not, it is in that half. This goes on until one lane is left.
3. That lane waits if the target fails without it. Otherwise it is tried again, without its logs. If it fails again,
   `blame` says why, and it goes back.
4. A lane that conflicts only with others in the candidate waits for their fate.
5. If the target has moved when a candidate is to land, nothing lands, and the queue starts over.
6. Where work lands by pull request, a candidate has one lane, and is submitted in place of moving the target.
"""

from handoff_takeover.engine import batches
from handoff_takeover.engine.checks import baseline, flaky, gate
from handoff_takeover.engine.context import CheckOutage, Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import local, submission
from handoff_takeover.engine.landing.candidate import Candidate, build, without_logs
from handoff_takeover.engine.lanes import blame


def land(takeover: Takeover, lanes: list[Lane]) -> None:
    if interrupted := [lane for lane in lanes if lane.phase == "landing"]:
        local.reconcile(takeover, interrupted)
        return
    failed: list[list[int]] = []
    while batch := batches.next_batch([lane.number for lane in lanes if lane.phase == "approved"], failed):
        candidate = build(takeover, [takeover.state.lanes[number] for number in batch], takeover.fetch())
        if not candidate:
            return
        broken = _gate(takeover, candidate)
        if broken and len(candidate.lanes) > 1:
            failed.append([lane.number for lane in candidate.lanes])
            continue
        if broken:
            candidate = _look_into(takeover, candidate, broken)
        if not candidate:
            return
        if takeover.ws.remote:
            submission.prepare(takeover, candidate)
            return
        if not (local.advance(takeover, candidate) and failed):
            return


def _gate(takeover: Takeover, candidate: Candidate) -> e.CheckResult | None:
    outcome = gate.run(takeover, candidate.commit, candidate.lanes)
    flaky.note(takeover, candidate.commit, outcome, candidate.lanes)
    return outcome.failure


def _look_into(takeover: Takeover, candidate: Candidate, broken: e.CheckResult) -> Candidate | None:
    """A single lane has failed the gate. Returns a candidate of it that has passed since, if there is one."""
    (lane,), tip = candidate.lanes, candidate.tip
    try:
        baseline.require_passing(takeover, tip, broken)
        if blame.may_repeat_alone(takeover, lane, broken):
            bare = without_logs(takeover.ws, candidate, broken)
            outcome = gate.run(takeover, bare.commit, bare.lanes)
            again = outcome.failure
            if not again and candidate.has_logs:
                return _with_logs_if_green(takeover, candidate, bare)
            flaky.note(takeover, bare.commit, outcome, bare.lanes)
            if not again:
                return candidate
            if again.command != broken.command:
                baseline.require_passing(takeover, tip, again)
            broken = again
    except CheckOutage as error:
        takeover.stall(lane.topic, error)
        return None
    takeover.ws.send_back(lane, blame.in_the_gate(takeover, lane, tip, broken))
    return None


def _with_logs_if_green(takeover: Takeover, candidate: Candidate, bare: Candidate) -> Candidate:
    """The work has passed without its logs. They get two tries, since a test that fails every other time is flaky."""
    for _ in range(2):
        if not _gate(takeover, candidate):
            return candidate
    flaky.forget_failures(takeover)
    return bare
