"""Moving the local target to a candidate that has passed the gate."""

from handoff_takeover.engine import schedule
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing.candidate import Candidate, withdraw_changed
from handoff_takeover.git import repository, target


def advance(takeover: Takeover, candidate: Candidate, tip: str) -> bool:
    """Whether the candidate landed. A gate takes time, so the approvals and the logs are checked once more."""
    ws, batch = takeover.ws, [lane for lane, _ in candidate]
    withdraw_changed(takeover, batch)
    with ws.folder.lock(), ws.journal.transaction():  # `tell` takes these too, so it comes either before or after
        plan = ws.plan()
        if any(schedule.obstacle(lane, plan) or schedule.news(lane, plan.topics[lane.topic]) for lane in batch):
            return False
        if any(lane.phase != "approved" or ws.has_mail(lane.topic) for lane in batch):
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
