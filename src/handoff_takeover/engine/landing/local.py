"""Moving the local target to a candidate that has passed the gate."""

from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import closing, log_folders
from handoff_takeover.engine.landing.candidate import Candidate, still_holds, withdraw_changed
from handoff_takeover.git import target
from handoff_takeover.git.runner import TimedOut


def advance(takeover: Takeover, candidate: Candidate) -> bool:
    """Whether the candidate landed."""
    ws, lanes = takeover.ws, candidate.lanes
    withdraw_changed(takeover, lanes)
    with ws.folder.lock():
        with ws.journal.transaction():
            if not still_holds(takeover, candidate):
                return False
            landings = [e.Landing(merge, lane=lane.number) for lane, merge in zip(lanes, candidate.merges, strict=True)]
            takeover.record(*landings, *candidate.logs.writings)
        moved = False
        try:
            moved = log_folders.advance_target(
                ws, takeover.target, candidate.tip, candidate.commit, candidate.logs.writings
            )
        except target.Collision:
            if len(lanes) == 1:  # with more, the next candidate finds out whose files they are
                raise
        finally:
            _conclude(takeover, lanes)
    if moved:
        run_post_merge_hook(takeover)
    return moved


def reconcile(takeover: Takeover, lanes: list[Lane]) -> None:
    """Finish a landing that a kill cut short."""
    with takeover.ws.folder.lock():
        _conclude(takeover, lanes)


def _conclude(takeover: Takeover, lanes: list[Lane]) -> None:
    """Git says whether a landing happened, whatever was intended."""
    held = takeover.ws.standing.held(takeover.target, [lane.merge for lane in lanes])
    events: list[e.Event] = []
    for lane in lanes:
        if lane.merge in held:
            events.append(e.Landed(lane=lane.number))
        else:
            events += [e.Requeued(lane=lane.number), e.Written(lane.topic)]
    takeover.record(*events)
    closing.finish(takeover.ws, takeover.target, [lane.topic for lane in lanes])


def run_post_merge_hook(takeover: Takeover) -> None:
    try:
        target.run_post_merge_hook(takeover.ws.worktrees, takeover.target)
    except TimedOut as error:
        takeover.record(e.Noted(error.message, error.hint))
