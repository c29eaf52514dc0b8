"""How things stand, for the screen and for JSON. The fields of these types are the JSON keys."""

from collections.abc import Collection, Iterable
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from handoff_takeover.config import Role
from handoff_takeover.core import run_lock
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Grade
from handoff_takeover.core.target.health import Color
from handoff_takeover.core.target.planner import Snapshot
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import Exit
from handoff_takeover.logs.model import Log
from handoff_takeover.memory import noticed
from handoff_takeover.memory.noticed import Noticed
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan
from handoff_takeover.planning.questions import Ask
from handoff_takeover.report import job_status, lane_status, needs, takeover_warnings
from handoff_takeover.report.asked_by_mail import mailed_questions
from handoff_takeover.report.job_status import JobStatus
from handoff_takeover.report.lane_status import LaneStatus
from handoff_takeover.sandbox import kernel

FORMAT = 1


class TopicStatus(Struct):
    name: str
    status: str  # the plan's, or `closed`
    done: int
    todos: int
    waits_for: list[str]
    reason: Words = ""  # why it has no lane yet, though it is ready


class Status(Struct, kw_only=True):
    format: int = FORMAT
    target: str
    tip: str
    finished: bool
    cost_usd: float
    running: int  # the id of the process that is taking over, or 0
    agents: list[Role]  # the roles that it calls programs for
    health: Color  # of the code at that tip
    unconfined: bool  # the kernel's part of the sandbox is switched off, or was in the latest takeover
    needs: list[Notice]  # what only a person can move
    questions: list[Ask]
    problems: list[Notice]  # errors in logs, and warnings
    topics: list[TopicStatus]
    lanes: list[LaneStatus]
    jobs: list[JobStatus]
    assumed: list[str]
    grades: dict[Grade, int]  # how many landed todos have each, from the weakest
    confirmed: list[str]  # the todos that a person has finished
    noticed: list[Noticed]

    @property
    def exit(self) -> Exit:
        if any(need.is_error for need in self.needs):
            return Exit.FAILED
        if self.finished:
            return Exit.DONE
        if self.needs or self.jobs or self.questions:
            return Exit.WAITING
        return Exit.USAGE if any(topic.status == "invalid" for topic in self.topics) else Exit.WAITING

    @property
    def other_problems(self) -> list[Notice]:
        """Without a doubt about a log that `needs` holds too, with a hint of its own."""
        needed = {replace(need, hint="") for need in self.needs}
        return [problem for problem in self.problems if replace(problem, hint="") not in needed]

    @property
    def errors_in_logs(self) -> list[Notice]:
        return [problem for problem in self.problems if problem.is_error]

    @property
    def unattended_jobs(self) -> list[JobStatus]:
        """The jobs that no running process will do, without those that `needs` explains."""
        return [job for job in self.jobs if job.role not in self.agents and not job.running and not job.for_person]


def gather(ws: Workspace, selected: Collection[str] = (), warnings: Collection[Notice] = ()) -> Status:
    """Of the `selected` topics, or of all."""

    def is_selected(topic: str) -> bool:
        return not selected or topic in selected

    with ws.journal.guard:
        state = ws.journal.refresh()
        snapshot = ws.planner.snapshot()
        owner = run_lock.owner(ws.home)
        plan = planning.only(snapshot.plan, selected)  # `snapshot.plan` stays whole, since others may block these
        # Each topic's newest lane is shown. Grades count every lane of the latest takeover: a topic may land twice.
        lanes = [state.latest[topic] for topic in filter(is_selected, sorted(state.latest))]
        current = [lane for lane in filter(state.is_current, state.lanes.values()) if is_selected(lane.topic)]
        jobs = [] if needs.has_repository_moved(ws) else job_status.open_jobs(state, is_selected)
        return Status(
            target=snapshot.target,
            tip=snapshot.tip,
            finished=not jobs and not _has_work_left(plan, lanes),
            cost_usd=round(state.cost, 6),
            running=owner.pid if owner else 0,
            agents=owner.roles if owner else [],
            health=ws.health.color(snapshot.tip),
            unconfined=state.was_unconfined or kernel.is_off(),
            needs=needs.gather(ws, plan, snapshot.plan, selected),
            questions=_questions(ws, snapshot.plan, selected),
            problems=[*plan.problems, *takeover_warnings.gather(ws, snapshot.plan, lanes), *warnings],
            topics=_topics(ws, plan, snapshot, lanes),
            lanes=[lane_status.of_lane(ws, snapshot, lane, is_running=bool(owner)) for lane in lanes],
            jobs=jobs,
            noticed=[item for item in noticed.open_items(ws) if is_selected(item.topic)],
            confirmed=confirmed(plan, state.since_last_ending),
            grades=count_grades(snapshot, current),
            assumed=assumed(snapshot.plan, filter(state.is_current, lanes)),
        )


