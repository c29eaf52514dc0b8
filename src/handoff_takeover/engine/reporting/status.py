"""How things stand, for the screen and for JSON. The fields of these types are the JSON keys."""

import time
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from handoff_takeover.config import Role
from handoff_takeover.engine import consent, lock, schedule
from handoff_takeover.engine.jobs.replies import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Desk, Lane, OpenJob, Part, State
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import Exit
from handoff_takeover.logs.model import Log, Problem
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan
from handoff_takeover.planning.questions import Ask
from handoff_takeover.text import listed, one_line, takeover_command

FORMAT = 1


class LaneStatus(Struct):
    topic: str
    state: str
    branch: str
    worktree: str
    head: str
    attempt: int
    reason: str
    commit: str  # the merge that landed it
    cost_usd: float
    tokens: int
    conflicts_with: list[str]
    quiet_seconds: int  # since its last event, or since its agent last printed


class JobStatus(Struct):
    id: str
    role: str
    topic: str
    since: str
    cwd: str
    brief: str
    follow_up: str  # for the builder that did the last round; empty when it needs the whole brief
    reply: str
    new: bool
    running: bool  # an agent program is at it
    then: list[str]


class Need(Struct):
    """Something that only a person can move."""

    topic: str
    message: str
    hint: str
    failed: bool = False


class TopicStatus(Struct):
    name: str
    status: str  # the plan's, or `closed`
    done: int
    todos: int
    waits_for: list[str]


class Status(Struct, kw_only=True):
    format: int = FORMAT
    target: str
    finished: bool
    cost_usd: float
    running: int  # the id of the process that is taking over, or 0
    agents: list[Role]  # the roles that it calls programs for
    health: str  # of the target: green, red, unknown, or "no test command"
    needs: list[Need]
    questions: list[Ask]
    problems: list[Problem]
    topics: list[TopicStatus]
    lanes: list[LaneStatus]
    jobs: list[JobStatus]
    assumed: list[str]

    @property
    def exit(self) -> Exit:
        if any(need.failed for need in self.needs):
            return Exit.FAILED
        if self.finished:
            return Exit.DONE
        unusable = any(topic.status == "invalid" for topic in self.topics)
        waiting = self.needs or self.jobs or self.questions
        return Exit.USAGE if unusable and not waiting else Exit.WAITING


def gather(ws: Workspace, target: str, selected: Collection[str] = (), warnings: Collection[Problem] = ()) -> Status:
    with ws.journal.guard:
        state, whole, owner = ws.journal.refresh(), ws.plan(), lock.owner(ws.home)
        plan = planning.only(whole, selected)
        lanes = [state.latest[topic] for topic in sorted(state.latest) if not selected or topic in selected]
        needs = list(_needs(ws, state, plan, selected))
        asks = [
            ask for ask in (*whole.questions, *ws.mailed_questions()) if not selected or set(ask.topics) & set(selected)
        ]
        jobs = [
            _job(desk, job)
            for desk, job in state.open_jobs()
            if not selected or desk is state.scout or job.posted.topic in selected
        ]
        left = any(topic.status != "draft" for topic in plan.topics.values()) or any(lane.live for lane in lanes)
        stated = [Problem(n.topic, "error" if n.failed else "warning", n.message, hint=n.hint) for n in needs]
        return Status(
            target=target,
            finished=not (left or jobs),
            cost_usd=round(state.cost, 6),
            running=owner.pid if owner else 0,
            agents=owner.roles if owner else [],
            health=_health(ws, state),
            needs=needs,
            questions=asks,
            problems=[*plan.problems, *stated, *_notes(state, lanes), *warnings],
            topics=_topics(state, plan, lanes),
            lanes=[_lane(ws, whole, lane, running=bool(owner)) for lane in lanes],
            jobs=jobs,
            assumed=assumed(whole, [lane for lane in lanes if state.is_current(lane)]),
        )


def log_of(plan: Plan, lane: Lane) -> Log | None:
    if lane.closed_as or lane.topic not in plan.topics:
        return plan.done.get(lane.closed_as)
    return plan.topics[lane.topic].log


def _health(ws: Workspace, state: State) -> str:
    if not ws.config.checks.test:
        return "no test command"
    return "unknown" if not state.checked else "green" if state.checked.green else "red"


def _needs(ws: Workspace, state: State, plan: Plan, selected: Collection[str]) -> Iterator[Need]:
    for key, stall in state.stalls.items():
        lane = state.latest.get(key)
        if key in set(Part) or key in plan.topics or (lane and lane.live and not selected):
            yield Need("" if key in set(Part) else key, stall.message, stall.hint, stall.failed)
    agreed = consent.Consent(ws.home)
    for name, topic in plan.topics.items():
        lane = state.latest.get(name)
        if lane and lane.awaits_retry:
            why = f"failed: {lane.returns[-1].summary}" if lane.phase == "failed" else f"is {lane.phase}, and held"
            yield Need(name, why, takeover_command("retry", name), lane.phase == "failed")
        elif topic.status == "needs_reading" and not (state.scout.job and name in state.scout.job.posted.digests):
            hint = f"restate it in the log, or: {takeover_command('read', name)}"
            yield Need(name, f"needs reading: {topic.log.doubts[0].reason}", hint)
        elif lane and lane.phase == "approved" and (obstacle := schedule.obstacle(lane, ws.plan())):
            yield Need(name, f"is approved, but {obstacle}", "`takeover plan` shows what is open")
        elif selected and (outside := [need for need in topic.waits_for if need not in selected]):
            yield Need(name, f"waits for {listed(outside)}", "name that too, or name no topic")
        elif topic.status == "ready" and (missing := agreed.missing(consent.in_log(topic.log))):
            commands = listed([f"`{one_line(command.text, 200)}`" for command in missing])
            yield Need(
                name,
                f"waits for consent to run {commands}",
                "agree with `takeover next --yes`; a run that is under way notices",
            )


