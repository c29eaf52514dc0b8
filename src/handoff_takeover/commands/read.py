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
from handoff_takeover.core.journal.scouts import MOST_READINGS
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.runner import DEFAULT_JOBS
from handoff_takeover.core.schedule import reading
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.logs import reader, source
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import concat, joined, phrase
from handoff_takeover.scout import readings
from handoff_takeover.wiring import hold


def read(ws: Workspace, typed: list[str], agent: str, ask: Asker, *, yes: bool) -> list[str]:
    """Have scouts read the logs that are named, or else those that are unread. Returns their topics."""
    target, topics = targets.require(ws), lookup.topics(ws, typed)
    agents: dict[Role, str] = {role: name for role, name in roles.names(ws.config, agent).items() if role == "scout"}
    if not agents:
        hint = phrase(
            "set `scout` under [run] in handoff.toml, or look at `takeover plan` and use `takeover read --accept TOPIC`"
        )
        raise UsageError(phrase("no agent is configured as the scout"), hint)
    roles.require(agents, ws.config, ws.root)
    plan = ws.planner.plan()
    named = [plan.topics[name].log for name in topics if name in plan.topics]
    logs = (
        [log for log in named if not ws.state.scouts.is_read(log)]
        if topics
        else reading.wanting_a_scout(plan, ws.state, Facts())
    )
    if not logs:
        return []
    digests = {log.topic: log.digest for log in logs}
    with hold(ws, target, agents) as takeover:
        consent.require(ws, consent.of_agents(ws.config, agents), logs if yes else [], ask, yes=yes)
        ws.journal.record(*(e.Scouted(job=name) for name, desk in ws.state.scouts.workers.items() if not desk.call))
        _call_scouts(takeover)  # those that outlived a killed run
        for _ in range(MOST_READINGS):
            takeover.scout.post(takeover, digests)
            _call_scouts(takeover)
            digests = {
                name: was
                for name, was in digests.items()
                if (last := ws.state.scouts.refusals.get(name)) and last.why and last.digest == was
            }
        cleanup.end(ws)
    if digests:
        refusals = joined("; ", (concat(f"{name}: ", ws.state.scouts.refusals[name].why) for name in list(digests)[:5]))
        raise HandoffError(
            phrase("a scout twice gave no usable reading of {refusals}", refusals=refusals),
            phrase("its transcripts are in {home}", home=ws.home / "calls"),
        )
    return [log.topic for log in logs]


def _call_scouts(takeover: Takeover) -> None:
    with ThreadPoolExecutor(takeover.config.run.jobs or DEFAULT_JOBS) as pool:
        try:
            while takeover.state.scouts.workers:
                list(pool.map(partial(calls.call, takeover), list(takeover.state.scouts.workers.values())))
        except BaseException:
            takeover.stopping.set()
            raise


def apply_reading(ws: Workspace, typed: list[str], job_id: str, data: bytes) -> list[str]:
    """With no job and no topic named, the reply is for every open scout's job, or else for the topics in it."""
    jobs = [desk.job.posted for name, desk in ws.state.scouts.workers.items() if desk.job and job_id in ("", name)]
    if job_id and not jobs:
        raise UsageError(
            phrase("job {job_id} is stale", job_id=job_id), phrase("`takeover next` prints the jobs that are open")
        )
    named = {name: ws.handoffs.require(name).digest for name in lookup.topics(ws, typed)}
    read, unread, refused = readings.apply(
        ws, data, named or {name: was for job in jobs for name, was in job.digests.items()} or None
    )
    ended = [] if named or refused else jobs  # after a refusal the job stays open for a corrected reply
    ws.journal.record(
        e.Read(read), *(e.Scouted(job=job.id, unread=[name for name in unread if name in job.digests]) for job in ended)
    )
    if refused:
        why = joined("; ", (concat(name or phrase("the reply"), ": ", why) for name, why in refused.items()))
        raise UsageError(
            phrase("the reading is refused for {why}", why=why),
            phrase("the other topics are applied; correct these, and send it again"),
        )
    return list(read)


def accept(ws: Workspace, typed: list[str]) -> list[Log]:
    """The person has looked at the drafts of these topics, and says that they are right."""
    caller.require_person(ws, "takeover read --accept")
    if not typed:
        raise UsageError(
            phrase("--accept needs the topics that you have looked at"), phrase("`takeover plan` shows each draft")
        )
    with ws.handoffs.lock():
        logs = [ws.handoffs.require(name) for name in dict.fromkeys(lookup.topics(ws, typed))]
        for log in (log for log in logs if log.doubts or log.invalid):
            readings.accept(ws, log, "accepted")
    return logs


def accept_begun(ws: Workspace) -> None:
    """Release 0.1.0 trusted more logs than we do. Work that it began on one carries on, with the todos that it read."""
    with ws.handoffs.lock():
        for name, log in ws.handoffs.logs().open.items():
            if log.todos and log.doubts and not log.was_restated and (log.was_begun or _has_old_lane(ws, name, log)):
                readings.accept(ws, log, "begun")


def _has_old_lane(ws: Workspace, name: str, log: Log) -> bool:
    """One that was opened on the log as it stands. Such a lane does not say which text it read, so git is asked."""
    if not (lane := ws.state.latest.get(name)) or lane.opened.digest or lane.landing.closed_as:
        return False
    then = repository.text_of(ws.git, lane.opened.base, log.path)
    return reader.read(name, log.path, source.normalise(then)).digest == log.digest if then else log.written < 2
