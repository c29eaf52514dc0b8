"""One lane's part of the report. What we ran and what an agent says are never in one field.

The fields of these types are the JSON keys.
"""

from msgspec import Struct

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import AssignedTodo, CheckResult, Probing
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.lanes import scope
from handoff_takeover.core.target.planner import Snapshot
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, joined
from handoff_takeover.report import lane_status, shown, status
from handoff_takeover.report.lane_status import ProofStatus
from handoff_takeover.report.shown import ReviewerSays, Shown
from handoff_takeover.text import takeover_command

# What a lane does after an event, for its timeline. An empty one ends the timeline.
_ACTIVITIES: dict[type, str] = {
    e.Opened: "waiting",
    e.Built: "verifying",
    e.Moved: "verifying",
    e.Approved: "queued",
    e.Returned: "waiting",
    e.Retried: "waiting",
    **dict.fromkeys((e.Landed, e.Submitted, e.Failed, e.Abandoned), ""),
}


class TodoOutcome(Struct, kw_only=True):
    id: str
    text: str
    result: (
        str  # done, open, blocked, dropped, undone, missing, or "changed since": the log asks for something else by now
    )
    commit: str
    checks_we_ran: list[str]
    grade: str  # empty unless its work is verified
    note: str  # the builder's words


class Ran(Struct):
    """A command that we ran ourselves."""

    command: str
    seconds: float
    output: str  # the file that holds it


class Return(Struct):
    """Why a lane went back to its builder."""

    cause: str
    summary: Words
    evidence: str
    others: list[str]  # the topics that it conflicted or failed with


class Span(Struct):
    activity: str
    start: float
    end: float


class LaneReport(Struct, kw_only=True):
    number: int
    topic: str
    title: str
    state: str
    is_undo: bool  # its work is a revert
    target: str
    depends_on: list[str]
    branch: str
    commit: str
    rounds: int
    cost_usd: float
    tokens: int
    todos: list[TodoOutcome]
    we_ran: list[Ran]  # in the gate, on `tested`; or in the lane, if it has not landed. All of them passed
    tested: str
    proof: ProofStatus
    failed_without: list[Ran]  # on the old code with the new tests
    old_tests_output: str
    old_tests_reason: str
    lost_tests: list[str]  # the first names of those that pass on the target, and not with it
    lost_test_count: int
    broken_checks: list[str]  # the todos, as TOPIC#ID, whose checks it breaks
    probing: Probing
    unguarded_lines: int
    no_test_reason: str
    flaky: str
    built_by: list[str]  # the agents that we have started for it
    approved_by: str
    reviewer_says: list[str]  # beside an approval, in any round
    reviews: list[ReviewerSays]
    shows: list[Shown]
    mockups: list[str]
    findings: list[str]
    agent_says: dict[str, str]
    answers: dict[str, str]  # the questions that the person settled
    assumed: list[str]
    rejections: list[Return]
    changed: list[str]
    outside_the_plan: list[tuple[str, Words]]
    notes: list[Words]
    undo: str
    url: str  # of its pull request
    timeline: list[Span]


def of_lane(ws: Workspace, snapshot: Snapshot, lane: Lane) -> LaneReport:
    log = status.log_of(snapshot.plan, lane) or Log(topic=lane.topic, path="", title=lane.topic)
    tested, ran = _latest_pass(lane)
    proof = lane.proof
    approval = lane.review.approval or e.Approved(by="")
    reviews = shown.reviews(lane)
    return LaneReport(
        number=lane.number,
        topic=lane.topic,
        title=log.title,
        state=_state(snapshot, lane),
        is_undo=lane.is_undo,
        target=lane.began.target,
        depends_on=log.depends_on,
        branch=lane.branch,
        commit=snapshot.commit(lane),
        rounds=lane.work.round,
        cost_usd=round(lane.worker.cost, 6),
        tokens=lane.worker.tokens,
        todos=[_outcome(snapshot, lane, todo, ran) for todo in lane.work.todos.values()],
        we_ran=_as_ran(ran),
        tested=tested,
        proof=lane_status.proof_of(lane),
        failed_without=_as_ran(proof.without),
        old_tests_output=proof.failure.output if proof.failure else "",
        old_tests_reason=lane.reasons["old_tests"],
        lost_tests=proof.lost,
        lost_test_count=proof.lost_count,
        broken_checks=[f"{broken.topic}#{broken.todo}" for broken in proof.broken],
        probing=proof.probing,
        unguarded_lines=sum(place.lines for place in proof.unguarded),
        no_test_reason=lane.reasons["no_test"],
        flaky=_first_flaky_command(lane),
        built_by=_builders(lane),
        approved_by=approval.by,
        reviewer_says=list(dict.fromkeys(remark for review in reviews for remark in review.remarks)),
        reviews=reviews,
        shows=shown.shows(lane),
        mockups=shown.mockups(ws, lane, log),
        findings=shown.findings_of(ws, lane, log),
        agent_says=lane.work.said,
        answers={question.text: question.answer for question in log.questions if question.id in lane.work.answers},
        assumed=status.assumed(snapshot.plan, [lane]),
        rejections=returns(ws.state, lane),
        changed=lane.changed_paths,
        outside_the_plan=scope.surprises(ws, lane, lane.review.changes),
        notes=_notes(lane),
        undo=_undo_command(snapshot, lane),
        url=lane.pull.url,
        timeline=_timeline(lane, ws.state.history[-1].at),
    )


