"""How things stand, for the screen and for JSON. The fields of these types are the JSON keys."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import get_args

from msgspec import Struct

from handoff_takeover.agents import activity, roles
from handoff_takeover.config import Role
from handoff_takeover.engine import consent, lock, noticed, schedule
from handoff_takeover.engine.jobs.replies import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import MOST_MISSES, Desk, Lane, OpenJob
from handoff_takeover.engine.journal.state import State, is_topic
from handoff_takeover.engine.noticed import Noticed
from handoff_takeover.engine.reporting.warnings import about_takeover
from handoff_takeover.engine.standing import Health
from handoff_takeover.engine.workspace import Look, Workspace
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import term, tr
from handoff_takeover.logs.model import Log, Problem
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan
from handoff_takeover.planning.questions import Ask
from handoff_takeover.text import clock_time, command_line, listed, one_line, takeover_command, unmarked

FORMAT = 1


class ProofStatus(Struct):
    todos: dict[str, e.Grade]  # empty until the work is verified
    old_tests: str | None  # pass, fail or unchanged; None while that is not known


class LaneStatus(Struct):
    topic: str
    state: str
    branch: str
    worktree: str
    head: str
    attempt: int
    reason: str
    commit: str  # the one on the target that landed it
    cost_usd: float
    tokens: int
    conflicts_with: list[str]
    quiet_seconds: int  # since its last event, or since its agent last printed
    proof: ProofStatus
    url: str  # of its pull request, if it has one
    activity: str  # what its agent is doing now, or what that waits for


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
    for_person: bool  # no agent may do it, and `needs` says why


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
    tip: str
    finished: bool
    cost_usd: float
    running: int  # the id of the process that is taking over, or 0
    agents: list[Role]  # the roles that it calls programs for
    health: Health  # of the code at that tip
    needs: list[Need]
    questions: list[Ask]
    problems: list[Problem]
    topics: list[TopicStatus]
    lanes: list[LaneStatus]
    jobs: list[JobStatus]
    assumed: list[str]
    grades: dict[e.Grade, int]  # how many landed todos have each, from the weakest
    confirmed: list[str]  # the todos that a person has finished
    noticed: list[Noticed]

    @property
    def exit(self) -> Exit:
        if any(need.failed for need in self.needs):
            return Exit.FAILED
        if self.finished:
            return Exit.DONE
        unusable = any(topic.status == "invalid" for topic in self.topics)
        waiting = self.needs or self.jobs or self.questions
        return Exit.USAGE if unusable and not waiting else Exit.WAITING


def gather(ws: Workspace, selected: Collection[str] = (), warnings: Collection[Problem] = ()) -> Status:
    with ws.journal.guard:
        state, look, owner = ws.journal.refresh(), ws.look(), lock.owner(ws.home)
        whole = look.plan
        plan = planning.only(whole, selected)
        lanes = [state.latest[topic] for topic in sorted(state.latest) if not selected or topic in selected]
        needs = list(_needs(ws, plan, whole, selected))
        asks = [
            ask for ask in (*whole.questions, *ws.mailed_questions()) if not selected or set(ask.topics) & set(selected)
        ]
        jobs = [
            _job(desk, job)
            for desk, job in state.open_jobs()
            if not selected or not isinstance(desk, Lane) or job.posted.topic in selected
        ]
        if not state.ended and Path(state.began.checkout) != ws.root:  # its jobs are in another repository's folders
            jobs = []
            needs.append(
                Need(
                    "",
                    tr("this repository was moved or copied from {checkout}", checkout=state.began.checkout),
                    tr("`takeover next` carries on here"),
                )
            )
        left = any(topic.status != "draft" for topic in plan.topics.values()) or any(lane.live for lane in lanes)
        stated = [Problem(n.topic, "error" if n.failed else "warning", n.message, hint=n.hint) for n in needs]
        return Status(
            target=look.target,
            tip=look.tip,
            finished=not (left or jobs or plan.holds),
            cost_usd=round(state.cost, 6),
            running=owner.pid if owner else 0,
            agents=owner.roles if owner else [],
            health=ws.standing.health(look.tip),
            needs=needs,
            questions=asks,
            problems=[*plan.problems, *stated, *about_takeover(ws, lanes), *warnings],
            topics=_topics(state, plan, look, lanes),
            lanes=[_lane(ws, look, lane, running=bool(owner)) for lane in lanes],
            jobs=jobs,
            noticed=[item for item in noticed.standing(ws) if not selected or item.topic in selected],
            confirmed=confirmed(plan, state, last=True),
            grades=count_grades(
                look,
                [lane for lane in ws.lanes() if state.is_current(lane) and (not selected or lane.topic in selected)],
            ),
            assumed=assumed(whole, [lane for lane in lanes if state.is_current(lane)]),
        )


def for_the_person(status: Status) -> list[Need]:
    """All that waits for the person, whatever its kind."""
    found = [Need(ask.id, tr("asks: {text}", text=ask.text), ask.command) for ask in status.questions] + status.needs
    errors = (problem for problem in status.problems if problem.level == "error" and problem.path)
    found += [Need(p.topic, f"{p.path}:{p.line}: {p.message}", p.hint, failed=True) for p in errors]
    for job in (job for job in status.jobs if job.role not in status.agents and not (job.running or job.for_person)):
        hint = command_line(*job.then)
        if job.role == "reviewer":
            look = takeover_command("show", job.topic, "--diff")
            hint = tr("see `{look}`, then `{command} --approve`, or --changes TEXT", look=look, command=hint)
        found.append(
            Need(
                job.topic,
                tr(
                    "waits for a {role}, in the job {id}, with the brief {brief}",
                    role=term(job.role),
                    id=job.id,
                    brief=job.brief,
                ),
                hint,
            )
        )
    return found


def proof_of(lane: Lane) -> ProofStatus:
    return ProofStatus(lane.grades, lane.proof.old_tests if lane.grades else None)


def count_grades(look: Look, lanes: list[Lane]) -> dict[e.Grade, int]:
    landed = [lane.grades.get(todo, "reviewed") for lane in lanes if look.landed.get(lane.number) for todo in lane.done]
    return {grade: landed.count(grade) for grade in get_args(e.Grade)}


def confirmed(plan: Plan, state: State, *, last: bool) -> list[str]:
    """In the open logs and the closed ones. The `last` takeover can close one before it opens its first lane."""
    history = state.since_last_ending if last else state.history
    closed = dict.fromkeys(name for event in history if isinstance(event, e.Closing) for name in event.names.values())
    logs = [*(topic.log for topic in plan.topics.values()), *(plan.done[name] for name in closed if name in plan.done)]
    return [f"{log.topic}#{todo.id} {todo.text}" for log in logs for todo in log.todos if todo.is_confirmed]


def log_of(plan: Plan, lane: Lane) -> Log | None:
    if lane.closed_as or lane.topic not in plan.topics:
        return plan.done.get(lane.closed_as)
    return plan.topics[lane.topic].log


def _needs(ws: Workspace, plan: Plan, whole: Plan, selected: Collection[str]) -> Iterator[Need]:
    state = ws.state
    for key, stall in state.stalls.items():
        lane = state.latest.get(key)
        if not is_topic(key) or key in plan.topics or (lane and lane.live and not selected):
            yield Need(key if is_topic(key) else "", stall.message, stall.hint, stall.failed)
    yield from (Need(name, hold.message, hold.hint, hold.has_failed) for name, hold in plan.holds.items())
    being_read = {name for _, job in state.open_jobs() for name in job.posted.digests}
    agreed = consent.Consent(ws.home)
    for name, topic in plan.topics.items():
        lane = state.latest.get(name)
        for todo in (todo for todo in topic.log.todos if todo.owner and todo.state == "open"):
            if topic.status not in ("draft", "invalid", "needs_reading"):
                hint = tr("when it is done: {command}", command=takeover_command("done", f"{name}#{todo.id}"))
                yield Need(name, tr("{id} is yours: {text}", id=todo.id, text=unmarked(todo.text, 300)), hint)
        if name in plan.holds:
            continue
        if topic.status == "needs_reading" and name not in being_read:
            hint = planning.ways_to_read(name)
            yield Need(name, tr("needs reading: {reason}", reason=topic.log.doubts[0].reason), hint)
        elif lane and lane.phase == "submitted":
            yield Need(
                name,
                tr("waits for its pull request: {url}", url=lane.url),
                tr("have it reviewed and merged, then run again"),
            )
        elif lane and lane.job and lane.job.posted.for_person:
            hint = tr(
                'see `{look}`, then `{command}`. Or set `test` under [checks]; `test = ""` says that there is none',
                look=takeover_command("show", name, "--diff"),
                command=takeover_command("review", name, "--approve"),
            )
            yield Need(name, tr("waits for your review, since it changes code and no `test` is set"), hint)
        elif lane and lane.job and lane.job.misses >= MOST_MISSES:
            why = next(event.why for event in reversed(lane.history) if isinstance(event, e.Called))
            look, again = takeover_command("show", name, "--diff"), takeover_command("retry", name)
            hint = tr(
                "see `{look}`, then `{command}`; or `{again}` asks again",
                look=look,
                command=takeover_command("review", name, "--approve"),
                again=again,
            )
            yield Need(name, tr("waits for a review, since its reviewer twice gave no verdict: {why}", why=why), hint)
        elif lane and lane.job and lane.job.awaits_person:
            verdict = takeover_command("review", name, "--approve", "--old-tests", "WHY")
            hint = tr(
                "read {path}, then `{verdict}`, or --changes TEXT",
                path=Path(lane.job.posted.folder, BRIEF),
                verdict=verdict,
            )
            yield Need(name, tr("fails the old tests, and its reviewer twice gave no reason why that is right"), hint)
        elif lane and lane.phase == "approved" and (obstacle := schedule.obstacle(lane, whole)):
            yield Need(
                name, tr("is approved, but {obstacle}", obstacle=obstacle), tr("`takeover plan` shows what is open")
            )
        elif selected and (outside := [need for need in topic.waits_for if need not in selected]):
            yield Need(name, tr("waits for {outside}", outside=listed(outside)), tr("name that too, or name no topic"))
        elif topic.status == "ready" and (missing := agreed.missing(consent.in_log(topic.log))):
            commands = listed([f"`{one_line(command.text, 200)}`" for command in missing])
            yield Need(
                name,
                tr("waits for consent to run {commands}", commands=commands),
                tr("agree with `takeover next --yes`; a run that is under way notices"),
            )


def _topics(state: State, plan: Plan, look: Look, lanes: list[Lane]) -> list[TopicStatus]:
    closed = (lane for lane in lanes if lane.closed_as in plan.done and state.is_current(lane))
    found = {
        lane.topic: TopicStatus(
            lane.topic, "held" if look.is_missing(lane) else "closed", *plan.done[lane.closed_as].progress, []
        )
        for lane in closed
    }
    for name, topic in plan.topics.items():
        found[name] = TopicStatus(name, topic.status, *topic.log.progress, topic.waits_for)
    return [found[name] for name in sorted(found)]


def _lane(ws: Workspace, look: Look, lane: Lane, *, running: bool) -> LaneStatus:
    state, active = ws.state, lane.history[-1].at
    if lane.call and (output := ws.transcript(lane.call) / "stdout").exists():
        active = max(active, output.stat().st_mtime)
    reason = lane.returns[-1].summary if lane.returns and lane.state in ("building", "failed") else ""
    if lane.topic in state.stalls:
        reason = state.stalls[lane.topic].message
    elif lane.phase == "approved":
        ahead = schedule.ahead_of(lane, look.plan, state)
        reason = schedule.obstacle(lane, look.plan) or (
            tr("waits for {topic} to resolve a conflict", topic=ahead.topic) if ahead else ""
        )
    elif look.is_missing(lane):
        reason = tr("no longer on {target}", target=lane.began.target)
    elif lane.cleaned and lane.cleaned.kept and lane.worktree.exists():
        reason = tr("its worktree is kept: {kept}", kept=lane.cleaned.kept)
    return LaneStatus(
        topic=lane.topic,
        state="landing" if running and lane.phase == "approved" and lane.number in state.gating else look.state(lane),
        branch=lane.branch,
        worktree=str(lane.worktree),
        head=lane.head or lane.opened.start,
        attempt=max(1, lane.attempt),
        reason=reason,
        commit=look.commit(lane),
        cost_usd=round(lane.cost, 6),
        tokens=lane.tokens,
        conflicts_with=state.rivals(lane),
        quiet_seconds=max(0, int(time.time() - active)),
        proof=proof_of(lane),
        url=lane.url,
        activity=_activity(ws, lane, running=running),
    )


def _activity(ws: Workspace, lane: Lane, *, running: bool) -> str:
    if lane.call:
        with suppress(UsageError):  # its program is no longer configured
            return activity.latest(roles.adapter(lane.call.agent, ws.config, ws.root), ws.transcript(lane.call))
    return waiting(lane.outage) if lane.outage and lane.job and running else ""


def waiting(called: e.Called) -> str:
    if called.outcome.resets_at:
        return tr("usage limit; it resets at {time}", time=clock_time(called.outcome.resets_at))
    return tr("trying again at {time}: rate limited or down", time=clock_time(called.waits_until))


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
        for_person=posted.for_person,
    )


def assumed(plan: Plan, lanes: list[Lane]) -> list[str]:
    """The pending decisions that work has gone ahead on."""
    logs = (log_of(plan, lane) for lane in lanes)
    pending = ((log, d) for log in logs if log for d in log.decisions if not (d.approved or d.withdrawn))
    return list(dict.fromkeys(f"{log.topic}#{decision.id} {decision.text}" for log, decision in pending))
