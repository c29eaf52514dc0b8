"""Ending a builder's or a reviewer's job. This only records, so it works beside a live run."""

import os
from pathlib import Path

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.config import Role
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane, OpenJob, State
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.text import listed, one_line

BRIEF, FOLLOW_UP, REPLY = "brief.md", "follow-up.md", "reply.json"


def refuse_builder(command: str) -> None:
    if os.environ.get("HANDOFF_ROLE") == "builder":
        hint = "finish your own job; to ask for something, use `handoff send person`"
        raise UsageError(f"a builder may not run `takeover {command}`", hint)


def submit(ws: Workspace, topic: str, job_id: str, data: bytes | None) -> Lane:
    with ws.journal.transaction() as state:
        lane, job = _open_job(ws, state, "builder", topic, job_id)
        ws.journal.record(
            e.Built(builder_reply(job.posted, written_reply(job.posted) if data is None else data), lane=lane.number)
        )
    return lane


def review(ws: Workspace, topic: str, job_id: str, verdict: ReviewerReply | None) -> Lane:
    refuse_builder("review")
    with ws.journal.transaction() as state:
        lane, job = _open_job(ws, state, "reviewer", topic, job_id)
        if verdict is None and not written_reply(job.posted):
            raise UsageError("there is no verdict", "give --approve, or --changes with what must change")
        ws.journal.record(
            *judged(ws, lane, verdict or replies.parse(written_reply(job.posted), ReviewerReply), "`takeover review`")
        )
    return lane


def written_reply(job: e.Job) -> bytes:
    path = Path(job.folder, REPLY)
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(replies.LARGEST + 1).strip()


def builder_reply(job: e.Job, data: bytes) -> BuilderReply:
    reply = replies.parse(data, BuilderReply) if data.strip() else BuilderReply()
    known = [task.id for task in job.tasks]
    for result in reply.todos:
        result.id = result.id.rpartition("#")[2].strip().upper()
    if reply.todos and not any(result.id in known for result in reply.todos):
        raise UsageError(
            f"the reply names `{reply.todos[0].id}`, which is no todo of this job", f"its todos are {listed(known)}"
        )
    return reply


def judged(ws: Workspace, lane: Lane, verdict: ReviewerReply, by: str) -> list[e.Event]:
    if verdict.verdict == "approve":
        return [e.Approved(by, verdict.findings, lane=lane.number)]
    summary = f"the reviewer asks for changes: {one_line('; '.join(verdict.findings), 200) or 'it gave no finding'}"
    return send_back(ws, lane, e.Returned("review", summary, "\n".join(f"- {found}" for found in verdict.findings)))


def send_back(ws: Workspace, lane: Lane, back: e.Returned) -> list[e.Event]:
    back.lane = lane.number
    spent = not back.free and lane.failures + 1 >= ws.config.run.attempts
    return [back, e.Failed(lane=lane.number)] if spent else [back]


def latest_lane(ws: Workspace, topic: str) -> Lane:
    if topic in ws.state.latest:
        return ws.state.latest[topic]
    if log := ws.folder.get(topic):
        if log.topic in ws.state.latest:
            return ws.state.latest[log.topic]
        raise UsageError(f"`{topic}` has no lane yet", "`takeover next` opens the lanes that are due")
    known = [*ws.state.latest, *ws.folder.logs().open]
    raise UsageError(f"there is no topic `{topic}`", nearest(topic, known, "`takeover status` lists the lanes"))


def _open_job(ws: Workspace, state: State, role: Role, topic: str, job_id: str) -> tuple[Lane, OpenJob]:
    hint = "`takeover next` prints the jobs that are open"
    if topic:
        lane = latest_lane(ws, topic)
    elif found := next((job for job in state.open_jobs() if job.lane and job.posted.id == job_id), None):
        lane = state.lanes[found.lane]
    else:
        raise UsageError(f"job {job_id} is not open" if job_id else "which topic?", hint)
    if job_id and not (lane.job and lane.job.posted.id == job_id):
        raise UsageError(f"job {job_id} is stale or unknown: {lane.topic} is {lane.state}", hint)
    if lane.phase in ("opening", "returned"):
        raise UsageError(f"the next round of {lane.topic} has not begun", "`takeover next` begins it")
    if not lane.job or lane.job.posted.role != role:
        raise UsageError(f"{lane.topic} is {lane.state}, and has no job for a {role}", hint)
    return lane, lane.job
