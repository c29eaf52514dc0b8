"""No command from a log or from config runs until the user has agreed to it on this machine."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from handoff_takeover import files
from handoff_takeover.config import COMMANDS, FILE, Config, Role
from handoff_takeover.core import caller
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, concat, joined, phrase
from handoff_takeover.text import command_line, digest, one_line


class Command(NamedTuple):
    source: Words
    text: str


Asker = Callable[[list[Command]], bool]  # shows the commands, and says whether the user agrees


class _Stored(msgspec.Struct):
    format: int = 1
    hashes: set[str] = set()


def in_config(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    """The commands that a run with these agents may start."""
    commands = [Command(f"{FILE}, {name}", getattr(config.checks, name)) for name in COMMANDS]
    for path, line in config.merge.regenerate.items():
        commands.append(Command(phrase("{file}, to make {path} again", file=FILE, path=path), line))
    if agents:
        commands.append(Command(phrase("{file}, notify", file=FILE), config.run.notify))
    return [command for command in commands if command.text] + of_agents(config, agents)


def of_agents(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    commands = []
    for role, name in agents.items():
        program = config.agents[name].command if name in config.agents else (name,)
        source = phrase("{file}, agent {name}", file=FILE, name=name)
        commands.append(Command(source, command_line(*program, *config.options(role).args)))
    return list(dict.fromkeys(commands))


def in_log(log: Log) -> list[Command]:
    todos = (todo for todo in log.todos if todo.state == "open")
    return [Command(f"{log.path}:{todo.line}", check) for todo in todos for check in todo.checks]


class Consent:
    def __init__(self, home: Path) -> None:
        self.path = home / "consent.json"
        self._cached: tuple[str, set[str]] = "", set()  # the file's signature, and its hashes

    def missing(self, commands: Iterable[Command]) -> list[Command]:
        return [command for command in commands if digest(command.text) not in self._hashes()]

    def grant(self, commands: Iterable[Command]) -> None:
        hashes = {digest(command.text) for command in commands}
        with files.Lock(self.path.with_suffix(".lock")):
            known = self._hashes()
            if not hashes <= known:
                files.replace(self.path, msgspec.json.encode(_Stored(hashes=known | hashes)))

    def _hashes(self) -> set[str]:
        signature = files.signature(self.path)
        if not signature:
            return set()
        if signature != self._cached[0]:
            try:
                self._cached = signature, msgspec.json.decode(self.path.read_bytes(), type=_Stored).hashes
            except msgspec.MsgspecError:
                message = phrase("{path} cannot be read", path=self.path)
                raise UsageError(message, phrase("delete it; you will be asked again")) from None
        return self._cached[1]


def require(ws: Workspace, needed: list[Command], logs: list[Log], ask: Asker, *, yes: bool) -> None:
    """Without consent to `needed` nothing runs. Without consent to a log's checks, only that topic waits."""
    consent = Consent(ws.home)
    essential = consent.missing(needed)
    missing = essential + consent.missing(chain.from_iterable(map(in_log, logs)))
    if not missing:
        return
    if yes and caller.is_agent(ws):
        raise UsageError(phrase("an agent of a takeover cannot consent for the user"), caller.ASK_THE_PERSON)
    if yes or ask(missing):
        consent.grant(missing)
    elif essential:
        shown = (concat(f"`{one_line(command.text, 200)}` (", command.source, ")") for command in missing[:20])
        message = phrase("these commands need your consent: {commands}", commands=joined("; ", shown))
        raise WaitingError(message, phrase("read them, then run again with --yes"))