def for_the_person(status: Status) -> list[Notice]:
    """All that waits for the person, whatever its kind. A question's notice has the question's id for a topic."""
    found = [Notice(phrase("asks: {text}", text=ask.text), ask.ways_on, ask.id) for ask in status.questions]
    found += status.needs
    for error in status.errors_in_logs:
        found.append(
            Notice(joined(": ", [f"{error.path}:{error.line}", error.message]), error.hint, error.topic, "error")
        )
    found += [job_status.as_need(job, status.lanes) for job in status.unattended_jobs]
    return found


def count_grades(snapshot: Snapshot, lanes: list[Lane]) -> dict[Grade, int]:
    counts: dict[Grade, int] = dict.fromkeys(get_args(Grade), 0)
    for lane in lanes:
        if snapshot.landed.get(lane.number):
            for todo in lane.landing.done:
                counts[lane.grades.get(todo, "reviewed")] += 1
    return counts


def confirmed(plan: Plan, history: list[e.Event]) -> list[str]:
    """The todos that a person has finished: in the open logs, and in those that were closed during `history`."""
    closed: dict[str, None] = {}
    for event in history:
        if isinstance(event, e.Closing):
            closed |= dict.fromkeys(event.names.values())
    logs = [topic.log for topic in plan.topics.values()] + [plan.done[name] for name in closed if name in plan.done]
    return [f"{log.topic}#{todo.id} {todo.text}" for log in logs for todo in log.todos if todo.is_confirmed]


def assumed(plan: Plan, lanes: Iterable[Lane]) -> list[str]:
    """The pending decisions that work has gone ahead on."""
    found = []
    standing = [lane for lane in lanes if lane.phase not in ("abandoned", "undone")]
    for log in filter(None, (log_of(plan, lane) for lane in standing)):
        for decision in log.decisions:
            if not decision.approved and not decision.withdrawn:
                found.append(f"{log.topic}#{decision.id} {decision.text}")
    return list(dict.fromkeys(found))


def log_of(plan: Plan, lane: Lane) -> Log | None:
    if lane.landing.closed_as or lane.topic not in plan.topics:
        return plan.done.get(lane.landing.closed_as)
    return plan.topics[lane.topic].log


def _has_work_left(plan: Plan, lanes: list[Lane]) -> bool:
    has_open_topic = any(topic.status != "draft" for topic in plan.topics.values())
    return has_open_topic or bool(plan.holds) or any(lane.live for lane in lanes)


def _questions(ws: Workspace, plan: Plan, selected: Collection[str]) -> list[Ask]:
    questions = [*plan.questions, *mailed_questions(ws)]
    return [ask for ask in questions if not selected or set(ask.topics).intersection(selected)]


def _topics(ws: Workspace, plan: Plan, snapshot: Snapshot, lanes: list[Lane]) -> list[TopicStatus]:
    """The open topics, those that the latest takeover has closed, and those in `done/` whose work is missing."""
    state = ws.state
    order = lane_status.lane_order(ws, snapshot.plan)
    found = {}
    for lane in lanes:
        is_held = lane.topic in plan.holds
        if lane.landing.closed_as in plan.done and (is_held or state.is_current(lane)):
            status = "held" if is_held or snapshot.is_missing(lane) else "closed"
            found[lane.topic] = TopicStatus(lane.topic, status, *plan.done[lane.landing.closed_as].progress, [])
    for name, topic in plan.topics.items():
        found[name] = TopicStatus(name, topic.status, *topic.log.progress, topic.waits_for)
        if topic.status == "ready" and name not in state.unended and (wait := order.wait_to_open(topic)):
            found[name].reason = lane_status.in_words(wait)
    return [found[name] for name in sorted(found)]
