"""Moving the local target to a candidate that has passed the gate."""

from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing.candidate import Candidate, still_approved
from handoff_takeover.git import repository, target


def advance(takeover: Takeover, candidate: Candidate, tip: str) -> bool:
    """Whether the candidate landed."""
    batch = [lane for lane, _ in candidate]
    with still_approved(takeover, batch) as may_land:
        if not may_land:
            return False
        takeover.record(*(e.Landing(commit, lane=lane.number) for lane, commit in candidate))
    moved = False
    try:
        moved = target.advance(takeover.ws.worktrees, takeover.target, tip, candidate[-1][1])
    except target.Collision:
        if len(batch) == 1:  # with more, the next candidate finds out whose files they are
            raise
    finally:
        if moved:
            takeover.record(*(e.Landed(lane=lane.number) for lane in batch))
        else:
            reconcile(takeover, batch)
    return moved


def reconcile(takeover: Takeover, batch: list[Lane]) -> None:
    """Git says whether a landing happened, whatever was intended."""
    found = takeover.ws.standing.find(takeover.target, [lane.merge for lane in batch], takeover.tip())
    # Nothing holds a candidate that never landed, so git may have pruned it. That is no sign of a landing.
    is_there = {merge: place and repository.commit(takeover.git, merge) for merge, place in found.items()}
    kinds = [e.Landed if is_there[lane.merge] else e.Requeued for lane in batch]
    takeover.record(*(kind(lane=lane.number) for kind, lane in zip(kinds, batch, strict=True)))
