"""`takeover submit` and `review`. They only write to the journal, so they work beside a live run."""

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.config import Role
from handoff_takeover.engine import consent
from handoff_takeover.engine.jobs.replies import builder_reply, judged, written_reply
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import BETWEEN_ROUNDS, Lane, OpenJob
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.proof import rules
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.language import term, tr
from handoff_takeover.text import listed, takeover_command


def submit(ws: Workspace, topic: str, job_id: str, data: bytes | None) -> Lane:
    with ws.journal.transaction():
        lane, job = _open_job(ws, "builder", topic, job_id)
        ws.journal.record(
            e.Built(builder_reply(job.posted, written_reply(job.posted) if data is None else data), lane=lane.number)
        )
    return lane


def review(ws: Workspace, topic: str, job_id: str, verdict: ReviewerReply | None) -> Lane:
    consent.refuse_builder("review")
    with ws.journal.transaction():
        lane, job = _open_job(ws, "reviewer", topic, job_id)
        if job.posted.for_person:
            consent.refuse_agent("takeover review", is_in_lane=ws.is_in_lane)
        if verdict is None and not written_reply(job.posted):
            raise UsageError(tr("there is no verdict"), tr("give --approve, or --changes with what must change"))
        verdict = verdict or replies.parse(written_reply(job.posted), ReviewerReply)
        if verdict.verdict == "approve":
            _require_committed(ws, lane)
        events = judged(ws.config, lane, verdict, rules.BY_HAND)
        if isinstance(events[0], e.Unexplained):
            approve = takeover_command("review", lane.topic, "--approve", "--old-tests", "WHY")
            hint = tr(
                "if that is meant, say why: `{approve}`, or `old_tests` in the reply. The brief has their output",
                approve=approve,
            )
            raise UsageError(
                tr(
                    "{topic} is not approved: its old tests fail on the new code, and no reason is given",
                    topic=lane.topic,
                ),
                hint,
            )
        ws.journal.record(*events)
    return lane


def _require_committed(ws: Workspace, lane: Lane) -> None:
    """An approval is of a commit. Whoever has edited the worktree since would expect the edit to land."""
    found = leftovers.work(ws.git.at(lane.worktree), lane) if ws.worktrees.owns(lane.worktree) else []
    if edits := [path for kind, path in found if kind != "!!"]:
        hint = tr(
            "to include that, commit it in {worktree} and approve again; the new commit is then verified "
            "and put up for review. To leave it out, take it out of the worktree",
            worktree=lane.worktree,
        )
        raise UsageError(
            tr(
                "{topic} is not approved: its worktree has uncommitted changes to {edits}",
                topic=lane.topic,
                edits=listed(edits),
            ),
            hint,
        )


def _open_job(ws: Workspace, role: Role, topic: str, job_id: str) -> tuple[Lane, OpenJob]:
    hint = tr("`takeover next` prints the jobs that are open")
    if topic:
        lane = ws.lane(topic)
    elif found := [lane for lane in ws.state.latest.values() if lane.job and lane.job.posted.id == job_id]:
        lane = found[0]
    else:
        raise UsageError(tr("job {job_id} is not open", job_id=job_id) if job_id else tr("which topic?"), hint)
    if job_id and not (lane.job and lane.job.posted.id == job_id):
        raise UsageError(
            tr(
                "job {job_id} is stale or unknown: {topic} is {state}",
                job_id=job_id,
                topic=lane.topic,
                state=term(lane.state),
            ),
            hint,
        )
    if lane.phase in BETWEEN_ROUNDS:
        raise UsageError(
            tr("the next round of {topic} has not begun", topic=lane.topic), tr("`takeover next` begins it")
        )
    if not lane.job or lane.job.posted.role != role:
        raise UsageError(
            tr(
                "{topic} is {state}, and has no job for a {role}",
                topic=lane.topic,
                state=term(lane.state),
                role=term(role),
            ),
            hint,
        )
    return lane, lane.job
