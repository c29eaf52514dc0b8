"""`takeover next` and `run`: all that is checked before anything changes, and then the work."""

from collections.abc import Callable

from handoff_takeover import resources
from handoff_takeover.agents import roles
from handoff_takeover.commands import lookup, targets, upgrade_logs
from handoff_takeover.config import Role
from handoff_takeover.core import consent
from handoff_takeover.core.consent import Asker
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.landing import closing
from handoff_takeover.core.runner import Runner
from handoff_takeover.core.takeover import Options, Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.logs.model import Log
from handoff_takeover.planning import plan as planning
from handoff_takeover.report import status
from handoff_takeover.report.notify import Notifier
from handoff_takeover.report.status import Status
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.sandbox import kernel
from handoff_takeover.wiring import hold


def take_over(ws: Workspace, options: Options, ask: Asker, on_change: Callable[[], None]) -> Status:
    require_version()
    while True:
        found = _run_with_these_settings(ws, options, ask, on_change)
        if found:
            return found
        # The screen has the terminal by now, and `--yes` was for the settings as they were.
        options.yes = False
        ask = _decline
        _follow_settings(ws, options)


def _decline(_: list[Command]) -> bool:
    return False


def _follow_settings(ws: Workspace, options: Options) -> None:
    """Raises, and calls the person, unless a run that watches may go on with the new settings."""
    notifier = Notifier(ws, lambda: status.gather(ws))
    try:
        ws.read_settings()
        agents = roles.names(ws.config, options.agent)
        consent.require(ws, consent.in_config(ws.config, agents), [], _decline, yes=False)
    except HandoffError as error:
        notifier.end_with_error(error)
        raise


def _run_with_these_settings(
    ws: Workspace, options: Options, ask: Asker, on_change: Callable[[], None]
) -> Status | None:
    """None if the settings have changed under a run that watches."""
    target = targets.require(ws, options.target)
    options.topics = lookup.topics(ws, options.topics)
    agents = _require_agents(ws, options)
    repository.require_identity(ws.git)
    logs = [topic.log for topic in planning.only(ws.planner.plan(), options.topics).topics.values()]
    commands = consent.in_config(ws.config, agents)
    if options.yes:  # before the lock, so that `--yes` also reaches a run that is watching
        consent.require(ws, commands, logs, ask, yes=True)
    with hold(ws, target, agents, options) as takeover:
        closing.close_restored(ws, target)
        if logs or options.watch or _has_unfinished_work(ws.state):
            consent.require(ws, commands, logs, ask, yes=False)
            kernel.require()
        upgrade_logs.accept_begun(ws)
        _prepare_for_lanes(ws, logs, agents)
        notifier = _notifier_if_allowed(takeover, commands)
        _run(takeover, on_change, notifier)
        if takeover.config_watch.has_changed():
            return None
        found = _final_status(takeover)
    if notifier:
        notifier.end(found)
    return found


def _require_agents(ws: Workspace, options: Options) -> dict[Role, str]:
    agents = roles.names(ws.config, options.agent) if options.with_agents else {}
    roles.require(agents, ws.config, ws.root)
    return agents


def _has_unfinished_work(state: State) -> bool:
    return any((not state.ended, state.closing, state.log_updates))


def _prepare_for_lanes(ws: Workspace, logs: list[Log], agents: dict[Role, str]) -> None:
    plan = ws.planner.plan()
    if any(plan.topics[log.topic].status in ("ready", "needs_reading") for log in logs):
        ws.subjects.require_accepted()  # before any agent is paid
    if agents and logs:
        resources.compile_ahead(*(f"briefs/{name}.md.j2" for name in ("parts", *agents)))


def _notifier_if_allowed(takeover: Takeover, commands: list[Command]) -> Notifier | None:
    """`notify` is a command too, and a run with nothing to do has not asked for consent."""
    ws = takeover.ws
    if ws.consent.missing(commands) or not takeover.agents:
        return None
    return Notifier(ws, lambda: status.gather(ws, takeover.options.topics))


def _final_status(takeover: Takeover) -> Status:
    ws = takeover.ws
    if not takeover.options.target:
        targets.look_back(ws)
    found = status.gather(ws, takeover.options.topics, list(about_repository(ws)))
    if new_jobs := [job.id for job in found.jobs if job.new]:
        takeover.record(e.Shown(new_jobs))
    found.running = 0  # the run that holds the lock is this one, and it has ended by the time that anybody reads this
    return found


def _run(takeover: Takeover, on_change: Callable[[], None], notifier: Notifier | None) -> None:
    def tell_all() -> None:
        on_change()
        if notifier:
            notifier.look()

    try:
        Runner(takeover, tell_all).run()
    except Exception as error:
        if notifier:
            notifier.end_with_error(error if isinstance(error, HandoffError) else HandoffError(repr(error), ""))
        raise
