"""What is due, given the plan, the journal and the clock. Pure: every rule about order and waiting is here."""

from collections.abc import Iterator

from handoff_takeover.engine.journal.lane import BEFORE_APPROVAL, QUEUED, Desk, Lane
from handoff_takeover.engine.journal.state import MOST_READINGS, Part, State, scout_key
from handoff_takeover.engine.steps import Facts, Kind, LaneKind, Step
from handoff_takeover.language import term, tr
from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan, Status, Topic

# These move the target or test it, so only one of them runs at a time.
_ON_THE_TARGET: frozenset[Kind] = frozenset({"baseline", "gate_early", "land", "close", "reopen"})
_CALLS: frozenset[Kind] = frozenset({"call", "call_scout"})
_OPEN: frozenset[Status] = frozenset({"ready", "waiting", "blocked", "held", "needs_reading"})
_WATCH_SHARE = 20  # watching for conflicts may take one part in this many of the time


def due(plan: Plan, state: State, facts: Facts) -> list[Step]:
    taken = stalled(state, facts) | {key for step in facts.running for key in step.keys}
    lanes = [lane for lane in state.unended.values() if _is_wanted(lane.topic, facts)]
    lanes.sort(key=lambda lane: -(plan.topics[lane.topic].chain if lane.topic in plan.topics else 0))
    idle = [lane for lane in lanes if lane.topic not in taken]
    pulls = sum(bool(lane.pull) and (lane.live or lane.phase == "failed") for lane in lanes)
    kinds: list[LaneKind | None] = [
        "follow" if _is_to_follow(lane, pulls, facts) else _lane_step(lane, plan, facts) for lane in idle
    ]
    steps = [Step(kind, (lane.topic,)) for lane, kind in zip(idle, kinds, strict=True) if kind]
    if facts.by_pull_request:
        is_old = facts.fetched is None or (
            facts.now > facts.fetched + facts.waits.poll and (facts.watching or facts.running)
        )
        steps += [Step("fetch")] if is_old and Part.REMOTE not in taken else []
        if facts.fetched is None:  # until then, only a job that is under way goes on
            return _within_slots([step for step in steps if step.kind in ("fetch", "call", "clean")], state, facts)
    taken.update(key for step in steps for key in step.keys)
    steps += _starts(plan, state, facts, taken, lanes)
    if not any(step.kind in _ON_THE_TARGET for step in (*facts.running, *steps)):
        steps += _target_step(plan, state, facts, taken, steps)
    return _within_slots(steps, state, facts) + _conflict_watch(facts) + _tidy(plan, state, facts)


def is_idle(plan: Plan, facts: Facts) -> bool:
    """With no step running or due: whether only a person can bring more work."""
    return not any(
        _has_just_changed(name, facts) and not _is_half_written(topic, facts) for name, topic in plan.topics.items()
    )


def stalled(state: State, facts: Facts) -> set[str]:
    """The keys that are to be left alone for now.

    What waits for a person is tried again as long as other work goes on; what failed, only by a run that watches.
    Each pause is twice as long as the last. A red target is tried again only once it has moved.
    """
    keys = set()
    for key, stall in state.stalls.items():
        is_slow = stall.failed and key != Part.TARGET
        longest = facts.waits.slowest_retry_after_failure if is_slow else facts.waits.slowest_retry
        last = facts.setbacks.get(key)
        is_early = last and facts.now < last.at + min(longest, facts.waits.first_retry * 2 ** min(last.times - 1, 20))
        is_retried = facts.watching or (facts.running and not stall.failed)
        if is_early or not is_retried or (key == Part.TARGET and facts.baseline == facts.tip):
            keys.add(key)
    return keys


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
    return dropped + said + [tr("{id} was decided", id=decision.id) for decision in untold(lane, topic)]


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
    is_accepted = facts.health in ("green", "no test command") or (facts.allow_red_base and facts.baseline)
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
    for job, desk in ((job, desk) for job, desk in state.scouts.items() if scout_key(job) not in taken):
        if desk.job and not desk.call and not desk.job.posted.digests.items() & logs.items():
            yield Step("dismiss_scout", job=job)  # nothing that it was to read is left
        elif desk.call or (may_read and _may_call(desk, facts)):
            yield Step("call_scout", job=job)
    if (ready or logs) and not _has_baseline(state, facts):
        if Part.TARGET not in taken and not any(step.kind in _ON_THE_TARGET for step in facts.running):
            yield Step("baseline")
    elif Part.SCOUT in taken:
        return
    elif may_read and unassigned(plan, state, facts):
        yield Step("brief_scouts")
    elif ready and not (logs or state.scouts or facts.paused):
        yield from _opening(ready, plan, state, facts, lanes)


