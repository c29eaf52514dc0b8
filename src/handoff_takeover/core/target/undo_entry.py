"""The entry that an undo adds to its log."""

from handoff_takeover.config import Config
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log


def render(config: Config, log: Log, lanes: list[Lane], entry_id: str) -> str:
    """It opens the todos that `lanes` had landed, and ticks the one that asked a builder for this."""
    ticked: set[str] = set()
    for lane in lanes:
        # A kill may have come after a live lane's results were written, and before the journal heard of them.
        ticked |= lane.work.claimed_ids if lane.live else lane.work.claimed_ids.intersection(lane.landing.done)
    todos = [Line(todo.id, todo.text, " ") for todo in log.todos if todo.id in ticked]
    if log.undo:
        todos.append(Line(log.undo.id, log.undo.text, "x"))
    facts = [("commit", entries.spans([entry_id[:12]]))]
    return entries.render("undo", config.language, attributes={"id": entry_id}, facts=facts, todos=todos)
