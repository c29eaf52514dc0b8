"""Taking a landing back: a revert goes through the gate, and the topic opens again."""

from handoff_takeover.config import Config
from handoff_takeover.core.checks import gate
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.landing import local, log_commit, log_files, log_folders
from handoff_takeover.core.landing.log_commit import LogCommit
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.target import trailers
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import additions, changelogs, merging, repository
from handoff_takeover.git.merging import Merged
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.suites import test_files
from handoff_takeover.text import takeover_command


def landings(state: State, latest: Lane) -> list[Lane]:
    """Every landing of this handoff, newest first."""
    lanes = reversed(state.of_topic[latest.topic])
    return [lane for lane in lanes if lane.phase in LANDED and lane.landing.closed_as == latest.landing.closed_as]


def land(takeover: Takeover, lane: Lane) -> bool:
    """False if the target has moved during the gate."""
    tip = takeover.tip()
    revert = _commit_revert(takeover, lane, tip)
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
        reopen_log(ws, landings(ws.state, lane), revert[:12], phrase("its commit has not passed the gate"))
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
    if update.uncommitted:
        message = phrase("the reopened log is uncommitted: {why}", why=update.uncommitted)
        events.append(e.Noted(Notice(message, phrase("commit it yourself")), lane=latest.number))
    ws.journal.record(*events, e.LogUpdateEnded(latest.topic))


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


def _plan_reopening(ws: Workspace, lanes: list[Lane], entry_id: str) -> e.LogUpdate:
    topic = lanes[0].topic
    closed_as = lanes[0].landing.closed_as
    in_done = ws.handoffs.place_of(topic, closed_as)
    source = place = ws.handoffs.place_of(topic)
    if closed_as and ws.handoffs.has_log(in_done) and not ws.handoffs.has_log(place):
        source = in_done
    update = e.LogUpdate(topic, source, place, entry_id=entry_id, replaces=list({source, place}))
    log = ws.handoffs.at(source)
    has_results = any(lane.results_id in log.entry_ids for lane in lanes)  # a reset may have taken them out
    if has_results and entry_id not in log.entry_ids:
        update.entry = _undo_entry(ws.config, log, lanes, entry_id)
    return update


def _undo_entry(config: Config, log: Log, lanes: list[Lane], entry_id: str) -> str:
    ticked: set[str] = set()
    for lane in lanes:
        # A kill may have come after a live lane's results were written, and before the journal heard of them.
        ticked |= lane.work.claimed_ids if lane.live else lane.work.claimed_ids.intersection(lane.landing.done)
    todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in ticked]
    facts = [("commit", entries.spans([entry_id[:12]]))]
    return entries.render("undo", config.language, attributes={"id": entry_id}, facts=facts, todos=todos)


def _commit_revert(takeover: Takeover, lane: Lane, tip: str) -> str:
    """One commit on `tip` that takes back every landing of the handoff."""
    merges = [each.landing.merge for each in landings(takeover.state, lane)]
    tree = f"{tip}^{{tree}}"
    for merge in merges:
        _require_on_target(takeover, lane, merge, tip)
        _require_last_in_its_sequences(takeover, merge, tree, tip)
        tree = _without_merge(takeover, tree, merge)
    subject = takeover.ws.subjects.line(f"Revert {lane.topic}")
    body = "\n".join(f"This reverts {merge}." for merge in merges)
    return merging.commit_tree(takeover.git, tree, [tip], f"{subject}\n\n{body}\n\n{trailers.for_undo(lane.topic)}\n")


def _require_on_target(takeover: Takeover, lane: Lane, merge: str, tip: str) -> None:
    if not repository.commit(takeover.git, merge):
        message = phrase("this clone no longer has the commit {merge}", merge=merge[:7])
        raise UsageError(message, phrase("revert its changes by hand"))
    if not takeover.ws.landings.find(takeover.target, [merge], tip)[merge]:
        message = phrase("{target} no longer holds {merge}", target=takeover.target, merge=merge[:7])
        abandon = takeover_command("abandon", lane.topic)
        raise UsageError(message, phrase("there is nothing to revert; `{command}` reopens it", command=abandon))


def _require_last_in_its_sequences(takeover: Takeover, merge: str, tree: str, tip: str) -> None:
    """A later migration would lose its parent, and few tests would notice. A gap among ADRs does no harm."""
    for folder, names in takeover.ws.sequences.overtaken(tip, (f"{merge}^1", merge), (merge, tree)).items():
        if later := [name for name in names if not test_files.is_prose(name)]:
            message = phrase("later work has put {names} after its own in {folder}", names=listed(later), folder=folder)
            hint = phrase("undo those first, or revert by hand: git revert -m 1 {merge}", merge=merge[:12])
            raise HandoffError(message, hint)


def _without_merge(takeover: Takeover, tree: str, merge: str) -> str:
    reverted = merging.apply_diff(takeover.git, merge, f"{merge}^1", tree, takeover.config.dir)
    reverted = _resolve_shared_files(takeover, merge, tree, reverted)
    if reverted.conflicts:
        conflicts = listed(reverted.conflicts)
        message = phrase("later commits changed {conflicts}, so the revert conflicts", conflicts=conflicts)
        hint = phrase("undo those first, or revert by hand: git revert -m 1 {merge}", merge=merge[:12])
        raise HandoffError(message, hint)
    return reverted.tree


def _resolve_shared_files(takeover: Takeover, merge: str, before: str, reverted: Merged) -> Merged:
    """Later landings have their changelog lines, their tests and their dependencies right beside this one's."""
    git = takeover.git
    for path in shared_files.changelogs(takeover.config, reverted.conflicts):
        texts = [repository.text_of(git, tree, path) for tree in (before, f"{merge}^1", merge)]
        reverted = merging.resolve_file(git, reverted, path, changelogs.without(*texts))
    for path in shared_files.may_be_joined(takeover.config, reverted.conflicts):
        texts = [repository.text_of(git, tree, path) for tree in (before, f"{merge}^1", merge)]
        if all(texts) and merging.has_markers(git, reverted, path):
            reverted = merging.resolve_file(git, reverted, path, additions.without(path, *texts))
    if shared_files.are_lock_files(takeover.config, reverted.conflicts):
        start = merging.scratch_commit(git, before, merge)
        if tree := shared_files.regenerate(takeover, None, reverted.tree, start, reverted.conflicts):
            return Merged(tree, [])
    return reverted


def _gated(takeover: Takeover, lane: Lane, revert: str) -> LogCommit:
    """The revert with the reopened log, or without it if only that passes."""
    update = _plan_reopening(takeover.ws, landings(takeover.state, lane), revert[:12])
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
