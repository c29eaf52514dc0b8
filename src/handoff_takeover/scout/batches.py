"""How much of the logs one scout is given: a batch of them whole, and an outline of all the others. Pure."""

from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.phrases import listed
from handoff_takeover.planning import globs
from handoff_takeover.text import one_line

BATCH = 55_000  # bytes of the whole logs in one brief
OUTLINES = 45_000  # bytes of the outlines of all the others
_WIDTHS = (300, 160, 100, 60, 30)  # characters for an item of an outline; the widest that fits is taken
_NARROWEST_WITH_FILES = 160


def split(logs: list[Log]) -> list[list[Log]]:
    """A log that is larger than a batch goes alone."""
    batches: list[list[Log]] = []
    room = 0
    for log in logs:
        size = _size(log.text)
        if not batches or size > room:
            batches.append([])
            room = BATCH
        batches[-1].append(log)
        room -= size
    return batches


def outlines(others: list[Log], batch: list[Log]) -> list[str]:
    for width in _WIDTHS:
        found = [_outline(log, width) for log in others]
        if sum(map(_size, found)) <= OUTLINES:
            return found
    return _nearest_outlines(others, batch)


def _nearest_outlines(others: list[Log], batch: list[Log]) -> list[str]:
    """Where even the narrowest do not all fit, topics that name the batch's files come first."""
    files = _files_of(batch)
    found = []
    room = OUTLINES
    for log in sorted(others, key=lambda log: not globs.any_overlap(_files_of([log]), files)):
        outline = _outline(log, _WIDTHS[-1])
        room -= _size(outline)
        if room < 0:
            break
        found.append(outline)
    return found


def _files_of(logs: list[Log]) -> list[str]:
    return [path for log in logs for todo in log.todos for path in todo.files]


def _outline(log: Log, width: int) -> str:
    after = f" (after {listed(log.depends_on)})" if log.depends_on else ""
    lines = [f"{log.topic}:{after}"]
    lines += [_todo_line(todo, width) for todo in log.todos if todo.state == "open"]
    for decision in log.decisions:
        if not (decision.withdrawn or decision.overruled):
            lines.append(f"{decision.id} {one_line(decision.text, width)}")
    if not log.todos:  # it is prose, and its opening must stand for it
        lines.append(one_line(log.text, 3 * width))
    return "\n".join(lines) + "\n"


def _todo_line(todo: Todo, width: int) -> str:
    line = f"{todo.id} {one_line(todo.text, width)}"
    if todo.files and width >= _NARROWEST_WITH_FILES:
        return f"{line} [{listed(todo.files, 3)}]"
    return line


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
