"""`takeover retry`, `abandon` and `undo`: give a lane fresh attempts, give it up, or take its landing back."""

from contextlib import suppress

from handoff_takeover.engine import consent
from handoff_takeover.engine.context import hold
from handoff_takeover.engine.jobs import survivors
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import ABANDONABLE, STOPPED, UNLANDED, Lane
from handoff_takeover.engine.landing import closing, revert
from handoff_takeover.engine.lanes import claims, cleanup
from handoff_takeover.engine.reporting.warnings import lost_logs
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import LockedError, UsageError
from handoff_takeover.git import repository
from handoff_takeover.language import term, tr
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import takeover_command


def retry(ws: Workspace, topic: str) -> Lane:
    lane = ws.lane(topic)
    if lost := next((problem for problem in lost_logs(ws, ws.plan()) if problem.topic == lane.topic), None):
        raise UsageError(tr("{topic} cannot be built: {message}", topic=lane.topic, message=lost.message), lost.hint)
    if _reopen_missing(ws, lane) and lane.phase not in STOPPED:
        return lane
    with ws.journal.transaction():
        if lane.phase not in STOPPED and not (lane.job and lane.job.awaits_person):
            message = tr(
                "{topic} is {state}; only a failed, abandoned or undone lane can be retried",
                topic=lane.topic,
                state=term(lane.state),
            )
            raise UsageError(message, tr("`takeover run` carries on with it"))
        if lane.closed_as:
            raise UsageError(
                tr("{topic} is in {done}/", topic=lane.topic, done=DONE),
                tr("its old work is on {branch}; write a new handoff", branch=lane.branch),
            )
        ws.journal.record(e.Retried(lane=lane.number))
    return lane


def abandon(ws: Workspace, topic: str) -> Lane:
    lane = ws.lane(topic)
    if not (_reopen_missing(ws, lane) and lane.phase == "undone"):
        _give_up(ws, lane)
    with suppress(LockedError), hold(ws, lane.began.target):  # a live run does the rest itself
        if lane.call:
            survivors.end(ws, lane.call)
        if not lane.cleaned or lane.cleaned.kept:
            cleanup.clean(ws, lane)
        cleanup.end(ws)
        if lane.awaits_release:
            claims.release(ws, lane)
    return lane


def _give_up(ws: Workspace, lane: Lane) -> None:
    with ws.journal.transaction():
        if lane.phase not in ABANDONABLE:
            raise UsageError(
                tr("{topic} is {state}", topic=lane.topic, state=term(lane.state)),
                tr("take it back with `{command}`", command=takeover_command("undo", lane.topic)),
            )
        ws.journal.record(e.Abandoned(lane=lane.number))


def _reopen_missing(ws: Workspace, lane: Lane) -> bool:
    """Accept that landings of this handoff were taken off the target. Returns whether there were any."""
    if lane.phase == "landed":  # a kill may have come while its log was being moved
        with ws.folder.lock():
            ws.journal.refresh()
            closing.finish(ws, lane.began.target, [lane.topic])
    landings = revert.landings(ws.state, lane)
    places = ws.standing.landed(landings)
    if missing := [each for each in landings if not places[each.number]]:
        for each in (each for each in missing if not repository.tip(ws.git, each.branch)):
            ws.git.attempt("branch", "--no-track", each.branch, each.head)  # or git would prune that work in time
        revert.reopen_log(ws, missing, f"{missing[0].results_id}-missing", tr("its next landing commits it"))
    return bool(missing)


def undo(ws: Workspace, topic: str, ask: consent.Asker, *, yes: bool) -> Lane:
    consent.refuse_builder("undo")
    lane = ws.lane(topic)
    if lane.pull and lane.phase != "abandoned":
        hint = (
            tr("revert {url} on the host", url=lane.url) if lane.merge else tr("close {url} on the host", url=lane.url)
        )
        raise UsageError(tr("{topic} goes by pull request, and we never move its target", topic=lane.topic), hint)
    if ws.remote:
        raise UsageError(
            tr("work lands by pull request, and your own branches never move"), tr("revert it with git yourself")
        )
    if lane.phase == "abandoned":
        lane = next(iter(revert.landings(ws.state, lane)), lane)
    with hold(ws, lane.began.target) as takeover:
        try:
            if lane.phase == "undone" and ws.standing.landed([lane]).get(lane.number):
                takeover.record(e.Undoing("", lane=lane.number))
            if lane.phase == "undoing":
                revert.reopen(takeover, lane)
                if lane.revert:  # it had landed before the kill
                    return lane
            _refuse_undo(ws, lane)
            consent.require(ws.home, consent.in_config(ws.config, {}), [], ask, yes=yes)
            while not revert.land(takeover, lane):
                continue  # the target moved during the gate
        finally:
            cleanup.end(ws)
    return lane


def _refuse_undo(ws: Workspace, lane: Lane) -> None:
    if lane.phase != "finished":
        hint = (
            tr("give it up with `{command}`", command=takeover_command("abandon", lane.topic))
            if lane.phase in (*UNLANDED, "failed")
            else ""
        )
        message = tr(
            "{topic} is {state}, so there is no finished landing to undo", topic=lane.topic, state=term(lane.state)
        )
        raise UsageError(message, hint or tr("`takeover status` shows what is next for it"))
    if not ws.standing.landed([lane])[lane.number]:
        hint = tr(
            "there is nothing to revert; `{command}` builds it again", command=takeover_command("retry", lane.topic)
        )
        raise UsageError(tr("{topic} is no longer on {target}", topic=lane.topic, target=lane.began.target), hint)
    logs = ws.folder.logs()
    if lane.closed_as and (lane.topic in logs.open or lane.closed_as not in logs.done):
        raise UsageError(
            tr(
                "{done}/{closed_as} is gone, or a new {topic} is in its way",
                done=DONE,
                closed_as=lane.closed_as,
                topic=lane.topic,
            ),
            tr("move the folders back"),
        )
    landed = ws.standing.landed(ws.lanes())
    for other in ws.lanes():
        log = logs.done.get(other.closed_as) or logs.open.get(other.topic)
        if landed.get(other.number) and log and lane.topic in log.depends_on:
            message = tr("{topic} depends on {topic2}, and has landed", topic=other.topic, topic2=lane.topic)
            raise UsageError(message, tr("undo that first: {command}", command=takeover_command("undo", other.topic)))
