"""`takeover submit` and `review`. They only write to the journal, so they work beside a live run."""

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import lookup
from handoff_takeover.config import Role
from handoff_takeover.core import caller
from handoff_takeover.core.jobs.job_files import written_reply
from handoff_takeover.core.jobs.replies import builder_reply, verdict_events
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import BETWEEN_ROUNDS
from handoff_takeover.core.journal.worker import OpenJob
from handoff_takeover.core.lanes import leftovers
from handoff_takeover.core.proof import rules
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import listed, phrase, term
from handoff_takeover.text import takeover_command


def submit(ws: Workspace, topic: str, job_id: str, data: bytes | None) -> Lane:
    with ws.journal.transaction():
        lane, job = _open_job(ws, "builder", topic, job_id)
        ws.journal.record(
            e.Built(builder_reply(job.posted, written_reply(job.posted) if data is None else data), lane=lane.number)
        )
    return lane


def review(ws: Workspace, topic: str, job_id: str, verdict: ReviewerReply | None) -> Lane:
    caller.refuse_builder("review")
    with ws.journal.transaction():
        lane, job = _open_job(ws, "reviewer", topic, job_id)
        if job.posted.for_person:
            caller.require_person(ws, "takeover review")
        if verdict is None and not written_reply(job.posted):
            raise UsageError(
                phrase("there is no verdict"), phrase("give --approve, or --changes with what must change")
            )
        verdict = verdict or replies.parse(written_reply(job.posted), ReviewerReply)
        if verdict.verdict == "approve":
            _require_committed(ws, lane)
        events = verdict_events(ws.config, lane, verdict, rules.BY_HAND)
        if isinstance(events[0], e.Unexplained):
            approve = takeover_command("review", lane.topic, "--approve", "--old-tests", "WHY")
            hint = phrase(
                "if that is meant, say why: `{approve}`, or `old_tests` in the reply. The brief has their output",
                approve=approve,
            )
            raise UsageError(
                phrase(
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
        hint = phrase(
            "to include that, commit it in {worktree} and approve again; the new commit is then verified "
            "and put up for review. To leave it out, take it out of the worktree",
            worktree=lane.worktree,
        )
        raise UsageError(
            phrase(
                "{topic} is not approved: its worktree has uncommitted changes to {edits}",
                topic=lane.topic,
                edits=listed(edits),
            ),
            hint,
        )


def _open_job(ws: Workspace, role: Role, topic: str, job_id: str) -> tuple[Lane, OpenJob]:
    hint = phrase("`takeover next` prints the jobs that are open")
    if topic:
        lane = lookup.lane(ws, topic)
    elif found := [
        lane for lane in ws.state.latest.values() if lane.worker.job and lane.worker.job.posted.id == job_id
    ]:
        lane = found[0]
    else:
        raise UsageError(phrase("job {job_id} is not open", job_id=job_id) if job_id else phrase("which topic?"), hint)
    if job_id and not (lane.worker.job and lane.worker.job.posted.id == job_id):
        raise UsageError(
            phrase(
                "job {job_id} is stale or unknown: {topic} is {state}",
                job_id=job_id,
                topic=lane.topic,
                state=term(lane.state),
            ),
            hint,
        )
    if lane.phase in BETWEEN_ROUNDS:
        raise UsageError(
            phrase("the next round of {topic} has not begun", topic=lane.topic), phrase("`takeover next` begins it")
        )
    if not lane.worker.job or lane.worker.job.posted.role != role:
        raise UsageError(
            phrase(
                "{topic} is {state}, and has no job for a {role}",
                topic=lane.topic,
                state=term(lane.state),
                role=term(role),
            ),
            hint,
        )
    return lane, lane.worker.job
