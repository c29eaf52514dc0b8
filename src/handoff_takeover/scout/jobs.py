"""The scouts' jobs: read what the parser cannot, and look across the logs.

Only logs that are new or have changed are sent whole, a batch for each scout. It compares them with the other topics
through an outline of their todos and decisions.
"""

from collections import defaultdict
from collections.abc import Mapping

from handoff_takeover.core.checks import setup
from handoff_takeover.core.jobs import briefs, job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.scouts import MOST_READINGS, Scouts
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, joined, listed, phrase
from handoff_takeover.planning import questions
from handoff_takeover.scout import batches, readings
from handoff_takeover.scout.readings import Applied
from handoff_takeover.text import takeover_command

_ATTACHMENTS = batches.BATCH // 4  # bytes of the files beside the logs, in one brief


def post(takeover: Takeover, digests: Mapping[str, str]) -> None:
    ws = takeover.ws
    plan = ws.planner.plan()
    logs = [topic.log for topic in plan.topics.values() if topic.status not in ("invalid", "draft")]
    cwd = ws.lanes_folder.scratch("scout")
    is_in_use = ws.state.scouts.workers and ws.worktrees.owns(cwd)
    if not is_in_use:
        setup.scratch_worktree(ws, "scout", takeover.tip())
    for batch in batches.split([log for log in logs if digests.get(log.topic) == log.digest]):
        job = job_files.new_job(ws, "scout", "", cwd, f"S{ws.state.jobs_posted + 1}")
        job.digests = {log.topic: log.digest for log in batch}
        _write_brief(takeover, job, batch, logs, list(plan.done))
        takeover.record(*takeover.beginning(), e.Posted(job))


def _write_brief(takeover: Takeover, job: Job, batch: list[Log], open_logs: list[Log], done: list[str]) -> None:
    ws = takeover.ws
    room = _ATTACHMENTS // len(batch)
    others = [log for log in open_logs if log.topic not in job.digests]
    refusals = ws.state.scouts.refusals
    briefs.write(
        takeover,
        job,
        "scout",
        logs=batch,
        attachments={log.topic: briefs.attachments(ws, job, log, log.topic, room) for log in batch},
        refused={name: last.why for name, last in refusals.items() if job.digests.get(name) == last.digest},
        outlines=batches.outlines(others, batch),
        done=done,
        clashes=[ask.text for ask in questions.from_keys(open_logs) if job.digests.keys() & ask.topics],
    )


def conclude(ws: Workspace, job: Job, data: bytes, trouble: Words) -> list[e.Event]:
    """Apply the reply of an agent program. A refused topic is offered to a scout once more, with the reason."""
    applied = _apply_reply(ws, job, data, trouble)
    refused = _refusals_of(job, applied)
    unread = [name for name in applied.unread if name not in refused]
    ended = e.Scouted(job=job.id, read=applied.read, unread=unread, refused=refused)
    return [ended, *_notes_of_giving_up(ws.state.scouts, job, refused)]


def _apply_reply(ws: Workspace, job: Job, data: bytes, trouble: Words) -> Applied:
    if not data:
        return _refuse_all(job, trouble or phrase("it wrote no reply"))
    try:
        return readings.apply(ws, data, _not_yet_applied(ws, job))
    except UsageError as error:
        return _refuse_all(job, error.message)


def _refuse_all(job: Job, why: Words) -> Applied:
    return Applied({}, {}, dict.fromkeys(job.digests, why))


def _not_yet_applied(ws: Workspace, job: Job) -> dict[str, str]:
    """A kill may have come between the appends and the journal, and then the same reply is applied again."""
    logs = ws.handoffs.logs().open
    without_reading = {name for name, log in logs.items() if log.doubts or not log.read}
    return {name: digest for name, digest in job.digests.items() if name in without_reading}


def _refusals_of(job: Job, applied: Applied) -> dict[str, Words]:
    """A fault about no log of this job, such as a misspelt name, may be why a doubted log was left unread."""
    refused = {}
    strays = []
    for name, why in applied.refused.items():
        if name in job.digests:
            refused[name] = why
        else:
            strays.append(joined(": ", [name, why]))
    if strays:
        refused |= dict.fromkeys(applied.unread, joined("; ", strays))
    return refused


def _notes_of_giving_up(scouts: Scouts, job: Job, refused: dict[str, Words]) -> list[e.Noted]:
    """For the logs whose last try this was. Those that were refused for the same reason share a note."""
    by_reason = defaultdict(list)
    for name, why in refused.items():
        if scouts.times_refused(name, job.digests[name]) + 1 >= MOST_READINGS:
            by_reason[why].append(name)
    notes = []
    for why, names in by_reason.items():
        message = phrase("a scout twice gave no usable reading of {topics}: {why}", topics=listed(names), why=why)
        again = takeover_command("read", names[0])
        hint = phrase("what only prose says there was not looked for; `{command}` tries again", command=again)
        notes.append(e.Noted(Notice(message, hint)))
    return notes
