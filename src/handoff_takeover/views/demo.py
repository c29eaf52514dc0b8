"""What `takeover demo` says when its takeover has ended."""

from pathlib import Path

from handoff_takeover.language import tr
from handoff_takeover.phrases import phrase
from handoff_takeover.report.report import Report
from handoff_takeover.text import command_line
from handoff_takeover.views import to_look_at
from handoff_takeover.views.events import in_short
from handoff_takeover.views.page import Page

_PLACES = {
    "git log --graph --oneline": phrase("a merge for each topic"),
    "takeover report": phrase("each todo with its proof"),
    "handoff why shop/tax.py:2": phrase("the decision behind that line"),
    "report.html": phrase("the same, with the graph and a timeline"),
    "docs/handoffs/done/": phrase("the logs, with their results"),
}


def render(report: Report, root: Path) -> Page:
    page = Page()
    page.line()
    page.line((tr("Caught before it reached main"), "bold"))
    for lane in report.lanes:
        for back in lane.rejections:
            page.hang(("  ↩ ", "yellow"), (f"{lane.topic} ", "bold"), in_short(back))
    page.heading(tr("Before and after"))
    for lane in report.lanes:
        for show in lane.shows:
            page.hang("  ", (f"{lane.topic} ", "bold"), (show.before.text, "dim"), " → ", (show.after.text, "green"))
    page.heading(tr("Look at these"))
    for lane in report.lanes:
        for line in to_look_at.in_full(lane):
            page.hang(("  ! ", "yellow"), (f"{lane.topic} ", "bold"), line)
    page.heading(tr("Where to look"))
    page.line("  ", (command_line("cd", str(root)), "cyan"))
    for place, what in _PLACES.items():
        page.line("  ", (f"{place:<27}", "cyan"), what)
    page.heading(tr("In your own repository"))
    then = tr(", then ")
    page.line("  ", ("handoff init", "cyan"), then, (tr("handoff new TOPIC"), "cyan"), then, ("takeover run", "cyan"))
    return page
