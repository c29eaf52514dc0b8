"""What follows from the reply to a job, whether an agent program wrote it or somebody handed it in."""

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.config import Config
from handoff_takeover.core.jobs import job_files, lost_jobs, outcomes, survivors
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, return_events
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.proof import rules
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, joined, listed, phrase, shortened, term
from handoff_takeover.text import unmarked


def consequences(takeover: Takeover, job: Job, called: e.Called, agent: str, status: int | None) -> list[e.Event]:
    """The events that follow from a call. With none, the job stays open."""
    ws = takeover.ws
    lane = ws.state.lane_of(called)
    if not job_files.has_brief(job):
        return _after_lost_folder(ws, job, lane)
    if status == survivors.CUT_SHORT or called.outcome.ending not in ("finished", "crashed"):
        return []
    data = ws.secrets.mask_bytes(_reply(job, called))
    if lane is None:
        return takeover.scout.conclude(ws, job, data, outcomes.trouble(called.outcome))
    if status is None:
        return _after_timeout(ws.config, job, called, lane)
    if job.role == "builder":
        return [_built(job, called, lane, data)]
    return _reviewed(ws, job, called, lane, data, agent)


def builder_reply(job: Job, data: bytes) -> BuilderReply:
    reply = replies.parse(data, BuilderReply) if data.strip() else BuilderReply()
    known = [todo.id for todo in job.todos]
    for result in reply.todos:
        result.id = result.id.rpartition("#")[2].strip().capitalize()
    if reply.todos and not any(result.id in known for result in reply.todos):
        message = phrase("the reply names `{id}`, which is no todo of this job", id=reply.todos[0].id)
        raise UsageError(message, phrase("its todos are {known}", known=listed(known)))
    return reply


def findings_in_short(findings: list[str]) -> Words:
    """The first 200 characters or so."""
    kept = []
    room = 200
    for finding in findings:
        if room > 0:
            kept.append(unmarked(finding, room))
            room -= len(kept[-1]) + len("; ")
    return joined("; ", kept)


def verdict_events(config: Config, lane: Lane, verdict: ReviewerReply, by: str) -> list[e.Event]:
    noticed = replies.noticed_in(verdict)
    tried = replies.tried_in(verdict)
    if verdict.verdict != "approve":
        findings = findings_in_short(verdict.findings) or phrase("it gave no finding")
        summary = phrase("the reviewer asks for changes: {findings}", findings=findings)
        evidence = "\n".join(f"- {finding}" for finding in verdict.findings)
        back = e.Returned("review", summary, evidence, noticed=noticed, tried=tried)
        return return_events(lane, back, config.run.attempts)
    reason = (verdict.old_tests or "").strip()
    if lane.review.proof.old_tests != "fail" or not rules.is_reason(reason):
        reason = ""
    if rules.needs_a_reason(config.checks, lane) and not reason:
        return [e.Unexplained(noticed, lane=lane.number)]
    return [e.Approved(by, verdict.findings, reason, noticed, tried, lane=lane.number)]


def _reply(job: Job, called: e.Called) -> bytes:
    """An agent that may not write files puts its reply into its last message."""
    last_message = called.outcome.message if called.outcome.ending == "finished" else ""
    return job_files.written_reply(job) or replies.in_message(last_message, job.role)


def _after_lost_folder(ws: Workspace, job: Job, lane: Lane | None) -> list[e.Event]:
    """The agent had nowhere to reply."""
    if lane and lane.has_lost_a_folder:
        back = e.Returned("unjudged", phrase("its folders keep being deleted"))
        return return_events(lane, back, ws.config.run.attempts)
    return lost_jobs.repost_if_lost(ws, job, lane)


def _after_timeout(config: Config, job: Job, called: e.Called, lane: Lane) -> list[e.Event]:
    why = phrase("the {role} timed out after {timeout:g} s", role=term(job.role), timeout=config.run.timeout)
    if job.role == "builder":
        return return_events(lane, e.Returned("timeout", why), config.run.attempts)
    return _missed(job, called, why)


def _built(job: Job, called: e.Called, lane: Lane, data: bytes) -> e.Built:
    """Whatever the builder says, its work is taken. A crash or a malformed reply then sends the lane back."""
    trouble = outcomes.trouble(called.outcome)
    if called.outcome.ending == "crashed":
        return e.Built(BuilderReply(), trouble, has_crashed=True, lane=lane.number)
    try:
        return e.Built(builder_reply(job, data), trouble, lane=lane.number)
    except UsageError as error:
        return e.Built(BuilderReply(), trouble, joined("; ", [error.message, error.hint]), lane=lane.number)


def _reviewed(ws: Workspace, job: Job, called: e.Called, lane: Lane, data: bytes, agent: str) -> list[e.Event]:
    if not data:
        return _missed(job, called, outcomes.trouble(called.outcome) or phrase("it wrote no reply"))
    try:
        verdict = replies.parse(data, ReviewerReply)
    except UsageError as error:
        return _missed(job, called, error.message)
    events = verdict_events(ws.config, lane, verdict, agent)
    if isinstance(events[0], e.Unexplained):
        job_files.add_to_brief(
            job, "An earlier approval lacked `old_tests`, and does not count. Give it, or ask for changes."
        )
    return events


def _missed(job: Job, called: e.Called, why: Words) -> list[e.Event]:
    """A reviewer gave no verdict. That is not the builder's fault, so the job stays open for another try."""
    called.missed = True
    called.why = shortened(why, 300)
    job_files.add_to_brief(job, f"An earlier try at this job gave no usable reply: {called.why}")
    return []
