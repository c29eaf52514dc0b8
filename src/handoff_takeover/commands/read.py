"""`takeover read`: have scouts read the logs, apply a scout's reply, or accept the parser's draft."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from handoff_takeover.agents import roles
from handoff_takeover.commands import lookup, targets
from handoff_takeover.config import Role
from handoff_takeover.core import caller, consent
from handoff_takeover.core.consent import Asker
from handoff_takeover.core.jobs import calls
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.scouts import MOST_READINGS, Scouts
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.runner import DEFAULT_JOBS
from handoff_takeover.core.schedule import reading
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, joined, listed, phrase
from handoff_takeover.scout import readings
from handoff_takeover.text import one_line, takeover_command
from handoff_takeover.wiring import hold

_MOST_REFUSALS = 5  # that an error names


def read(ws: Workspace, typed: list[str], agent: str, ask: Asker, *, yes: bool) -> list[str]:
    """Have scouts read the logs that are named, or else those that are unread. Returns their topics."""
    target = targets.require(ws)
    topics = lookup.topics(ws, typed)
    agents = _require_scout(ws, agent)
    logs = _logs_to_read(ws, topics)
    if not logs:
        return []
    with hold(ws, target, agents) as takeover:
        consent.require(ws, consent.of_agents(ws.config, agents), logs if yes else [], ask, yes=yes)
        _end_earlier_jobs(takeover)
        refused = _read_with_retries(takeover, logs)
        cleanup.end(ws)
    if refused:
        reasons = {name: ws.state.scouts.refusals[name].why for name in refused[:_MOST_REFUSALS]}
        message = phrase("a scout twice gave no usable reading of {refusals}", refusals=_list_reasons(reasons))
        raise HandoffError(message, phrase("its transcripts are in {home}", home=ws.home / "calls"))
    return [log.topic for log in logs]


def _require_scout(ws: Workspace, agent: str) -> dict[Role, str]:
    names = roles.names(ws.config, agent)
    if "scout" not in names:
        hint = phrase(
            "set `scout` under [run] in handoff.toml, or look at `takeover plan` and use `takeover read --accept TOPIC`"
        )
        raise UsageError(phrase("no agent is configured as the scout"), hint)
    agents: dict[Role, str] = {"scout": names["scout"]}
    roles.require(agents, ws.config, ws.root)
    return agents


def _logs_to_read(ws: Workspace, topics: list[str]) -> list[Log]:
    plan = ws.planner.plan()
    if not topics:
        return reading.wanting_a_scout(plan, ws.state, Facts())
    named = [plan.topics[name].log for name in topics if name in plan.topics]
    return [log for log in named if not ws.state.scouts.is_read(log)]


def _end_earlier_jobs(takeover: Takeover) -> None:
    """Withdraw the jobs that no agent has taken, and wait for the scouts that outlived a killed run."""
    untaken = [job_id for job_id, worker in takeover.state.scouts.workers.items() if not worker.call]
    takeover.ws.journal.record(*(e.Scouted(job=job_id) for job_id in untaken))
    _call_scouts(takeover)


def _read_with_retries(takeover: Takeover, logs: list[Log]) -> list[str]:
    """Returns the topics whose last reading was refused too."""
    digests = {log.topic: log.digest for log in logs}
    for _ in range(MOST_READINGS):
        takeover.scout.post(takeover, digests)
        _call_scouts(takeover)
        digests = _still_refused(takeover.state.scouts, digests)
    return list(digests)


def _still_refused(scouts: Scouts, digests: dict[str, str]) -> dict[str, str]:
    """A refusal with no reason is that of a log which the scout passed over. Asking again would change nothing."""
    refused = {name: refusal.digest for name, refusal in scouts.refusals.items() if refusal.why}
    return {name: digest for name, digest in digests.items() if refused.get(name) == digest}


def _call_scouts(takeover: Takeover) -> None:
    with ThreadPoolExecutor(takeover.config.run.jobs or DEFAULT_JOBS) as pool:
        try:
            while takeover.state.scouts.workers:
                list(pool.map(partial(calls.call, takeover), list(takeover.state.scouts.workers.values())))
        except BaseException:
            takeover.stopping.set()
            raise


def _list_reasons(refused: dict[str, Words]) -> Words:
    """A fault that is about no topic has an empty name."""
    return joined("; ", (joined(": ", [name or phrase("the reply"), why]) for name, why in refused.items()))


def apply_reading(ws: Workspace, typed: list[str], job_id: str, data: bytes) -> list[str]:
    """The reply is for the topics that are named, or else for its job. With no job open, for the topics in it."""
    job = _require_job(ws.state.scouts, job_id) if job_id else None
    if typed:
        digests = {name: ws.handoffs.require(name).digest for name in lookup.topics(ws, typed)}
        applied = readings.apply(ws, data, digests)
        ws.journal.record(e.Read(applied.read))
    else:
        applied = _apply_to_job(ws, job or _only_open_job(ws.state.scouts), data)
    if applied.refused:
        message = phrase("the reading is refused for {why}", why=_list_reasons(applied.refused))
        raise UsageError(message, phrase("the other topics are applied; correct these, and send it again"))
    return list(applied.read)


def _require_job(scouts: Scouts, job_id: str) -> Job:
    for job in scouts.jobs:
        if job.id == job_id:
            return job
    hint = phrase("`takeover next` prints the jobs that are open")
    raise UsageError(phrase("job {job_id} is stale", job_id=job_id), hint)


def _only_open_job(scouts: Scouts) -> Job | None:
    """A reply ends its job, and confirms that job's logs as read. So among several jobs we must not guess."""
    jobs = scouts.jobs
    if len(jobs) > 1:
        names = joined(phrase(", "), [job.id for job in jobs])
        message = phrase("several scouts' jobs are open: {jobs}", jobs=names)
        raise UsageError(message, phrase("give --job, to say which of them the reply is for"))
    return next(iter(jobs), None)


