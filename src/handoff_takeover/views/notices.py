"""What `handoff init` and `takeover doctor` print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from handoff_takeover.language import translate
from handoff_takeover.views.page import Page, fit
from handoff_takeover.views.words import term

if TYPE_CHECKING:
    from handoff_takeover.onboarding.init import Touched
    from handoff_takeover.onboarding.rehearsal import Finding

_MARKS = {"ok": ("✓ ", "green"), "warning": ("! ", "yellow"), "error": ("✗ ", "bold red")}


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