def returns(state: State, lane: Lane) -> list[Return]:
    """Oldest first. A joint is none, since no builder hears of it."""
    return [as_return(state, back) for back in lane.returns if back.cause != "joint"]


def as_return(state: State, back: e.Returned) -> Return:
    return Return(back.cause, back.summary, back.evidence, [state.lanes[number].topic for number in back.others])


def _state(snapshot: Snapshot, lane: Lane) -> str:
    """A lane that no builder can be given is not being built, whatever its phase."""
    topic = snapshot.plan.topics.get(lane.topic)
    if lane.phase == "returned" and topic and topic.status != "ready":
        return "dropped" if _is_all_dropped(snapshot, lane) else topic.status
    if lane.phase == "abandoned" and _is_all_dropped(snapshot, lane):
        return "dropped"
    if lane.phase == "undone" and any(map(snapshot.landed.get, lane.opened.undoes)):  # a reset has taken its revert
        return "dropped"
    return snapshot.state(lane)


def _is_all_dropped(snapshot: Snapshot, lane: Lane) -> bool:
    return {_result(snapshot, lane, todo) for todo in lane.work.todos.values()} == {"dropped"}


def _builders(lane: Lane) -> list[str]:
    """An agent whose service refused the call has built nothing."""
    builders_jobs = {
        event.job.id for event in lane.history if isinstance(event, e.Posted) and event.job.role == "builder"
    }
    found = []
    agent = ""
    for event in lane.history:
        if isinstance(event, e.Calling):
            agent = event.agent
        elif isinstance(event, e.Called) and event.job in builders_jobs and event.outcome.may_have_worked:
            found.append(agent)
    return list(dict.fromkeys(found))


def _latest_pass(lane: Lane) -> tuple[str, list[CheckResult]]:
    """The commit and the commands. A gate counts only if it has led to a landing or a pull request."""
    gate = lane.landing.gate
    if gate and (lane.landing.merge or lane.phase == "submitted"):
        return gate.commit, gate.ran
    return lane.review.verified_head, lane.review.ran


def _as_ran(results: list[CheckResult]) -> list[Ran]:
    return [Ran(result.command, result.seconds, result.output) for result in results]


def _first_flaky_command(lane: Lane) -> str:
    for event in lane.history:
        if isinstance(event, e.Flaked):
            return event.command
    return ""


def _notes(lane: Lane) -> list[Words]:
    notices = [event.notice for event in lane.history if isinstance(event, e.Noted)]
    return [joined("; ", [notice.message, notice.hint]) for notice in notices]


def _undo_command(snapshot: Snapshot, lane: Lane) -> str:
    can_be_undone = snapshot.landed.get(lane.number) and not lane.pull.submitted
    return takeover_command("undo", lane.topic) if can_be_undone else ""


def _outcome(snapshot: Snapshot, lane: Lane, todo: AssignedTodo, ran: list[CheckResult]) -> TodoOutcome:
    claim = lane.work.results.get(todo.id)
    return TodoOutcome(
        id=todo.id,
        text=todo.text,
        result=_result(snapshot, lane, todo),
        commit=snapshot.commit(lane) if todo.id in lane.landing.done else "",
        checks_we_ran=[result.command for result in ran if result.command in todo.checks and result.has_passed],
        grade=lane.grades.get(todo.id, ""),
        note=claim.note if claim else "",
    )


def _result(snapshot: Snapshot, lane: Lane, todo: AssignedTodo) -> str:
    if todo.id in lane.landing.done:
        if lane.phase == "undone" and not lane.is_undo:
            return "undone"
        return "missing" if snapshot.is_missing(lane) else "done"
    if lane.phase in ("logged", "finished", "undoing") and todo in lane.work.claimed:
        return "changed since"
    log = status.log_of(snapshot.plan, lane)
    if log and any(each.id == todo.id and each.state == "dropped" for each in log.todos):
        return "dropped"
    return "blocked" if lane.work.is_blocked(todo.id) else "open"


def _timeline(lane: Lane, now: float) -> list[Span]:
    spans: list[Span] = []
    for event in lane.history:
        activity = _ACTIVITIES.get(type(event))
        if isinstance(event, e.Posted):
            activity = "building" if event.job.role == "builder" else "reviewing"
        if activity is None:
            continue
        if spans:
            spans[-1].end = event.at
        spans.append(Span(activity, event.at, now))
    return [span for span in spans if span.activity]
