"""Following a takeover: the live screen on a terminal, and a plain line for each event anywhere else."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from handoff_takeover.core.journal.state import State
from handoff_takeover.report.status import Status
from handoff_takeover.views import events
from handoff_takeover.waits import waits

_FRAME = 0.25  # seconds


@contextmanager
def follow(
    state: State, gather: Callable[[], Status], *, quiet: bool = False, screen: bool = True, watches: bool = False
) -> Iterator[Callable[[], None]]:
    """Yields what to call whenever something may have changed.

    With `quiet`, stdout is left alone. A command that `watches` for a person has no closing screen to say what for.
    """
    with (
        _screen(state, gather)
        if screen and not quiet and is_terminal()
        else _lines(state, gather if watches else None, quiet=quiet) as update
    ):
        yield update


def is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")


@contextmanager
def _lines(state: State, gather: Callable[[], Status] | None, *, quiet: bool) -> Iterator[Callable[[], None]]:
    seen, due = len(state.history), 0.0
    told: set[str] = set()

    def update() -> None:
        nonlocal seen, due, told
        new = state.history[seen:]
        seen += len(new)
        lines = [events.line(event, state) for event in new]
        if gather and time.monotonic() >= due:
            needs = events.needs(gather())
            lines += [f"{time.strftime('%H:%M:%S')} {need}" for need in needs if need not in told]
            told, due = set(needs), time.monotonic() + waits().glance
        for line in filter(None, lines):
            with suppress(OSError):  # a reader that has gone is no reason to stop the work
                print(line, file=sys.stderr if quiet else sys.stdout, flush=True)

    try:
        yield update
    finally:
        update()


@contextmanager
def _screen(state: State, gather: Callable[[], Status]) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.live import Live

    from handoff_takeover.views import screen

    live = Live(console=Console(), auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
    due, shown = 0.0, ""

    def update() -> None:
        nonlocal due, shown
        if (started := time.monotonic()) >= due:
            text = screen.render(gather(), state, live.console, live=True).text()
            if text.plain != shown:
                live.update(text)
                live.start()  # only now, so that a question before the first frame has the terminal to itself
                live.refresh()
            due, shown = started + max(_FRAME, 10 * (time.monotonic() - started)), text.plain

    try:
        yield update
    finally:
        live.stop()
