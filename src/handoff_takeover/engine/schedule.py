"""What is due, given the plan and the journal. Pure: every rule about order and waiting is here."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from handoff_takeover.config import Role
from handoff_takeover.engine.state import SCOUT, TARGET, Lane, State
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan, Topic

Kind = Literal[
    "baseline", "scout", "open", "prepare", "brief", "call", "verify", "refresh", "give_up",
    "land", "record", "close", "reopen", "clean", "foresee",
]  # fmt: skip
_MOVE_THE_TARGET = ("baseline", "land", "close", "reopen")  # or use the gate's worktree: one at a time
_OPEN = ("ready", "waiting", "blocked", "needs_reading")


class Step(NamedTuple):
    kind: Kind
    keys: tuple[str, ...]  # topics, or TARGET or SCOUT


class Facts(Struct, kw_only=True):
    """What only the running process knows."""

    selected: Collection[str] = ()  # empty for all
    running: Collection[Step] = ()
    stalled: Collection[str] = ()
    unconsented: Collection[str] = ()
    unsettled: set[str] = set()  # logs that may still be being written
    agents: Collection[Role] = ()  # the roles that this run can call a program for
    slots: int | None = None
    scouting: bool = True
    paused: bool = False
    baseline: bool = False  # the target has been found fit to build on


def due(plan: Plan, state: State, facts: Facts) -> list[Step]:
    taken = {*facts.stalled, *(key for step in facts.running for key in step.keys)}
    lanes = [lane for lane in state.latest.values() if _wanted(lane.topic, facts)]
    lanes.sort(key=lambda lane: -(plan.topics[lane.topic].chain if lane.topic in plan.topics else 0))
    idle = [lane for lane in lanes if lane.topic not in taken]
    steps = [Step(kind, (lane.topic,)) for lane in idle if (kind := _lane_step(lane, plan, state, facts))]
    taken.update(key for step in steps for key in step.keys)
    steps += _starts(plan, state, facts, taken, lanes)
    if not any(step.kind in _MOVE_THE_TARGET for step in (*facts.running, *steps)):
        steps += _target_step(plan, state, facts, taken)
    return _within_slots(steps, state, facts)


def unread(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The logs that a scout should read, with their digests."""
    logs = [topic.log for topic in plan.topics.values() if topic.status in _OPEN]
    logs = [log for log in logs if not (log.unfinished and log.topic in facts.unsettled)]
    return {
        log.topic: log.digest
        for log in logs
        if facts.scouting and (log.doubts or len(logs) > 1) and _wanted(log.topic, facts)
        if not log.read and state.unread.get(log.topic) != log.digest
    }


def obstacle(lane: Lane, plan: Plan) -> str:
    """Why an approved lane may not land as its log stands now."""
    topic = plan.topics.get(lane.topic)
    if topic is None:
        return "its log is gone"
    if topic.status in ("invalid", "draft", "needs_reading"):
        return f"its log is now {topic.status}"
    if topic.waits_for:
        return f"it now depends on {topic.waits_for[0]}"
    claimed = {f"{lane.topic}#{task.id}" for task in lane.claimed}
    return next((f"{ask.id} is open" for ask in plan.questions if claimed.intersection(ask.blocks)), "")


def news(lane: Lane, topic: Topic) -> list[str]:
    """What the person has said about this lane's work since its builder was briefed."""
    claimed = {task.id for task in lane.claimed}
    dropped = [f"{todo.id} was dropped" for todo in topic.log.todos if todo.id in claimed and todo.state == "dropped"]
    answered = (question for question in topic.log.questions if question.answer and question.id not in lane.answers)
    return dropped + [f"{q.id} was answered" for q in answered if q.blocks is None or claimed.intersection(q.blocks)]


def _wanted(topic: str, facts: Facts) -> bool:
    return not facts.selected or topic in facts.selected


def _lane_step(lane: Lane, plan: Plan, state: State, facts: Facts) -> Kind | None:
    topic = plan.topics.get(lane.topic)
    settled = topic if lane.topic not in facts.unsettled else None
    if lane.number in state.calls:
        return "call"  # an agent that outlived the run that started it
    if (
        lane.phase in ("opening", "returned", "building", "reviewing", "failed")
        and settled
        and settled.status == "finished"
    ):
        return "give_up"
    match lane.phase:
        case "opening":
            return "prepare"
        case "returned" if settled and settled.status == "ready" and lane.topic not in facts.unconsented:
            return "brief"
        case "building" | "reviewing" if lane.job and lane.job.posted.role in facts.agents and not facts.paused:
            return "call"
        case "built" | "committed":
            return "verify"
        case "approved" if topic and news(lane, topic):
            return "refresh"
        case "landed":
            return "record"
        case "recorded" | "filed" | "abandoned" | "undone" if not lane.cleaned:
            return "clean"
    return None