def _notes(state: State, lanes: list[Lane]) -> Iterator[Problem]:
    topics = {lane.topic for lane in lanes}
    recent = state.history[state.first :]
    for event in recent:
        topic = about.topic if (about := state.lane_of(event)) else ""
        if isinstance(event, e.Noted) and (not topic or topic in topics):
            yield Problem(topic, "warning", event.message, hint=event.hint)
    closed = next((event for event in reversed(recent) if isinstance(event, e.Closed)), None)
    if closed and closed.uncommitted:
        yield Problem(
            "",
            "warning",
            f"results and moves are uncommitted: {closed.uncommitted}",
            hint="commit them, if you want them in git",
        )
    for lane in lanes:
        if lane.cleaned and lane.cleaned.kept and Path(lane.opened.worktree).exists():
            message = f"its worktree {lane.opened.worktree} is kept: {lane.cleaned.kept}"
            yield Problem(lane.topic, "warning", message, hint="look at it, then `git worktree remove` it")
    for (one, other), paths in state.predicted_conflicts.items():
        if state.lanes[one].topic in topics and state.lanes[other].topic in _rivals(state, state.lanes[one]):
            message = f"its changes would conflict with those of {state.lanes[other].topic} in {listed(paths)}"
            yield Problem(state.lanes[one].topic, "warning", message, hint="the second to land resolves it")


def _rivals(state: State, lane: Lane) -> list[str]:
    pairs = [[state.lanes[number] for number in pair] for pair in state.predicted_conflicts if lane.number in pair]
    live = (pair for pair in pairs if all(each.can_still_conflict for each in pair))
    return [each.topic for pair in live for each in pair if each is not lane]


def _topics(state: State, plan: Plan, lanes: list[Lane]) -> list[TopicStatus]:
    closed = (lane for lane in lanes if lane.closed_as in plan.done and state.is_current(lane))
    found = {lane.topic: TopicStatus(lane.topic, "closed", *plan.done[lane.closed_as].progress, []) for lane in closed}
    for name, topic in plan.topics.items():
        found[name] = TopicStatus(name, topic.status, *topic.log.progress, topic.waits_for)
    return [found[name] for name in sorted(found)]


def _lane(ws: Workspace, plan: Plan, lane: Lane, *, running: bool) -> LaneStatus:
    state, active = ws.state, lane.history[-1].at
    if lane.call and (output := ws.transcript(lane.call) / "stdout").exists():
        active = max(active, output.stat().st_mtime)
    reason = lane.returns[-1].summary if lane.returns and lane.state in ("building", "failed") else ""
    if lane.topic in state.stalls:
        reason = state.stalls[lane.topic].message
    elif lane.phase == "approved":
        reason = schedule.obstacle(lane, plan)
    elif lane.cleaned and lane.cleaned.kept:
        reason = f"its worktree is kept: {lane.cleaned.kept}"
    return LaneStatus(
        topic=lane.topic,
        state="landing" if running and lane.phase == "approved" and lane.number in state.gating else lane.state,
        branch=lane.branch,
        worktree=lane.opened.worktree,
        head=lane.head or lane.opened.start,
        attempt=max(1, lane.attempt),
        reason=reason,
        commit=lane.merge,
        cost_usd=round(lane.cost, 6),
        tokens=lane.tokens,
        conflicts_with=_rivals(state, lane),
        quiet_seconds=max(0, int(time.time() - active)),
    )


def _job(desk: Desk, job: OpenJob) -> JobStatus:
    posted = job.posted
    follow_up, reply = Path(posted.folder, FOLLOW_UP), str(Path(posted.folder, REPLY))
    subject = [] if posted.topic.startswith("-") else [posted.topic]
    verb = {"builder": ["submit", *subject], "reviewer": ["review", *subject], "scout": ["read", "--apply", reply]}
    return JobStatus(
        id=posted.id,
        role=posted.role,
        topic=posted.topic,
        since=datetime.fromtimestamp(job.since).astimezone().isoformat(timespec="seconds"),
        cwd=posted.cwd,
        brief=str(Path(posted.folder, BRIEF)),
        follow_up=str(follow_up) if follow_up.exists() else "",
        reply=reply,
        new=not job.shown,
        running=bool(desk.call),
        then=["takeover", *verb[posted.role], "--job", posted.id],
    )


def assumed(plan: Plan, lanes: list[Lane]) -> list[str]:
    """The pending decisions that work has gone ahead on."""
    logs = (log_of(plan, lane) for lane in lanes)
    pending = ((log, d) for log in logs if log for d in log.decisions if not (d.approved or d.withdrawn))
    return list(dict.fromkeys(f"{log.topic}#{decision.id} {decision.text}" for log, decision in pending))
