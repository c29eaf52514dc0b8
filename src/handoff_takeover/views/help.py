"""The page that `--help` prints."""

from typing import NamedTuple

from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import Words
from handoff_takeover.views.page import Page, fit, widest

_WIDEST_NAME = 30


class Entry(NamedTuple):
    """A command, an argument or an option."""

    name: Words
    purpose: Words


class Help(NamedTuple):
    usage: Words
    paragraphs: list[Words]
    groups: dict[Words, list[Entry]]  # by their titles
    examples: list[Words]


def render(found: Help) -> Page:
    page = Page()
    page.hang((tr("Usage: "), "bold"), found.usage)
    for paragraph in found.paragraphs:
        page.gap()
        page.hang("", paragraph)
    for title, entries in found.groups.items():
        page.heading(translate(title))
        _add_entries(page, entries)
    if found.examples:
        page.heading(tr("Examples"))
    for example in found.examples:
        page.line("  ", (example, "cyan"))
    return page


def _add_entries(page: Page, entries: list[Entry]) -> None:
    names = [translate(entry.name) for entry in entries]
    width = widest(names, 8, _WIDEST_NAME)
    for name, entry in zip(names, entries, strict=True):
        whole = fit(name, widest([name], width, 1000))  # never cut, since the person must type it
        page.hang((f"  {whole}  ", "cyan"), entry.purpose)
