"""Reading the reply to a job, and what follows from it."""

from pathlib import Path

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.config import Config
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane, send_back
from handoff_takeover.engine.proof import rules
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr
from handoff_takeover.text import listed, unmarked

BRIEF, FOLLOW_UP, REPLY = "brief.md", "follow-up.md", "reply.json"


def written_reply(job: e.Job) -> bytes:
    path = Path(job.folder, REPLY)
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(replies.LARGEST + 1).strip()


def builder_reply(job: e.Job, data: bytes) -> BuilderReply:
    reply = replies.parse(data, BuilderReply) if data.strip() else BuilderReply()
    known = [todo.id for todo in job.todos]
    for result in reply.todos:
        result.id = result.id.rpartition("#")[2].strip().upper()
    if reply.todos and not any(result.id in known for result in reply.todos):
        raise UsageError(
            tr("the reply names `{id}`, which is no todo of this job", id=reply.todos[0].id),
            tr("its todos are {known}", known=listed(known)),
        )
    return reply


def judged(config: Config, lane: Lane, verdict: ReviewerReply, by: str) -> list[e.Event]:
    noticed = replies.noticed_in(verdict)
    if verdict.verdict == "approve":
        reason = (
            (verdict.old_tests or "").strip()
            if lane.proof.old_tests == "fail" and rules.is_reason(verdict.old_tests)
            else ""
        )
        if rules.needs_a_reason(config.checks, lane) and not reason:
            return [e.Unexplained(noticed, lane=lane.number)]
        return [e.Approved(by, verdict.findings, reason, noticed, lane=lane.number)]
    summary = tr(
        "the reviewer asks for changes: {findings}",
        findings=unmarked("; ".join(verdict.findings), 200) or tr("it gave no finding"),
    )
    return send_back(
        config.run.attempts,
        lane,
        e.Returned("review", summary, "\n".join(f"- {found}" for found in verdict.findings), noticed=noticed),
    )
