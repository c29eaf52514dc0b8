"""What a person can do about a lane: give it fresh attempts, give it up, or take its landing back."""

import os
from contextlib import suppress

from handoff_takeover.engine import checks, cleanup, closing, consent, jobs
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import LANDED, UNLANDED, Lane, State
from handoff_takeover.engine.takeover import Takeover, hold
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, LockedError, UsageError
from handoff_takeover.git import merging, repository, target
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import listed, takeover_command


def retry(ws: Workspace, topic: str) -> Lane:
    with ws.journal.transaction():
        lane = jobs.latest_lane(ws, topic)
        if lane.phase not in ("failed", "abandoned", "undone"):
            message = f"{lane.topic} is {lane.state}; only a failed, abandoned or undone lane can be retried"
            raise UsageError(message, "`takeover run` carries on with it")
        if lane.filed_as:
            raise UsageError(f"{lane.topic} is in {DONE}/", f"its old work is on {lane.branch}; write a new handoff")
        ws.journal.record(e.Retried(lane=lane.number))
    return lane


def abandon(ws: Workspace, topic: str) -> Lane:
    with ws.journal.transaction():
        lane = jobs.latest_lane(ws, topic)
        if lane.phase not in (*UNLANDED, "failed", "abandoned") or lane.phase == "landing":
            raise UsageError(
                f"{lane.topic} is {lane.state}", f"take it back with `{takeover_command('undo', lane.topic)}`"
            )
        ws.journal.record(e.Abandoned(lane=lane.number))
    with suppress(LockedError), hold(ws, lane.began.target) as takeover:  # a live run does the rest itself
        if calling := ws.state.calls.get(lane.number):
            calling.tree.end()
        if not lane.cleaned:
            cleanup.clean(takeover, lane)
        cleanup.end(takeover)
    return lane


def undo(ws: Workspace, topic: str, ask: consent.Asker, *, yes: bool) -> Lane:
    jobs.refuse_builder("undo")
    lane = jobs.latest_lane(ws, topic)
    if lane.phase == "abandoned":
        lane = next(iter(_landed(ws.state, lane)), lane)
    with hold(ws, lane.began.target) as takeover:
        try:
            if lane.revert and lane.phase != "undone":
                reopen(takeover, lane)
                if lane.revert:
                    return lane
            _refuse_undo(takeover, lane)
            consent.require(ws, consent.in_config(ws.config, {}), [], ask, yes=yes)
            while not _land_revert(takeover, lane):
                continue  # the target moved during the gate
            reopen(takeover, lane)
        finally:
            cleanup.end(takeover)
    return lane


def reopen(takeover: Takeover, lane: Lane) -> None:
    """Once its revert has landed, the folder comes back from `done/` and its todos open again."""
    folder = takeover.ws.folder
    if not repository.contains(takeover.git, takeover.tip(), lane.revert):
        takeover.record(e.Undoing("", lane=lane.number))
        return
    landed, mark = _landed(takeover.state, lane), lane.revert[:12]
    old, new = f"{folder.name}/{DONE}/{lane.filed_as}", f"{folder.name}/{lane.topic}"
    with folder.lock():
        if lane.filed_as and not (folder.root / new).exists():
            os.rename(folder.root / old, folder.root / new)
        log = folder.require(lane.topic)
        if mark not in log.recorded:
            done = {name for each in landed for name in each.done}
            todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in done]
            facts = [("commit", entries.spans([mark]))]
            language = takeover.config.language
            folder.append(log, entries.render("undo", language, attributes={"id": mark}, facts=facts, todos=todos))
        why = closing.commit_logs(takeover, [old, new] if lane.filed_as else [new], f"Reopen {lane.topic}")
    notes = [e.Noted(f"the reopened log is uncommitted: {why}", "commit it yourself", lane=lane.number)] if why else []
    takeover.record(*(e.Undone(lane=each.number) for each in landed), *notes)


def _landed(state: State, latest: Lane) -> list[Lane]:
    """Every landing of this handoff, newest first."""
    lanes = reversed(state.lanes.values())
    return [
        lane
        for lane in lanes
        if (lane.topic, lane.filed_as) == (latest.topic, latest.filed_as) and lane.phase in LANDED
    ]


def _refuse_undo(takeover: Takeover, lane: Lane) -> None:
    if lane.phase != "filed":
        hint = (
            f"give it up with `{takeover_command('abandon', lane.topic)}`"
            if lane.phase in (*UNLANDED, "failed")
            else ""
        )
        message = f"{lane.topic} is {lane.state}, so there is no finished landing to undo"
        raise UsageError(message, hint or "`takeover status` shows what is next for it")
    logs = takeover.ws.folder.logs()
    if lane.filed_as and (lane.topic in logs.open or lane.filed_as not in logs.done):
        raise UsageError(
            f"{DONE}/{lane.filed_as} is gone, or a new {lane.topic} is in its way", "move the folders back"
        )
    for other in takeover.state.lanes.values():
        log = logs.done.get(other.filed_as) or logs.open.get(other.topic)
        if other.phase in LANDED and log and lane.topic in log.depends_on:
            message = f"{other.topic} depends on {lane.topic}, and has landed"
            raise UsageError(message, f"undo that first: {takeover_command('undo', other.topic)}")


def _land_revert(takeover: Takeover, lane: Lane) -> bool:
    git, config, tip = takeover.git, takeover.config, takeover.tip()
    merges, tree = [each.merge for each in _landed(takeover.state, lane)], f"{tip}^{{tree}}"
    for merge in merges:
        if not repository.contains(git, tip, merge):
            raise UsageError(f"{takeover.target} no longer holds {merge[:7]}", "there is nothing to revert")
        tree, conflicts = merging.carry(git, merge, f"{merge}^1", tree, config.dir)
        if conflicts:
            message = f"later commits changed {listed(conflicts)}, so the revert conflicts"
            raise HandoffError(message, f"undo those first, or revert by hand: git revert -m 1 {merge[:12]}")
    message = (
        f"{takeover.subject(f'Revert {lane.topic}')}\n\nThis reverts {', '.join(merges)}.\n\nUndoes: {lane.topic}\n"
    )
    revert = merging.commit_tree(git, tree, [tip], message)
    if broken := e.failure(checks.in_gate(takeover, revert, [config.checks.test, config.checks.e2e])):
        message = f"without {lane.topic}, {broken.verdict}, so nothing was undone"
        raise HandoffError(message, f"read {broken.output}; something may have come to rely on it")
    takeover.record(e.Undoing(revert, lane=lane.number))
    return target.advance(takeover.ws.worktrees, takeover.target, tip, revert)
