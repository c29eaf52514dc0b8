"""Which logs a scout has to read. No lane opens until they are read."""

from handoff_takeover.core.journal.scouts import MOST_READINGS
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule import settling
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.logs.model import Log
from handoff_takeover.planning.plan import Plan, Status, Topic

_OPEN: frozenset[Status] = frozenset({"ready", "waiting", "blocked", "held", "needs_reading"})


def wanting_a_scout(plan: Plan, state: State, facts: Facts) -> list[Log]:
    """Logs that are doubted; logs whose later entries may take things back; and any that have others to agree with."""
    topics = [topic for topic in plan.topics.values() if not _is_being_filled_in(topic, facts)]
    wanted = [topic.log for topic in topics if topic.status in _OPEN]
    if len(wanted) == 1 and _is_plain(wanted[0]):
        wanted = []
    wanted += [topic.log for topic in topics if _was_finished_by_hand(topic)]
    return [log for log in wanted if facts.is_selected(log.topic) and not state.scouts.is_read(log)]


def unread(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The logs that want a scout and that scouts have not given up on, by topic, with their digests."""
    if not facts.scouting:
        return {}
    logs = wanting_a_scout(plan, state, facts)
    return {log.topic: log.digest for log in logs if state.scouts.times_refused(log.topic, log.digest) < MOST_READINGS}


def unassigned(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The unread logs that are in no scout's job yet."""
    assigned = {topic for job in state.scouts.jobs for topic in job.digests}
    return {topic: digest for topic, digest in unread(plan, state, facts).items() if topic not in assigned}


def _is_being_filled_in(topic: Topic, facts: Facts) -> bool:
    return topic.log.unfinished and not settling.is_settled(topic, facts)


def _is_plain(log: Log) -> bool:
    """Whether the parser can read all of it: it has one entry, and no doubt."""
    return not log.doubts and log.written <= 1


def _was_finished_by_hand(topic: Topic) -> bool:
    """A later entry that ticks the last box may ask for more in its prose, so it is read before the topic closes."""
    log = topic.log
    return topic.status == "finished" and log.written > 1 and not any(todo.recorded for todo in log.todos)
