"""The next step of each lane that is open. Landing is not among them, since lanes share that: see `target_steps`."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import Phase
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.journal.worker import Worker
from handoff_takeover.core.schedule import remote, settling, unheard
from handoff_takeover.core.schedule.lane_order import LaneOrder
from handoff_takeover.core.schedule.steps import Facts, LaneKind, Step
from handoff_takeover.planning.plan import Plan, Topic

_WITHOUT_CONDITION: dict[Phase, LaneKind] = {
    "opening": "prepare",
    "built": "verify",
    "committed": "verify",
    "submitting": "publish",
}


def due(plan: Plan, state: State, facts: Facts, taken: set[str], lanes: list[Lane]) -> list[Step]:
    pull_requests = remote.count_pull_requests(lanes)
    order = LaneOrder(plan, state, facts)
    steps = []
    for lane in lanes:
        if lane.topic in taken or lane.topic in state.log_updates:
            continue
        if remote.is_time_to_follow(lane, pull_requests, facts):
            steps.append(Step("follow", (lane.topic,)))
            continue
        kind = _next_step(lane, plan, facts)
        if kind and not _has_to_wait(order, lane, kind):
            steps.append(Step(kind, (lane.topic,)))
    return steps


def may_call(worker: Worker, facts: Facts) -> bool:
    job = worker.job
    return bool(job and job.posted.role in facts.agents and not job.awaits_person and not facts.paused)


def _has_to_wait(order: LaneOrder, lane: Lane, kind: LaneKind) -> bool:
    if kind == "brief" and order.is_target_moving():
        return True
    return kind in ("brief", "verify") and bool(order.wait_of(lane))


def _next_step(lane: Lane, plan: Plan, facts: Facts) -> LaneKind | None:
    if lane.worker.call:
        return "call"  # an agent that outlived the run that started it
    topic = plan.topics.get(lane.topic)
    if topic and (kind := _asked_for_by_the_log(lane, topic, facts)):
        return kind
    if lane.phase in ("building", "reviewing") and may_call(lane.worker, facts):
        return "call"
    return _WITHOUT_CONDITION.get(lane.phase) or _after_its_work(lane, plan)


def _asked_for_by_the_log(lane: Lane, topic: Topic, facts: Facts) -> LaneKind | None:
    if lane.can_be_given_up and _has_lost_its_purpose(lane, topic) and settling.is_settled(topic, facts):
        return "give_up"
    if lane.phase == "returned" and settling.may_build(topic, facts):
        return "brief"
    if _has_not_heard_the_person(lane, topic, facts):
        return "refresh"
    return None


def _has_lost_its_purpose(lane: Lane, topic: Topic) -> bool:
    """A todo that the person has taken from the lane keeps it, since they may give that back."""
    if topic.status not in ("ready", "waiting", "blocked", "held"):  # or else its todos are not known
        return topic.status == "finished"
    if lane.is_undo:
        return not topic.log.undo
    open_todos = [todo for todo in topic.log.todos if todo.state == "open"]
    return bool(open_todos) and all(todo.owner and todo.id not in lane.work.todos for todo in open_todos)


def _has_not_heard_the_person(lane: Lane, topic: Topic, facts: Facts) -> bool:
    """The closer a lane is to landing, the more sends it back. A builder gets its mail while it works."""
    has_mail = lane.topic in facts.written_to
    match lane.phase:
        case "building":
            return bool(unheard.told(lane, topic))
        case "reviewing":
            return has_mail or bool(unheard.told(lane, topic))
        case "approved" | "submitted":
            return has_mail or bool(unheard.changes(lane, topic))
    return False


def _after_its_work(lane: Lane, plan: Plan) -> LaneKind | None:
    if lane.awaits_release and lane.cleaned:
        return "release"
    if lane.phase == "landed" and not plan.is_absent(lane.topic):
        return "log_results"
    return "clean" if lane.awaits_cleaning else None