def _apply_to_job(ws: Workspace, job: Job | None, data: bytes) -> readings.Applied:
    """After a refusal the job stays open, for a corrected reply."""
    applied = readings.apply(ws, data, job.digests if job else None)
    events: list[e.Event] = [e.Read(applied.read)]
    if job and not applied.refused:
        events.append(e.Scouted(job=job.id, unread=list(applied.unread)))
    ws.journal.record(*events)
    return applied


def accept(ws: Workspace, typed: list[str]) -> list[Log]:
    """The person has looked at these drafts, or at what no scout could read, and says that the todos are right."""
    caller.require_person(ws, "takeover read --accept")
    if not typed:
        message = phrase("--accept needs the topics that you have looked at")
        raise UsageError(message, phrase("`takeover plan` shows each draft"))
    with ws.handoffs.lock():
        logs = [ws.handoffs.require(name) for name in dict.fromkeys(lookup.topics(ws, typed))]
        for log in logs:
            _require_acceptable(log)
        for log in logs:
            if log.doubts or log.invalid:  # appending to an invalid log raises, and says what is wrong with it
                readings.accept(ws, log, "accepted")
            elif ws.state.scouts.has_given_up_on(log):  # like a reading that changes nothing, this needs no entry
                ws.journal.record(e.Read({log.topic: log.digest}))
    return logs


def _require_acceptable(log: Log) -> None:
    if not log.doubts or log.is_acceptable:
        return
    scout = takeover_command("read", log.topic)
    if log.loose_boxes:
        boxes = [phrase('line {line} "{text}"', line=line, text=one_line(text, 60)) for line, text in log.loose_boxes]
        message = phrase(
            "the draft of {topic} cannot be accepted, since it leaves out open boxes: {boxes}",
            topic=log.topic,
            boxes=listed(boxes),
        )
        hint = phrase(
            "in {path}, make each an item under `### Todos`, tick it, or delete its box; "
            "or have a scout read it: `{scout}`",
            path=log.path,
            scout=scout,
        )
    else:
        message = phrase("the draft of {topic} cannot be accepted, since it has no todo", topic=log.topic)
        hint = phrase(
            "in {path}, list the work under `### Todos`, ticked if it is done; or have a scout read it: `{scout}`",
            path=log.path,
            scout=scout,
        )
    raise UsageError(message, hint)