def _is_free(topic: str, state: State) -> bool:
    lane = state.latest.get(topic)
    return topic not in state.closing and (lane is None or lane.has_ended)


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


def _target_step(plan: Plan, state: State, facts: Facts, taken: set[str], starting: list[Step]) -> list[Step]:
    """What a kill cut short comes first, since it may have moved the target."""
    lanes = [lane for lane in state.unended.values() if lane.topic not in taken]
    mine = [lane for lane in lanes if _is_wanted(lane.topic, facts)]
    logs = unread(plan, state, facts)
    finished = [
        name
        for name, topic in plan.topics.items()
        if topic.status == "finished"
        and name not in taken
        and name not in logs
        and _is_settled(topic, facts)
        and _is_wanted(name, facts)
        if name not in state.latest or not state.latest[name].live
    ]
    # Lanes that landed together are closed in one commit.
    if any(step.kind in ("log_results", "clean") for step in (*facts.running, *starting)) and not state.closing:
        finished, mine = [], [lane for lane in mine if lane.phase != "logged"]
    candidates: list[tuple[Kind, list[str]]] = [
        ("land", [lane.topic for lane in lanes if lane.phase == "landing"]),
        ("reopen", [lane.topic for lane in lanes if lane.phase == "undoing"][:1]),
        ("close", [] if taken.intersection(state.closing) else list(state.closing)),
        (
            "close",
            []
            if state.closing
            else [
                *finished,
                *(lane.topic for lane in mine if lane.phase == "logged" and not plan.is_absent(lane.topic)),
            ],
        ),
        _queue_step([lane for lane in mine if _may_land(lane, plan, state, facts)], plan, state, facts),
    ]
    return [Step(kind, tuple(topics)) for kind, topics in candidates if topics][:1]


def _queue_step(approved: list[Lane], plan: Plan, state: State, facts: Facts) -> tuple[Kind, list[str]]:
    """Approved lanes land. Until there are any, the gate runs on what agents are reviewing, or soon will be."""
    most, resting = 1 if facts.by_pull_request else None, stalled(state, facts)
    working = [lane for lane in state.unended.values() if lane.phase in BEFORE_APPROVAL and lane.topic not in resting]
    coming = [lane for lane in working if _awaits_an_agents_verdict(lane, plan, state, facts)]
    early = facts.early if facts.early and facts.early.holds(state.latest, facts.tip) else None
    if approved and early and early.has_passed:
        if facts.running and early.is_worth_waiting_for(facts.now) and any(c.topic in early.heads for c in coming):
            return "land", []
        approved = [lane for lane in approved if lane.topic in early.heads] or approved  # others would spoil its passes
    if approved:
        return "land", sorted(lane.topic for lane in approved)[:most]
    reviewed = [lane for lane in coming if lane.phase == "reviewing"]
    is_due = not early and (reviewed or 1 < len(coming) == len(working))
    return "gate_early", sorted(lane.topic for lane in (reviewed if most else coming))[:most] if is_due else []


def _awaits_an_agents_verdict(lane: Lane, plan: Plan, state: State, facts: Facts) -> bool:
    is_near = (lane.phase == "committed" and "reviewer" in facts.agents) or (
        lane.phase == "reviewing" and _may_call(lane, facts)
    )
    return is_near and _is_wanted(lane.topic, facts) and not (obstacle(lane, plan) or ahead_of(lane, plan, state))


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


def _tidy(plan: Plan, state: State, facts: Facts) -> list[Step]:
    """Spare worktrees take a while to remove. That is done during the last reviews, and not after them."""
    if not (facts.spares and facts.running) or Step("tidy") in facts.running:
        return []
    verified = {name for name, lane in state.unended.items() if lane.phase in ("reviewing", *QUEUED)}
    is_more = any(topic.status in ("ready", "waiting") and name not in verified for name, topic in plan.topics.items())
    return [] if is_more else [Step("tidy")]
