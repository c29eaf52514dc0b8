"""Word of a landing: to the lanes that it may concern, and to the user whose checkout may need `setup`."""

from handoff_takeover.core.checks import setup
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.paths import paths_outside
from handoff_takeover.phrases import phrase
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan
from handoff_takeover.text import one_line


def announce(ws: Workspace, lane: Lane) -> None:
    _suggest_setup(ws, lane)
    tell_other_lanes(ws, lane)


def tell_other_lanes(ws: Workspace, landed: Lane) -> None:
    with ws.journal.guard:
        running = [lane for lane in ws.state.latest.values() if lane.can_still_conflict]
    if not running:
        return
    changed = paths_outside(landed.changed_paths, ws.config.dir)
    plan = ws.planner.plan()
    for lane in running:
        would_conflict = ws.state.predicted_conflicts.keys() & {
            (landed.number, lane.number),
            (lane.number, landed.number),
        }
        if would_conflict or _concerns(lane, plan, landed.topic, [*changed, *landed.work.declared]):
            ws.mail.announce_landing(lane.topic, landed.topic, changed, landed.work.said)


def _concerns(lane: Lane, plan: Plan, landed: str, paths: list[str]) -> bool:
    """Whether the lane touches any of `paths`, or depends on the topic that has landed."""
    topic = plan.topics.get(lane.topic)
    if topic is None:
        return globs.any_overlap(paths, lane.changed_paths)
    return globs.any_overlap(paths, [*topic.files, *lane.changed_paths]) or landed in topic.log.depends_on


def _suggest_setup(ws: Workspace, lane: Lane) -> None:
    """The user's own checkout has the new manifest now, and not yet what it asks for."""
    command = ws.config.checks.setup
    if command and setup.depends_on(ws, paths_outside(lane.changed_paths, ws.config.dir)):
        message = phrase(
            "new dependencies may have landed, so your checkout needs `{command}` too", command=one_line(command, 200)
        )
        ws.journal.note_once(f"needs setup {command}", message, phrase("run that setup there before you test"))
