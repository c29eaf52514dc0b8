"""How often the remote and the host are asked, where work lands by pull request."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.schedule.steps import Facts


def is_time_to_fetch(facts: Facts) -> bool:
    if facts.fetched is None:
        return True
    return facts.now > facts.fetched + facts.waits.poll and bool(facts.watching or facts.running)


def count_pull_requests(lanes: list[Lane]) -> int:
    return sum(1 for lane in lanes if lane.pull.submitted and (lane.live or lane.phase == "failed"))


def is_time_to_follow(lane: Lane, pull_requests: int, facts: Facts) -> bool:
    """Once after each fetch. With many pull requests it is less often, to stay within the host's rate limit."""
    if facts.fetched is None or not lane.pull.submitted or lane.worker.call:
        return False
    if lane.phase not in ("submitted", "returned", "approved", "failed"):
        return False
    last = facts.followed.get(lane.topic)
    return last is None or facts.fetched > last + facts.waits.poll * (pull_requests - 1) / 2
