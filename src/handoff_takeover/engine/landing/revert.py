"""Taking a landing back: a revert goes through the gate, and the topic opens again."""

from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import gate
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.journal.state import State
from handoff_takeover.engine.landed_todos import UNDO_TRAILER
from handoff_takeover.engine.landing import local, log_commit, log_files, log_folders
from handoff_takeover.engine.landing.log_commit import LogCommit
from handoff_takeover.engine.lanes import shared_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import changelogs, merging, repository
from handoff_takeover.git.merging import Merged
from handoff_takeover.language import tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import listed, takeover_command


def reopen(takeover: Takeover, lane: Lane) -> None:
    """Finish an undo, if its revert has landed."""
    ws = takeover.ws
    if ws.standing.held(takeover.target, [lane.revert]):
        reopen_log(ws, landings(ws.state, lane), lane.revert[:12], tr("its commit has not passed the gate"))
    else:
        takeover.record(e.Undoing("", lane=lane.number), e.Written(lane.topic))


def reopen_log(ws: Workspace, lanes: list[Lane], entry_id: str, why_uncommitted: str) -> None:
    """The work of these lanes of one handoff is not on the target. Its folder leaves `done/`, and their todos open.

    Only a candidate can commit that. `why_uncommitted` is for the case that none has tried.
    """
    lane, target_name = lanes[0], lanes[0].began.target
    with ws.folder.lock():
        writing = ws.state.writing.get(lane.topic)
        if not writing:
            writing = _reopening(ws, lanes, entry_id)
            writing.private = log_files.sort(ws, [writing])[0].private
            writing.uncommitted = why_uncommitted if writing.entry else ""
        if writing.commit and ws.standing.held(target_name, [writing.commit]):
            log_folders.stage(ws, [writing], ws.standing.tip(target_name))
        elif writing.source != writing.place:
            log_folders.stage(ws, [writing], "HEAD")  # on another branch, its move to done/ may still be staged
        log_folders.append(ws, writing)
        log_folders.move(ws, writing)
        commit = writing.commit
        if not ws.folder.has_log(writing.place):  # after a kill and a reset, only git knows where it is
            commit = commit or repository.last_to_change(ws.git, writing.place)
    events: list[e.Event] = [e.Undone(commit, lane=each.number) for each in lanes]
    if writing.uncommitted:
        message = tr("the reopened log is uncommitted: {why}", why=writing.uncommitted)
        events.append(e.Noted(message, tr("commit it yourself"), lane=lane.number))
    ws.journal.record(*events, e.Written(lane.topic))


def _reopening(ws: Workspace, lanes: list[Lane], entry_id: str) -> e.Writing:
    lane = lanes[0]
    closed, place = f"{ws.config.dir}/{DONE}/{lane.closed_as}", f"{ws.config.dir}/{lane.topic}"
    is_closed = lane.closed_as and ws.folder.has_log(closed) and not ws.folder.has_log(place)
    source = closed if is_closed else place
    writing = e.Writing(lane.topic, source, place, entry_id=entry_id, replaces=list({source, place}))
    log = ws.folder.at(source)
    # A reset may have taken the results out of the log.
    if entry_id not in log.entry_ids and any(each.results_id in log.entry_ids for each in lanes):
        done = {todo.id for each in lanes for todo in each.claimed if todo.id in each.done or each.live}
        todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in done]
        facts = [("commit", entries.spans([entry_id[:12]]))]
        writing.entry = entries.render(
            "undo", ws.config.language, attributes={"id": entry_id}, facts=facts, todos=todos
        )
    return writing


def landings(state: State, latest: Lane) -> list[Lane]:
    """Every landing of this handoff, newest first."""
    lanes = reversed(state.lanes.values())
    return [
        lane
        for lane in lanes
        if (lane.topic, lane.closed_as) == (latest.topic, latest.closed_as) and lane.phase in LANDED
    ]


def land(takeover: Takeover, lane: Lane) -> bool:
    """False if the target has moved during the gate."""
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
    message = f"{subject}\n\n{reverts}\n\n{UNDO_TRAILER}: {lane.topic}\n"
    revert = merging.commit_tree(git, tree, [tip], message)
    logs = _gated(takeover, lane, revert)
    takeover.record(e.Undoing(revert, lane=lane.number), *logs.writings)
    try:
        moved = log_folders.advance_target(takeover.ws, takeover.target, tip, logs.commit, logs.writings)
    finally:
        reopen(takeover, lane)
    if moved:
        local.run_post_merge_hook(takeover)
    return moved


def _gated(takeover: Takeover, lane: Lane, revert: str) -> LogCommit:
    """The revert with the reopened log, or without it if only that passes."""
    writing = _reopening(takeover.ws, landings(takeover.state, lane), revert[:12])
    logs = log_commit.build(takeover, revert, [writing], f"Reopen {lane.topic}")
    broken = gate.run(takeover, logs.commit).failure
    if broken and logs.commit != revert:
        logs = logs.red(broken)
        broken = gate.run(takeover, revert).failure
    if broken:
        message = tr("without {topic}, {verdict}, so nothing was undone", topic=lane.topic, verdict=broken.verdict)
        raise HandoffError(message, tr("read {output}; something may have come to rely on it", output=broken.output))
    return logs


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
