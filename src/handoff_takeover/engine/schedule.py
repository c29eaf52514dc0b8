"""What is due, given the plan, the journal and the clock. Pure: every rule about order and waiting is here."""

from collections.abc import Iterator

from handoff_takeover.engine.journal.lane import BEFORE_APPROVAL, Desk, Lane
from handoff_takeover.engine.journal.state import MOST_READINGS, Part, State, scout_key
from handoff_takeover.engine.steps import Facts, Kind, LaneKind, Setback, Step
from handoff_takeover.language import term, tr
from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan, Status, Topic

# These move the target or test it, so only one of them runs at a time.
_ON_THE_TARGET: frozenset[Kind] = frozenset({"baseline", "land", "close", "reopen"})
_CALLS: frozenset[Kind] = frozenset({"call", "call_scout"})
_OPEN: frozenset[Status] = frozenset({"ready", "waiting", "blocked", "held", "needs_reading"})
_WATCH_SHARE = 20  # watching for conflicts may take one part in this many of the time


def due(plan: Plan, state: State, facts: Facts) -> list[Step]:
    taken = stalled(state, facts) | {key for step in facts.running for key in step.keys}
    lanes = [lane for lane in state.unended.values() if _is_wanted(lane.topic, facts)]
    lanes.sort(key=lambda lane: -(plan.topics[lane.topic].chain if lane.topic in plan.topics else 0))
    steps = list(_lane_steps(plan, state, facts, taken, lanes))
    if facts.by_pull_request:
        if Part.REMOTE not in taken and _is_time_to_fetch(facts):
            steps.append(Step("fetch"))
        if facts.fetched is None:  # until then, only a job that is under way goes on
            return _within_slots([step for step in steps if step.kind in ("fetch", "call", "clean")], state, facts)
    taken.update(key for step in steps for key in step.keys)
    steps += _starts(plan, state, facts, taken, lanes)
    under_way = [*facts.running, *steps]
    if not any(step.kind in _ON_THE_TARGET for step in under_way):
        steps += _target_step(plan, state, facts, taken, under_way)
    return _within_slots(steps, state, facts) + _conflict_watch(facts)


def is_idle(plan: Plan, state: State, facts: Facts) -> bool:
    """With no step running or due: whether only a person can bring more work."""
    if facts.agents:
        for key, last in facts.setbacks.items():
            if key in state.stalls and facts.now < last.patient_until:
                return False
    return not any(
        _has_just_changed(name, facts) and not _is_half_written(topic, facts) for name, topic in plan.topics.items()
    )


def stalled(state: State, facts: Facts) -> set[str]:
    """The keys that are to be left alone for now. Each pause before another try is twice as long as the last."""
    keys = set()
    for key, stall in state.stalls.items():
        last = facts.setbacks.get(key, Setback(float("-inf"), 1))
        if key == Part.TARGET or last.patient_until:
            is_due = _is_target_due(last, facts)
        elif stall.failed:  # only a run that watches tries a failure again
            is_due = facts.watching and _has_paused(last, facts.waits.slowest_retry_after_failure, facts)
        else:  # what waits for a person is tried again as long as other work goes on
            is_due = bool(facts.watching or facts.running) and _has_paused(last, facts.waits.slowest_retry, facts)
        if not is_due:
            keys.add(key)
    return keys


def _is_target_due(last: Setback, facts: Facts) -> bool:
    """Whether to try again what has failed on the target. The cause may be a registry or a database that comes back."""
    has_moved = last.tip != facts.tip
    if facts.watching:
        return has_moved or _has_paused(last, facts.waits.slowest_retry_after_failure, facts)
    if not last.patient_until:
        return False  # the baseline failed before the takeover began
    if not facts.agents or last.at >= last.patient_until:
        return has_moved
    is_last_try = facts.now >= last.patient_until
    return has_moved or is_last_try or _has_paused(last, facts.waits.slowest_retry_after_failure, facts)


