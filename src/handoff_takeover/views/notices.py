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
    page, errors = problems(found), sum(problem.level == "error" for problem in found)
    page.line(
        tr(
            "{topics} checked: {errors}, {warnings}",
            topics=counted(topics, "topic"),
            errors=counted(errors, "error"),
            warnings=counted(len(found) - errors, "warning"),
        )
    )
    return page


def topics(rows: Sequence[Mapping[str, Any]]) -> Page:
    page = Page()
    width = widest([str(row["name"]) for row in rows], 5, 40)
    for row in rows:
        name, status, title = str(row["name"]), str(row["status"]), str(row["title"])
        rest = fit(title, max(10, page.width - width - 26)).rstrip() if title != name else ""
        progress = f"{row['done']}/{row['todos']}"
        shown = name if widest([name], 0, 1000) > width else fit(name, width)
        page.line(
            (shown, "bold"),
            (f"  {fit(term(status), 13)}", STYLES.get(status, "dim")),
            f"  {progress:>5}  ",
            (rest, "dim"),
        )
        if row["waits_for"]:
            page.line(("  " + tr("waits for {waits}", waits=listed(row["waits_for"])), "dim"))
        for key, value in row["values"].items():
            page.line((f"  {key} = {value}", "dim"))
    if not rows:
        page.line(tr("There is no open handoff. Write one with "), ("handoff new TOPIC", "cyan"))
    return page


def installed(done: Sequence[tuple[str, Notice]]) -> Page:
    page = Page()
    styles = {"unchanged": "dim", "wrote": "green", "updated": "green"}
    for action, file in done:
        detail = f"  {translate(file.message)}" if file.message else ""
        page.line((fit(term(action), 10), styles.get(action, "yellow")), file.path, (detail, "dim"))
    return page


def findings(found: Sequence[tuple[str, Notice]]) -> Page:
    page = Page()
    for check, finding in found:
        mark, style = _MARKS[finding.level]
        page.hang((mark + fit(term(check), 10), style), finding.message)
        if finding.hint:
            page.hang(" " * 12, (finding.hint, "cyan"))
    return page


def sessions(present: "Sequence[Presence]") -> Page:
    page = Page()
    names, roles = widest([s.name for s in present], 4, 1000), widest([s.role for s in present], 1, 12)
    for session in present:
        page.line(
            (f"● {fit(term('live'), 6)}", "green") if session.live else (f"○ {fit(term('away'), 6)}", "dim"),
            (fit(session.name, names), "bold"),
            f"  {fit(session.role or '-', roles)}  {fit(term(session.inbound), 6)}  {session.branch}",
            (tr("  {unread} unread", unread=session.unread) if session.unread else "", "yellow"),
        )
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
