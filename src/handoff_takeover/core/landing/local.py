"""Moving the local target to a candidate that has passed the gate."""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.landing import approvals, log_folders, log_updates
from handoff_takeover.core.landing.candidate import Candidate, still_holds
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import holding, target
from handoff_takeover.git.runner import TimedOut


def advance(takeover: Takeover, candidate: Candidate) -> bool:
    """Whether the candidate landed."""
    ws = takeover.ws
    lanes = candidate.lanes
    updates = candidate.logs.updates
    approvals.withdraw_stale(takeover, lanes)
    with ws.handoffs.lock():
        with ws.journal.transaction():
            if not still_holds(takeover, candidate):
                return False
            intents = [e.Landing(merge, lane=lane.number) for lane, merge in zip(lanes, candidate.merges, strict=True)]
            takeover.record(*intents, *updates)
        has_moved = False
        try:
            has_moved = log_folders.advance_target(ws, takeover.target, candidate.tip, candidate.commit, updates)
        except target.Collision:
            if len(lanes) == 1:  # with more, the next candidate finds out whose files they are
                raise
        finally:
            _record_what_landed(takeover, lanes)
    if has_moved:
        run_post_merge_hook(takeover)
    return has_moved


def finish_interrupted(takeover: Takeover, lanes: list[Lane]) -> None:
    """Finish a landing that a kill cut short."""
    with takeover.ws.handoffs.lock():
        _record_what_landed(takeover, lanes)


def run_post_merge_hook(takeover: Takeover) -> None:
    ws = takeover.ws
    try:
        for path, branch in ws.worktrees.all():
            if branch == takeover.target and ws.worktrees.owns(path):
                ws.hooks.run_post_merge(ws.git.at(path))
    except TimedOut as error:
        ws.journal.note(error.message, error.hint)


def _record_what_landed(takeover: Takeover, lanes: list[Lane]) -> None:
    """Git says whether a landing happened, whatever was intended."""
    on_target = takeover.ws.landings.among(takeover.target, [lane.landing.merge for lane in lanes])
    if on_target:  # after a rebase or a reset, only the landing itself can tell which of the two it was
        holding.hold(takeover.git, takeover.tip())
    events: list[e.Event] = []
    for lane in lanes:
        if lane.landing.merge in on_target:
            events.append(e.Landed(lane=lane.number))
        else:
            events += [e.Requeued(lane=lane.number), e.LogUpdateEnded(lane.topic)]
    takeover.record(*events)
    log_updates.finish(takeover.ws, takeover.target, [lane.topic for lane in lanes])
