"""`takeover read`: have scouts read the logs, apply a scout's reply, or accept the parser's draft."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from handoff_takeover.agents import roles
from handoff_takeover.config import Role
from handoff_takeover.engine import consent, schedule
from handoff_takeover.engine.consent import Asker
from handoff_takeover.engine.context import Takeover, hold
from handoff_takeover.engine.jobs import calls, readings, scout
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import MOST_READINGS
from handoff_takeover.engine.lanes import cleanup
from handoff_takeover.engine.runner import DEFAULT_JOBS
from handoff_takeover.engine.steps import Facts
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.language import tr
from handoff_takeover.logs import reader, source
from handoff_takeover.logs.model import Log


def read(ws: Workspace, typed: list[str], agent: str, ask: Asker, *, yes: bool) -> list[str]:
    """Have scouts read the logs that are named, or else those that are unread. Returns their topics."""
    target, topics = ws.require_target(), ws.topics(typed)
    agents: dict[Role, str] = {role: name for role, name in roles.names(ws.config, agent).items() if role == "scout"}
    if not agents:
        hint = tr(
            "set `scout` under [run] in handoff.toml, or look at `takeover plan` and use `takeover read --accept TOPIC`"
        )
        raise UsageError(tr("no agent is configured as the scout"), hint)
    roles.require(agents, ws.config, ws.root)
    plan = ws.plan()
    named = [plan.topics[name].log for name in topics if name in plan.topics]
    logs = (
        [log for log in named if not ws.state.is_read(log)]
        if topics
        else schedule.wanting_a_scout(plan, ws.state, Facts())
    )
    if not logs:
        return []
    digests = {log.topic: log.digest for log in logs}
    with hold(ws, target, agents) as takeover:
        consent.require(ws.home, consent.of_agents(ws.config, agents), logs if yes else [], ask, yes=yes)
        ws.journal.record(*(e.Scouted(job=name) for name, desk in ws.state.scouts.items() if not desk.call))
        _call_scouts(takeover)  # those that outlived a killed run
        for _ in range(MOST_READINGS):
            scout.post(takeover, digests)
            _call_scouts(takeover)
            digests = {
                name: was
                for name, was in digests.items()
                if (last := ws.state.refusals.get(name)) and last.why and last.digest == was
            }
        cleanup.end(ws)
    if digests:
        refusals = "; ".join(f"{name}: {ws.state.refusals[name].why}" for name in list(digests)[:5])
        raise HandoffError(
            tr("a scout twice gave no usable reading of {refusals}", refusals=refusals),
            tr("its transcripts are in {home}", home=ws.home / "calls"),
        )
    return [log.topic for log in logs]


def _call_scouts(takeover: Takeover) -> None:
    with ThreadPoolExecutor(takeover.config.run.jobs or DEFAULT_JOBS) as pool:
        try:
            while takeover.state.scouts:
                list(pool.map(partial(calls.call, takeover), list(takeover.state.scouts.values())))
        except BaseException:
            takeover.stopping.set()
            raise


def apply_reading(ws: Workspace, typed: list[str], job_id: str, data: bytes) -> list[str]:
    """With no job and no topic named, the reply is for every open scout's job, or else for the topics in it."""
    jobs = [desk.job.posted for name, desk in ws.state.scouts.items() if desk.job and job_id in ("", name)]
    if job_id and not jobs:
        raise UsageError(
            tr("job {job_id} is stale", job_id=job_id), tr("`takeover next` prints the jobs that are open")
        )
    named = {name: ws.folder.require(name).digest for name in ws.topics(typed)}
    read, unread, refused = readings.apply(
        ws, data, named or {name: was for job in jobs for name, was in job.digests.items()} or None
    )
    ended = [] if named or refused else jobs  # after a refusal the job stays open for a corrected reply
    ws.journal.record(
        e.Read(read), *(e.Scouted(job=job.id, unread=[name for name in unread if name in job.digests]) for job in ended)
    )
    if refused:
        why = "; ".join(f"{name or tr('the reply')}: {why}" for name, why in refused.items())
        raise UsageError(
            tr("the reading is refused for {why}", why=why),
            tr("the other topics are applied; correct these, and send it again"),
        )
    return list(read)


def accept(ws: Workspace, typed: list[str]) -> list[Log]:
    """The person has looked at the drafts of these topics, and says that they are right."""
    consent.refuse_agent("takeover read --accept", is_in_lane=ws.is_in_lane)
    if not typed:
        raise UsageError(
            tr("--accept needs the topics that you have looked at"), tr("`takeover plan` shows each draft")
        )
    with ws.folder.lock():
        logs = [ws.folder.require(name) for name in dict.fromkeys(ws.topics(typed))]
        for log in (log for log in logs if log.doubts or log.invalid):
            readings.accept(ws, log, "accepted")
    return logs


def accept_begun(ws: Workspace) -> None:
    """Release 0.1.0 trusted more logs than we do. Work that it began on one carries on, with the todos that it read."""
    with ws.folder.lock():
        for name, log in ws.folder.logs().open.items():
            if log.todos and log.doubts and not log.was_restated and (log.was_begun or _has_old_lane(ws, name, log)):
                readings.accept(ws, log, "begun")


def _has_old_lane(ws: Workspace, name: str, log: Log) -> bool:
    """One that was opened on the log as it stands. Such a lane does not say which text it read, so git is asked."""
    if not (lane := ws.state.latest.get(name)) or lane.opened.digest or lane.closed_as:
        return False
    then = repository.text_of(ws.git, lane.opened.base, log.path)
    return reader.read(name, log.path, source.normalise(then)).digest == log.digest if then else log.written < 2
