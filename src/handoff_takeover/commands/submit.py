"""`takeover submit` and `review`. Of our state they write only the journal, so they work beside a live run."""

from msgspec.structs import replace

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import lane_command, lookup
from handoff_takeover.config import PERSON, Role
from handoff_takeover.core import caller
from handoff_takeover.core.jobs.job_files import written_reply
from handoff_takeover.core.jobs.replies import builder_reply, findings_in_short, verdict_events
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import BETWEEN_ROUNDS
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.lanes import leftovers, review_copy
from handoff_takeover.core.proof import rules
from handoff_takeover.core.schedule import obstacles
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git.paths import IGNORED
from handoff_takeover.phrases import listed, phrase, term
from handoff_takeover.text import takeover_command

_SEE_NEXT = phrase("`takeover next` prints the jobs that are open")


def submit(ws: Workspace, topic: str, job_id: str, data: bytes | None) -> Lane:
    """Without `data`, the reply is the one in the job's folder."""
    with ws.journal.transaction():
        lane = _find_lane(ws, topic, job_id)
        job = _require_job(lane, "builder", job_id)
        reply = builder_reply(job, ws.secrets.mask_bytes(written_reply(job) if data is None else data))
        ws.journal.record(e.Built(reply, lane=lane.number))
    lane_command.end_leftovers(lane, job)
    return lane


def review(ws: Workspace, topic: str, job_id: str, verdict: ReviewerReply | None) -> Lane:
    """Without `verdict`, it is the one in the job's folder."""
    caller.refuse_builder("review")
    with ws.journal.transaction():
        lane = _find_lane(ws, topic, job_id)
        has_passed_review = not job_id and lane.phase == "approved"  # only then is it worth reading the logs
        if has_passed_review and obstacles.awaits_final_review(lane, ws.planner.plan()):
            _review_finally(ws, lane, verdict)
            return lane
        job = _require_job(lane, "reviewer", job_id)
        if job.for_person:
            caller.require_person(ws, "takeover review")
        verdict = ws.secrets.mask_document(_with_written_words(job, verdict) if verdict else _written_verdict(job))
        if verdict.verdict == "approve":
            _require_committed(ws, lane)
        events = verdict_events(ws.config, lane, verdict, rules.BY_HAND)
        if isinstance(events[0], e.Unexplained):
            raise _old_tests_error(lane)
        is_the_persons = (job.for_person or ws.config.run.reviewer == PERSON) and not caller.is_agent(ws)
        if verdict.verdict == "approve" and is_the_persons:  # they need not look twice
            events.append(e.Accepted(lane=lane.number))
        ws.journal.record(*events)
    lane_command.end_leftovers(lane, job)
    return lane


def _review_finally(ws: Workspace, lane: Lane, verdict: ReviewerReply | None) -> None:
    """The work has passed its review, so what the person wants changed is no fault of it, and costs no attempt."""
    caller.require_person(ws, "takeover review")
    if verdict is None:
        raise _no_verdict_error()
    if verdict.verdict == "approve":
        _require_committed(ws, lane)
        ws.journal.record(e.Accepted(lane=lane.number))
        return
    findings = ws.secrets.mask_document(verdict.findings)
    summary = phrase("the person asks for changes: {findings}", findings=findings_in_short(findings))
    evidence = "\n".join(f"- {finding}" for finding in findings)
    ws.journal.record(e.Returned("review", summary, evidence, is_forgiven=True, lane=lane.number))


def _written_verdict(job: Job) -> ReviewerReply:
    data = written_reply(job)
    if not data:
        raise _no_verdict_error()
    return replies.parse(data, ReviewerReply)


def _with_written_words(job: Job, verdict: ReviewerReply) -> ReviewerReply:
    """A reviewer may write its reply, and then give the verdict with a flag. What else it wrote still counts."""
    try:
        written = _written_verdict(job)
    except UsageError:
        return verdict
    return replace(
        verdict,
        findings=verdict.findings or written.findings,
        old_tests=verdict.old_tests or written.old_tests,
        noticed=verdict.noticed or written.noticed,
        tried=verdict.tried or written.tried,
    )


def _no_verdict_error() -> UsageError:
    return UsageError(phrase("there is no verdict"), phrase("give --approve, or --changes with what must change"))


def _old_tests_error(lane: Lane) -> UsageError:
    message = phrase(
        "{topic} is not approved: its old tests fail on the new code, and no reason is given", topic=lane.topic
    )
    hint = phrase(
        "if that is meant, say why: `{approve}`, or `old_tests` in the reply. The brief has their output",
        approve=takeover_command("review", lane.topic, *rules.approval_flags(lane.proof.old_tests)),
    )
    return UsageError(message, hint)


def _require_committed(ws: Workspace, lane: Lane) -> None:
    """An approval is of a commit. Whoever has edited the worktree since would expect the edit to land."""
    copy = review_copy.folder(lane)
    if copy and (in_copy := review_copy.edits(ws, copy)):
        message = phrase(
            "{topic} is not approved: {edits} was changed in {copy}, which is only a copy for its review",
            topic=lane.topic,
            edits=listed(in_copy),
            copy=copy,
        )
        hint = phrase("take that out of the copy; to have it land, commit it in {worktree}", worktree=lane.worktree)
        raise UsageError(message, hint)
    if not ws.worktrees.owns(lane.worktree):
        return
    edits = [change.path for change in leftovers.work(ws.git.at(lane.worktree), lane) if change.kind != IGNORED]
    if not edits:
        return
    message = phrase(
        "{topic} is not approved: its worktree has uncommitted changes to {edits}",
        topic=lane.topic,
        edits=listed(edits),
    )
    hint = phrase(
        "to include that, commit it in {worktree} and approve again; the new commit is then verified "
        "and put up for review. To leave it out, take it out of the worktree",
        worktree=lane.worktree,
    )
    raise UsageError(message, hint)


def _find_lane(ws: Workspace, topic: str, job_id: str) -> Lane:
    if topic:
        return lookup.lane(ws, topic)
    if not job_id:
        raise UsageError(phrase("which topic?"), _SEE_NEXT)
    for lane in ws.state.latest.values():
        if _open_job_id(lane) == job_id:
            return lane
    raise UsageError(phrase("job {job_id} is not open", job_id=job_id), _SEE_NEXT)


def _open_job_id(lane: Lane) -> str:
    return lane.worker.job.posted.id if lane.worker.job else ""


def _require_job(lane: Lane, role: Role, job_id: str) -> Job:
    """The lane's open job. With `job_id`, it must be that one."""
    topic = lane.topic
    state = term(lane.state)
    if job_id not in ("", _open_job_id(lane)):
        stale = phrase("job {job_id} is stale or unknown: {topic} is {state}", job_id=job_id, topic=topic, state=state)
        raise UsageError(stale, _SEE_NEXT)
    if lane.phase in BETWEEN_ROUNDS:
        message = phrase("the next round of {topic} has not begun", topic=topic)
        raise UsageError(message, phrase("`takeover next` begins it"))
    if not lane.worker.job or lane.worker.job.posted.role != role:
        message = phrase("{topic} is {state}, and has no job for a {role}", topic=topic, state=state, role=term(role))
        raise UsageError(message, _SEE_NEXT)
    return lane.worker.job.posted
