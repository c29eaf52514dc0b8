"""The one migration that writes to stored logs. `logs/upgrade.py` has all that the reader does for them.

Release 0.1.0 trusted more logs than we do. Work that it began on one carries on, with the todos that it read. The entry
that says so marks the log as restated, so a log is migrated once.
"""

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.logs import reader, source
from handoff_takeover.logs.model import Log
from handoff_takeover.scout import readings


def accept_begun(ws: Workspace) -> None:
    """Every run calls this. Without a log or a lane from that release, it takes no lock and asks git nothing."""
    if not _logs_to_accept(ws):
        return
    with ws.handoffs.lock():
        for log in _logs_to_accept(ws):  # again, since a log may have changed before we had the lock
            readings.accept(ws, log, "begun")


def _logs_to_accept(ws: Workspace) -> list[Log]:
    drafts = filter(_is_unconfirmed_draft, ws.handoffs.logs().open.values())
    return [log for log in drafts if log.was_begun or _has_old_lane(ws, log)]


def _is_unconfirmed_draft(log: Log) -> bool:
    return bool(log.todos and log.doubts) and not log.was_restated


def _has_old_lane(ws: Workspace, log: Log) -> bool:
    """Whether 0.1.0 opened a lane on the log as it is now. Such a lane has no digest of its log, so git is asked."""
    lane = ws.state.latest.get(log.topic)
    if not lane or lane.opened.digest or lane.landing.closed_as:
        return False
    text_then = repository.text_of(ws.git, lane.opened.base, log.path)
    if not text_then:
        return log.written < 2  # it was not committed, so only a second entry can show that it has changed
    return reader.read(log.topic, log.path, source.normalise(text_then)).digest == log.digest
