"""`journal.jsonl`: the one record of a takeover. A line holds events that count together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from pathlib import Path
from threading import RLock

import msgspec

from handoff_takeover import files
from handoff_takeover.engine.journal.events import Event
from handoff_takeover.engine.journal.state import State
from handoff_takeover.errors import UsageError

FORMAT = 1
_Line = msgspec.defstruct("_Line", [("format", int), ("events", list[reduce(or_, Event.__subclasses__())])])  # type: ignore[misc]
_TORN = b" torn\n"  # ends a line that a kill cut short, so that it can never be read as whole


class _Header(msgspec.Struct):
    format: int


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.jsonl"
        self.state = State()
        self.guard = RLock()  # whoever reads more than one lane of `state` holds this
        self._offset = self._lines = 0
        self._torn = self._writing = False

    def refresh(self) -> State:
        """Take in what other processes have recorded."""
        with self.guard:
            if self.path.exists():
                with self.path.open("rb") as file:
                    file.seek(self._offset)
                    *lines, rest = file.read().split(b"\n")
                for line in lines:
                    for event in self._decode(line):
                        self.state.apply(event)
                    self._offset += len(line) + 1
                    self._lines += 1
                self._torn = bool(rest)
            return self.state

    @contextmanager
    def transaction(self) -> Iterator[State]:
        """The current state, which nobody else changes until the block ends."""
        with self.guard:
            if self._writing:
                yield self.state
                return
            with files.Lock(self.path.with_name("journal.lock")):
                self._writing = True
                try:
                    yield self.refresh()
                finally:
                    self._writing = False

    def record(self, *events: Event) -> None:
        with self.transaction():
            if events:
                files.append(self.path, (_TORN if self._torn else b"") + _encode(events) + b"\n")
                self.refresh()

    def _decode(self, line: bytes) -> list[Event]:
        try:
            whole = json.loads(line)
        except ValueError:
            return []
        try:
            if (found := msgspec.convert(whole, _Header).format) > FORMAT:
                message = f"{self.path} has format {found}; this release reads {FORMAT}"
                raise UsageError(message, "upgrade handoff-takeover")
            events: list[Event] = msgspec.convert(whole, _Line).events  # type: ignore[attr-defined]
        except msgspec.ValidationError as error:
            hint = "upgrade handoff-takeover if a newer release wrote it; otherwise delete that line"
            raise UsageError(f"{self.path}:{self._lines + 1} cannot be read: {error}", hint) from None
        return events


def _encode(events: tuple[Event, ...]) -> bytes:
    """With the standard library, which can carry file names that are not UTF-8."""
    return json.dumps({"format": FORMAT, "events": msgspec.to_builtins(events)}, separators=(",", ":")).encode()
