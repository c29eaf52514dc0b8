"""`takeover done`: tick a todo that a person has finished."""

from handoff_takeover.commands import targets
from handoff_takeover.commands.answers import open_todo
from handoff_takeover.core import caller, consent
from handoff_takeover.core.checks import checker
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import UNLANDED
from handoff_takeover.core.lanes import cleanup, leftovers
from handoff_takeover.core.proof import rules
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import CONFIRMED, Log, Todo
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.planning import globs
from handoff_takeover.text import takeover_command
from handoff_takeover.wiring import hold

_MAY_STILL_LAND = UNLANDED | {"submitting", "submitted", "failed"}


def done(ws: Workspace, name: str, note: str, ask: consent.Asker, *, yes: bool) -> str:
    caller.require_person(ws, "takeover done")
    log, todo = open_todo(ws, name)
    _require_no_waiting_work(ws, log, todo)
    if not todo.owner:
        _require_committed(ws, todo)
        _require_checks(ws, log, todo, ask, yes=yes)
    with ws.handoffs.lock():
        log, now = open_todo(ws, name)
        if now.fingerprint != todo.fingerprint:
            message = phrase("{topic}#{id} has changed meanwhile", topic=log.topic, id=todo.id)
            raise UsageError(message, phrase("look at it, and run the same command again"))
        _require_no_waiting_work(ws, log, now)  # again, since its lane may have moved on meanwhile
        line = Line(todo.id, todo.text, "x", [("proof", entries.grade(CONFIRMED)), ("note", note)])
        ws.handoffs.append(log, entries.render(CONFIRMED, ws.config.language, todos=[line]))
    return f"{log.topic}#{todo.id}"


def _require_no_waiting_work(ws: Workspace, log: Log, todo: Todo) -> None:
    lane = ws.journal.refresh().latest.get(log.topic)
    if not lane or lane.phase not in _MAY_STILL_LAND or not _would_strand(lane, log, todo):
        return
    if not _holds_work(ws, lane) and not _is_being_built(lane):
        return
    message = phrase(
        "{id} cannot be ticked while the lane of {topic} has work that is not on {target}",
        id=todo.id,
        topic=log.topic,
        target=lane.began.target,
    )
    hint = phrase(
        "{carry_on}; or give that work up with `{abandon}`, and run this again",
        carry_on=_how_to_land(ws, lane),
        abandon=takeover_command("abandon", log.topic),
    )
    raise HandoffError(message, hint)


def _would_strand(lane: Lane, log: Log, todo: Todo) -> bool:
    """Whether the tick would pass the lane's work off as done, or leave the lane no todo with which to land it."""
    others = [other for other in log.todos if other.state == "open" and other.id != todo.id]
    if todo.owner:
        return not others
    is_in_the_lane = todo.id in lane.work.todos and not lane.work.is_blocked(todo.id)
    return is_in_the_lane or all(other.owner for other in others)


def _is_being_built(lane: Lane) -> bool:
    """A builder that is running may write its first file at any moment."""
    return lane.phase == "building" and lane.worker.call is not None


def _holds_work(ws: Workspace, lane: Lane) -> bool:
    """Git is asked, since the person may have committed in the lane, or have merged it by hand."""
    heads = {repository.tip(ws.git, lane.branch) or lane.head or lane.opened.start}
    if lane.was_prepared and ws.worktrees.owns(lane.worktree):
        git = ws.git.at(lane.worktree)
        if paths_outside(paths_of(leftovers.committable(git, lane)), ws.config.dir):
            return True
        heads.add(repository.commit(git, "HEAD"))
    tip = ws.target.tip(lane.began.target) or lane.base
    return any(_adds_to(ws, tip, head) for head in heads if head)


def _adds_to(ws: Workspace, tip: str, head: str) -> bool:
    if not repository.merge_base(ws.git, tip, head):  # git merges no unrelated histories
        return True
    merged = merging.merge(ws.git, tip, head, ws.config.dir)
    return bool(merged.conflicts or repository.changes(ws.git, tip, merged.tree))


def _how_to_land(ws: Workspace, lane: Lane) -> Words:
    if lane.phase == "failed":
        return phrase("have it finished with `{command}`", command=takeover_command("retry", lane.topic))
    if lane.phase == "submitted":
        return phrase("have {url} merged, then `takeover run`", url=lane.pull.url)
    if lane.phase == "reviewing":
        look = takeover_command("show", lane.topic, "--diff")
        approve = takeover_command("review", lane.topic, *rules.approval_flags(lane.proof.old_tests))
        return phrase("see `{look}`, then `{command}`", look=look, command=approve)
    for ask in ws.planner.plan().questions:
        if lane.topic in ask.topics and ask.blocks:
            return phrase("let it go on with {command}", command=ask.ways_on)
    return phrase("`takeover run` carries on with it")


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
