"""A log that somebody may still be writing is not acted on. It has settled once it has stayed the same for a moment."""

from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.planning.plan import Topic


def is_settled(topic: Topic, facts: Facts) -> bool:
    return not _has_just_changed(topic, facts) and not _is_half_written(topic, facts)


def will_settle_soon(topic: Topic, facts: Facts) -> bool:
    """Whether it lacks only time. A half-written log lacks its writer."""
    return _has_just_changed(topic, facts) and not _is_half_written(topic, facts)


def may_build(topic: Topic, facts: Facts) -> bool:
    return topic.status == "ready" and topic.name not in facts.unconsented and is_settled(topic, facts)


def _has_just_changed(topic: Topic, facts: Facts) -> bool:
    at = facts.changed_at.get(topic.name)
    if at is None or facts.now - at >= facts.waits.settle:
        return False
    # Whoever starts a run that does not watch has finished writing, so only a later change counts there.
    return facts.watching or at > facts.started


def _is_half_written(topic: Topic, facts: Facts) -> bool:
    return facts.watching and topic.log.unfinished
