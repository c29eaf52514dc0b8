"""A `LogUpdate` from start to end: an entry for a topic's log, and perhaps a move of its folder to `done/`.

1. `plan` says what it is to be.
2. `log_commit` puts it into a candidate, without touching the disk.
3. It is journaled, and the target moves.
4. `finish` makes the same change on disk. After a kill, this is repeated.
"""

import os
from itertools import count

from msgspec.structs import replace

from handoff_takeover.core import findings
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.landing import announcing, log_folders
from handoff_takeover.core.target import results_entry
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.logs import results
from handoff_takeover.logs.folder import Folder
from handoff_takeover.logs.model import DONE, Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, concat, listed, phrase


def plan(ws: Workspace, log: Log, entry: str, *, is_finished: bool, tip: str, others: list[e.LogUpdate]) -> e.LogUpdate:
    """What is to become of an open log. `others` are the updates that go into the same commit."""
    source = os.path.dirname(log.path)
    update = e.LogUpdate(log.topic, source, source, _with_missing_entries(ws, log, entry), replaces=[source])
    if update.entry:
        update.entry_id = results.last_id(update.entry)
    own_results = {each.id for each in results.every(log.text)}
    taken = {os.path.basename(other.place) for other in others if other.is_move}
    for namesake in ws.target_logs.namesakes(tip, log.topic):
        if not ws.target_logs.is_done(namesake):
            if ws.target_logs.is_behind(tip, log, namesake):
                update.uncommitted = phrase("the target has entries in {path} that your copy lacks", path=log.path)
        elif own_results & namesake.entry_ids:  # it is this very handoff, which was reopened on disk
            update.replaces.append(os.path.dirname(namesake.path))
        else:
            taken.add(namesake.topic)
    if is_finished:
        update.place = _place_in_done(ws, log.topic, source, taken)
    return update


def name_in_done(update: e.LogUpdate) -> str:
    """Empty if the topic stays open."""
    above, name = os.path.split(update.place)
    return name if os.path.basename(above) == DONE else ""


def finish(ws: Workspace, branch: str, topics: list[str]) -> None:
    """Carry out each topic's update, or give it up if the target lacks its commit. The caller has locked the logs."""
    updates = [ws.state.log_updates[topic] for topic in topics if topic in ws.state.log_updates]
    on_target = ws.landings.among(branch, _commits_of(updates))
    due = []
    for update in updates:
        if not update.after or update.after in on_target or log_folders.has_begun(ws, update):
            due.append(update)
        else:
            ws.journal.record(e.LogUpdateEnded(update.topic))
    _announce_landings(ws, due)  # first: a kill may then repeat a message, but cannot lose one
    why_uncommitted = _stage(ws, branch, due, on_target)
    events: list[e.Event] = []
    try:
        for update in due:
            events += _carry_out(ws, update, why_uncommitted)
    finally:
        ws.journal.record(*events)


def log_results(ws: Workspace, lane: Lane) -> None:
    """For a landing whose candidate had no part in the log: a pull request that could not carry it, for one."""
    handoffs = ws.handoffs
    with handoffs.lock():
        if not handoffs.get(lane.topic) and lane.topic in handoffs.logs().done:  # a person has moved it meanwhile
            ws.journal.record(e.Logged([], lane=lane.number))
            return
        log = handoffs.require(lane.topic)
        if lane.results_id not in log.entry_ids:
            announcing.announce(ws, lane)
            folder = os.path.dirname(log.path)
            update = e.LogUpdate(lane.topic, folder, folder, after=lane.landing.merge)
            log_folders.write_findings(ws, replace(update, findings=findings.names(ws, lane), work=lane.head))
            handoffs.append(log, results_entry.after_landing(ws.config, lane, log))
    ws.journal.record(e.Logged([todo.id for todo in results_entry.ticked(lane, log)], lane=lane.number))


def _with_missing_entries(ws: Workspace, log: Log, entry: str) -> str:
    """The planner may have given `log` results that the target has and the file lacks. They are written first."""
    on_disk = ws.handoffs.require(log.topic)
    missing = log.text[len(on_disk.text) :].strip("\n")
    if not missing or log.entry_ids <= on_disk.entry_ids:
        return entry
    return f"{missing}\n\n{entry}" if entry else f"{missing}\n"


def _place_in_done(ws: Workspace, topic: str, source: str, taken: set[str]) -> str:
    name = topic
    numbers = count(2)
    while name in taken or not log_folders.has_room(ws.root, source, ws.handoffs.place_of(topic, name)):
        name = f"{topic}-{next(numbers)}"
    return ws.handoffs.place_of(topic, name)


def _commits_of(updates: list[e.LogUpdate]) -> list[str]:
    return [commit for update in updates for commit in (update.after, update.commit) if commit]


def _announce_landings(ws: Workspace, updates: list[e.LogUpdate]) -> None:
    for update in updates:
        if lane := _landed_lane(ws.state, update):
            announcing.announce(ws, lane)


def _stage(ws: Workspace, branch: str, updates: list[e.LogUpdate], on_target: set[str]) -> Words:
    """Stage the updates that the target has. Returns why they show as uncommitted all the same, if they do."""
    committed = [update for update in updates if update.commit in on_target]
    if not committed:
        return ""
    log_folders.stage(ws, committed, ws.target.tip(branch))
    if repository.current_branch(ws.git) == branch:
        return ""
    return phrase("this checkout is not on {branch}, which has them", branch=branch)


def _carry_out(ws: Workspace, update: e.LogUpdate, why_uncommitted: Words) -> list[e.Event]:
    log_folders.append(ws, update)
    name = name_in_done(update)
    if name and _has_gained_work(ws.handoffs, update):
        name = ""
    else:
        log_folders.move(ws, update)
    lane = _landed_lane(ws.state, update)
    events: list[e.Event] = []
    if lane:
        events.append(e.Logged(update.done, lane=lane.number))
    if update.unfit and not update.uncommitted:
        events.append(e.Noted(_about_unfit_files(update), lane=lane.number if lane else None))
    closed = e.Closed(update.uncommitted or why_uncommitted, update.commit, folder=update.place, output=update.output)
    events += [e.Closing({update.topic: name}), closed, e.LogUpdateEnded(update.topic)]
    if lane and lane.is_undo:
        for number in (*lane.opened.undoes, lane.number):
            events += [e.Undoing(lane.landing.merge, lane=number), e.Undone(update.commit, lane=number)]
    return events


def _about_unfit_files(update: e.LogUpdate) -> Notice:
    paths = [concat(f"{update.place}/{name}", phrase(" ({note})", note=why)) for name, why in update.unfit.items()]
    message = phrase("not committed with its log: {paths}", paths=listed(paths))
    return Notice(message, phrase("it is still on your disk; have git ignore it, or commit it yourself"))


def _landed_lane(state: State, update: e.LogUpdate) -> Lane | None:
    lane = state.latest.get(update.topic)
    return lane if lane and lane.phase == "landed" else None


def _has_gained_work(handoffs: Folder, update: e.LogUpdate) -> bool:
    """Between a kill and this run, the person may have added to the log."""
    return update.is_move and any(todo.state == "open" for todo in handoffs.at(update.source).todos)
