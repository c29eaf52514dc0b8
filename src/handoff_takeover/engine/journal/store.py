"""`journal.jsonl`: the one record of a takeover. A line holds events that count together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import or_
from pathlib import Path
from threading import RLock
from typing import Any

import msgspec

from handoff_takeover import files
from handoff_takeover.engine.journal.events import Event
from handoff_takeover.engine.journal.state import State
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr

FORMAT = 1
_Line = msgspec.defstruct("_Line", [("format", int), ("events", list[reduce(or_, Event.__subclasses__())])])  # type: ignore[misc]
_DECODER: Any = msgspec.json.Decoder(_Line)
_TORN = b" torn"  # ends a line that a kill cut short, so that it can never be read as whole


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
                if lines and not rest and not _is_json(lines[-1]) and not lines[-1].endswith(_TORN):
                    rest = lines.pop()  # as good as never written; the next writer marks it
                for line, after in zip(lines, [*lines[1:], b""], strict=False):
                    if line.strip() and not line.endswith(_TORN) and (after != _TORN or _is_json(line)):
                        self._apply(line)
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
                files.append(self.path, (_TORN + b"\n" if self._torn else b"") + _encode(events) + b"\n")
                self.refresh()

    def _decode(self, line: bytes) -> list[Event]:
        with suppress(msgspec.MsgspecError, UnicodeError):
            if (quick := _DECODER.decode(line)).format <= FORMAT:
                return list(quick.events)
        whole = json.loads(line)  # slower, but it reads all that `_encode` writes
        if (found := msgspec.convert(whole, _Header).format) > FORMAT:
            message = tr(
                "{path} has format {found}; this release reads {format}", path=self.path, found=found, format=FORMAT
            )
            raise UsageError(message, tr("upgrade handoff-takeover"))
        return list(msgspec.convert(whole, _Line).events)  # type: ignore[attr-defined]

    def _apply(self, line: bytes) -> None:
        try:
            for event in self._decode(line):
                self.state.apply(event)
        except (ValueError, msgspec.ValidationError, KeyError, RecursionError) as error:
            why = (
                tr("the line that opened lane {error} is missing", error=error)
                if isinstance(error, KeyError)
                else error
            )
            hint = tr(
                "upgrade handoff-takeover if a newer release wrote it. Otherwise the journal is damaged: "
                "mend that line, or move the file away. Logs, branches and worktrees stay; open topics get "
                "new lanes"
            )
            raise UsageError(
                tr("{path}:{lines} cannot be read: {why}", path=self.path, lines=self._lines + 1, why=why), hint
            ) from None


def _encode(events: tuple[Event, ...]) -> bytes:
    """With the standard library, which can carry file names that are not UTF-8."""
    return json.dumps({"format": FORMAT, "events": msgspec.to_builtins(events)}, separators=(",", ":")).encode()


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
