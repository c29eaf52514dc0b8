"""The scheduler's two questions: which steps are due, and whether the run may end."""

from collections.abc import Collection

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import Resource, State, scout_key
from handoff_takeover.core.schedule import lane_steps, remote, retries, settling, starts, target_steps
from handoff_takeover.core.schedule.steps import Facts, Step
from handoff_takeover.planning.plan import Plan

_WATCH_SHARE = 20  # watching for conflicts may take one part in this many of the time


def due(plan: Plan, state: State, facts: Facts) -> list[Step]:
    """No two of the steps, and none of those that are running, work on the same topic or resource."""
    taken = retries.resting(state, facts) | _keys(facts.running)
    lanes = _by_urgency(plan, state, facts)
    steps = lane_steps.due(plan, state, facts, taken, lanes)
    if facts.by_pull_request:
        if Resource.REMOTE not in taken and remote.is_time_to_fetch(facts):
            steps.append(Step("fetch"))
        if facts.fetched is None:  # our picture of the target may be old, so only a job that is under way goes on
            return _within_slots([step for step in steps if step.kind in ("fetch", "call", "clean")], state, facts)
    taken |= _keys(steps)
    steps += starts.due(plan, state, facts, taken, lanes)
    steps += target_steps.due(plan, state, facts, taken, [*facts.running, *steps])
    return _within_slots(steps, state, facts) + _conflict_watch(facts)


def is_idle(plan: Plan, state: State, facts: Facts) -> bool:
    """With no step running or due: whether only a person can bring more work."""
    if retries.is_waiting_out_an_outage(state, facts):
        return False
    return not any(settling.will_settle_soon(topic, facts) for topic in plan.topics.values())


def _keys(steps: Collection[Step]) -> set[str]:
    return {key for step in steps for key in step.keys}


def _by_urgency(plan: Plan, state: State, facts: Facts) -> list[Lane]:
    """The lane with the longest chain of topics waiting behind it comes first, and so is first to get an agent."""

    def chain(lane: Lane) -> int:
        return plan.topics[lane.topic].chain if lane.topic in plan.topics else 0

    lanes = [lane for lane in state.unended.values() if facts.is_selected(lane.topic)]
    return sorted(lanes, key=chain, reverse=True)


def _within_slots(steps: list[Step], state: State, facts: Facts) -> list[Step]:
    """Leave out the calls for which there is no slot."""
    if not facts.slots:
        return steps
    # An agent may have outlived a killed run. It takes a slot, whether or not a step waits for it yet.
    at_work = {scout_key(job) for job, worker in state.scouts.workers.items() if worker.call}
    at_work.update(topic for topic, lane in state.unended.items() if lane.worker.call)
    at_work.update(_keys([step for step in facts.running if step.calls_an_agent]))
    free = facts.slots - len(at_work)
    new_calls = [step for step in steps if step.calls_an_agent and at_work.isdisjoint(step.keys)]
    postponed = new_calls[max(0, free) :]
    return [step for step in steps if step not in postponed]


def _conflict_watch(facts: Facts) -> list[Step]:
    step = Step("watch_conflicts")
    began, ended = facts.last_conflict_scan
    pause = max(facts.waits.conflict_watch, _WATCH_SHARE * (ended - began))
    if facts.now > ended + pause and facts.running and step not in facts.running:
        return [step]
    return []
