"""What happened, with its proof. What we ran and what an agent says are never in one field."""

from msgspec import Struct

from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import scope
from handoff_takeover.engine.reporting import status
from handoff_takeover.engine.reporting.status import Status
from handoff_takeover.engine.reporting.warnings import flakiness, lost_logs
from handoff_takeover.engine.workspace import Look, Workspace
from handoff_takeover.logs.model import Problem
from handoff_takeover.planning.plan import about_done
from handoff_takeover.text import takeover_command

_ACTIVITIES: dict[type, str] = {
    e.Opened: "waiting",
    e.Built: "verifying",
    e.Moved: "verifying",
    e.Approved: "queued",
    e.Returned: "waiting",
    e.Retried: "waiting",
    **dict.fromkeys((e.Landed, e.Submitted, e.Failed, e.Abandoned), ""),
}


class TodoOutcome(Struct):
    id: str
    text: str
    result: str  # done, open, blocked, undone, missing, or "changed since": the log asks for something else by now
    commit: str
    checks_we_ran: list[str]
    agent_says: str
    grade: str  # empty unless its work is verified
    note: str  # the builder's words alone


class Span(Struct):
    activity: str
    start: float
    end: float


class LaneReport(Struct, kw_only=True):
    number: int
    topic: str
    title: str
    state: str
    target: str
    depends_on: list[str]
    branch: str
    commit: str
    rounds: int
    cost_usd: float
    tokens: int
    todos: list[TodoOutcome]
    we_ran: list[e.CheckResult]  # in the gate, on `tested`; or in the lane, if it has not landed
    tested: str
    proof: status.ProofStatus
    failed_without: list[e.CheckResult]  # on the old code with the new tests
    old_tests_output: str
    old_tests_reason: str
    no_test_reason: str
    flaky: str
    approved_by: str
    reviewer_says: list[str]
    agent_says: dict[str, str]
    answers: dict[str, str]  # the questions that the person settled
    assumed: list[str]
    rejections: list[e.Returned]
    changed: list[str]
    outside_the_plan: list[tuple[str, str]]
    notes: list[str]
    undo: str
    url: str  # of its pull request
    timeline: list[Span]


class Report(Struct, kw_only=True):
    format: int = status.FORMAT
    project: str
    status: Status
    cost_usd: float
    gate_runs: int
    transcripts: str
    warnings: list[Problem]  # those that no other field has
    lanes: list[LaneReport]
    unstarted: dict[str, list[str]]  # open topics with no lane, and what they depend on


def gather(ws: Workspace, *, last: bool = False) -> Report:
    now, state, look = (
        status.gather(ws, warnings=[*about_done(ws.plan(), ws.folder.logs().done), *lost_logs(ws, ws.plan())]),
        ws.state,
        ws.look(),
    )
    plan = look.plan
    lanes = [lane for lane in state.lanes.values() if not last or state.is_current(lane)]
    history = state.history[state.first if last else 0 :]
    now.assumed, now.grades = status.assumed(plan, lanes), status.count_grades(look, lanes)
    now.confirmed = status.confirmed(plan, state, last=last)
    told = {need.message for need in now.needs} | {ev.message for ev in history if isinstance(ev, e.Noted) and ev.lane}
    told |= {flakiness(event) for event in history if isinstance(event, e.Flaked) and event.lane}
    return Report(
        project=ws.root.name,
        status=now,
        cost_usd=round(sum(event.cost for event in history if isinstance(event, e.Called)), 6),
        gate_runs=sum(isinstance(event, e.Gated) and not event.is_void for event in history),
        transcripts=str(ws.home / "calls") if any(isinstance(event, e.Called) for event in history) else "",
        warnings=[problem for problem in now.problems if problem.message not in told],
        lanes=[of_lane(ws, look, lane) for lane in lanes],
        unstarted={name: topic.log.depends_on for name, topic in plan.topics.items() if name not in state.latest},
    )


def of_lane(ws: Workspace, look: Look, lane: Lane) -> LaneReport:
    log = status.log_of(look.plan, lane)
    gate = lane.gate if lane.merge or lane.phase == "submitted" else None
    ran = gate.ran if gate else lane.verified
    gates = (event for event in ws.state.history if isinstance(event, e.Gated) and lane.number in event.lanes)
    flaky = [event.command for event in lane.history if isinstance(event, e.Flaked)]
    flaky += [event.flaky for event in gates if event.flaky]
    return LaneReport(
        number=lane.number,
        url=lane.url,
        topic=lane.topic,
        title=log.title if log else lane.topic,
        state=look.state(lane),
        target=lane.began.target,
        depends_on=log.depends_on if log else [],
        branch=lane.branch,
        commit=look.commit(lane),
        rounds=lane.attempt,
        cost_usd=round(lane.cost, 6),
        tokens=lane.tokens,
        todos=[_todo(look, lane, todo, ran) for todo in lane.todos.values()],
        we_ran=ran,
        tested=gate.commit if gate else lane.verified_head,
        proof=status.proof_of(lane),
        failed_without=lane.proof.without if lane.grades else [],
        old_tests_output=lane.proof.failure.output if lane.grades and lane.proof.failure else "",
        old_tests_reason=lane.reasons["old_tests"],
        no_test_reason=lane.reasons["no_test"],
        flaky=flaky[0] if flaky else "",
        approved_by=lane.approval.by if lane.approval else "",
        reviewer_says=lane.approval.remarks if lane.approval else [],
        agent_says=lane.said,
        answers={q.text: q.answer for q in log.questions if q.id in lane.answers} if log else {},
        assumed=status.assumed(look.plan, [lane]),
        rejections=lane.returns,
        changed=[path for _, path in lane.changes],
        outside_the_plan=scope.surprises(lane, lane.changes, ws.config.dir),
        notes=[f"{event.message}; {event.hint}" for event in lane.history if isinstance(event, e.Noted)],
        undo=takeover_command("undo", lane.topic) if look.landed.get(lane.number) and not lane.pull else "",
        timeline=_timeline(lane, ws.state.history[-1].at),
    )


def _todo(look: Look, lane: Lane, todo: e.AssignedTodo, ran: list[e.CheckResult]) -> TodoOutcome:
    said = lane.results.get(todo.id)
    result = "blocked" if lane.is_blocked(todo.id) else "open"
    if todo.id in lane.done:
        result = "undone" if lane.phase == "undone" else "missing" if look.is_missing(lane) else "done"
    elif lane.phase in ("logged", "finished", "undoing") and todo in lane.claimed:
        result = "changed since"
    passed = [each.command for each in ran if each.command in todo.checks and each.status == 0]
    words = (
        f"{said.result}: {said.note}" if said and said.note else said.result if said and lane.built.reply.todos else ""
    )
    return TodoOutcome(
        todo.id,
        todo.text,
        result,
        look.commit(lane) if todo.id in lane.done else "",
        passed,
        words,
        lane.grades.get(todo.id, ""),
        said.note if said else "",
    )


def _timeline(lane: Lane, now: float) -> list[Span]:
    spans: list[Span] = []
    for event in lane.history:
        activity = _ACTIVITIES.get(type(event))
        if isinstance(event, e.Posted):
            activity = "building" if event.job.role == "builder" else "reviewing"
        if activity is not None:
            if spans:
                spans[-1].end = event.at
            spans.append(Span(activity, event.at, now))
    return [span for span in spans if span.activity]
