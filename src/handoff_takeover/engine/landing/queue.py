"""The merge queue.

1. All approved lanes go into one candidate, a commit each. The target moves only to a candidate that passed.
2. When a candidate fails, its lanes are the suspects. Their first half is tried: if that lands, the fault is in the
   rest; if not, it is in that half. This goes on until one lane is left.
3. Only that single lane is tried twice. If it fails again, `blame` says why, and it goes back.
4. A lane that conflicts only with others in the candidate waits for their fate.
5. If the target has moved when a candidate is to land, nothing lands, and the queue starts over.
6. Where work lands by pull request, a candidate has one lane, and is submitted in place of moving the target.
"""

from handoff_takeover.engine.checks import gate
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import blame, local, submission
from handoff_takeover.engine.landing.candidate import Candidate, build
from handoff_takeover.engine.workspace import Workspace


def land(takeover: Takeover, batch: list[Lane]) -> None:
    if interrupted := [lane for lane in batch if lane.phase == "landing"]:
        local.reconcile(takeover, interrupted)
        return
    suspects: list[Lane] = []
    failed_on = ""
    while True:
        tip = takeover.fetch()
        candidate = build(takeover, batch, tip)
        if not candidate:
            return
        tried = [lane for lane, _ in candidate]
        last = [lane.number for lane in tried] == [lane.number for lane in suspects]
        broken = _gate(takeover, candidate, failed_on if last else "")
        if broken and len(tried) == 1:
            broken = _gate(takeover, candidate, broken.command)
        if broken and len(tried) == 1:
            blame.blame(takeover, tried[0], tip, broken)
            return
        if broken:
            suspects, failed_on = tried, broken.command
        elif takeover.ws.remote:
            submission.prepare(takeover, *candidate[0], tip)
            return
        elif local.advance(takeover, candidate, tip):
            suspects = [lane for lane in suspects if lane.phase == "approved"]
        else:
            return
        batch = suspects[: max(1, len(suspects) // 2)]


def _commands(ws: Workspace, batch: list[Lane]) -> list[str]:
    """A check that has failed in a lane's company stays in its gate after the check's own lane has landed.

    Otherwise halving could land, piece by piece, the very code that failed.
    """
    failed = {command for lane in batch for command in lane.failed_on}
    kept = [check for other in blame.landed(ws) if failed for check in other.checks if check in failed]
    own = [check for lane in batch for check in lane.checks]
    return [ws.config.checks.test, *own, *kept, ws.config.checks.e2e]


def _gate(takeover: Takeover, candidate: Candidate, failed_before: str) -> e.CheckResult | None:
    batch, commit = [lane for lane, _ in candidate], candidate[-1][1]
    numbers = [lane.number for lane in batch]
    takeover.record(e.Gating(numbers))
    ran = gate.run(takeover, commit, _commands(takeover.ws, batch))
    broken = e.failure(ran)
    takeover.record(e.Gated(numbers, commit, ran, "" if broken else failed_before))
    return broken