def _has_paused(last: Setback, longest: float, facts: Facts) -> bool:
    return bool(facts.now >= last.at + min(longest, facts.waits.first_retry * 2 ** min(last.times - 1, 20)))


def wanting_a_scout(plan: Plan, state: State, facts: Facts) -> list[Log]:
    """Logs that are doubted; logs whose later entries may take things back; and any that have others to agree with."""
    topics = [topic for topic in plan.topics.values() if not (topic.log.unfinished and not _is_settled(topic, facts))]
    logs = [topic.log for topic in topics if topic.status in _OPEN]
    wanted = [log for log in logs if log.doubts or log.written > 1 or len(logs) > 1]
    # A later entry that ticks the last box may ask for more in its prose, so that is read before the topic closes.
    wanted += [
        t.log
        for t in topics
        if t.status == "finished" and t.log.written > 1 and not any(todo.recorded for todo in t.log.todos)
    ]
    return [log for log in wanted if _is_wanted(log.topic, facts) and not state.is_read(log)]


def unread(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """The logs that a scout must read before any lane opens, with their digests."""
    logs = wanting_a_scout(plan, state, facts) if facts.scouting else []
    return {log.topic: log.digest for log in logs if state.refused(log.topic, log.digest) < MOST_READINGS}


def unassigned(plan: Plan, state: State, facts: Facts) -> dict[str, str]:
    """Those of them that no scout's job has."""
    assigned = {topic for desk in state.scouts.values() if desk.job for topic in desk.job.posted.digests}
    return {topic: digest for topic, digest in unread(plan, state, facts).items() if topic not in assigned}


def obstacle(lane: Lane, plan: Plan) -> str:
    """Why an approved lane may not land as its log stands now."""
    topic = plan.topics.get(lane.topic)
    if topic is None:
        return tr("its log is gone")
    if topic.status in ("invalid", "draft", "held", "needs_reading"):
        return tr("its log is now {status}", status=term(topic.status))
    if topic.waits_for:
        return tr("it now depends on {waits_for}", waits_for=topic.waits_for[0])
    claimed = {f"{lane.topic}#{todo.id}" for todo in lane.claimed}
    return next((tr("{id} is open", id=ask.id) for ask in plan.questions if claimed.intersection(ask.blocks)), "")


def ahead_of(lane: Lane, plan: Plan, state: State) -> Lane | None:
    """The lane that is resolving a conflict in a file that this one changes too.

    Conflicts are resolved one lane at a time. Otherwise each landing would undo what all the others were paid for.
    """
    changed, since = {path for _, path in lane.changes}, lane.contest.at if lane.contest else float("inf")
    for other in state.unended.values():
        if (contest := other.contest) and contest.at < since and changed.intersection(contest.paths):
            topic = plan.topics.get(other.topic)
            is_stuck = other.topic in state.stalls or (other.job and other.job.awaits_person) or obstacle(other, plan)
            if topic and topic.status == "ready" and not is_stuck:
                return other
    return None


def news(lane: Lane, topic: Topic) -> list[str]:
    """What the person has said about this lane's work since its builder was briefed."""
    claimed = {todo.id for todo in lane.claimed}
    dropped = [
        tr("{id} was dropped", id=todo.id) for todo in topic.log.todos if todo.id in claimed and todo.state == "dropped"
    ]
    dropped += [
        tr("{id} is the person's", id=t.id) for t in topic.log.todos if t.id in claimed and (t.owner or t.is_confirmed)
    ]
    answered = (question for question in topic.log.questions if question.answer and question.id not in lane.answers)
    said = [tr("{id} was answered", id=q.id) for q in answered if q.blocks is None or claimed.intersection(q.blocks)]
    decided = [tr("{id} was decided", id=decision.id) for decision in untold(lane, topic)]
    return dropped + said + decided or [tr("{id} was edited", id=name) for name in _edited(lane, topic)]


def _edited(lane: Lane, topic: Topic) -> list[str]:
    """The ids of the lane's todos, and of the decisions and answers, that are not as its builder was given them."""
    if topic.status in ("invalid", "draft", "needs_reading"):
        return []  # what such a log says is not known yet
    asked = {todo.id: todo.fingerprint for todo in topic.log.todos}
    edited = [todo.id for todo in lane.claimed if asked.get(todo.id) != todo.fingerprint]
    if lane.decided is not None:
        now = topic.log.decided
        edited += [name for name, was in lane.decided.items() if now.get(name) != was]
        edited += [each.id for each in topic.log.decisions if each.id in now and each.id not in lane.decided]
    return edited


def untold(lane: Lane, topic: Topic) -> list[Decision]:
    """What the person has told this topic, and its builder has not heard."""
    return [decision for decision in topic.log.decisions if decision.is_told and decision.id not in lane.answers]


def to_interrupt(plan: Plan, state: State, facts: Facts) -> list[Lane]:
    """The lanes whose agents work on though the person has spoken: `tell` was killed before it sent them back."""
    lanes = [state.latest[step.topics[0]] for step in facts.running if step.kind == "call"]
    return [lane for lane in lanes if lane.job and lane.topic in plan.topics and untold(lane, plan.topics[lane.topic])]


def _is_wanted(topic: str, facts: Facts) -> bool:
    return not facts.selected or topic in facts.selected


def _is_settled(topic: Topic, facts: Facts) -> bool:
    """A log that somebody may still be writing is not acted on."""
    return not (_has_just_changed(topic.name, facts) or _is_half_written(topic, facts))


def _has_just_changed(name: str, facts: Facts) -> bool:
    """Someone who starts a single run has finished writing. Someone who starts a watching one may not have."""
    at = facts.changed_at.get(name)
    return at is not None and facts.now - at < facts.waits.settle and (facts.watching or at > facts.started)


def _is_half_written(topic: Topic, facts: Facts) -> bool:
    return facts.watching and topic.log.unfinished


def _may_build(topic: Topic, facts: Facts) -> bool:
    return topic.status == "ready" and topic.name not in facts.unconsented and _is_settled(topic, facts)


def _has_baseline(state: State, facts: Facts) -> bool:
    """Whether agents may be paid to build on the target. When the user moves it, it is tested again."""
    is_accepted = facts.has_baseline or (facts.allow_red_base and facts.baseline)
    return bool(is_accepted) and Part.TARGET not in state.stalls


def _may_call(desk: Desk, facts: Facts) -> bool:
    return bool(desk.job and desk.job.posted.role in facts.agents and not (facts.paused or desk.job.awaits_person))


def _is_to_follow(lane: Lane, pulls: int, facts: Facts) -> bool:
    """Once after each fetch. With many pull requests it is less often, to stay within the host's rate limit."""
    if (
        not lane.pull
        or lane.call
        or lane.phase not in ("submitted", "returned", "approved", "failed")
        or facts.fetched is None
    ):
        return False
    last = facts.followed.get(lane.topic)
    return last is None or facts.fetched > last + facts.waits.poll * (pulls - 1) / 3


def _is_time_to_fetch(facts: Facts) -> bool:
    if facts.fetched is None:
        return True
    return facts.now > facts.fetched + facts.waits.poll and bool(facts.watching or facts.running)


def _lane_steps(plan: Plan, state: State, facts: Facts, taken: set[str], lanes: list[Lane]) -> Iterator[Step]:
    pulls = sum(bool(lane.pull) and (lane.live or lane.phase == "failed") for lane in lanes)
    for lane in lanes:
        if lane.topic in taken or lane.topic in state.writing:
            continue
        if _is_to_follow(lane, pulls, facts):
            yield Step("follow", (lane.topic,))
        elif kind := _lane_step(lane, plan, facts):
            yield Step(kind, (lane.topic,))


def _lane_step(lane: Lane, plan: Plan, facts: Facts) -> LaneKind | None:
    topic = plan.topics.get(lane.topic)
    if lane.call:
        return "call"  # an agent that outlived the run that started it
    if topic and topic.status == "finished" and _is_settled(topic, facts) and lane.can_be_given_up:
        return "give_up"
    match lane.phase:
        case "opening":
            return "prepare"
        case "returned" if topic and _may_build(topic, facts):
            return "brief"
        case "building" | "reviewing" if topic and untold(lane, topic):
            return "refresh"
        case "reviewing" if topic and lane.topic in facts.written_to:
            return "refresh"
        case "building" | "reviewing" if _may_call(lane, facts):
            return "call"
        case "built" | "committed":
            return "verify"
        case "approved" | "submitted" if topic and (news(lane, topic) or lane.topic in facts.written_to):
            return "refresh"
        case "submitting":
            return "publish"
        case "abandoned" if lane.awaits_release and lane.cleaned:
            return "release"
        case "landed" if not plan.is_absent(lane.topic):
            return "log_results"
    return "clean" if lane.awaits_cleaning else None


def _starts(plan: Plan, state: State, facts: Facts, taken: set[str], lanes: list[Lane]) -> Iterator[Step]:
    """The baseline, then the scouts, then new lanes."""
    logs = unread(plan, state, facts)
    ready = [
        topic
        for name, topic in plan.topics.items()
        if _may_build(topic, facts) and name not in taken and _is_wanted(name, facts) and _is_free(name, state)
    ]
    may_read = _has_baseline(state, facts) and all(_is_settled(plan.topics[name], facts) for name in logs)
    yield from _scout_steps(state, facts, taken, logs, may_read=may_read)
    if (ready or logs) and not _has_baseline(state, facts):
        is_busy = Part.TARGET in taken or any(step.kind in _ON_THE_TARGET for step in facts.running)
        if not is_busy:
            yield Step("baseline")
    elif Part.SCOUT in taken:
        return
    elif may_read and unassigned(plan, state, facts):
        yield Step("brief_scouts")
    elif ready and not (logs or state.scouts or facts.paused):
        yield from _opening(ready, plan, state, facts, lanes)


def _scout_steps(
    state: State, facts: Facts, taken: set[str], logs: dict[str, str], *, may_read: bool
) -> Iterator[Step]:
    """For the scouts that have a job already. `logs` are the unread ones."""
    for job, desk in state.scouts.items():
        if scout_key(job) in taken:
            continue
        if desk.job and not desk.call and not desk.job.posted.digests.items() & logs.items():
            yield Step("dismiss_scout", job=job)  # nothing that it was to read is left
        elif desk.call or (may_read and _may_call(desk, facts)):
            yield Step("call_scout", job=job)


def _is_free(topic: str, state: State) -> bool:
    lane = state.latest.get(topic)
    return topic not in state.closing and topic not in state.writing and (lane is None or lane.has_ended)


def _opening(ready: list[Topic], plan: Plan, state: State, facts: Facts, lanes: list[Lane]) -> Iterator[Step]:
    """One lane opens at a time, so that numbers and names are no matter of chance.

    The longest chain comes first. Among equals, when slots are short, a topic that overlaps with nothing running does.
    """
    resting = stalled(state, facts)
    active = [lane.topic for lane in lanes if lane.topic not in resting and _takes_a_slot(lane, plan, facts)]
    free = len(ready) if facts.slots is None else facts.slots - len(active)
    if free <= 0 or any(step.kind == "open" for step in facts.running):
        return
    longest = max(topic.chain for topic in ready)
    first = [topic for topic in ready if topic.chain == longest]
    touched = [path for name in active if name in plan.topics and free < len(ready) for path in plan.topics[name].files]
    yield Step("open", (next((topic for topic in first if not globs.any_meet(topic.files, touched)), first[0]).name,))


def _takes_a_slot(lane: Lane, plan: Plan, facts: Facts) -> bool:
    if lane.phase == "returned":
        topic = plan.topics.get(lane.topic)
        return bool(topic and topic.status == "ready" and lane.topic not in facts.unconsented)
    if lane.phase == "reviewing":  # a review that waits for a person keeps no agent busy
        return not facts.agents or ("reviewer" in facts.agents and not (lane.job and lane.job.awaits_person))
    return lane.phase in BEFORE_APPROVAL


def _target_step(plan: Plan, state: State, facts: Facts, taken: set[str], under_way: list[Step]) -> list[Step]:
    """What a kill cut short comes first, since it may have moved the target."""
    lanes = [lane for lane in state.unended.values() if lane.topic not in taken]
    mine = [lane for lane in lanes if _is_wanted(lane.topic, facts)]
    finished = [name for name in _finished_without_a_lane(plan, state, facts) if name not in taken]
    logged = [lane.topic for lane in mine if lane.phase == "logged" and not plan.is_absent(lane.topic)]
    if any(step.kind == "log_results" for step in under_way):  # they share one commit
        finished, logged = [], []
    candidates: list[tuple[Kind, list[str]]] = [
        ("land", [lane.topic for lane in lanes if lane.phase == "landing"]),
        ("reopen", [lane.topic for lane in lanes if lane.phase == "undoing"][:1]),
        ("close", [topic for topic in state.writing if topic not in taken][:1]),
        ("close", [] if taken.intersection(state.closing) else list(state.closing)),
        ("close", [] if state.closing else [*finished, *logged]),
        ("land", _to_land([lane for lane in mine if _may_land(lane, plan, state, facts)], under_way, state, facts)),
    ]
    return [Step(kind, tuple(topics)) for kind, topics in candidates if topics][:1]


def _finished_without_a_lane(plan: Plan, state: State, facts: Facts) -> list[str]:
    """No landing will close these: a person did the last todo, say, or dropped it."""
    logs = unread(plan, state, facts)
    return [
        name
        for name, topic in plan.topics.items()
        if topic.status == "finished" and name not in logs and _is_settled(topic, facts) and _is_wanted(name, facts)
        if name not in state.latest or not state.latest[name].live
    ]


def _to_land(approved: list[Lane], under_way: list[Step], state: State, facts: Facts) -> list[str]:
    """Approved lanes share a gate. While the target is red they go one by one, since halving would find nothing."""
    topics = sorted(lane.topic for lane in approved)
    if facts.by_pull_request or facts.is_red:
        return topics[:1]
    return [] if approved and _is_worth_waiting(approved, under_way, state, facts) else topics


def _is_worth_waiting(approved: list[Lane], under_way: list[Step], state: State, facts: Facts) -> bool:
    """Lanes that are nearly approved would need a gate of their own. They get as long as one run of the checks."""
    working = [state.latest[step.topics[0]] for step in under_way if step.kind in ("verify", "call")]
    # A step goes on for a moment after it has approved its lane.
    if not any(lane.phase in ("built", "committed", "reviewing", "approved") for lane in working):
        return False
    deadlines = (lane.approval.at + sum(ran.seconds for ran in lane.verified) for lane in approved if lane.approval)
    return facts.wall_time < min(deadlines)


def _may_land(lane: Lane, plan: Plan, state: State, facts: Facts) -> bool:
    return (
        lane.phase == "approved"
        and not (obstacle(lane, plan) or ahead_of(lane, plan, state))
        and _is_settled(plan.topics[lane.topic], facts)
    )


def _within_slots(steps: list[Step], state: State, facts: Facts) -> list[Step]:
    """An agent that outlived a killed run is at work already, so it takes its slot before any new one."""
    calls = [step for step in steps if step.kind in _CALLS]
    fresh = [
        step for step in calls if not (state.latest[step.topics[0]] if step.topics else state.scouts[step.job]).call
    ]
    used = sum(step.kind in _CALLS for step in facts.running) + len(calls) - len(fresh)
    over = fresh[max(0, facts.slots - used) :] if facts.slots else []
    return [step for step in steps if step not in over]


def _conflict_watch(facts: Facts) -> list[Step]:
    step, (began, ended) = Step("watch_conflicts"), facts.last_watch
    is_time = facts.now > ended + max(facts.waits.conflict_watch, _WATCH_SHARE * (ended - began))
    return [step] if is_time and facts.running and step not in facts.running else []
