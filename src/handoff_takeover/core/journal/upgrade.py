"""Reading what earlier releases stored. Nothing else knows their formats.

A command that only looks upgrades the old lines as it reads them. The first that takes the run lock stores the result:
see `Journal.store_upgraded`.
"""

from typing import Any

Stored = dict[str, Any]  # an event, as JSON


class FromFormat1:
    """Give it the lines in order, since some events are completed from earlier ones."""

    def __init__(self) -> None:
        self._scout_job: Stored = {"id": ""}
        self._failed_output: dict[str, str] = {}  # by command

    def upgrade(self, event: Stored) -> list[Stored]:
        match event["event"]:
            case "passed":  # a cache of results, which are no longer reused
                return []
            case "gated":
                return self._gated(event)
            case "posted" if event["job"]["role"] == "scout":
                self._scout_job = event["job"]
            case "scouted":
                self._scouted(event)
            case "noted" | "stalled":
                event["notice"] = _notice(event)
        return [event]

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
