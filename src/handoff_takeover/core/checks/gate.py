"""The gate: the last word on a commit that the target is to move to."""

from collections.abc import Sequence

from handoff_takeover.core import findings
from handoff_takeover.core.checks import checker, landed_checks
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace


def run(takeover: Takeover, commit: str, lanes: Sequence[Lane] = ()) -> Outcome:
    """`lanes` are those whose work the commit brings. An undo has none, nor has a commit that only holds logs."""
    ws = takeover.ws
    numbers = [lane.number for lane in lanes]
    if numbers:
        takeover.record(e.Gating(numbers))
    earlier = _earlier_checks(ws, lanes)
    outcome = checker.from_nothing(takeover, commit, commands(ws, lanes, earlier))
    while outcome.failure and outcome.failure.command in earlier and _has_lapsed(takeover, outcome.failure.command):
        earlier.remove(outcome.failure.command)
        outcome = checker.from_nothing(takeover, commit, commands(ws, lanes, earlier))
    takeover.record(e.Gated(numbers, commit, outcome.ran, commands_id=ws.health.commands_id))
    return outcome


def commands(ws: Workspace, lanes: Sequence[Lane], earlier: Sequence[str] = ()) -> list[str]:
    own = []
    for lane in lanes:
        own += [check for check in lane.work.checks if not findings.are_read_by(ws, lane.topic, check)]
    return checker.to_run([ws.config.checks.test, *own, *earlier, ws.config.checks.e2e])


def _earlier_checks(ws: Workspace, lanes: Sequence[Lane]) -> list[str]:
    """Those that the lanes have passed already, and those of the todos that have landed since."""
    if not lanes:
        return []
    landed = list(landed_checks.in_force(ws, landed_checks.of_takeover(ws), lanes))
    if ws.config.checks.proof == "off":
        # What has failed in a batch must stay even so, or halving could land, piece by piece, the code that failed.
        failed = {command for lane in lanes for command in lane.landing.failed_commands}
        landed = [command for command in landed if command in failed]
    proofs = [lane.review.proof for lane in lanes]
    kept = [command for proof in proofs for command in proof.kept]
    left_out = set(commands(ws, lanes))
    for proof in proofs:
        left_out.update(proof.lapsed, [broken.result.command for broken in proof.broken])
    return [command for command in dict.fromkeys([*kept, *landed]) if command not in left_out]


def _has_lapsed(takeover: Takeover, check: str) -> bool:
    """Whether the target fails that check by itself, so that no lane can be held to it."""
    broken = checker.from_nothing(takeover, takeover.tip(), [takeover.config.checks.test, check]).failure
    return bool(broken and broken.command == check)
