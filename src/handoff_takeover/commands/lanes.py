"""`takeover retry`, `abandon` and `undo`: give a lane fresh attempts, give it up, or take its landing back."""

from contextlib import suppress

from handoff_takeover.commands import lookup
from handoff_takeover.core import caller, consent
from handoff_takeover.core.jobs import survivors
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import ABANDONABLE, STOPPED, UNLANDED
from handoff_takeover.core.landing import log_updates, revert
from handoff_takeover.core.lanes import cleanup, reverting
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import LockedError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.github import claims
from handoff_takeover.logs import entries
from handoff_takeover.logs.model import DONE, REVERTING
from handoff_takeover.phrases import Phrase, phrase, term
from handoff_takeover.report.warnings import lost_logs
from handoff_takeover.text import takeover_command
from handoff_takeover.wiring import hold


def retry(ws: Workspace, topic: str) -> Lane:
    lane = lookup.lane(ws, topic)
    _require_log(ws, lane)
    if _reopen_missing(ws, lane) and lane.phase not in STOPPED:
        return lane
    with ws.journal.transaction():
        _require_retriable(lane)
        ws.journal.record(e.Retried(lane=lane.number))
    return lane


def _require_log(ws: Workspace, lane: Lane) -> None:
    for lost in lost_logs(ws, ws.planner.plan()):
        if lost.topic == lane.topic:
            message = phrase("{topic} cannot be built: {message}", topic=lane.topic, message=lost.message)
            raise UsageError(message, lost.hint)


def _require_retriable(lane: Lane) -> None:
    awaits_person = lane.worker.job and lane.worker.job.awaits_person
    if lane.phase not in STOPPED and not awaits_person:
        message = phrase(
            "{topic} is {state}; only a failed, abandoned or undone lane can be retried",
            topic=lane.topic,
            state=term(lane.state),
        )
        if lane.phase == "finished":
            raise UsageError(message, _how_to_take_back(lane))
        raise UsageError(message, phrase("`takeover run` carries on with it"))
    if lane.landing.closed_as:
        hint = phrase("its old work is on {branch}; write a new handoff", branch=lane.branch)
        raise UsageError(phrase("{topic} is in {done}/", topic=lane.topic, done=DONE), hint)


def abandon(ws: Workspace, topic: str) -> Lane:
    lane = lookup.lane(ws, topic)
    _reopen_missing(ws, lane)
    if lane.phase == "undone" and not ws.landings.of_lane(lane):
        _take_back_retry(ws, lane)
    else:
        _give_up(ws, lane)
    with suppress(LockedError), hold(ws, lane.began.target):  # a live run does the rest itself
        if lane.worker.call:
            survivors.end(ws, lane.worker.call)
        if not lane.cleaned or lane.cleaned.kept:
            cleanup.clean(ws, lane)
        cleanup.end(ws)
        if lane.awaits_release:
            claims.release_claim(ws, lane)
    return lane


def _take_back_retry(ws: Workspace, lane: Lane) -> None:
    """Its topic is held again. An undone lane that was not retried holds it already."""
    with ws.journal.transaction():
        if lane.frees_its_topic:
            commit_with_log, _ = ws.state.committed_logs.get(lane.topic, ("", ""))
            ws.journal.record(e.Undone(commit_with_log, lane=lane.number))


def _give_up(ws: Workspace, lane: Lane) -> None:
    with ws.journal.transaction():
        if lane.phase not in ABANDONABLE:
            message = phrase("{topic} is {state}", topic=lane.topic, state=term(lane.state))
            raise UsageError(message, _how_to_take_back(lane))
        ws.journal.record(e.Abandoned(lane=lane.number))


def _how_to_take_back(lane: Lane) -> Phrase:
    return phrase("take it back with `{command}`", command=takeover_command("undo", lane.topic))


def _reopen_missing(ws: Workspace, lane: Lane) -> bool:
    """Accept that landings of this handoff were taken off the target. Returns whether there were any."""
    if lane.phase == "landed":  # a kill may have come while its log was being moved
        with ws.handoffs.lock():
            ws.journal.refresh()
            log_updates.finish(ws, lane.began.target, [lane.topic])
    landings = reverting.landings(ws.state, lane)
    on_target = ws.landings.of_lanes(landings)
    missing = [each for each in landings if not on_target[each.number]]
    if not missing and _is_undone_but_in_done(ws, lane):
        missing = [lane]
    if not missing:
        return False
    for each in missing:
        if not repository.tip(ws.git, each.branch):
            ws.git.attempt("branch", "--no-track", each.branch, each.head)  # or git would prune that work in time
    revert.reopen_log(ws, missing, f"{missing[0].results_id}-missing", phrase("no gate has tested it yet"))
    return True


