"""What keeps an approved lane from landing for now, without sending it back."""

from handoff_takeover.core.journal.lane import Lane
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
    return phrase("waits for your review") if awaits_final_review(lane, plan) else ""


def awaits_final_review(lane: Lane, plan: Plan) -> bool:
    return lane.phase == "approved" and lacks_final_review(lane, plan)


def lacks_final_review(lane: Lane, plan: Plan) -> bool:
    """Whether it will wait for the person before it lands, however far it has come."""
    topic = plan.topics.get(lane.topic)
    return bool(topic and topic.log.needs_final_review and not lane.review.is_accepted)
