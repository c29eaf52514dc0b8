"""Taking a landing back: a revert goes through the gate, and the topic opens again.

A revert that conflicts becomes a todo in the topic's own log. Its lane is built, reviewed and gated like any other,
and starts from that revert: see `lanes/earlier_work.py`.
"""

from handoff_takeover.core.checks import gate
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.landing import commit_message, local, log_commit, log_files, log_folders, log_updates
from handoff_takeover.core.landing.log_commit import LogCommit
from handoff_takeover.core.lanes import reverting
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.target import undo_entry
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_outside
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import REVERTING, Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase


def land(takeover: Takeover, lane: Lane) -> bool:
    """Or leave it to a builder. False if the target has moved during the gate."""
    tip = takeover.tip()
    lanes = reverting.landings(takeover.state, lane)
    reverted = reverting.without(takeover, lanes, tip)
    if reverted.conflicts:
        _leave_to_a_builder(takeover, lanes)
        return True
    revert = merging.commit_tree(takeover.git, reverted.tree, [tip], commit_message.for_revert(takeover.ws, lanes))
    logs = _gated(takeover, lane, revert)
    takeover.record(e.Undoing(revert, lane=lane.number), *logs.updates)
    try:
        has_moved = log_folders.advance_target(takeover.ws, takeover.target, tip, logs.commit, logs.updates)
    finally:
        reopen(takeover, lane)
    if has_moved:
        local.run_post_merge_hook(takeover)
    return has_moved


def reopen(takeover: Takeover, lane: Lane) -> None:
    """Finish an undo, if its revert has landed."""
    ws = takeover.ws
    revert = lane.landing.revert
    if ws.landings.among(takeover.target, [revert]):
        reopen_log(ws, reverting.landings(ws.state, lane), revert[:12], phrase("its commit has not passed the gate"))
    else:
        takeover.record(e.Undoing("", lane=lane.number), e.LogUpdateEnded(lane.topic))


def reopen_log(ws: Workspace, lanes: list[Lane], entry_id: str, why_uncommitted: Words) -> None:
    """The work of these lanes of one handoff is not on the target. Its folder leaves `done/`, and their todos open.

    Only a candidate can commit that. `why_uncommitted` is for the case that none has tried.
    """
    latest = lanes[0]
    with ws.handoffs.lock():
        update = ws.state.log_updates.get(latest.topic)
        if not update:
            update = _plan_reopening(ws, lanes, entry_id)
            update.private = log_files.classify(ws, [update])[0].private
            update.uncommitted = why_uncommitted if update.entry else ""
        commit = _reopen_on_disk(ws, update, latest.began.target)
    events: list[e.Event] = [e.Undone(commit, lane=lane.number) for lane in lanes]
    later = ws.state.latest[latest.topic]
    if later.was_given_up_by_us and latest.landing.revert:  # it is the latest lane that holds a topic until `retry`
        events += [e.Undoing(latest.landing.revert, lane=later.number), e.Undone(commit, lane=later.number)]
    if update.uncommitted:
        message = phrase("the reopened log is uncommitted: {why}", why=update.uncommitted)
        events.append(e.Noted(Notice(message, phrase("commit it yourself")), lane=latest.number))
    ws.journal.record(*events, e.LogUpdateEnded(latest.topic))


def _leave_to_a_builder(takeover: Takeover, lanes: list[Lane]) -> None:
    """The folder leaves `done/` on disk, with the new todo. The target learns of both when the revert lands."""
    ws = takeover.ws
    topic = lanes[0].topic
    with ws.handoffs.lock():
        update = _plan_move(ws, lanes[0])
        log = ws.handoffs.at(update.source)
        todo = _todo_to_undo(ws, log, lanes)
        update.entry_id = f"{lanes[0].results_id}-{todo.id}"
        update.entry = entries.render(REVERTING, ws.config.language, attributes={"id": update.entry_id}, todos=[todo])
        update.private = log_files.classify(ws, [update])[0].private
        closed_as = lanes[0].landing.closed_as
        of_handoff = [lane for lane in ws.state.of_topic[topic] if lane.landing.closed_as == closed_as]
        events: list[e.Event] = [e.Reopened(lane=lane.number) for lane in of_handoff]
        latest = ws.state.latest[topic]
        if latest.awaits_retry:  # it would hold the topic
            events.append(e.Retried(lane=latest.number))
        if update.is_move:
            log_folders.stage(ws, [update], "HEAD")
        takeover.record(*events, update)
        log_updates.finish(ws, takeover.target, [topic])


def _todo_to_undo(ws: Workspace, log: Log, lanes: list[Lane]) -> Line:
    todos = listed(sorted({todo for lane in lanes for todo in lane.landing.done}), 20)
    text = entries.inert(phrase("Take back the work of {todos}, and keep all later work", todos=todos))
    changed = paths_outside([path for lane in lanes for path in lane.changed_paths], ws.config.dir)
    accept = entries.inert(phrase("nothing of that work is left, and all that has landed since still works"))
    return Line(
        log.next_id("T"), text, " ", [("files", entries.spans(list(dict.fromkeys(changed)))), ("accept", accept)]
    )


def _reopen_on_disk(ws: Workspace, update: e.LogUpdate, branch: str) -> str:
    """Returns the commit that holds the reopened log, if one does."""
    if update.commit and ws.landings.among(branch, [update.commit]):
        log_folders.stage(ws, [update], ws.target.tip(branch))
    elif update.is_move:
        log_folders.stage(ws, [update], "HEAD")  # on another branch, its move to done/ may still be staged
    log_folders.append(ws, update)
    log_folders.move(ws, update)
    if update.commit or ws.handoffs.has_log(update.place):
        return update.commit
    return repository.last_to_change(ws.git, update.place)  # after a kill and a reset, only git knows where it is


def _plan_move(ws: Workspace, lane: Lane) -> e.LogUpdate:
    """Out of `done/`, if the folder is there."""
    topic = lane.topic
    closed_as = lane.landing.closed_as or lane.landing.was_closed_as
    in_done = ws.handoffs.place_of(topic, closed_as)
    source = place = ws.handoffs.place_of(topic)
    if closed_as and ws.handoffs.has_log(in_done) and not ws.handoffs.has_log(place):
        source = in_done
    return e.LogUpdate(topic, source, place, replaces=list({source, place}))


def _plan_reopening(ws: Workspace, lanes: list[Lane], entry_id: str) -> e.LogUpdate:
    update = _plan_move(ws, lanes[0])
    update.entry_id = entry_id
    log = ws.handoffs.at(update.source)
    has_results = any(lane.results_id in log.entry_ids for lane in lanes)  # a reset may have taken them out
    if has_results and entry_id not in log.entry_ids:
        update.entry = undo_entry.render(ws.config, log, lanes, entry_id)
    return update


def _gated(takeover: Takeover, lane: Lane, revert: str) -> LogCommit:
    """The revert with the reopened log, or without it if only that passes."""
    update = _plan_reopening(takeover.ws, reverting.landings(takeover.state, lane), revert[:12])
    logs = log_commit.build(takeover, revert, [update], f"Reopen {lane.topic}")
    broken = gate.run(takeover, logs.commit).failure
    if broken and logs.commit != revert:
        logs = logs.left_out_as_red(broken)
        broken = gate.run(takeover, revert).failure
    if broken:
        message = phrase("without {topic}, {verdict}, so nothing was undone", topic=lane.topic, verdict=broken.verdict)
        hint = phrase("read {output}; something may have come to rely on it", output=broken.output)
        raise HandoffError(message, hint)
    return logs
