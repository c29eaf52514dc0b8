"""The merge queue.

1. All approved lanes go into one candidate, a merge commit each. The target moves only to a candidate that passed.
2. When a candidate fails, its lanes are the suspects. Their first half is tried: if that lands, the fault is in the
   rest; if not, it is in that half. This goes on until one lane is left.
3. Only that single lane is tried twice. If it fails again, `blame` says why, and it goes back.
4. A lane that conflicts only with others in the candidate waits for their fate.
5. If the target has moved when a candidate is to land, nothing lands, and the queue starts over.
"""

from handoff_takeover.engine import blame, checks, jobs, lanes, schedule
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.git import merging, repository, target
from handoff_takeover.text import listed, one_line

MOST_MOVES = 3
Candidate = list[tuple[Lane, str]]  # each lane with its merge commit; the last is the one to test


def land(takeover: Takeover, batch: list[Lane]) -> None:
    if interrupted := [lane for lane in batch if lane.phase == "landing"]:
        _settle(takeover, interrupted)
        return
    suspects: list[Lane] = []
    failed_on = ""
    while True:
        tip = takeover.tip()
        candidate = _merge(takeover, batch, tip)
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
        elif _advance(takeover, candidate, tip):
            suspects = [lane for lane in suspects if lane.phase == "approved"]
        else:
            return
        batch = suspects[: max(1, len(suspects) // 2)]


def _commands(takeover: Takeover, batch: list[Lane]) -> list[str]:
    """A check that has failed in a lane's company stays in its gate after the check's own lane has landed.

    Otherwise halving could land, piece by piece, the very code that failed.
    """
    failed = {command for lane in batch for command in lane.failed_on}
    kept = [check for other in blame.landed(takeover) if failed for check in other.checks if check in failed]
    own = [check for lane in batch for check in lane.checks]
    return [takeover.config.checks.test, *own, *kept, takeover.config.checks.e2e]


def _merge(takeover: Takeover, batch: list[Lane], tip: str) -> Candidate:
    checkout = target.holder(takeover.ws.worktrees, takeover.target) if batch else None
    local = repository.dirty(checkout, ignored=True) if checkout else []
    local = [change for change in local if not repository.inside(change.path, takeover.config.dir)]
    candidate: Candidate = []
    for lane in batch:
        if not _is_as_approved(takeover, lane):
            continue
        if not repository.contains(takeover.git, tip, lane.base):
            _return(takeover, lane, e.Returned("rewound", f"{takeover.target} was rewound past this lane's start"))
            continue
        onto = candidate[-1][1] if candidate else tip
        tree, conflicts = merging.merge(takeover.git, onto, lane.head, takeover.config.dir)
        if conflicts and not candidate:
            others = blame.landed_since(takeover, lane, tip, conflicts)
            whom = listed([other.topic for other in others]) or takeover.target
            summary = f"it conflicts with {whom} in {listed(conflicts)}"
            _return(takeover, lane, e.Returned("conflict", summary, others=[other.number for other in others]))
        elif not conflicts:
            try:
                if checkout:
                    target.require_clear(checkout, local, onto, tree)
            except target.Collision as collision:
                takeover.stall(lane.topic, collision)
            else:
                commit = merging.commit_tree(takeover.git, tree, [onto, lane.head], _message(takeover, lane))
                candidate.append((lane, commit))
    return candidate


def _message(takeover: Takeover, lane: Lane) -> str:
    todos = "".join(f"- {task.id} {one_line(task.text, 200)}\n" for task in lane.claimed)
    return f"{takeover.subject(f'Land {lane.topic}')}\n\n{todos}\nHandoff: {lane.topic}\n"


def _is_as_approved(takeover: Takeover, lane: Lane) -> bool:
    if lane.phase != "approved":
        return False
    if repository.commit(lanes.git_in(takeover, lane), "HEAD") == lane.head:
        return True
    if lane.moves + 1 < MOST_MOVES:
        takeover.record(e.Moved(lane=lane.number))
    else:
        _return(
            takeover, lane, e.Returned("unjudged", "commits keep being added to the lane during or after its review")
        )
    return False


def _return(takeover: Takeover, lane: Lane, back: e.Returned) -> None:
    takeover.record(*jobs.send_back(takeover.ws, lane, back))


def _gate(takeover: Takeover, candidate: Candidate, failed_before: str) -> e.Ran | None:
    batch, commit = [lane for lane, _ in candidate], candidate[-1][1]
    numbers = [lane.number for lane in batch]
    takeover.record(e.Gating(numbers))
    ran = checks.in_gate(takeover, commit, _commands(takeover, batch))
    broken = e.failure(ran)
    takeover.record(e.Gated(numbers, commit, ran, "" if broken else failed_before))
    return broken


def _advance(takeover: Takeover, candidate: Candidate, tip: str) -> bool:
    """Much can happen during a gate, so all that the landing rests on is looked at again."""
    batch, plan = [lane for lane, _ in candidate], takeover.ws.plan()
    if not all([_is_as_approved(takeover, lane) for lane in batch]):  # noqa: C419 - each one that moved is to be told
        return False
    if any(schedule.obstacle(lane, plan) or schedule.news(lane, plan.topics[lane.topic]) for lane in batch):
        return False
    with takeover.ws.journal.transaction():
        if any(lane.phase != "approved" for lane in batch):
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
            _settle(takeover, batch)
    return moved


def _settle(takeover: Takeover, batch: list[Lane]) -> None:
    """Git says whether a landing happened, whatever was intended."""
    tip = takeover.tip()
    kinds = [e.Landed if repository.contains(takeover.git, tip, lane.merge) else e.Requeued for lane in batch]
    takeover.record(*(kind(lane=lane.number) for kind, lane in zip(kinds, batch, strict=True)))
