"""`takeover retry`, `abandon` and `undo`: give a lane fresh attempts, give it up, or take its landing back."""

from contextlib import suppress

from handoff_takeover.commands import lookup
from handoff_takeover.core import caller, consent
from handoff_takeover.core.jobs import survivors
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import ABANDONABLE, STOPPED, UNLANDED
from handoff_takeover.core.landing import log_updates, revert
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import LockedError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.github import claims
from handoff_takeover.logs.model import DONE
from handoff_takeover.phrases import phrase, term
from handoff_takeover.report.warnings import lost_logs
from handoff_takeover.text import takeover_command
from handoff_takeover.wiring import hold


def retry(ws: Workspace, topic: str) -> Lane:
    lane = lookup.lane(ws, topic)
    if lost := next((problem for problem in lost_logs(ws, ws.planner.plan()) if problem.topic == lane.topic), None):
        raise UsageError(
            phrase("{topic} cannot be built: {message}", topic=lane.topic, message=lost.message), lost.hint
        )
    if _reopen_missing(ws, lane) and lane.phase not in STOPPED:
        return lane
    with ws.journal.transaction():
        if lane.phase not in STOPPED and not (lane.worker.job and lane.worker.job.awaits_person):
            message = phrase(
                "{topic} is {state}; only a failed, abandoned or undone lane can be retried",
                topic=lane.topic,
                state=term(lane.state),
            )
            raise UsageError(message, phrase("`takeover run` carries on with it"))
        if lane.landing.closed_as:
            raise UsageError(
                phrase("{topic} is in {done}/", topic=lane.topic, done=DONE),
                phrase("its old work is on {branch}; write a new handoff", branch=lane.branch),
            )
        ws.journal.record(e.Retried(lane=lane.number))
    return lane


def abandon(ws: Workspace, topic: str) -> Lane:
    lane = lookup.lane(ws, topic)
    if not (_reopen_missing(ws, lane) and lane.phase == "undone"):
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


def _give_up(ws: Workspace, lane: Lane) -> None:
    with ws.journal.transaction():
        if lane.phase not in ABANDONABLE:
            raise UsageError(
                phrase("{topic} is {state}", topic=lane.topic, state=term(lane.state)),
                phrase("take it back with `{command}`", command=takeover_command("undo", lane.topic)),
            )
        ws.journal.record(e.Abandoned(lane=lane.number))


def _reopen_missing(ws: Workspace, lane: Lane) -> bool:
    """Accept that landings of this handoff were taken off the target. Returns whether there were any."""
    if lane.phase == "landed":  # a kill may have come while its log was being moved
        with ws.handoffs.lock():
            ws.journal.refresh()
            log_updates.finish(ws, lane.began.target, [lane.topic])
    landings = revert.landings(ws.state, lane)
    places = ws.landings.of_lanes(landings)
    if missing := [each for each in landings if not places[each.number]]:
        for each in (each for each in missing if not repository.tip(ws.git, each.branch)):
            ws.git.attempt("branch", "--no-track", each.branch, each.head)  # or git would prune that work in time
        revert.reopen_log(ws, missing, f"{missing[0].results_id}-missing", phrase("its next landing commits it"))
    return bool(missing)


def undo(ws: Workspace, topic: str, ask: consent.Asker, *, yes: bool) -> Lane:
    caller.require_person(ws, "takeover undo")
    lane = lookup.lane(ws, topic)
    if lane.pull.submitted and lane.phase != "abandoned":
        hint = (
            phrase("revert {url} on the host", url=lane.pull.url)
            if lane.landing.merge
            else phrase("close {url} on the host", url=lane.pull.url)
        )
        raise UsageError(phrase("{topic} goes by pull request, and we never move its target", topic=lane.topic), hint)
    if ws.target.remote:
        raise UsageError(
            phrase("work lands by pull request, and your own branches never move"),
            phrase("revert it with git yourself"),
        )
    if lane.phase == "abandoned":
        lane = next(iter(revert.landings(ws.state, lane)), lane)
    with hold(ws, lane.began.target) as takeover:
        try:
            if lane.phase == "undone" and ws.landings.of_lanes([lane]).get(lane.number):
                takeover.record(e.Undoing("", lane=lane.number))
            if lane.phase == "undoing":
                revert.reopen(takeover, lane)
                if lane.landing.revert:  # it had landed before the kill
                    return lane
            _refuse_undo(ws, lane)
            consent.require(ws, consent.in_config(ws.config, {}), [], ask, yes=yes)
            while not revert.land(takeover, lane):
                continue  # the target moved during the gate
        finally:
            cleanup.end(ws)
    return lane


def _refuse_undo(ws: Workspace, lane: Lane) -> None:
    if lane.phase != "finished":
        hint = (
            phrase("give it up with `{command}`", command=takeover_command("abandon", lane.topic))
            if lane.phase in (*UNLANDED, "failed")
            else ""
        )
        message = phrase(
            "{topic} is {state}, so there is no finished landing to undo", topic=lane.topic, state=term(lane.state)
        )
        raise UsageError(message, hint or phrase("`takeover status` shows what is next for it"))
    if not ws.landings.of_lanes([lane])[lane.number]:
        hint = phrase(
            "there is nothing to revert; `{command}` builds it again", command=takeover_command("retry", lane.topic)
        )
        raise UsageError(phrase("{topic} is no longer on {target}", topic=lane.topic, target=lane.began.target), hint)
    logs = ws.handoffs.logs()
    if lane.landing.closed_as and (lane.topic in logs.open or lane.landing.closed_as not in logs.done):
        raise UsageError(
            phrase(
                "{done}/{closed_as} is gone, or a new {topic} is in its way",
                done=DONE,
                closed_as=lane.landing.closed_as,
                topic=lane.topic,
            ),
            phrase("move the folders back"),
        )
    landed = ws.landings.of_lanes(ws.journal.lanes())
    for other in ws.journal.lanes():
        log = logs.done.get(other.landing.closed_as) or logs.open.get(other.topic)
        if landed.get(other.number) and log and lane.topic in log.depends_on:
            message = phrase("{topic} depends on {topic2}, and has landed", topic=other.topic, topic2=lane.topic)
            raise UsageError(
                message, phrase("undo that first: {command}", command=takeover_command("undo", other.topic))
            )
