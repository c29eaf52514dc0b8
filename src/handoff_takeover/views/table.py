"""The screen's table, laid out by the width of each cell on the screen."""

from collections import Counter

from rich.cells import cell_len
from rich.text import Text

from handoff_takeover.language import tr
from handoff_takeover.text import unmarked
from handoff_takeover.views import grades
from handoff_takeover.views.page import Page, fit, styled, widest
from handoff_takeover.views.rows import Row
from handoff_takeover.views.states import STATES
from handoff_takeover.views.words import term

_NUMBERS = ("todos", "attempt", "time", "cost")  # the columns that are aligned to the right
_WIDEST_CELL = 13


def add(page: Page, rows: list[Row], room: int) -> None:
    """`room` is how many lines there are under the table's head."""
    if not rows:
        return
    hidden = _without_room(rows, room)
    shown = [row for row in rows if row not in hidden]
    head = _head(rows)
    widths = _widths([head, *map(_translated, shown)], page.width)
    lines = [_head_line(head, widths), *(_line(row, widths) for row in shown)]
    page.line()
    for line in lines:
        line.truncate(page.width, overflow="ellipsis")
        page.lines.append(line)
    if hidden:
        states = Counter(row.state for row in hidden)
        counts = [tr("{number} {state}", number=number, state=term(state)) for state, number in states.items()]
        page.line((tr("  and {counts}", counts=tr(", ").join(counts)), "dim"))


def _without_room(rows: list[Row], room: int) -> list[Row]:
    if len(rows) <= room:
        return []
    urgency = list(STATES)
    return sorted(rows, key=lambda row: urgency.index(row.state))[room - 1 :]  # one line goes to counting them


def _head(rows: list[Row]) -> Row:
    """A column that is empty throughout gets no title, and so no width."""
    cost = tr("cost") if any(row.cost for row in rows) else ""
    proof = tr("proof") if any(row.proof for row in rows) else ""
    return Row(tr("topic"), tr("state"), tr("todos"), tr("try"), tr("time"), cost, proof, tr("last activity"))


def _translated(row: Row) -> Row:
    return row._replace(state=term(row.state), proof=term(row.proof))


def _widths(rows: list[Row], page_width: int) -> dict[str, int]:
    """By the column's name. The last column takes what is left."""
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    widths = {name: widest(columns[name], 0, _WIDEST_CELL) for name in (*_NUMBERS, "proof")}
    widths["state"] = widest(columns["state"], 6, _WIDEST_CELL)  # or its title would run into the next
    return widths | {"topic": widest(columns["topic"], 0, page_width // 4)}


def _head_line(head: Row, widths: dict[str, int]) -> Text:
    return styled(("  " + "".join(_cells(head, widths)), "dim"))


def _line(row: Row, widths: dict[str, int]) -> Text:
    mark, colour, _ = STATES[row.state]
    styles = ["bold", colour, "", grades.style(row.proof), "dim"]
    return styled((f"{mark} ", colour), *zip(_cells(_translated(row), widths), styles, strict=True))


def _cells(row: Row, widths: dict[str, int]) -> list[str]:
    """The topic, the state, all the numbers, the proof and the activity, each with the spaces around it."""
    numbers = " ".join(_to_the_right(getattr(row, name), widths[name] + 1) for name in _NUMBERS if widths[name])
    proof = f"{fit(row.proof, widths['proof'])}  " if widths["proof"] else ""
    state = fit(row.state, widths["state"])
    return [fit(row.topic, widths["topic"]), f"  {state}", f"{numbers}  ", proof, unmarked(row.activity)]


def _to_the_right(cell: str, width: int) -> str:
    return " " * (width - cell_len(cell)) + cell
