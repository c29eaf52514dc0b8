"""The errors and warnings in logs, as `handoff check` prints them."""

from collections.abc import Iterable, Sequence

from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.views.page import Page
from handoff_takeover.views.words import counted, term

_STYLES = {"ok": "green", "warning": "yellow", "error": "bold red"}


def render(found: Iterable[Notice]) -> Page:
    """A line each, as compilers print them, so that an editor can jump there."""
    page = Page()
    for problem in found:
        level = (term(problem.level), _STYLES[problem.level])
        message = translate(problem.message).rstrip("?？")  # a question may end it, and the hint goes on from there
        page.line(
            (f"{problem.path}:{problem.line}: ", "bold"), level, tr(": "), message, tr("; "), (problem.hint, "cyan")
        )
    return page


def with_summary(found: Sequence[Notice], topics: int) -> Page:
    page = render(found)
    errors = sum(problem.is_error for problem in found)
    summary = tr(
        "{topics} checked: {errors}, {warnings}",
        topics=counted(topics, "topic"),
        errors=counted(errors, "error"),
        warnings=counted(len(found) - errors, "warning"),
    )
    page.line(summary)
    return page
