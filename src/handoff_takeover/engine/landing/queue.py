"""The merge queue.

1. All approved lanes go into one candidate, a commit each. The target moves only to a candidate that passed.
2. When a candidate fails, its lanes are the suspects. Their first half is tried: if that lands, the fault is in the
   rest; if not, it is in that half. This goes on until one lane is left.
3. Only that single lane is tried twice, and alone if need be. If it fails again, `blame` says why, and it goes back.
4. A lane that conflicts only with others in the candidate waits for their fate.
5. If the target has moved when a candidate is to land, nothing lands, and the queue starts over.
6. Where work lands by pull request, a candidate has one lane, and is submitted in place of moving the target.
7. While agents review, the gate runs early. The real one then finds those passes, if the code is still the same.
"""

import time

from handoff_takeover.engine import batches
from handoff_takeover.engine.checks import clean, commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import blame, local, submission
from handoff_takeover.engine.landing.candidate import Candidate, build, preview
from handoff_takeover.engine.workspace import Workspace

_HUNG = 5  # a test that takes this many times as long as another lane's is taken to hang


def land(takeover: Takeover, lanes: list[Lane]) -> None:
    if interrupted := [lane for lane in lanes if lane.phase == "landing"]:
        local.reconcile(takeover, interrupted)
        return
    failed: list[list[int]] = []
    failed_on = ""
    while batch := batches.next_batch([lane.number for lane in lanes if lane.phase == "approved"], failed):
        tip = takeover.fetch()
        if not (candidate := build(takeover, [takeover.state.lanes[number] for number in batch], tip)):
            return
        tried = [lane.number for lane, _ in candidate]
        broken = _gate(takeover, candidate, failed_on if [tried] == failed[-1:] else "")
        if broken and len(tried) == 1:
            broken = _gate(takeover, candidate, broken.command, alone=commands.failed_in_company(takeover, broken))
        if broken and len(tried) == 1:
            blame.blame(takeover, candidate[0][0], tip, broken)
            return
        if broken:
            failed, failed_on = [*failed, tried], broken.command
        elif takeover.ws.remote:
            submission.prepare(takeover, *candidate[0], tip)
            return
        elif not (local.advance(takeover, candidate, tip) and failed):
            return


def gate_early(takeover: Takeover, batch: list[Lane], tip: str) -> bool:
    """Run the gate before the verdicts are in. Nobody is blamed, and nothing lands. Returns whether it passed."""
    heads = {lane.topic: lane.head for lane in batch}
    commit, lanes = preview(takeover, batch, tip)
    numbers, wanted = [lane.number for lane in lanes], _commands(takeover.ws, lanes)
    key = _key(takeover, commit, wanted)
    if not lanes or key in takeover.early_failures or clean.has_passed(takeover, commit, wanted):
        return bool(lanes) and key not in takeover.early_failures

    def is_needless() -> bool:
        has_moved = takeover.ws.standing.tip(takeover.target) != tip
        return has_moved or not batches.is_unchanged(heads, takeover.state.latest) or _is_held_up(batch, 1)

    def is_over() -> bool:
        return takeover.is_over() or _is_held_up(batch, _HUNG)

    ran: list[e.CheckResult] = []
    takeover.record(e.Gating(numbers))
    try:
        ran = clean.attempt(takeover, commit, wanted, is_over, is_needless=is_needless)
    finally:
        takeover.record(e.Gated(numbers, commit, ran, is_early=True))
    if e.failure(ran):
        takeover.early_failures[key] = ran
    return not e.failure(ran)


def _is_held_up(batch: list[Lane], times: int) -> bool:
    """Whether a lane that is still being verified has kept an approved one waiting for `times` its own checks."""
    approved = ((lane.approval.at, sum(ran.seconds for ran in lane.verified)) for lane in batch if lane.approval)
    is_late = any(time.time() > since + times * max(seconds, 1) for since, seconds in approved)
    return is_late and any(lane.phase == "committed" for lane in batch)


def _key(takeover: Takeover, commit: str, wanted: list[str]) -> str:
    return takeover.ws.standing.pass_key(commit, "\n".join(wanted))


def _commands(ws: Workspace, batch: list[Lane]) -> list[str]:
    """A check that has failed in a lane's company stays in its gate after the check's own lane has landed.

    Otherwise halving could land, piece by piece, the very code that failed.
    """
    failed = {command for lane in batch for command in lane.failed_on}
    kept = [check for other in blame.landed(ws) if failed for check in other.checks if check in failed]
    own = [check for lane in batch for check in lane.checks]
    return [ws.config.checks.test, *own, *kept, ws.config.checks.e2e]


def _gate(takeover: Takeover, candidate: Candidate, failed_before: str, *, alone: bool = False) -> e.CheckResult | None:
    batch, commit = [lane for lane, _ in candidate], candidate[-1][1]
    numbers, wanted = [lane.number for lane in batch], _commands(takeover.ws, batch)
    takeover.record(e.Gating(numbers))
    if failed_before and not alone:
        ran = clean.run(takeover, commit, wanted)
    else:
        early = takeover.early_failures.pop(_key(takeover, commit, wanted), None)
        ran = early or clean.attempt(takeover, commit, wanted, alone=alone)
    broken = e.failure(ran)
    takeover.record(e.Gated(numbers, commit, ran, "" if broken else failed_before))
    return broken
