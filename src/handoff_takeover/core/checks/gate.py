"""The gate: the last word on a commit that the target is to move to."""

from collections.abc import Sequence

from handoff_takeover.core.checks import checker
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace


def run(takeover: Takeover, commit: str, lanes: Sequence[Lane] = ()) -> Outcome:
    """`lanes` are those whose work the commit brings. An undo has none, nor has a commit that only holds logs."""
    numbers = [lane.number for lane in lanes]
    if numbers:
        takeover.record(e.Gating(numbers))
    outcome = checker.from_nothing(takeover, commit, commands(takeover.ws, lanes))
    takeover.record(e.Gated(numbers, commit, outcome.ran, commands_id=takeover.ws.health.commands_id))
    return outcome


def commands(ws: Workspace, lanes: Sequence[Lane]) -> list[str]:
    """If one lane's check has failed in a batch, it stays in the gate of the others after its own lane has landed.

    Otherwise halving could land, piece by piece, the very code that failed.
    """
    own = [check for lane in lanes for check in lane.work.checks]
    failed = {command for lane in lanes for command in lane.landing.failed_commands}
    kept = [check for other in ws.journal.lanes_in(LANDED) for check in other.work.checks if check in failed]
    return checker.to_run([ws.config.checks.test, *own, *kept, ws.config.checks.e2e])