def _starts(plan: Plan, state: State, facts: Facts, taken: set[str], lanes: list[Lane]) -> Iterator[Step]:
    """The baseline, then the scout, then new lanes."""
    logs = unread(plan, state, facts)
    ready = [
        topic
        for name, topic in plan.topics.items()
        if topic.status == "ready" and name not in taken and _wanted(name, facts) and _is_free(name, state)
        if name not in facts.unconsented and name not in facts.unsettled
    ]
    if 0 in state.calls:
        yield from [] if SCOUT in taken else [Step("call", (SCOUT,))]
    elif state.scout and not state.scout.posted.digests.items() & logs.items():
        yield from [] if SCOUT in taken else [Step("scout", (SCOUT,))]
    elif (ready or logs) and not facts.baseline:
        if TARGET not in taken and not any(step.kind in _MOVE_THE_TARGET for step in facts.running):
            yield Step("baseline", (TARGET,))
    elif logs and SCOUT not in taken and not any(name in facts.unsettled for name in logs):
        if not state.scout:
            yield Step("scout", (SCOUT,))
        elif "scout" in facts.agents and not facts.paused:
            yield Step("call", (SCOUT,))
    elif not logs and SCOUT not in taken and not facts.paused:
        yield from _openings(ready, plan, facts, lanes)


def _is_free(topic: str, state: State) -> bool:
    lane = state.latest.get(topic)
    return topic not in state.filing and not (
        lane and (lane.live or lane.holds or _is_being_undone(lane) or not lane.cleaned)
    )


def _is_being_undone(lane: Lane) -> bool:
    return bool(lane.revert) and lane.phase != "undone"


def _openings(ready: list[Topic], plan: Plan, facts: Facts, lanes: list[Lane]) -> Iterator[Step]:
    """When slots are short: the longest chain first, then what overlaps with nothing running."""
    active = {lane.topic for lane in lanes if _takes_a_slot(lane, plan, facts)}
    active.update(step.keys[0] for step in facts.running if step.kind == "open")
    free = len(ready) if facts.slots is None else facts.slots - len(active)
    ready = sorted(ready, key=lambda topic: -topic.chain)
    while ready and free > 0:
        best = ready[0]
        if free < len(ready):
            touched = [path for name in active if name in plan.topics for path in plan.topics[name].files]
            longest = (topic for topic in ready if topic.chain == ready[0].chain)
            best = next((topic for topic in longest if not globs.any_meet(topic.files, touched)), best)
        ready = [topic for topic in ready if topic is not best]
        active.add(best.name)
        free -= 1
        yield Step("open", (best.name,))


def _takes_a_slot(lane: Lane, plan: Plan, facts: Facts) -> bool:
    if lane.topic in facts.stalled:
        return False
    if lane.phase == "returned":
        topic = plan.topics.get(lane.topic)
        return bool(topic and topic.status == "ready" and lane.topic not in facts.unconsented)
    if lane.phase == "reviewing":
        return "reviewer" in facts.agents or not facts.agents
    return lane.phase in ("opening", "building", "built", "committed")


def _target_step(plan: Plan, state: State, facts: Facts, taken: set[str]) -> list[Step]:
    """What a kill cut short comes first, since it may have moved the target."""
    lanes = [lane for lane in state.latest.values() if lane.topic not in taken]
    mine = [lane for lane in lanes if _wanted(lane.topic, facts)]
    finished = [
        name
        for name, topic in plan.topics.items()
        if topic.status == "finished" and name not in taken and name not in facts.unsettled and _wanted(name, facts)
        if name not in state.latest or not (state.latest[name].live or state.latest[name].phase == "failed")
    ]
    candidates: list[tuple[Kind, list[str]]] = [
        ("land", [lane.topic for lane in lanes if lane.phase == "landing"]),
        ("reopen", [lane.topic for lane in lanes if _is_being_undone(lane)][:1]),
        ("close", [] if taken.intersection(state.filing) else list(state.filing)),
        ("close", [] if state.filing else [*finished, *(lane.topic for lane in mine if lane.phase == "recorded")]),
        ("land", sorted(lane.topic for lane in mine if _may_land(lane, plan, facts))),
    ]
    return [Step(kind, tuple(keys)) for kind, keys in candidates if keys][:1]


def _may_land(lane: Lane, plan: Plan, facts: Facts) -> bool:
    return lane.phase == "approved" and lane.topic not in facts.unsettled and not obstacle(lane, plan)


def _within_slots(steps: list[Step], state: State, facts: Facts) -> list[Step]:
    """Agents that are alive already count first."""

    def is_alive(step: Step) -> bool:
        return (0 if step.keys[0] == SCOUT else state.latest[step.keys[0]].number) in state.calls

    calls = [step for step in steps if step.kind == "call"]
    fresh = [step for step in calls if not is_alive(step)]
    used = sum(step.kind == "call" for step in facts.running) + len(calls) - len(fresh)
    over = fresh[max(0, facts.slots - used) :] if facts.slots else []
    return [step for step in steps if step not in over]
