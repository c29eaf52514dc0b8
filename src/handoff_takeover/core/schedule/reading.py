"""Which logs a scout has to read. No lane opens until they are read."""

from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule import settling
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.logs.model import Log
from handoff_takeover.planning.plan import Plan, Status, Topic

_OPEN: frozenset[Status] = frozenset({"ready", "waiting", "blocked", "held", "needs_reading"})


def wanting_a_scout(plan: Plan, state: State, facts: Facts) -> list[Log]:
    """The logs that a scout has not read as they are now, and in which it could find something."""
    topics = [topic for topic in plan.topics.values() if not _is_being_filled_in(topic, facts)]
    finished_by_hand = [topic.log for topic in filter(_was_finished_by_hand, topics)]
    wanted = _open_logs_worth_reading(topics) + finished_by_hand
    return [log for log in wanted if facts.is_selected(log.topic) and not state.scouts.is_read(log)]


def unread(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The logs that want a scout and that scouts have not given up on, by topic, with their digests."""
    if not facts.scouting:
        return {}
    logs = wanting_a_scout(plan, state, facts)
    return {log.topic: log.digest for log in logs if not state.scouts.has_given_up_on(log)}


def unassigned(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The unread logs that are in no scout's job yet."""
    assigned = {topic for job in state.scouts.jobs for topic in job.digests}
    return {topic: digest for topic, digest in unread(plan, state, facts).items() if topic not in assigned}


def _is_being_filled_in(topic: Topic, facts: Facts) -> bool:
    return topic.log.unfinished and not settling.is_settled(topic, facts)


def _open_logs_worth_reading(topics: list[Topic]) -> list[Log]:
    """Where several logs are open, each may contradict another or depend on it, so all are read."""
    logs = [topic.log for topic in topics if topic.status in _OPEN]
    if len(logs) > 1:
        return logs
    # A lone log is read only if the parser doubts it, or if people wrote to it twice: prose may take things back.
    return [log for log in logs if log.doubts or log.written > 1]


def _was_finished_by_hand(topic: Topic) -> bool:
    """A later entry that ticks the last box may ask for more in its prose, so it is read before the topic closes."""
    log = topic.log
    have_we_ticked_any = any(todo.recorded for todo in log.todos)
    return topic.status == "finished" and log.written > 1 and not have_we_ticked_any
