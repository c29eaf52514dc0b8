"""Word of a landing: to the lanes that it may concern, and to the user whose checkout may need `setup`."""

from handoff_takeover.engine import results
from handoff_takeover.engine.checks import setup
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.language import tr
from handoff_takeover.mail.post import status_update
from handoff_takeover.planning import globs
from handoff_takeover.text import listed, one_line


def announce(ws: Workspace, lane: Lane) -> None:
    _note_setup(ws, results.changed_code(ws.config, lane))
    tell_other_lanes(ws, lane)


def tell_other_lanes(ws: Workspace, lane: Lane) -> None:
    with ws.journal.guard:
        running = [other for other in ws.state.latest.values() if other.can_still_conflict]
    if not running:
        return
    changed = results.changed_code(ws.config, lane)
    update = status_update(owner=f"{lane.topic}, which has landed", changed=listed(changed, 15), **lane.said)
    plan, mine = ws.plan(), [*changed, *lane.declared]
    for other in running:
        topic = plan.topics.get(other.topic)
        theirs = [*(topic.files if topic else []), *(path for _, path in other.changes)]
        is_predicted = {(lane.number, other.number), (other.number, lane.number)} & ws.state.predicted_conflicts.keys()
        if is_predicted or globs.any_meet(mine, theirs) or (topic and lane.topic in topic.log.depends_on):
            ws.post.announce(other.topic, update)


def _note_setup(ws: Workspace, changed: list[str]) -> None:
    """Once in a takeover: the user's own checkout has the new manifest, and not yet what it asks for."""
    command = ws.config.checks.setup
    message = tr(
        "new dependencies may have landed, so your checkout needs `{command}` too", command=one_line(command, 200)
    )
    if command and not ws.state.has_noted(message) and setup.depends_on(ws, changed):
        ws.journal.record(e.Noted(message, tr("run that setup there before you test")))
