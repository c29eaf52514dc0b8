"""`takeover read`: have a scout read the logs, or apply a scout's reply."""

from handoff_takeover.agents import roles
from handoff_takeover.config import Role
from handoff_takeover.engine import consent, schedule
from handoff_takeover.engine.consent import Asker
from handoff_takeover.engine.context import hold
from handoff_takeover.engine.jobs import calls, readings, scout
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import cleanup
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError


def read(ws: Workspace, typed: list[str], agent: str, ask: Asker, *, yes: bool) -> list[str]:
    """Have a scout read the logs that are named, or else those that are unread. Returns their topics."""
    target, topics = ws.require_target(), ws.topics(typed)
    agents: dict[Role, str] = {role: name for role, name in roles.names(ws.config, agent).items() if role == "scout"}
    if not agents:
        hint = "set `scout` under [run] in handoff.toml; or take the scout's job from `takeover next`"
        raise UsageError("no agent is configured as the scout", hint)
    roles.require(agents, ws.config, ws.root)
    plan = ws.plan()
    digests = {name: plan.topics[name].log.digest for name in topics if name in plan.topics}
    digests = {name: digest for name, digest in digests.items() if not plan.topics[name].log.read}
    digests = digests if topics else schedule.unread(plan, {}, schedule.Facts())
    if not digests:
        return []
    with hold(ws, target, agents) as takeover:
        needed = consent.of_agents(ws.config, agents)
        consent.require(ws.home, needed, [plan.topics[name].log for name in digests] if yes else [], ask, yes=yes)
        if ws.state.scout.call:
            calls.call(takeover, ws.state.scout)
        scout.post(takeover, digests)
        while ws.state.scout.job:
            calls.call(takeover, ws.state.scout)
        last = ws.state.history[-1]
        cleanup.end(ws)
    if isinstance(last, e.Noted):
        raise HandoffError(last.message, f"its transcripts are in {ws.home / 'calls'}")
    return list(digests)


def apply_reading(ws: Workspace, typed: list[str], job_id: str, data: bytes) -> list[str]:
    job = ws.state.scout.job
    if job_id and not (job and job.posted.id == job_id):
        raise UsageError(f"job {job_id} is stale", "`takeover next` prints the jobs that are open")
    digests = {name: ws.folder.require(name).digest for name in ws.topics(typed)} or None
    written = readings.apply(ws, data, digests or (job.posted.digests if job else None))
    with ws.journal.transaction() as state:
        if job and state.scout.job is job and not digests:
            ws.journal.record(e.Scouted())
    return written
