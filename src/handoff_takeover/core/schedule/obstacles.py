"""What keeps an approved lane from landing for now, without sending it back."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.phrases import Words, phrase, term
from handoff_takeover.planning.plan import Plan


def in_the_log(lane: Lane, plan: Plan) -> Words:
    """Why the lane may not land as its log stands now. Empty if it may."""
    topic = plan.topics.get(lane.topic)
    if topic is None:
        return phrase("its log is gone")
    if topic.status in ("invalid", "draft", "held", "needs_reading"):
        return phrase("its log is now {status}", status=term(topic.status))
    if topic.waits_for:
        return phrase("it now depends on {waits_for}", waits_for=topic.waits_for[0])
    claimed = {f"{lane.topic}#{todo}" for todo in lane.work.claimed_ids}
    for question in plan.questions:
        if claimed.intersection(question.blocks):
            return phrase("{id} is open", id=question.id)
    return ""


def lane_ahead(lane: Lane, plan: Plan, state: State) -> Lane | None:
    """The lane that is resolving an earlier conflict in a file that this one changes too.

    Conflicts are resolved one lane at a time. Otherwise each landing would undo what all the others were paid for.
    """
    own = lane.conflict_being_resolved
    since = own.at if own else float("inf")
    changed = set(lane.changed_paths)
    for other in state.unended.values():
        theirs = other.conflict_being_resolved
        if theirs and theirs.at < since and changed.intersection(theirs.paths) and _is_moving(other, plan, state):
            return other
    return None


def _is_moving(lane: Lane, plan: Plan, state: State) -> bool:
    """A lane that waits for the person must not hold others up."""
    if lane.topic in state.stalls or lane.worker.awaits_person or in_the_log(lane, plan):
        return False
    return plan.topics[lane.topic].status == "ready"
