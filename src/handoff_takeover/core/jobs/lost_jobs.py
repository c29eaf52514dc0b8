"""Posting a job again, at no cost, when it can no longer be done as it was posted."""

from pathlib import Path

from handoff_takeover.config import Config
from handoff_takeover.core.jobs import job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, verify_again
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.proof import rules
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.phrases import phrase


def restore(ws: Workspace) -> None:
    """Since the open jobs were posted, somebody may have deleted or moved their folders, or set or unset `test`."""
    for worker, job in ws.state.open_jobs():
        if worker.call:
            continue
        lane = ws.state.lane_with(job.posted)
        if lane and _has_the_wrong_reviewer(ws.config, lane, job.posted):
            ws.journal.record(verify_again(lane))
        else:
            ws.journal.record(*repost_if_lost(ws, job.posted, lane))


def repost_if_lost(ws: Workspace, job: Job, lane: Lane | None) -> list[e.Event]:
    """The events that have the job posted again, if its brief or its worktree is gone."""
    if job_files.has_brief(job) and ws.worktrees.owns(Path(job.cwd)):
        return []
    if lane is None:
        return [e.Scouted(job.id)]
    if job.role == "reviewer":
        return [verify_again(lane)]
    return [e.Returned("outdated", phrase("its folder was deleted or moved"), lane=lane.number)]


def _has_the_wrong_reviewer(config: Config, lane: Lane, job: Job) -> bool:
    return job.role == "reviewer" and job.for_person != rules.needs_the_person(config, lane.review)
