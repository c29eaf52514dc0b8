"""`takeover next` and `run`: all that is checked before anything changes, and then the work."""

from collections.abc import Callable

from handoff_takeover import resources
from handoff_takeover.agents import roles
from handoff_takeover.commands import lookup, read, targets
from handoff_takeover.config import FILE
from handoff_takeover.core import consent
from handoff_takeover.core.consent import Asker
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.landing import closing
from handoff_takeover.core.runner import Runner
from handoff_takeover.core.takeover import Options, Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import require_version
from handoff_takeover.phrases import phrase
from handoff_takeover.report import status
from handoff_takeover.report.notify import Notifier
from handoff_takeover.report.status import Status
from handoff_takeover.report.warnings import about_repository
from handoff_takeover.wiring import hold


def take_over(ws: Workspace, options: Options, ask: Asker, on_change: Callable[[], None]) -> Status:
    require_version()
    while True:
        found = _with_these_settings(ws, options, ask, on_change)
        if found:
            return found
        # The screen has the terminal by now, and `--yes` was for the settings as they were.
        options.yes, ask = False, lambda _: False
        _follow_settings(ws, options)


def _follow_settings(ws: Workspace, options: Options) -> None:
    """Raises, and calls the person, unless a run that watches may go on with the new settings."""
    before, notifier = ws.config.checks, Notifier(ws, lambda: status.gather(ws))
    try:
        ws.read_settings()
        if removed := [
            name for name in ("test", "e2e") if getattr(before, name) and not getattr(ws.config.checks, name)
        ]:
            message = phrase("`{name}` was taken out of {file}, so this run has stopped", name=removed[0], file=FILE)
            raise WaitingError(message, phrase("if you meant that, run the same command again"))
        agents = roles.names(ws.config, options.agent)
        consent.require(ws, consent.in_config(ws.config, agents), [], lambda _: False, yes=False)
    except HandoffError as error:
        notifier.end_with_error(error)
        raise


def _with_these_settings(ws: Workspace, options: Options, ask: Asker, on_change: Callable[[], None]) -> Status | None:
    """None if they have changed under a run that watches."""
    target, topics = targets.require(ws, options.target), lookup.topics(ws, options.topics)
    agents = roles.names(ws.config, options.agent) if options.with_agents else {}
    roles.require(agents, ws.config, ws.root)
    repository.require_identity(ws.git)
    logs = [topic.log for name, topic in ws.planner.plan().topics.items() if not topics or name in topics]
    options.topics = topics
    # Before the lock, so that `--yes` also reaches a run that is watching.
    needed = consent.in_config(ws.config, agents)
    if options.yes:
        consent.require(ws, needed, logs, ask, yes=True)
    with hold(ws, target, agents, options) as takeover:
        closing.close_restored(ws, target)
        if logs or options.watch or not ws.state.ended or ws.state.closing or ws.state.log_updates:
            consent.require(ws, needed, logs, ask, yes=False)
        read.accept_begun(ws)
        plan = ws.planner.plan()
        if any(plan.topics[log.topic].status in ("ready", "needs_reading") for log in logs):
            ws.subjects.require_accepted()  # before any agent is paid
        if agents and logs:
            resources.compile_ahead(*(f"briefs/{name}.md.j2" for name in ("parts", *agents)))
        # Only a run that has asked for consent may run `notify`, and one with nothing to do has not.
        has_consent = not consent.Consent(ws.home).missing(needed)
        notifier = Notifier(ws, lambda: status.gather(ws, topics)) if agents and has_consent else None
        _run(takeover, on_change, notifier)
        if takeover.config_watch.has_changed():
            return None
        if not options.target:
            targets.look_back(ws)
        found = status.gather(ws, topics, list(about_repository(ws)))
        takeover.record(*([e.Shown(new)] if (new := [job.id for job in found.jobs if job.new]) else []))
    found.running = 0
    if notifier:
        notifier.end(found)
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
