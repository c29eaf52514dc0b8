"""Sending a lane back, at no cost, because the person has said something since its builder was briefed."""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.schedule import unheard
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.planning.plan import Topic
from handoff_takeover.text import one_line


def send_back(ws: Workspace, lane: Lane, topic: Topic) -> None:
    with ws.journal.transaction():
        if lane.phase not in ("building", "reviewing", "approved", "submitted"):
            return  # any other step ends in one of these, and the scheduler then asks for this again
        if told := unheard.told(lane, topic):
            words = one_line(" ".join(decision.text for decision in told))
            ws.journal.record(e.Returned("told", phrase("the person says: {told}", told=words), lane=lane.number))
        elif changes := _changes(ws, lane, topic):
            ws.journal.record(e.Returned("outdated", phrase("since its brief, {news}", news=changes), lane=lane.number))


def _changes(ws: Workspace, lane: Lane, topic: Topic) -> Words:
    if changes := unheard.changes(lane, topic):
        return joined("; ", changes)
    return phrase("the person has sent it a message") if ws.mail.has_word_from_person(lane.topic) else ""
