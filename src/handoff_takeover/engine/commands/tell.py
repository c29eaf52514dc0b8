"""`takeover tell`: the person's words become a decision in the log, and turn the topic's lane round."""

from handoff_takeover.engine import consent
from handoff_takeover.engine.jobs import refresh
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import TOLD
from handoff_takeover.mail.post import LONGEST


def tell(ws: Workspace, topic: str, text: str) -> tuple[str, Lane | None]:
    """Returns the decision's name, and the topic's lane if it is live or awaits a retry.

    The log is written first. After a kill just then, the scheduler finds that the lane has not heard of it.
    """
    consent.refuse_agent("takeover tell", is_in_lane=ws.is_in_lane)
    if not (words := entries.inert(text)):
        raise UsageError(tr("there is nothing to tell"), tr("say what the builder is to do"))
    if len(text) > LONGEST:
        message = tr(
            "the text has {number:,} characters, and the limit is {longest:,}", number=len(text), longest=LONGEST
        )
        raise UsageError(message, tr("put the detail in a file beside the log, and point at that file"))
    with ws.folder.lock():
        log = ws.folder.require(topic)
        line = Line(log.next_id("D"), words, fields=[("note", text)] * ("\n" in text.strip()))
        ws.folder.append(log, entries.render(TOLD, ws.config.language, approved=[line]))
        lane = ws.journal.refresh().latest.get(log.topic)
        if lane and lane.live:
            refresh.send_back(ws, lane, ws.plan().topics[log.topic])
    return f"{log.topic}#{line.id}", lane if lane and (lane.live or lane.awaits_retry) else None
