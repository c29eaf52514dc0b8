"""Taking a landing back: a revert goes through the gate, and the topic opens again."""

import os

from handoff_takeover.engine.checks import gate
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import LANDED, Lane, State
from handoff_takeover.engine.landing import closing
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import merging, repository, target
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import listed


def reopen(takeover: Takeover, lane: Lane) -> None:
    """Once its revert has landed, the folder comes back from `done/` and its todos open again."""
    folder = takeover.ws.folder
    if not repository.contains(takeover.git, takeover.tip(), lane.revert):
        takeover.record(e.Undoing("", lane=lane.number))
        return
    landed, entry_id = landings(takeover.state, lane), lane.revert[:12]
    old, new = f"{folder.name}/{DONE}/{lane.closed_as}", f"{folder.name}/{lane.topic}"
    with folder.lock():
        if lane.closed_as and not (folder.root / new).exists():
            os.rename(folder.root / old, folder.root / new)
        log = folder.require(lane.topic)
        if entry_id not in log.entry_ids:
            done = {name for each in landed for name in each.done}
            todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in done]
            facts = [("commit", entries.spans([entry_id]))]
            language = takeover.config.language
            folder.append(log, entries.render("undo", language, attributes={"id": entry_id}, facts=facts, todos=todos))
        why = closing.commit_logs(
            takeover.ws, takeover.target, [old, new] if lane.closed_as else [new], f"Reopen {lane.topic}"
        )
    notes = [e.Noted(f"the reopened log is uncommitted: {why}", "commit it yourself", lane=lane.number)] if why else []
    takeover.record(*(e.Undone(lane=each.number) for each in landed), *notes)


def landings(state: State, latest: Lane) -> list[Lane]:
    """Every landing of this handoff, newest first."""
    lanes = reversed(state.lanes.values())
    return [
        lane
        for lane in lanes
        if (lane.topic, lane.closed_as) == (latest.topic, latest.closed_as) and lane.phase in LANDED
    ]


def land(takeover: Takeover, lane: Lane) -> bool:
    git, config, tip = takeover.git, takeover.config, takeover.tip()
    merges, tree = [each.merge for each in landings(takeover.state, lane)], f"{tip}^{{tree}}"
    for merge in merges:
        if not repository.contains(git, tip, merge):
            raise UsageError(f"{takeover.target} no longer holds {merge[:7]}", "there is nothing to revert")
        tree, conflicts = merging.carry(git, merge, f"{merge}^1", tree, config.dir)
        if conflicts:
            message = f"later commits changed {listed(conflicts)}, so the revert conflicts"
            raise HandoffError(message, f"undo those first, or revert by hand: git revert -m 1 {merge[:12]}")
    subject = config.subject(f"Revert {lane.topic}")
    message = f"{subject}\n\nThis reverts {', '.join(merges)}.\n\nUndoes: {lane.topic}\n"
    revert = merging.commit_tree(git, tree, [tip], message)
    if broken := e.failure(gate.run(takeover, revert, [config.checks.test, config.checks.e2e])):
        message = f"without {lane.topic}, {broken.verdict}, so nothing was undone"
        raise HandoffError(message, f"read {broken.output}; something may have come to rely on it")
    takeover.record(e.Undoing(revert, lane=lane.number))
    return target.advance(takeover.ws.worktrees, takeover.target, tip, revert)
