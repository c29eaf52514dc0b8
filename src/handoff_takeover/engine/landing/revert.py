"""Taking a landing back: a revert goes through the gate, and the topic opens again."""

import os

from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import clean
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.journal.state import State
from handoff_takeover.engine.landing import closing
from handoff_takeover.engine.lanes import shared_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import changelogs, merging, repository, target
from handoff_takeover.git.merging import Merged
from handoff_takeover.language import tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import listed, takeover_command


def reopen(takeover: Takeover, lane: Lane) -> None:
    """Finish an undo, if its revert has landed."""
    ws = takeover.ws
    if repository.commit(ws.git, lane.revert) and ws.standing.find(takeover.target, [lane.revert])[lane.revert]:
        reopen_log(ws, landings(ws.state, lane), lane.revert[:12])
    else:
        takeover.record(e.Undoing("", lane=lane.number))


def reopen_log(ws: Workspace, lanes: list[Lane], entry_id: str) -> None:
    """The work of these lanes of one handoff is not on the target. Its folder leaves `done/`, and their todos open."""
    folder, lane = ws.folder, lanes[0]
    old, new = f"{folder.name}/{DONE}/{lane.closed_as}", f"{folder.name}/{lane.topic}"
    why = ""
    with folder.lock():
        if lane.closed_as and (folder.root / old).exists() and not (folder.root / new).exists():
            os.rename(folder.root / old, folder.root / new)
        log = folder.get(lane.topic)
        commit = "" if log else repository.last_to_change(ws.git, new)  # after a kill and a reset, only git knows
        if log and any(each.results_id in log.entry_ids for each in lanes):  # a reset may have taken them out
            if entry_id not in log.entry_ids:
                done = {todo.id for each in lanes for todo in each.claimed if todo.id in each.done or each.live}
                todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in done]
                facts = [("commit", entries.spans([entry_id[:12]]))]
                entry = entries.render(
                    "undo", ws.config.language, attributes={"id": entry_id}, facts=facts, todos=todos
                )
                folder.append(log, entry)
            why = closing.commit_logs(
                ws, lane.began.target, [old, new] if lane.closed_as else [new], f"Reopen {lane.topic}"
            )
            commit = "" if why else repository.tip(ws.git, lane.began.target)
    notes = (
        [e.Noted(tr("the reopened log is uncommitted: {why}", why=why), tr("commit it yourself"), lane=lane.number)]
        if why
        else []
    )
    ws.journal.record(*(e.Undone(commit, lane=each.number) for each in lanes), *notes)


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
        if not repository.commit(git, merge):
            raise UsageError(
                tr("this clone no longer has the commit {merge}", merge=merge[:7]), tr("revert its changes by hand")
            )
        if not takeover.ws.standing.find(takeover.target, [merge], tip)[merge]:
            raise UsageError(
                tr("{target} no longer holds {merge}", target=takeover.target, merge=merge[:7]),
                tr(
                    "there is nothing to revert; `{command}` reopens it",
                    command=takeover_command("abandon", lane.topic),
                ),
            )
        before = tree
        tree, conflicts = merging.carry(git, merge, f"{merge}^1", tree, config.dir)
        tree, conflicts = _in_shared_files(takeover, merge, before, Merged(tree, conflicts))
        if conflicts:
            message = tr("later commits changed {conflicts}, so the revert conflicts", conflicts=listed(conflicts))
            raise HandoffError(
                message, tr("undo those first, or revert by hand: git revert -m 1 {merge}", merge=merge[:12])
            )
    reverts = "\n".join(f"This reverts {merge}." for merge in merges)
    subject = subjects.subject(takeover.ws.style, f"Revert {lane.topic}")
    message = f"{subject}\n\n{reverts}\n\nUndoes: {lane.topic}\n"
    revert = merging.commit_tree(git, tree, [tip], message)
    if broken := e.failure(clean.run(takeover, revert, [config.checks.test, config.checks.e2e])):
        message = tr("without {topic}, {verdict}, so nothing was undone", topic=lane.topic, verdict=broken.verdict)
        raise HandoffError(message, tr("read {output}; something may have come to rely on it", output=broken.output))
    takeover.record(e.Undoing(revert, lane=lane.number))
    return target.advance(takeover.ws.worktrees, takeover.target, tip, revert)


def _in_shared_files(takeover: Takeover, merge: str, before: str, reverted: Merged) -> Merged:
    """Later landings have their changelog lines and their dependencies right beside this one's."""
    git, regenerate = takeover.git, takeover.config.merge.regenerate
    for path in shared_files.changelogs(takeover.config, reverted.conflicts):
        texts = (repository.text_of(git, tree, path) for tree in (before, f"{merge}^1", merge))
        reverted = merging.resolved(git, reverted, path, changelogs.without(*texts))
    if reverted.conflicts and all(path in regenerate for path in reverted.conflicts):
        start = merging.scratch_commit(git, before, merge)
        if tree := shared_files.regenerate(takeover, None, reverted.tree, start, reverted.conflicts):
            return Merged(tree, [])
    return reverted
