"""Following a takeover: the live screen on a terminal, and a plain line for each event anywhere else.

Both ways yield a function, which is to be called whenever something may have changed.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from handoff_takeover.core.journal.state import State
from handoff_takeover.report.status import Status
from handoff_takeover.views import events
from handoff_takeover.waits import waits

_FRAME = 0.25  # seconds


def is_terminal() -> bool:
    """Whether stdout can show the live screen."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")


@contextmanager
def in_lines(state: State, stream: TextIO, gather: Callable[[], Status] | None = None) -> Iterator[Callable[[], None]]:
    """With `gather`, what needs the person is printed too: a command that watches has no closing screen to say it."""
    lines = _Lines(state, stream, gather)
    try:
        yield lines.update
    finally:
        lines.update()


@contextmanager
def on_the_screen(state: State, gather: Callable[[], Status]) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.live import Live

    from handoff_takeover.views import screen

    live = Live(console=Console(), auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
    due = 0.0
    shown = ""

    def update() -> None:
        nonlocal due, shown
        started = time.monotonic()
        if started < due:
            return
        text = screen.render(gather(), state, live.console, live=True).text()
        if text.plain != shown:
            live.update(text)
            live.start()  # only now, so that a question before the first frame has the terminal to itself
            live.refresh()
        shown = text.plain
        due = started + max(_FRAME, 10 * (time.monotonic() - started))  # drawing takes a tenth of the time at most

    try:
        yield update
    finally:
        live.stop()


class _Lines:
    def __init__(self, state: State, stream: TextIO, gather: Callable[[], Status] | None) -> None:
        self._state = state
        self._stream = stream
        self._gather = gather
        self._events_seen = len(state.history)
        self._needs_told: set[str] = set()
        self._next_look = 0.0

    def update(self) -> None:
        for line in filter(None, self._new_events() + self._new_needs()):
            with suppress(OSError):  # a reader that has gone is no reason to stop the work
                print(line, file=self._stream, flush=True)

    def _new_events(self) -> list[str]:
        new = self._state.history[self._events_seen :]
        self._events_seen += len(new)
        return [events.line(event, self._state) for event in new]

    def _new_needs(self) -> list[str]:
        if not self._gather or time.monotonic() < self._next_look:
            return []
        needs = events.needs(self._gather())
        lines = [f"{time.strftime('%H:%M:%S')} {need}" for need in needs if need not in self._needs_told]
        self._needs_told = set(needs)
        self._next_look = time.monotonic() + waits().glance
        return lines
