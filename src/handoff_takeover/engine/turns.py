"""What the project's commands take turns at: the machine, and the clean worktrees."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from threading import Condition

from msgspec import Struct

from handoff_takeover.processes import Cancelled

IsOver = Callable[[], bool]  # whether nobody wants the result any more


class Turn(Struct, eq=False):
    command: str
    is_e2e: bool
    is_alone: bool
    had_company: bool = False
    joined: list[str] = []  # the commands that were under way when it began


class Turns:
    """First come, first served: at most `most` commands at once, one `e2e`, and none beside one that runs alone."""

    def __init__(self, most: int | None) -> None:
        self.most = most
        self._waiting: list[Turn] = []
        self._running: list[Turn] = []
        self._changed = Condition()

    @contextmanager
    def take(self, turn: Turn, is_over: IsOver) -> Iterator[None]:
        with self._changed:
            self._waiting.append(turn)
            try:
                _wait(self._changed, lambda: self._is_next(turn), is_over)
            finally:
                self._waiting.remove(turn)
                self._changed.notify_all()
            turn.joined = [each.command for each in self._running]
            self._running.append(turn)
            for each in self._running if len(self._running) > 1 else ():
                each.had_company = True
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(turn)
                self._changed.notify_all()

    def _is_next(self, turn: Turn) -> bool:
        running, has_e2e = self._running, any(each.is_e2e for each in self._running)
        # One that waits for another `e2e` holds nobody up.
        first = next((each for each in self._waiting if each.is_alone or not (each.is_e2e and has_e2e)), None)
        needs_all = running and any(each.is_alone for each in (turn, *running))
        return first is turn and not (needs_all or (self.most and len(running) >= self.most))


class Place(Struct):
    """A clean worktree. It is reused, so that what `setup` makes there is paid for once."""

    name: str
    is_busy: bool = False
    code: str = ""  # that it is ready at, or while it is busy that it is wanted for
    commit: str = ""  # empty unless it is ready
    port: int = 0
    traces: dict[str, str] = {}  # what was uncommitted in it when it became ready
    built_by: list[str] = []  # the commands that have left files in it since


class Places:
    def __init__(self, most: int | None) -> None:
        self.most = most
        self.all: list[Place] = []  # the one that has rested longest comes first
        self._changed = Condition()

    @contextmanager
    def borrow(self, code: str, is_over: IsOver) -> Iterator[Place]:
        """Two steps never have the same code at once, so that the second finds the passes of the first."""
        with self._changed:
            _wait(self._changed, lambda: self._has_room(code), is_over)
            free = [place for place in self.all if not place.is_busy]
            place = next((place for place in free if place.code == code), free[0] if free else None)
            if place is None:
                names = (f"spare-{number}" if number else "gate" for number in count())
                place = Place(next(name for name in names if all(other.name != name for other in self.all)))
                self.all = [*self.all, place]
            place.is_busy, place.code, place.commit = True, code, place.commit if place.code == code else ""
        try:
            yield place
        except BaseException:
            place.commit = ""
            raise
        finally:
            with self._changed:
                place.is_busy = False
                self.all = [*(other for other in self.all if other is not place), place]
                self._changed.notify_all()

    def spares(self) -> list[Place]:
        """Those that are free, except the one that was used last."""
        return [place for place in self.all if not place.is_busy][:-1]

    @contextmanager
    def retire(self) -> Iterator[Place | None]:
        """A spare one, which is forgotten afterwards."""
        with self._changed:
            if place := next(iter(self.spares()), None):
                place.is_busy, place.code = True, ""
        try:
            yield place
        finally:
            with self._changed:
                self.all = [other for other in self.all if other is not place]
                self._changed.notify_all()

    def _has_room(self, code: str) -> bool:
        busy = [place.code for place in self.all if place.is_busy]
        return code not in busy and len(busy) != self.most


def _wait(changed: Condition, is_ready: Callable[[], bool], is_over: IsOver) -> None:
    while not changed.wait_for(is_ready, 0.2):
        if is_over():
            raise Cancelled
