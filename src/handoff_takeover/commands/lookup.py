"""From the names that the user has typed to topics and lanes."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.phrases import phrase


def topics(ws: Workspace, typed: list[str]) -> list[str]:
    """The typed names, spelled as their folders are. A closed topic is accepted, so that a command can repeat."""
    closed = {name for name, lane in ws.state.latest.items() if lane.landing.closed_as}
    return [name if name in closed else ws.handoffs.require(name).topic for name in typed]


def lane(ws: Workspace, topic: str) -> Lane:
    """The newest lane of that topic."""
    latest = ws.state.latest
    if topic in latest:
        return latest[topic]
    log = ws.handoffs.get(topic)
    if log is None:
        hint = nearest(topic, [*latest, *ws.handoffs.logs().open], phrase("`takeover status` lists the lanes"))
        raise UsageError(phrase("there is no topic `{topic}` in {root}", topic=topic, root=ws.root), hint)
    if log.topic not in latest:
        hint = phrase("`takeover next` opens the lanes that are due")
        raise UsageError(phrase("`{topic}` has no lane yet", topic=topic), hint)
    return latest[log.topic]
