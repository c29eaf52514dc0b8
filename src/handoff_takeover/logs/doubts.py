"""Knowing when we do not know: the shapes of a log that a parser must not guess at."""

import re
from collections.abc import Iterator

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.items import Listing, open_boxes, uncommented
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import Entry, Section, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.logs.vocabulary import cue, field_name, meaning
from handoff_takeover.text import one_line

_UPDATES = ("replaces", "dropped", "withdrawn", "answer")
Lists = list[tuple[Section, Listing]]


def about_lists(entry: Entry, lists: Lists, *, has_open_todos: bool) -> Iterator[Doubt]:
    """Doubts about which items are this entry's todos and questions."""
    todos = [(section, listing) for section, listing in lists if section.kind == "todos" and listing.items]
    loose = [section for section, listing in todos if any(not (item.id or item.box) for item in listing.items)]
    if len(todos) > 1 and loose:
        yield Doubt(todos[1][0].line, f"{_named(todos[0][0])} and {_named(todos[1][0])} are competing lists")
    elif loose and has_open_todos and not entry.kind:
        yield Doubt(loose[0].line, "this later list may add to the earlier todos, or replace them")
    for section, listing in lists:
        if section.kind == "todos":
            yield from listing.doubts
            if section.mixed and listing.items:
                yield Doubt(section.line, f"{_named(section)} mixes todos with something else")
            for item in listing.items:
                if not (item.id or item.box) and cue("negation").match(item.text.lstrip("*_")):
                    yield Doubt(item.line, "this item says what not to do, so the list may not be todos")
        if section.kind in ("todos", "questions") and listing.prose and not listing.items:
            yield Doubt(listing.prose[0].line, f"{_named(section)} is prose, with no list")
    for section in entry.sections:
        if section.kind == "maybe" and any(block.kind in ("list", "table") for block in section.blocks):
            yield Doubt(section.line, f"the list under {_named(section)} may or may not be todos")
        elif section.kind in ("", "context", "state", "done") and (box := next(open_boxes(section.blocks), None)):
            yield Doubt(box.line, f"the boxes under {_named(section)} may or may not be todos")


def about_prose(entry: Entry, lists: Lists, first_todo: int, known: set[str]) -> Iterator[Doubt]:
    """Doubts from prose that takes back what the lists say. `known` holds the ids from earlier entries."""
    later = first_todo < entry.line
    items = [item for _, listing in lists for item in listing.items]
    explained = any(item.id in known or any(name in item.fields for name in _UPDATES) for item in items)
    said = False
    for section in entry.sections:
        for block in _prose(section, later=later):
            if block.line < first_todo:
                found = cue("stale").search(block.text) if not section.kind else None
            else:
                words = uncommented(block.text)
                found = None if explained else _takes_back(CODE_SPAN.sub("", words), known, later=later)
                said = said or (bool(words) and block.kind != "heading" and not _is_plain_fact(section, words))
            if found:
                yield Doubt(block.line, f'prose may override what the lists say: "{one_line(found[0], 40)}"')
    if later and said and not items:
        yield Doubt(entry.line, "a later entry is only prose, and may change the earlier ones")


def _takes_back(words: str, known: set[str], *, later: bool) -> re.Match[str] | None:
    found = cue("overrides").search(words)
    if found or not later:
        return found
    earlier_ids = (name for name in re.finditer(r"\b[TDQ]\d+\b", words, re.A) if name[0] in known)
    return cue("changes").search(words) or next(earlier_ids, None)


def _prose(section: Section, *, later: bool) -> Iterator[Block]:
    for block in section.blocks:
        if block.kind in ("paragraph", "quote", "heading"):
            yield block
        elif block.kind == "list" and later and section.kind not in ("todos", "questions"):
            yield from block.children
    if later and section.title and not meaning(section.title).whole:
        yield Block("heading", section.line, section.title, section.title)


def _is_plain_fact(section: Section, words: str) -> bool:
    found = labelled(words)
    return section.kind == "state" or vocabulary.is_none(words) or bool(found and field_name(found[0]) == "depends")


def _named(section: Section) -> str:
    return f'"{one_line(section.title.strip("*:："), 40)}"' if section.title else "the title"
