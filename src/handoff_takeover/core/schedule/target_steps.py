"""The one step that may move the target now: a landing, the closing of finished logs, or the end of an undo."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import Phase
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule import obstacles, reading, settling
from handoff_takeover.core.schedule.steps import Facts, Step
from handoff_takeover.planning.plan import Plan


def due(plan: Plan, state: State, facts: Facts, taken: set[str], under_way: list[Step]) -> list[Step]:
    """`under_way` are the steps that are running, and those that are about to."""
    if any(step.uses_the_target for step in under_way):
        return []
    lanes = [lane for lane in state.unended.values() if lane.topic not in taken]
    selected = [lane for lane in lanes if facts.is_selected(lane.topic)]
    step = (
        _interrupted(lanes, state, taken)
        or _closing(selected, plan, state, facts, taken, under_way)
        or _landing(selected, plan, state, facts, under_way)
    )
    return [step] if step else []


def _interrupted(lanes: list[Lane], state: State, taken: set[str]) -> Step | None:
    """What a kill cut short comes first, since it may have moved the target."""
    if landing := _topics_in("landing", lanes):
        return Step("land", landing)
    if undoing := _topics_in("undoing", lanes):
        return Step("reopen", undoing[:1])
    for topic in state.log_updates:
        if topic not in taken:
            return Step("close", (topic,))
    if state.closing and taken.isdisjoint(state.closing):
        return Step("close", tuple(state.closing))
    return None


def _closing(
    lanes: list[Lane], plan: Plan, state: State, facts: Facts, taken: set[str], under_way: list[Step]
) -> Step | None:
    # Results that are being written are waited for, so that all the logs share one commit.
    if state.closing or any(step.kind == "log_results" for step in under_way):
        return None
    finished = [name for name in _finished_without_a_lane(plan, state, facts) if name not in taken]
    logged = [name for name in _topics_in("logged", lanes) if not plan.is_absent(name)]
    topics = (*finished, *logged)
    return Step("close", topics) if topics else None


def _finished_without_a_lane(plan: Plan, state: State, facts: Facts) -> list[str]:
    """No landing will close these: a person did the last todo, say, or dropped it."""
    unread = reading.unread(plan, state, facts)
    found = []
    for name, topic in plan.topics.items():
        if topic.status != "finished" or name in unread or not facts.is_selected(name):
            continue
        has_live_lane = name in state.latest and state.latest[name].live
        if settling.is_settled(topic, facts) and not has_live_lane:
            found.append(name)
    return found


def _landing(lanes: list[Lane], plan: Plan, state: State, facts: Facts, under_way: list[Step]) -> Step | None:
    """Approved lanes share a gate. While the target is red they go one by one, since halving would find nothing."""
    approved = [lane for lane in lanes if _may_land(lane, plan, state, facts)]
    if not approved:
        return None
    topics = tuple(sorted(lane.topic for lane in approved))
    if facts.by_pull_request or facts.is_red:
        return Step("land", topics[:1])
    if _has_lanes_near_approval(under_way, state) and facts.wall_time < min(map(_waits_for_others_until, approved)):
        return None
    return Step("land", topics)


def _may_land(lane: Lane, plan: Plan, state: State, facts: Facts) -> bool:
    if lane.phase != "approved" or obstacles.in_the_log(lane, plan):
        return False
    topic = plan.topics[lane.topic]
    if topic.log.may_take_back and lane.topic in reading.unread(plan, state, facts):
        return False
    return settling.is_settled(topic, facts)


def _has_lanes_near_approval(under_way: list[Step], state: State) -> bool:
    working = [state.latest[step.topics[0]] for step in under_way if step.kind in ("verify", "call")]
    # "approved" is among these because a step goes on for a moment after it has approved its lane.
    return any(lane.phase in ("built", "committed", "reviewing", "approved") for lane in working)


def _waits_for_others_until(lane: Lane) -> float:
    """Lanes that come just too late need a gate of their own. So they are given as long as such a gate would take."""
    approval = lane.review.approval
    if approval is None:
        return float("inf")
    return approval.at + sum(result.seconds for result in lane.review.ran)


def _topics_in(phase: Phase, lanes: list[Lane]) -> tuple[str, ...]:
    return tuple(lane.topic for lane in lanes if lane.phase == phase)
