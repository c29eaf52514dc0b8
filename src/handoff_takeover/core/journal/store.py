"""`journal.jsonl`: the one record of a takeover. A line holds events that count together or not at all.

A kill can cut the last line short. The next writer then ends that line with a mark, so that it is never read as whole.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path
from threading import RLock
from typing import Any

import msgspec

from handoff_takeover import files
from handoff_takeover.core.journal.events import Event, Noted
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import Phases
from handoff_takeover.core.journal.state import State, UnknownLane
from handoff_takeover.core.journal.upgrade import FromFormat1
from handoff_takeover.errors import UsageError
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase

FORMAT = 2
_TORN = b" torn"
_Line: Any = msgspec.defstruct("_Line", [("format", int), ("events", list[reduce(or_, Event.__subclasses__())])])  # type: ignore[misc]
_DECODER = msgspec.json.Decoder(_Line)


class _AnyLine(msgspec.Struct):
    """A line of any format."""

    format: int
    events: Any = None


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.jsonl"
        self.state = State()
        self.guard = RLock()  # whoever reads more than one lane of `state` holds this
        self._inode = 0
        self._bytes_read = 0
        self._lines_read = 0
        self._ends_torn = False
        self._is_writing = False
        self._format_1 = FromFormat1()
        self._has_old_lines = False

    def lanes(self) -> list[Lane]:
        """Every lane, oldest first, in a list that other threads do not change."""
        with self.guard:
            return list(self.state.lanes.values())

    def lanes_in(self, phases: Phases) -> list[Lane]:
        return [lane for lane in self.lanes() if lane.phase in phases]

    def refresh(self) -> State:
        """Take in what other processes have recorded."""
        with self.guard:
            if self.path.exists():
                self._read_new_lines()
            return self.state

    @contextmanager
    def transaction(self) -> Iterator[State]:
        """The current state, which nobody else changes until the block ends."""
        with self.guard:
            if self._is_writing:
                yield self.state
                return
            with files.Lock(self.path.with_name("journal.lock")):
                self._is_writing = True
                try:
                    yield self.refresh()
                finally:
                    self._is_writing = False

    def record(self, *events: Event) -> None:
        with self.transaction():
            if events:
                mark = _TORN + b"\n" if self._ends_torn else b""
                files.append(self.path, mark + _encode(events) + b"\n")
                self.refresh()

    def note(self, message: Words, hint: Words, lane: Lane | None = None) -> None:
        self.record(Noted(Notice(message, hint), lane=lane.number if lane else None))

    def note_once(self, key: str, message: Words, hint: Words, lane: Lane | None = None) -> None:
        """Unless a note with this key was made in this takeover."""
        if not self.state.has_noted(key):
            self.record(Noted(Notice(message, hint), key, lane=lane.number if lane else None))

    def store_upgraded(self) -> None:
        """Write the lines of an older format again in today's, so that they are upgraded only this once.

        The caller holds the run lock, so no run of an older release is using the file. Each line keeps its number.
        """
        with self.transaction():
            if not self._has_old_lines:
                return
            decode = Journal(self.path.parent)._decode  # one that begins at the first line
            lines = self.path.read_bytes().split(b"\n")
            for number in range(self._lines_read):
                if _is_whole(lines[number], lines[number + 1]):
                    lines[number] = _encode(decode(lines[number]))
            files.replace(self.path, b"\n".join(lines), is_durable=True)
            self._has_old_lines = False

    def _read_rest(self) -> bytes:
        with self.path.open("rb") as file:
            inode = os.fstat(file.fileno()).st_ino
            if inode != self._inode:  # `store_upgraded` has changed the lengths of the lines, and not their number
                self._inode = inode
                self._bytes_read = sum(map(len, islice(file, self._lines_read)))
            file.seek(self._bytes_read)
            return file.read()

    def _read_new_lines(self) -> None:
        *lines, rest = self._read_rest().split(b"\n")
        # A crash can also leave a last line that ends in a newline and holds rubbish.
        if lines and not rest and not lines[-1].endswith(_TORN) and not _is_json(lines[-1]):
            rest = lines.pop()
        for line, next_line in zip(lines, [*lines[1:], b""], strict=False):
            if _is_whole(line, next_line):
                self._apply(line)
            self._bytes_read += len(line) + 1
            self._lines_read += 1
        self._ends_torn = bool(rest)

    def _apply(self, line: bytes) -> None:
        try:
            for event in self._decode(line):
                self.state.apply(event)
        except UnknownLane as error:
            raise self._damaged(phrase("the line that opened lane {error} is missing", error=error)) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
            raise self._damaged(str(error)) from None

    def _decode(self, line: bytes) -> list[Event]:
        with suppress(msgspec.MsgspecError, UnicodeError):
            decoded = _DECODER.decode(line)
            if decoded.format == FORMAT:
                return list(decoded.events)
        # The standard library is slower, but it also reads the file names that are not UTF-8.
        stored = msgspec.convert(json.loads(line), _AnyLine)
        if stored.format > FORMAT:
            message = phrase(
                "{path} has format {found}; this release reads {format}",
                path=self.path,
                found=stored.format,
                format=FORMAT,
            )
            raise UsageError(message, phrase("upgrade handoff-takeover"))
        events = stored.events
        if stored.format == 1:
            self._has_old_lines = True
            events = [new for old in events for new in self._format_1.upgrade(old)]
        return list(msgspec.convert({"format": FORMAT, "events": events}, _Line).events)

    def _damaged(self, why: Words) -> UsageError:
        message = phrase("{path}:{line} cannot be read: {why}", path=self.path, line=self._lines_read + 1, why=why)
        hint = phrase(
            "upgrade handoff-takeover if a newer release wrote it. Otherwise the journal is damaged: "
            "mend that line, or move the file away. Logs, branches and worktrees stay; open topics get "
            "new lanes"
        )
        return UsageError(message, hint)


def _encode(events: Sequence[Event]) -> bytes:
    """With the standard library, which can carry file names that are not UTF-8."""
    return json.dumps({"format": FORMAT, "events": msgspec.to_builtins(events)}, separators=(",", ":")).encode()


def _is_whole(line: bytes, next_line: bytes) -> bool:
    if not line.strip() or line.endswith(_TORN):
        return False
    # If the torn line had its newline already, the mark stands on a line of its own.
    return next_line != _TORN or _is_json(line)


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
