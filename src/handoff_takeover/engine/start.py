"""`next`, `run` and `read`: all that is checked before anything changes, and then the work."""

from collections.abc import Callable

from handoff_takeover import resources
from handoff_takeover.agents import cast
from handoff_takeover.config import Role
from handoff_takeover.engine import calls, cleanup, consent, readings, schedule, scouting, status
from handoff_takeover.engine import events as e
from handoff_takeover.engine.consent import Asker
from handoff_takeover.engine.runner import Runner
from handoff_takeover.engine.state import State
from handoff_takeover.engine.status import Status
from handoff_takeover.engine.takeover import Options, hold
from handoff_takeover.engine.warnings import about_repository
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version


def take_over(ws: Workspace, options: Options, ask: Asker, on_change: Callable[[], None]) -> Status:
    require_version()
    target, topics = ws.require_target(options.target), ws.topics(options.topics)
    players = cast.names(ws.config, options.agent) if options.with_agents else {}
    cast.require(players, ws.config, ws.root)
    repository.require_identity(ws.git)
    logs = [topic.log for name, topic in ws.plan().topics.items() if not topics or name in topics]
    options.topics = topics
    # Before the lock, so that `--yes` also reaches a run that is watching.
    needed = consent.in_config(ws.config, players)
    if options.yes:
        consent.require(ws, needed, logs, ask, yes=True)
    with hold(ws, target, players) as takeover:
        if logs or options.watch or not ws.state.ended:
            consent.require(ws, needed, logs, ask, yes=False)
        takeover.options = options
        if players and logs:
            resources.compile_ahead(*(f"briefs/{name}.md.j2" for name in ("parts", *players)))
        Runner(takeover, on_change).run()
        found = status.gather(ws, target, topics, list(about_repository(ws, ws.plan(), target)))
        takeover.record(*([e.Shown(new)] if (new := [job.id for job in found.jobs if job.new]) else []))
    found.running = 0
    return found


def read(ws: Workspace, typed: list[str], agent: str, ask: Asker, *, yes: bool) -> list[str]:
    """Have a scout read the logs that are named, or else those that are unread. Returns their topics."""
    target, topics = ws.require_target(), ws.topics(typed)
    players: dict[Role, str] = {role: name for role, name in cast.names(ws.config, agent).items() if role == "scout"}
    if not players:
        hint = "set `scout` under [run] in handoff.toml; or take the scout's job from `takeover next`"
        raise UsageError("no agent is configured as the scout", hint)
    cast.require(players, ws.config, ws.root)
    plan = ws.plan()
    digests = {name: plan.topics[name].log.digest for name in topics if name in plan.topics}
    digests = {name: digest for name, digest in digests.items() if not plan.topics[name].log.read}
    digests = digests if topics else schedule.unread(plan, State(), schedule.Facts())
    if not digests:
        return []
    with hold(ws, target, players) as takeover:
        agents = consent.of_agents(ws.config, players)
        consent.require(ws, agents, [plan.topics[name].log for name in digests] if yes else [], ask, yes=yes)
        if 0 in ws.state.calls:
            calls.call(takeover, 0)
        scouting.post(takeover, digests)
        while ws.state.scout:
            calls.call(takeover, 0)
        last = ws.state.history[-1]
        cleanup.end(takeover)
    if isinstance(last, e.Noted):
        raise HandoffError(last.message, f"its transcripts are in {ws.home / 'calls'}")
    return list(digests)


def apply_reading(ws: Workspace, typed: list[str], job_id: str, data: bytes) -> list[str]:
    job = ws.state.scout
    if job_id and not (job and job.posted.id == job_id):
        raise UsageError(f"job {job_id} is stale", "`takeover next` prints the jobs that are open")
    digests = {name: ws.folder.require(name).digest for name in ws.topics(typed)} or None
    written = readings.apply(ws, data, digests or (job.posted.digests if job else None))
    with ws.journal.transaction() as state:
        if job and state.scout is job and not digests:
            ws.journal.record(e.Scouted())
    return written
