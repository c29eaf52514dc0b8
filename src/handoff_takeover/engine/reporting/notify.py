"""Calling the person: a bell, and the user's `run.notify` command. Each cause is told once."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.engine.reporting.status import FORMAT, Status, for_the_person
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr
from handoff_takeover.text import one_line
from handoff_takeover.waits import waits

_TIMEOUT = 20  # seconds for one run of the command


class Notifier:
    def __init__(self, ws: Workspace, gather: Callable[[], Status]) -> None:
        self.ws, self.gather = ws, gather
        self.command = ws.config.run.notify  # the config may be read again, and its new command have no consent
        self.has_bell = sys.stderr.isatty()
        self.told: set[tuple[str, str, str]] = set()
        self.looked_at = time.monotonic()
        self.sender = ThreadPoolExecutor(1)  # in order, and never in the run's way

    def look(self) -> None:
        if (self.has_bell or self.command) and time.monotonic() > self.looked_at + waits().glance:
            self._needs(self.gather())
            self.looked_at = time.monotonic()

    def end(self, status: Status) -> None:
        self._needs(status)
        done = sum(topic.status == "closed" for topic in status.topics)
        how = tr("finished") if status.finished else tr("stopped, and needs you")
        self.conclude(
            tr("the takeover has {how}: {done} of {number} topics done", how=how, done=done, number=len(status.topics)),
            "",
            status.exit,
        )

    def conclude(self, message: str, hint: str, code: Exit) -> None:
        self._send(event="ended", topic="", message=message, hint=hint, exit=int(code))
        self.sender.shutdown()

    def _needs(self, status: Status) -> None:
        now = list(dict.fromkeys(_causes(status)))
        for topic, message, hint in (cause for cause in now if cause not in self.told):
            self._send(event="needs_you", topic=topic, message=one_line(f"{topic} {message}"), hint=hint)
        self.told.update(now)

    def _send(self, **event: object) -> None:
        if self.has_bell:
            with suppress(OSError):
                print("\a", end="", file=sys.__stderr__, flush=True)
        if self.command:
            self.sender.submit(self._run, {"format": FORMAT, "project": self.ws.root.name, **event})

    def _run(self, event: dict[str, object]) -> None:
        with tempfile.NamedTemporaryFile("w") as given:
            print(json.dumps(event), file=given, flush=True)
            processes.run(
                ["/bin/sh", "-c", self.command],
                tree=processes.Tree.new(),
                cwd=self.ws.root,
                env=processes.environment() | {"HANDOFF_MESSAGE": str(event["message"])},
                stdin=Path(given.name),
                output=self.ws.home / "output" / "notify.log",
                timeout=_TIMEOUT,
            )


def _causes(status: Status) -> Iterator[tuple[str, str, str]]:
    topics = {ask.id: "".join(ask.topics[:1]) for ask in status.questions}
    return ((topics.get(need.topic, need.topic), need.message, need.hint) for need in for_the_person(status))
