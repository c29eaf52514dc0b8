"""The lists of `handoff list` and `handoff sessions`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from handoff_takeover.language import tr
from handoff_takeover.planning.plan import Plan
from handoff_takeover.views import states
from handoff_takeover.views.page import Page, fit, widest
from handoff_takeover.views.plan import state_of
from handoff_takeover.views.words import listed, term

if TYPE_CHECKING:
    from handoff_takeover.commands.messages import Presence


def topics(rows: Sequence[Mapping[str, Any]], plan: Plan) -> Page:
    """`rows` are those of `documents.summary`."""
    page = Page()
    width = widest([row["name"] for row in rows], 5, 40)
    for row in rows:
        is_open = row["name"] in plan.topics and row["path"] == plan.topics[row["name"]].log.path
        state = state_of(plan, row["name"]) if is_open else states.shown(row["status"])
        _add_topic(page, row, state, width)
    if not rows:
        page.line(tr("There is no open handoff. Write one with "), (tr("handoff new TOPIC"), "cyan"))
    return page


def _add_topic(page: Page, row: Mapping[str, Any], state: str, width: int) -> None:
    name = fit(row["name"], widest([row["name"]], width, 1000))  # never cut, since commands take it
    status = (f"  {fit(term(state), 13)}", states.STATES[state].colour)
    progress = f"{row['done']}/{row['todos']}"
    title = row["title"] if row["title"] != row["name"] else ""
    room = max(10, page.width - width - 26)
    page.line((name, "bold"), status, f"  {progress:>5}  ", (fit(title, room).rstrip(), "dim"))
    if row["waits_for"]:
        page.line(("  " + tr("waits for {waits}", waits=listed(row["waits_for"])), "dim"))
    for key, value in row["values"].items():
        page.line((f"  {key} = {value}", "dim"))


def sessions(present: "Sequence[Presence]") -> Page:
    page = Page()
    name_width = widest([session.name for session in present], 4, 1000)
    role_width = widest([session.role for session in present], 1, 12)
    for session in present:
        mark, presence, style = ("●", "live", "green") if session.live else ("○", "away", "dim")
        facts = f"  {fit(session.role or '-', role_width)}  {fit(term(session.inbound), 6)}  {session.branch}"
        unread = tr("  {unread} unread", unread=session.unread) if session.unread else ""
        name = fit(session.name, name_width)
        page.line((f"{mark} {fit(term(presence), 6)}", style), (name, "bold"), facts, (unread, "yellow"))
    if not present:
        page.line(tr("Nobody has registered. Do so with "), (tr("handoff join NAME"), "cyan"))
    return page
