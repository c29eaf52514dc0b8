"""Sending a lane back, at no cost, because the person has said something since its builder was briefed."""

from handoff_takeover.engine import schedule
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.language import tr
from handoff_takeover.planning.plan import Topic
from handoff_takeover.text import one_line


def send_back(ws: Workspace, lane: Lane, topic: Topic) -> None:
    with ws.journal.transaction():
        if lane.phase not in ("building", "reviewing", "approved", "submitted"):
            return  # any other step ends in one of these, and the scheduler then asks for this again
        if told := schedule.untold(lane, topic):
            ws.send_back(
                lane, e.Returned("told", tr("the person says: {told}", told=one_line(" ".join(d.text for d in told))))
            )
        elif news := schedule.news(lane, topic) or [tr("the person has sent it a message")] * ws.has_mail(lane.topic):
            ws.send_back(lane, e.Returned("outdated", tr("since its brief, {news}", news="; ".join(news))))
