"""The open jobs, as `takeover next` hands them out. The fields of `JobStatus` are the JSON keys."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from handoff_takeover.core.jobs.job_files import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.journal.worker import OpenJob, Worker
from handoff_takeover.core.proof import rules
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase, term
from handoff_takeover.report.lane_status import LaneStatus
from handoff_takeover.text import command_line, takeover_command


class JobStatus(Struct):
    id: str
    role: str
    topic: str
    since: str
    cwd: str
    brief: str
    follow_up: str  # for the builder that did the last round; empty when it needs the whole brief
    reply: str
    new: bool
    running: bool  # an agent program is at it
    then: list[str]  # the command that hands it in
    for_person: bool  # no agent may do it, and `needs` says why


def open_jobs(state: State, is_selected: Callable[[str], bool]) -> list[JobStatus]:
    """A scout's job is about several topics, so it is always among them."""
    return [
        _status(worker, job)
        for worker, job in state.open_jobs()
        if job.posted.role == "scout" or is_selected(job.posted.topic)
    ]


def approve_command(job: JobStatus, lanes: list[LaneStatus]) -> str:
    old_tests = next((lane.proof.old_tests for lane in lanes if lane.topic == job.topic), None)
    return command_line(*job.then, *rules.approval_flags(old_tests))


def as_need(job: JobStatus, lanes: list[LaneStatus]) -> Notice:
    """For a job that no running process will do."""
    hint: Words = command_line(*job.then)
    if job.role == "reviewer":
        look = takeover_command("show", job.topic, "--diff")
        approve = approve_command(job, lanes)
        hint = phrase("see `{look}`, then `{command}`, or --changes TEXT", look=look, command=approve)
    message = phrase(
        "waits for a {role}, in the job {id}, with the brief {brief}", role=term(job.role), id=job.id, brief=job.brief
    )
    return Notice(message, hint, job.topic)


def _status(worker: Worker, job: OpenJob) -> JobStatus:
    posted = job.posted
    follow_up = Path(posted.folder, FOLLOW_UP)
    return JobStatus(
        id=posted.id,
        role=posted.role,
        topic=posted.topic,
        since=datetime.fromtimestamp(job.since).astimezone().isoformat(timespec="seconds"),
        cwd=posted.cwd,
        brief=str(Path(posted.folder, BRIEF)),
        follow_up=str(follow_up) if follow_up.exists() else "",
        reply=str(Path(posted.folder, REPLY)),
        new=not job.shown,
        running=bool(worker.call),
        then=["takeover", *_hand_in(posted), "--job", posted.id],
        for_person=job.awaits_person,
    )


def _hand_in(job: Job) -> list[str]:
    if job.role == "scout":
        return ["read", "--apply", str(Path(job.folder, REPLY))]
    verb = "submit" if job.role == "builder" else "review"
    # A topic that looks like an option is left out. `--job` is enough to find its lane.
    return [verb] if job.topic.startswith("-") else [verb, job.topic]
