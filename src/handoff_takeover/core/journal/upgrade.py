"""Reading what earlier releases stored. Nothing else knows their formats.

A command that only looks upgrades the old lines as it reads them. The first that takes the run lock stores the result:
see `Journal.store_upgraded`.
"""

from typing import Any

Stored = dict[str, Any]  # an event, as JSON

_RENAMED_EVENTS = {
    "littered": "generated",
    "recorded": "logged",
    "filing": "closing",
    "filed": "closed",
    "foreseen": "conflictpredicted",
    "writing": "logupdate",
    "written": "logupdateended",
}


class FromFormat1:
    """Give it the lines in order, since some events are completed from earlier ones."""

    def __init__(self) -> None:
        self._scout_job: Stored = {"id": ""}
        self._failed_output: dict[str, str] = {}  # by command

    def upgrade(self, event: Stored) -> list[Stored]:
        event["event"] = _RENAMED_EVENTS.get(event["event"], event["event"])
        match event["event"]:
            case "passed":  # a cache of results, which are no longer reused
                return []
            case "gated":
                return self._gated(event)
            case "prepared" | "generated":
                event["generated"] = event.pop("litter", {})
            case "posted":
                self._posted(event["job"])
            case "scouted":
                self._scouted(event)
            case "noted" | "stalled":
                event["notice"] = _notice(event)
        return [event]

    def _posted(self, job: Stored) -> None:
        job["todos"] = job.pop("tasks", [])
        if job["role"] == "scout":
            self._scout_job = job

    def _scouted(self, event: Stored) -> None:
        """The first release had one scout at a time, so it named neither the job nor the logs that it gave up on."""
        event.setdefault("job", self._scout_job["id"])
        if event.pop("gave_up", False):
            event["unread"] = list(self._scout_job.get("digests", {}))

    def _gated(self, event: Stored) -> list[Stored]:
        for result in event["ran"]:
            if result.get("status", 0) != 0:
                self._failed_output[result["command"]] = result.get("output", "")
        if event.pop("is_early", False):  # a run ahead of time, which decided nothing
            return [{"event": "gating", "at": event["at"], "lanes": []}]
        command = event.pop("flaky", "")
        if not command:
            return [event]
        flaked = {"event": "flaked", "at": event["at"], "command": command}
        flaked["output"] = self._failed_output.get(command, "")
        return [event, *(flaked | {"lane": lane} for lane in event["lanes"])]


def _notice(event: Stored) -> Stored:
    level = "error" if event.pop("failed", False) else "warning"
    return {"message": event.pop("message"), "hint": event.pop("hint", ""), "level": level}