def _is_undone_but_in_done(ws: Workspace, lane: Lane) -> bool:
    """Whether the user has put its closed log back, as `git restore` does, and not its work."""
    logs = ws.handoffs.logs()
    if lane.phase != "undone" or lane.topic in logs.open or ws.landings.of_lane(lane):
        return False
    log = logs.done.get(lane.landing.was_closed_as)
    return bool(log and lane.results_id in log.entry_ids)


def undo(ws: Workspace, topic: str, ask: consent.Asker, *, yes: bool) -> Lane:
    """Unless the lane is then undone and is no builder's, the revert has conflicts, and a run must carry it on."""
    caller.require_person(ws, "takeover undo")
    lane = lookup.lane(ws, topic)
    _refuse_pull_requests(ws, lane)
    _finish_reopening(ws, lane)
    log = ws.handoffs.get(lane.topic)
    if (log and log.undo) or (lane.is_undo and (lane.live or lane.awaits_cleaning)):
        return lane
    if lane.phase == "abandoned":  # an earlier lane of the topic may have landed
        lane = next(iter(reverting.landings(ws.state, lane)), lane)
    elif lane.is_undo:
        lane = ws.state.lanes[lane.opened.undoes[0]]
    with hold(ws, lane.began.target) as takeover:
        try:
            if not _resume_undo(takeover, lane):
                _require_undoable(ws, lane)
                consent.require(ws, consent.in_config(ws.config, {}), [], ask, yes=yes)
                while not revert.land(takeover, lane):
                    continue  # the target moved during the gate
        finally:
            cleanup.end(ws)
    return lane


def _finish_reopening(ws: Workspace, lane: Lane) -> None:
    """A kill may have come while its folder was leaving `done/` for a builder."""
    with ws.handoffs.lock():
        update = ws.journal.refresh().log_updates.get(lane.topic)
        if update and entries.is_of_kind(update.entry, REVERTING):
            log_updates.finish(ws, lane.began.target, [lane.topic])


def _refuse_pull_requests(ws: Workspace, lane: Lane) -> None:
    if lane.pull.submitted and lane.phase != "abandoned":
        if lane.landing.merge:
            hint = phrase("revert {url} on the host", url=lane.pull.url)
        else:
            hint = phrase("close {url} on the host", url=lane.pull.url)
        raise UsageError(phrase("{topic} goes by pull request, and we never move its target", topic=lane.topic), hint)
    if ws.target.remote:
        message = phrase("work lands by pull request, and your own branches never move")
        raise UsageError(message, phrase("revert it with git yourself"))


def _resume_undo(takeover: Takeover, lane: Lane) -> bool:
    """Clear up after an undo that was killed, or whose revert was reset away. Returns whether the undo is complete."""
    if lane.phase == "undone" and takeover.ws.landings.of_lanes([lane]).get(lane.number):
        takeover.record(e.Undoing("", lane=lane.number))
    if lane.phase != "undoing":
        return False
    revert.reopen(takeover, lane)
    return bool(lane.landing.revert)  # it had landed before the kill


def _require_undoable(ws: Workspace, lane: Lane) -> None:
    _require_finished(lane)
    if not ws.landings.of_lanes([lane])[lane.number]:
        command = takeover_command("retry", lane.topic)
        hint = phrase("there is nothing to revert; `{command}` builds it again", command=command)
        raise UsageError(phrase("{topic} is no longer on {target}", topic=lane.topic, target=lane.began.target), hint)
    _require_room_to_reopen(ws, lane)
    _refuse_landed_dependents(ws, lane)


def _require_finished(lane: Lane) -> None:
    if lane.phase == "finished":
        return
    if lane.phase in (*UNLANDED, "failed"):
        hint = phrase("give it up with `{command}`", command=takeover_command("abandon", lane.topic))
    else:
        hint = phrase("`takeover status` shows what is next for it")
    state = term(lane.state)
    message = phrase("{topic} is {state}, so there is no finished landing to undo", topic=lane.topic, state=state)
    raise UsageError(message, hint)


def _require_room_to_reopen(ws: Workspace, lane: Lane) -> None:
    logs = ws.handoffs.logs()
    closed_as = lane.landing.closed_as
    if closed_as and (lane.topic in logs.open or closed_as not in logs.done):
        message = phrase(
            "{done}/{closed_as} is gone, or a new {topic} is in its way",
            done=DONE,
            closed_as=closed_as,
            topic=lane.topic,
        )
        raise UsageError(message, phrase("move the folders back"))


def _refuse_landed_dependents(ws: Workspace, lane: Lane) -> None:
    logs = ws.handoffs.logs()
    on_target = ws.landings.of_lanes(ws.journal.lanes())
    for other in ws.journal.lanes():
        log = logs.done.get(other.landing.closed_as) or logs.open.get(other.topic)
        if on_target.get(other.number) and log and lane.topic in log.depends_on:
            message = phrase("{topic} depends on {needed}, and has landed", topic=other.topic, needed=lane.topic)
            hint = phrase("undo that first: {command}", command=takeover_command("undo", other.topic))
            raise UsageError(message, hint)
