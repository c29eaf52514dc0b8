"""`takeover tell`: the person's words become a decision in the log, and turn the topic's lane round."""

from handoff_takeover.core import caller
from handoff_takeover.core.jobs import refresh
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import TOLD
from handoff_takeover.mail.post import LONGEST
from handoff_takeover.phrases import phrase


def tell(ws: Workspace, topic: str, text: str) -> tuple[str, Lane | None]:
    """Returns the decision's name, and the topic's lane if it is live or awaits a retry.

    The log is written first. After a kill just then, the scheduler finds that the lane has not heard of it.
    """
    caller.require_person(ws, "takeover tell")
    _require_words(text)
    with ws.handoffs.lock():
        log = ws.handoffs.require(topic)
        decision = Line(log.next_id("D"), entries.inert(text))
        if "\n" in text.strip():  # a decision's own text is one line
            decision.fields = [("note", text)]
        ws.handoffs.append(log, entries.render(TOLD, ws.config.language, approved=[decision]))
        lane = ws.journal.refresh().latest.get(log.topic)
        if lane and lane.live:
            refresh.send_back(ws, lane, ws.planner.plan().topics[log.topic])
    name = f"{log.topic}#{decision.id}"
    if lane and (lane.live or lane.awaits_retry):
        return name, lane
    return name, None


def _require_words(text: str) -> None:
    if not entries.inert(text):
        raise UsageError(phrase("there is nothing to tell"), phrase("say what the builder is to do"))
    if len(text) > LONGEST:
        message = phrase(
            "the text has {number:,} characters, and the limit is {longest:,}", number=len(text), longest=LONGEST
        )
        raise UsageError(message, phrase("put the detail in a file beside the log, and point at that file"))
