"""No command from a log or from config runs until the user has agreed to it on this machine."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from handoff_takeover import files
from handoff_takeover.config import COMMANDS, FILE, Config, Role
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.language import tr
from handoff_takeover.logs.model import Log
from handoff_takeover.text import command_line, digest, one_line


class Command(NamedTuple):
    source: str
    text: str


Asker = Callable[[list[Command]], bool]  # shows the commands, and says whether the user agrees


class _Stored(msgspec.Struct):
    format: int = 1
    hashes: set[str] = set()


def in_config(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    checks = [Command(f"{FILE}, {name}", getattr(config.checks, name)) for name in COMMANDS]
    checks += [
        Command(tr("{file}, to make {path} again", file=FILE, path=path), line)
        for path, line in config.merge.regenerate.items()
    ]
    checks += [Command(tr("{file}, notify", file=FILE), config.run.notify)] if agents else []
    return [*(command for command in checks if command.text), *of_agents(config, agents)]


def of_agents(config: Config, agents: Mapping[Role, str]) -> list[Command]:
    found = []
    for role, name in agents.items():
        program = config.agents[name].command if name in config.agents else (name,)
        found.append(
            Command(
                tr("{file}, agent {name}", file=FILE, name=name), command_line(*program, *config.options(role).args)
            )
        )
    return list(dict.fromkeys(found))


def in_log(log: Log) -> list[Command]:
    todos = (todo for todo in log.todos if todo.state == "open")
    return [Command(f"{log.path}:{todo.line}", check) for todo in todos for check in todo.checks]


class Consent:
    def __init__(self, home: Path) -> None:
        self.path = home / "consent.json"
        self._known = "", _Stored()

    def missing(self, commands: Iterable[Command]) -> list[Command]:
        return [command for command in commands if digest(command.text) not in self._load().hashes]

    def grant(self, commands: Iterable[Command]) -> None:
        hashes = {digest(command.text) for command in commands}
        with files.Lock(self.path.with_suffix(".lock")):
            if not hashes <= (known := self._load().hashes):
                files.replace(self.path, msgspec.json.encode(_Stored(hashes=known | hashes)))

    def _load(self) -> _Stored:
        if (signature := files.signature(self.path)) != self._known[0]:
            try:
                self._known = (
                    signature,
                    msgspec.json.decode(self.path.read_bytes(), type=_Stored) if signature else _Stored(),
                )
            except msgspec.MsgspecError:
                raise UsageError(
                    tr("{path} cannot be read", path=self.path), tr("delete it; you will be asked again")
                ) from None
        return self._known[1]


def require(home: Path, needed: list[Command], logs: list[Log], ask: Asker, *, yes: bool) -> None:
    """Without consent to `needed` nothing runs. Without consent to a log's checks, only that topic waits."""
    agreed = Consent(home)
    essential = agreed.missing(needed)
    missing = [*essential, *agreed.missing(command for log in logs for command in in_log(log))]
    if yes and os.environ.get("HANDOFF_ROLE") and missing:
        raise UsageError(tr("an agent of a takeover cannot consent for the user"), tr("ask with `handoff send person`"))
    if yes or (missing and ask(missing)):
        agreed.grant(missing)
    elif essential:
        commands = "; ".join(f"`{one_line(command.text, 200)}` ({command.source})" for command in missing[:20])
        raise WaitingError(
            tr("these commands need your consent: {commands}", commands=commands),
            tr("read them, then run again with --yes"),
        )


def refuse_builder(command: str) -> None:
    """A builder must not judge its own work, or decide for the person."""
    if os.environ.get("HANDOFF_ROLE") == "builder":
        hint = tr("finish your own job; to ask for something, use `handoff send person`")
        raise UsageError(tr("a builder may not run `takeover {command}`", command=command), hint)


def refuse_agent(command: str, *, is_in_lane: bool) -> None:
    """For what counts as the person's own word. A subagent has no role, but it works in a lane."""
    if os.environ.get("HANDOFF_ROLE") or is_in_lane:
        hint = tr("ask with `handoff send person`; if you are the person, run it in your own checkout")
        raise UsageError(tr("an agent of a takeover may not run `{command}`", command=command), hint)
