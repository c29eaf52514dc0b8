"""The project's commands take turns at the machine: a few side by side, or one alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition

from msgspec import Struct

from handoff_takeover.processes import Cancelled

IsOver = Callable[[], bool]  # whether nobody wants the result any more


class Turn(Struct, eq=False):
    is_alone: bool
    number: int = 0  # from 1. No two running turns share one, so it can name a clean worktree
    port: int = 0  # of that worktree, if the turn uses it
    had_company: bool = False  # another turn has run at the same time


class Turns:
    """First come, first served: at most `most` at once, and none beside one that is alone."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.running: list[Turn] = []
        self._waiting: list[Turn] = []
        self._changed = Condition()

    @contextmanager
    def take(self, is_over: IsOver, *, alone: bool = False) -> Iterator[Turn]:
        turn = Turn(alone)
        with self._changed:
            self._wait_for(turn, is_over)
            taken = {other.number for other in self.running}
            turn.number = min(set(range(1, len(taken) + 2)) - taken)
            for other in self.running:
                other.had_company = turn.had_company = True
            self.running = [*self.running, turn]
        try:
            yield turn
        finally:
            with self._changed:
                self.running = [other for other in self.running if other is not turn]
                self._changed.notify_all()

    def _wait_for(self, turn: Turn, is_over: IsOver) -> None:
        self._waiting.append(turn)
        try:
            while not self._changed.wait_for(lambda: self._may_begin(turn), 0.2):
                if is_over():
                    raise Cancelled
        finally:
            self._waiting.remove(turn)
            self._changed.notify_all()

    def _may_begin(self, turn: Turn) -> bool:
        if self._waiting[0] is not turn:
            return False
        if turn.is_alone:
            return not self.running
        return len(self.running) < self.most and not any(other.is_alone for other in self.running)
