"""The gate: the last word on a commit that the target is to move to."""

from collections.abc import Sequence

from handoff_takeover.engine.checks import checker
from handoff_takeover.engine.checks.checker import Outcome
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.workspace import Workspace


def run(takeover: Takeover, commit: str, lanes: Sequence[Lane] = ()) -> Outcome:
    """`lanes` are those whose work the commit brings. An undo has none, nor has a commit that only holds logs."""
    numbers = [lane.number for lane in lanes]
    if numbers:
        takeover.record(e.Gating(numbers))
    outcome = checker.from_nothing(takeover, commit, commands(takeover.ws, lanes))
    takeover.record(e.Gated(numbers, commit, outcome.ran, commands_id=takeover.ws.standing.commands_id))
    return outcome


def commands(ws: Workspace, lanes: Sequence[Lane]) -> list[str]:
    """A check that has failed in a lane's company stays in its gate after the check's own lane has landed.

    Otherwise halving could land, piece by piece, the very code that failed.
    """
    own = [check for lane in lanes for check in lane.checks]
    failed = {command for lane in lanes for command in lane.failed_on}
    landed = [other for other in ws.lanes() if other.phase in LANDED]
    kept = [check for other in landed for check in other.checks if check in failed]
    return checker.listed([ws.config.checks.test, *own, *kept, ws.config.checks.e2e])
