"""The scouts' jobs: read what the parser cannot, and look across the logs.

Only logs that are new or have changed are sent whole, a batch for each scout. It compares them with the other topics
through an outline of their todos and decisions.
"""

from collections.abc import Iterator, Mapping

from handoff_takeover.core.checks import setup
from handoff_takeover.core.jobs import briefs, job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.scouts import MOST_READINGS
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, concat, joined, listed, phrase
from handoff_takeover.planning import globs, questions
from handoff_takeover.scout import readings
from handoff_takeover.text import one_line, takeover_command

BATCH, OUTLINES = 55_000, 45_000  # bytes: of the whole logs in one brief, and of the outlines of all the others
_WIDTHS = (300, 160, 100, 60, 30)  # characters for an item of an outline; the widest that fits is taken


def post(takeover: Takeover, digests: Mapping[str, str]) -> None:
    ws, plan = takeover.ws, takeover.ws.planner.plan()
    logs = [topic.log for topic in plan.topics.values() if topic.status not in ("invalid", "draft")]
    cwd = ws.lanes_folder.scratch("scout")
    if not (ws.state.scouts.workers and ws.worktrees.owns(cwd)):  # otherwise a scout is reading there
        setup.scratch_worktree(ws, "scout", takeover.tip())
    for batch in _batches([log for log in logs if digests.get(log.topic) == log.digest]):
        job = job_files.new_job(ws, "scout", "", cwd, f"S{ws.state.jobs_posted + 1}")
        job.digests = {log.topic: log.digest for log in batch}
        briefs.write(
            takeover,
            job,
            "scout",
            logs=batch,
            attachments={
                log.topic: briefs.attachments(ws, job, log, log.topic, BATCH // 4 // len(batch)) for log in batch
            },
            refused={
                name: was.why for name, was in ws.state.scouts.refusals.items() if job.digests.get(name) == was.digest
            },
            outlines=_outlines([log for log in logs if log.topic not in job.digests], batch),
            done=list(plan.done),
            clashes=[ask.text for ask in questions.from_keys(logs) if not job.digests.keys().isdisjoint(ask.topics)],
        )
        takeover.record(*takeover.beginning(), e.Posted(job))


def conclude(ws: Workspace, job: Job, data: bytes, trouble: Words) -> list[e.Event]:
    """Apply the reply of an agent program. A refused topic is offered to a scout once more, with the reason."""
    try:
        if not data:
            raise UsageError(trouble or phrase("it wrote no reply"), "")
        logs = ws.handoffs.logs().open  # a kill may have come between the appends and the journal
        read, unread, refused = readings.apply(
            ws,
            data,
            {
                name: was
                for name, was in job.digests.items()
                if name in logs and (logs[name].doubts or not logs[name].read)
            },
        )
    except UsageError as error:
        read, unread, refused = {}, {}, dict.fromkeys(job.digests, error.message)
    # A fault about no log of this job, such as a misspelt name, may be why a doubted log was left unread.
    stray = joined("; ", (concat(f"{name}: ", why) for name, why in refused.items() if name not in job.digests))
    refused = {name: why for name, why in refused.items() if name in job.digests} | (
        dict.fromkeys(unread, stray) if stray else {}
    )
    events: list[e.Event] = [
        e.Scouted(job=job.id, read=read, unread=[name for name in unread if name not in refused], refused=refused)
    ]
    for why in dict.fromkeys(refused.values()):
        if last := [
            name
            for name in refused
            if refused[name] == why and ws.state.scouts.times_refused(name, job.digests[name]) + 1 >= MOST_READINGS
        ]:
            hint = phrase(
                "what only prose says there was not looked for; `{command}` tries again",
                command=takeover_command("read", last[0]),
            )
            events.append(
                e.Noted(
                    Notice(
                        phrase("a scout twice gave no usable reading of {last}: {why}", last=listed(last), why=why),
                        hint,
                    )
                )
            )
    return events


def _batches(logs: list[Log]) -> Iterator[list[Log]]:
    """A log that is larger than a batch goes alone."""
    batch, size = list[Log](), 0
    for log in logs:
        if batch and size + _size(log.text) > BATCH:
            yield batch
            batch, size = [], 0
        batch.append(log)
        size += _size(log.text)
    yield from [batch] if batch else []


def _outlines(others: list[Log], batch: list[Log]) -> list[str]:
    """Where even the narrowest do not all fit, topics that name the batch's files come first."""
    for width in _WIDTHS:
        if sum(_size(_outline(log, width)) for log in others) <= OUTLINES:
            return [_outline(log, width) for log in others]
    files = [path for log in batch for todo in log.todos for path in todo.files]
    found, room = [], OUTLINES
    for log in sorted(
        others, key=lambda log: not globs.any_overlap((p for todo in log.todos for p in todo.files), files)
    ):
        if (room := room - _size(outline := _outline(log, _WIDTHS[-1]))) >= 0:
            found.append(outline)
    return found


def _outline(log: Log, width: int) -> str:
    lines = [f"{log.topic}:" + (f" (after {listed(log.depends_on)})" if log.depends_on else "")]
    for todo in (todo for todo in log.todos if todo.state == "open"):
        lines.append(
            f"{todo.id} {one_line(todo.text, width)}"
            + (f" [{listed(todo.files, 3)}]" if todo.files and width > 100 else "")
        )
    lines += [f"{d.id} {one_line(d.text, width)}" for d in log.decisions if not (d.withdrawn or d.overruled)]
    return "\n".join(lines if log.todos else [*lines, one_line(log.text, 3 * width)]) + "\n"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
