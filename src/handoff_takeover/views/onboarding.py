"""What `handoff init` and `takeover doctor` print."""

from collections.abc import Sequence

from handoff_takeover.language import translate
from handoff_takeover.notice import Notice
from handoff_takeover.views import states
from handoff_takeover.views.page import Page, fit
from handoff_takeover.views.words import term

_MARKS = {"ok": ("✓ ", "green"), "warning": ("! ", "yellow"), "error": ("✗ ", "bold red")}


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
        page.hang((mark + fit(term(check), 10), style), states.reworded(finding.message))
        if finding.hint:
            page.hang(" " * 12, (finding.hint, "cyan"))
    return page
