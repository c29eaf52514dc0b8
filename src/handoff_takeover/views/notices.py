"""The short outputs: lists of topics, findings, sessions and messages."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase
from handoff_takeover.text import command_line
from handoff_takeover.views.page import Page, fit, widest
from handoff_takeover.views.plan import STYLES
from handoff_takeover.views.words import counted, listed, term

if TYPE_CHECKING:
    from handoff_takeover.commands.messages import Presence
    from handoff_takeover.onboarding.init import Touched
    from handoff_takeover.onboarding.rehearsal import Finding
    from handoff_takeover.report.report import Report

_MARKS = {"ok": ("✓ ", "green"), "warning": ("! ", "yellow"), "error": ("✗ ", "bold red")}
_PLACES = {
    "git log --graph --oneline": phrase("a merge for each topic"),
    "takeover report": phrase("each todo with its proof"),
    "handoff why shop/tax.py:2": phrase("the decision behind that line"),
    "report.html": phrase("the same, with the graph and a timeline"),
    "docs/handoffs/done/": phrase("the logs, with their results"),
}


def problems(found: Iterable[Notice]) -> Page:
    """A line each, as compilers print them, so that an editor can jump there."""
    page = Page()
    for problem in found:
        level = (term(problem.level), _MARKS[problem.level][1])
        message = translate(problem.message).rstrip("?？")  # a question may end it, and the hint goes on from there
        page.line((f"{problem.path}:{problem.line}: ", "bold"), level, f": {message}; ", (problem.hint, "cyan"))
    return page


def checked(found: Sequence[Notice], topics: int) -> Page:
    page = problems(found)
    errors = sum(problem.is_error for problem in found)
    summary = tr(
        "{topics} checked: {errors}, {warnings}",
        topics=counted(topics, "topic"),
        errors=counted(errors, "error"),
        warnings=counted(len(found) - errors, "warning"),
    )
    page.line(summary)
    return page


def topics(rows: Sequence[Mapping[str, Any]]) -> Page:
    """`rows` are those of `documents.summary`."""
    page = Page()
    width = widest([row["name"] for row in rows], 5, 40)
    for row in rows:
        _add_topic(page, row, width)
    if not rows:
        page.line(tr("There is no open handoff. Write one with "), ("handoff new TOPIC", "cyan"))
    return page


def _add_topic(page: Page, row: Mapping[str, Any], width: int) -> None:
    name = fit(row["name"], widest([row["name"]], width, 1000))  # never cut, since commands take it
    status = (f"  {fit(term(row['status']), 13)}", STYLES.get(row["status"], "dim"))
    progress = f"{row['done']}/{row['todos']}"
    title = row["title"] if row["title"] != row["name"] else ""
    room = max(10, page.width - width - 26)
    page.line((name, "bold"), status, f"  {progress:>5}  ", (fit(title, room).rstrip(), "dim"))
    if row["waits_for"]:
        page.line(("  " + tr("waits for {waits}", waits=listed(row["waits_for"])), "dim"))
    for key, value in row["values"].items():
        page.line((f"  {key} = {value}", "dim"))


def installed(touched: "Sequence[Touched]") -> Page:
    page = Page()
    for file in touched:
        style = "dim" if file.action == "unchanged" else "green" if file.action in ("wrote", "updated") else "yellow"
        page.line(
            (fit(term(file.action), 10), style),
            file.path,
            (f"  {translate(file.detail)}" if file.detail else "", "dim"),
        )
    return page


def findings(found: "Sequence[Finding]") -> Page:
    page = Page()
    for finding in found:
        mark, style = _MARKS[finding.level]
        page.hang((mark + fit(term(finding.check), 10), style), finding.message)
        if finding.hint:
            page.hang(" " * 12, (finding.hint, "cyan"))
    return page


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
        page.line(tr("Nobody has registered. Do so with "), ("handoff join NAME", "cyan"))
    return page


def after_demo(report: "Report", root: Path) -> Page:
    from handoff_takeover.views.events import in_short

    page = Page()
    page.line()
    page.line((tr("Caught before it reached main"), "bold"))
    for lane in report.lanes:
        for back in lane.rejections:
            page.hang(("  ↩ ", "yellow"), (f"{lane.topic} ", "bold"), in_short(back))
    page.heading(tr("Where to look"))
    page.line("  ", (command_line("cd", str(root)), "cyan"))
    for place, what in _PLACES.items():
        page.line("  ", (f"{place:<27}", "cyan"), what)
    page.heading(tr("In your own repository"))
    page.line(
        "  ", ("handoff init", "cyan"), ", then ", ("handoff new TOPIC", "cyan"), ", then ", ("takeover run", "cyan")
    )
    return page
