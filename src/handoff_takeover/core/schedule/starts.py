"""Starting new work, in this order: the baseline, then the scouts, then new lanes."""

from collections.abc import Iterable

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import BEFORE_APPROVAL
from handoff_takeover.core.journal.state import Resource, State, scout_key
from handoff_takeover.core.schedule import lane_steps, reading, retries, settling
from handoff_takeover.core.schedule.lane_order import LaneOrder
from handoff_takeover.core.schedule.steps import Facts, Step
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan, Topic


def due(plan: Plan, state: State, facts: Facts, taken: set[str], lanes: list[Lane]) -> list[Step]:
    """`taken` are the topics and resources that a step is working on, or that rest after a stall."""
    unread = reading.unread(plan, state, facts)
    ready = [topic for topic in plan.topics.values() if _may_open(topic, state, facts, taken)]
    is_target_sound = _has_passed_its_baseline(state, facts)
    may_read = is_target_sound and _have_settled(unread, plan, facts)
    steps = _for_posted_scouts(state, facts, taken, unread, may_read=may_read)
    if not is_target_sound:  # no agent is paid until we know that it is
        steps += _baseline(facts, taken, has_work=bool(ready or unread))
    elif Resource.SCOUT in taken:
        pass  # scouts are being briefed, or that has stalled. No lane opens before they have read
    elif may_read and reading.unassigned(plan, state, facts):
        steps.append(Step("brief_scouts"))
    elif not unread and not state.scouts.workers:
        steps += _opening(ready, plan, state, facts, lanes)
    return steps


def _have_settled(topics: Iterable[str], plan: Plan, facts: Facts) -> bool:
    return all(settling.is_settled(plan.topics[name], facts) for name in topics)


def _may_open(topic: Topic, state: State, facts: Facts, taken: set[str]) -> bool:
    name = topic.name
    if name in taken or name in state.closing or name in state.log_updates:
        return False
    if name in state.latest and not state.latest[name].has_ended:
        return False
    return facts.is_selected(name) and settling.may_build(topic, facts)


def _has_passed_its_baseline(state: State, facts: Facts) -> bool:
    """Said of the target. When the user moves it, it is tested again."""
    if Resource.TARGET in state.stalls:
        return False
    return facts.has_baseline or bool(facts.allow_red_base and facts.baseline)


def _baseline(facts: Facts, taken: set[str], *, has_work: bool) -> list[Step]:
    is_target_busy = Resource.TARGET in taken or any(step.uses_the_target for step in facts.running)
    return [Step("baseline")] if has_work and not is_target_busy else []


def _for_posted_scouts(
    state: State, facts: Facts, taken: set[str], unread: dict[str, str], *, may_read: bool
) -> list[Step]:
    steps = []
    for name, worker in state.scouts.workers.items():
        if scout_key(name) in taken:
            continue
        if worker.call:  # it outlived the run that started it
            steps.append(Step("call_scout", job=name))
        elif worker.job and worker.job.posted.digests.items().isdisjoint(unread.items()):
            steps.append(Step("dismiss_scout", job=name))  # nothing that it was to read is left
        elif may_read and lane_steps.may_call(worker, facts):
            steps.append(Step("call_scout", job=name))
    return steps


def _opening(ready: list[Topic], plan: Plan, state: State, facts: Facts, lanes: list[Lane]) -> list[Step]:
    """One lane opens at a time, so that numbers and names are no matter of chance."""
    order = LaneOrder(plan, state, facts)
    ready = [topic for topic in ready if not order.wait_to_open(topic)]
    if not ready or facts.paused or order.is_target_moving() or any(step.kind == "open" for step in facts.running):
        return []
    active = _with_a_slot(lanes, plan, state, facts)
    free = len(ready) if facts.slots is None else facts.slots - len(active)
    if free <= 0:
        return []
    # When some topics have to wait anyway, those that would touch the files of a running lane do.
    busy_files = _files_of(active, plan) if free < len(ready) else []
    return [Step("open", (_most_urgent(ready, busy_files).name,))]


def _most_urgent(ready: list[Topic], busy_files: list[str]) -> Topic:
    """The one with the longest chain of topics behind it. Among equals, one that needs none of the busy files."""
    longest = max(topic.chain for topic in ready)
    equals = [topic for topic in ready if topic.chain == longest]
    for topic in equals:
        if not globs.any_overlap(topic.files, busy_files):
            return topic
    return equals[0]


def _files_of(topics: list[str], plan: Plan) -> list[str]:
    return [path for name in topics if name in plan.topics for path in plan.topics[name].files]


def _with_a_slot(lanes: list[Lane], plan: Plan, state: State, facts: Facts) -> list[str]:
    """The topics whose lanes keep an agent busy, or are about to."""
    resting = retries.resting(state, facts)
    order = LaneOrder(plan, state, facts)
    going_on = [lane for lane in lanes if lane.topic not in resting and not order.wait_of(lane)]
    return [lane.topic for lane in going_on if _takes_a_slot(lane, plan, facts)]


def _takes_a_slot(lane: Lane, plan: Plan, facts: Facts) -> bool:
    if lane.phase == "returned":
        topic = plan.topics.get(lane.topic)
        return bool(topic and topic.status == "ready" and lane.topic not in facts.unconsented)
    if lane.phase == "reviewing" and facts.agents:  # a review that waits for a person keeps no agent busy
        return "reviewer" in facts.agents and not lane.worker.awaits_person
    return lane.phase in BEFORE_APPROVAL
