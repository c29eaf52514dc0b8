"""What an agent is doing, or did, as far as its output shows."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.agents.protocol import Adapter, Printed
from handoff_takeover.phrases import Words
from handoff_takeover.text import one_line

_RECENT = 200_000  # bytes. The screen asks several times a second, and a transcript grows to many megabytes


def steps(adapter: Adapter, transcript: Path) -> Iterator[Words]:
    """Oldest first. For a program with no stream of events, these are the last lines that it printed."""
    return _steps_in_last(sys.maxsize, adapter, transcript)


def latest(adapter: Adapter, transcript: Path) -> Words:
    recent = list(_steps_in_last(_RECENT, adapter, transcript))
    return recent[-1] if recent else ""


def _steps_in_last(size: int, adapter: Adapter, transcript: Path) -> Iterator[Words]:
    """The steps that the last `size` bytes of the output show."""
    printed = Printed(0, transcript / "stdout", transcript / "stderr")
    with suppress(FileNotFoundError):  # it has not started yet, or the transcript was deleted
        if not adapter.has_stream:
            yield from _last_lines(printed)
            return
        start = max(0, printed.stdout.stat().st_size - size)
        for event in printed.events(start):
            with suppress(LookupError, AttributeError, TypeError):  # a later version's event of another shape
                if words := adapter.activity(event):
                    yield words


def _last_lines(printed: Printed) -> list[str]:
    lines = f"{files.tail(printed.stderr)}\n{files.tail(printed.stdout)}".splitlines()
    return [one_line(line, 200) for line in lines if line.strip()]
