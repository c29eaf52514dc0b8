"""Calling the person: a bell, and the user's `run.notify` command. Each cause is told once."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from handoff_takeover import processes
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import Exit, HandoffError
from handoff_takeover.language import translate
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.processes import Tree
from handoff_takeover.report.status import FORMAT, Status, for_the_person
from handoff_takeover.text import one_line
from handoff_takeover.waits import waits

_TIMEOUT = 20  # seconds for one run of the command


class Notifier:
    def __init__(self, ws: Workspace, gather: Callable[[], Status]) -> None:
        self._ws = ws
        self._gather = gather
        self._command = ws.config.run.notify  # the config may be read again, and its new command have no consent
        self._has_bell = sys.stderr.isatty()
        self._told: set[Notice] = set()
        self._looked_at = time.monotonic()
        self._sender = ThreadPoolExecutor(1)  # in order, and never in the run's way

    def look(self) -> None:
        if (self._has_bell or self._command) and time.monotonic() > self._looked_at + waits().glance:
            self._tell_needs(self._gather())
            self._looked_at = time.monotonic()

    def end(self, status: Status) -> None:
        self._tell_needs(status)
        message = phrase(
            "the takeover has {how}: {done} of {number} topics done",
            how=phrase("finished") if status.finished else phrase("stopped, and needs you"),
            done=sum(topic.status == "closed" for topic in status.topics),
            number=len(status.topics),
        )
        self._tell_end(message, "", status.exit)

    def end_with_error(self, error: HandoffError) -> None:
        self._tell_end(phrase("the takeover has stopped: {message}", message=error.message), error.hint, error.exit)

    def _tell_end(self, message: Words, hint: Words, code: Exit) -> None:
        self._send(event="ended", topic="", message=translate(message), hint=translate(hint), exit=int(code))
        self._sender.shutdown()

    def _tell_needs(self, status: Status) -> None:
        topic_of_question = {ask.id: "".join(ask.topics[:1]) for ask in status.questions}
        for need in for_the_person(status):
            cause = replace(need, line=0)  # an edit further up in its log is no news
            if cause not in self._told:
                self._told.add(cause)
                topic = topic_of_question.get(need.topic, need.topic)
                message = one_line(f"{topic} {translate(need.message)}")
                self._send(event="needs_you", topic=topic, message=message, hint=translate(need.hint))

    def _send(self, **event: object) -> None:
        if self._has_bell:
            with suppress(OSError):
                print("\a", end="", file=sys.__stderr__, flush=True)
        if self._command:
            self._sender.submit(self._run, {"format": FORMAT, "project": self._ws.root.name, **event})

    def _run(self, event: dict[str, object]) -> None:
        with tempfile.NamedTemporaryFile("w") as given:
            print(json.dumps(event), file=given, flush=True)
            processes.run(
                ["/bin/sh", "-c", self._command],
                tree=Tree.new(),
                cwd=self._ws.root,
                env=processes.environment() | {"HANDOFF_MESSAGE": str(event["message"])},
                stdin=Path(given.name),
                output=self._ws.home / "output" / "notify.log",
                timeout=_TIMEOUT,
            )
