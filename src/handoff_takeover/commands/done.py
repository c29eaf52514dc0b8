"""`takeover done`: tick a todo that a person has finished."""

from handoff_takeover.commands import targets
from handoff_takeover.commands.answers import open_todo
from handoff_takeover.core import caller, consent
from handoff_takeover.core.checks import checker
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import CONFIRMED, Log, Todo
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.planning import globs
from handoff_takeover.wiring import hold


def done(ws: Workspace, name: str, note: str, ask: consent.Asker, *, yes: bool) -> str:
    caller.require_person(ws, "takeover done")
    log, todo = open_todo(ws, name)
    if not todo.owner:
        _require_committed(ws, todo)
        _require_checks(ws, log, todo, ask, yes=yes)
    with ws.handoffs.lock():
        log, now = open_todo(ws, name)
        if now.fingerprint != todo.fingerprint:
            message = phrase("{topic}#{id} has changed meanwhile", topic=log.topic, id=todo.id)
            raise UsageError(message, phrase("look at it, and run the same command again"))
        line = Line(todo.id, todo.text, "x", [("proof", entries.grade(CONFIRMED)), ("note", note)])
        ws.handoffs.append(log, entries.render(CONFIRMED, ws.config.language, todos=[line]))
    return f"{log.topic}#{todo.id}"


def _require_committed(ws: Workspace, todo: Todo) -> None:
    uncommitted = paths_outside(paths_of(repository.dirty(ws.git)), ws.config.dir)
    if edits := [path for path in uncommitted if globs.any_covers(todo.files, path)]:
        message = phrase("{id} is not done while {edits} is uncommitted", id=todo.id, edits=listed(edits))
        raise HandoffError(message, phrase("commit that, and run this again"))


def _require_checks(ws: Workspace, log: Log, todo: Todo, ask: consent.Asker, *, yes: bool) -> None:
    if not todo.checks:
        return
    checks = [Command(f"{log.path}:{todo.line}", check) for check in todo.checks]
    setup = [command for command in consent.in_config(ws.config, {}) if command.text == ws.config.checks.setup]
    consent.require(ws, [*setup, *checks], [], ask, yes=yes)
    with hold(ws, targets.require(ws)) as takeover:
        try:
            broken = checker.from_nothing(takeover, takeover.fetch(), todo.checks).failure
        finally:
            cleanup.end(ws)
    if broken:
        hint = phrase("read {output}; commit the work there, or `takeover drop` the todo", output=broken.output)
        target = takeover.target
        message = phrase("{id} is not done on {target}: {verdict}", id=todo.id, target=target, verdict=broken.verdict)
        raise HandoffError(message, hint)
