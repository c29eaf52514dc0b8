"""No command runs, and no setting that weakens a guard takes effect, until the user has agreed to it here."""

from collections.abc import Callable, Mapping
from itertools import chain

from msgspec.structs import replace

from handoff_takeover.agents import roles
from handoff_takeover.config import COMMANDS, FILE, Config, Role
from handoff_takeover.core import caller, confinement, guards
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.guards import Guards
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import concat, joined, phrase
from handoff_takeover.text import command_line, one_line

Asker = Callable[[list[Command]], bool]  # shows the commands, and says whether the user agrees


def in_config(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    """The commands that a run with these agents may start."""
    commands = [
        Command(phrase("{file}, {key}", file=FILE, key=name), getattr(config.checks, name)) for name in COMMANDS
    ]
    for path, line in config.merge.regenerate.items():
        commands.append(Command(phrase("{file}, to make {path} again", file=FILE, path=path), line))
    if agents:
        commands.append(Command(phrase("{file}, notify", file=FILE), config.run.notify))
    return [command for command in commands if command.text] + of_agents(config, agents)


def of_agents(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    commands = []
    for role, agent in agents.items():
        for name in roles.with_fallbacks(config, agent):
            program = config.agents[name].command if name in config.agents else (name,)
            source = phrase("{file}, agent {name}", file=FILE, name=name)
            commands.append(Command(source, command_line(*program, *roles.options(config, role, name, agent).args)))
    return list(dict.fromkeys(commands))


def in_log(log: Log) -> list[Command]:
    todos = (todo for todo in log.todos if todo.state == "open")
    return [Command(f"{log.path}:{todo.line}", command) for todo in todos for command in todo.commands]


def require(ws: Workspace, needed: list[Command], logs: list[Log], ask: Asker, *, yes: bool) -> None:
    """Nothing runs without consent to `needed` and to the settings. For a log's checks, only that topic waits."""
    now = guards.of_config(ws.config)
    weakened = [
        Command(phrase("{file}, a weaker guard", file=FILE), text) for text in guards.weakenings(_guards(ws), now)
    ]
    essential = ws.consent.missing([*needed, *confinement.openings(ws.config)]) + weakened
    missing = essential + ws.consent.missing(chain.from_iterable(map(in_log, logs)))
    if missing and caller.is_agent(ws):
        if yes:
            raise UsageError(phrase("an agent of a takeover cannot consent for the user"), caller.ASK_THE_PERSON)
    elif missing and (yes or ask(missing)):
        ws.consent.grant([command for command in missing if command not in weakened], now)
        return
    if essential:
        shown = (
            concat(f"`{one_line(command.text, 200)}`", phrase(" ({note})", note=command.source))
            for command in missing[:20]
        )
        message = phrase("these commands or settings need your consent: {commands}", commands=joined("; ", shown))
        raise WaitingError(message, phrase("read them, then run again with --yes"))
    if now != ws.consent.guards:  # a guard that has become stronger needs consent to become weaker again
        ws.consent.grant([], now)


def _guards(ws: Workspace) -> Guards:
    """The ones last agreed to. An earlier release did not store them, but its latest takeover shows what they were."""
    if ws.consent.guards:
        return ws.consent.guards
    if not ws.state.began.target:
        return Guards()
    began = ws.state.began
    return replace(guards.of_config(Config(checks=began.checks)), how="", remote=began.remote)
