"""What an agent is doing, or did, as far as its output shows."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.agents.protocol import Adapter, Printed
from handoff_takeover.text import one_line

_RECENT = 200_000  # bytes. The screen asks several times a second, and a transcript grows to many megabytes


def steps(adapter: Adapter, transcript: Path, *, recent: bool = False) -> Iterator[str]:
    """Oldest first. For a program with no stream of events, these are the last lines that it printed."""
    printed = Printed(0, transcript / "stdout", transcript / "stderr")
    with suppress(FileNotFoundError):  # it has not started yet, or the transcript was deleted
        if not adapter.has_stream:
            lines = f"{files.tail(printed.stderr)}\n{files.tail(printed.stdout)}".splitlines()
            yield from (one_line(line, 200) for line in lines if line.strip())
            return
        for event in printed.events(max(0, printed.stdout.stat().st_size - _RECENT) * recent):
            with suppress(LookupError, AttributeError, TypeError):  # a later version's event of another shape
                yield from filter(None, [adapter.activity(event)])


def latest(adapter: Adapter, transcript: Path) -> str:
    return ["", *steps(adapter, transcript, recent=True)][-1]
