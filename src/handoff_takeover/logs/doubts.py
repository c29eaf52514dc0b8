"""Knowing when we do not know: the shapes of a log that a parser must not guess at."""

import re
from collections.abc import Iterator
from itertools import pairwise

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.items import Listing, open_boxes, uncommented
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.model import Doubt, Todo
from handoff_takeover.logs.outline import Entry, Section, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.logs.vocabulary import cue, field_name, meaning
from handoff_takeover.text import one_line

_UPDATES = ("replaces", "dropped", "withdrawn", "answer")
_ITEMS = ("todos", "questions", "decisions", "approved", "pending")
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
            yield from _about_lead_ins(section, listing)
            if section.mixed and listing.items:
                yield Doubt(section.line, f"{_named(section)} mixes todos with something else")
            for item in listing.items:
                if not (item.id or item.box) and cue("negation").match(item.text.lstrip("*_")):
                    yield Doubt(item.line, "this item says what not to do, so the list may not be todos")
                elif not item.id and cue("not_ours").search(item.text):
                    yield Doubt(item.line, "this item hangs on a condition, or is somebody else's")
        if section.kind in ("todos", "questions") and listing.prose and not listing.items:
            yield Doubt(listing.prose[0].line, f"{_named(section)} is prose, with no list")
    for section in entry.sections:
        if section.kind == "maybe" and any(block.kind in ("list", "table") for block in section.blocks):
            yield Doubt(section.line, f"the list under {_named(section)} may or may not be todos")
        elif section.kind in ("", "context", "state", "done") and (box := next(open_boxes(section.blocks), None)):
            yield Doubt(box.line, f"the boxes under {_named(section)} may or may not be todos")
        elif section.title and section.kind in ("", "context") and (bullets := _bullets(section)):
            if cue("work_left").search(section.title):
                yield Doubt(section.line, f"the list under {_named(section)} may or may not be todos")
            elif not section.kind and all(bullet.text.rstrip("*_")[-1:] in ("?", "？") for bullet in bullets):
                yield Doubt(section.line, f"the list under {_named(section)} may be open questions")
        elif section.kind == "done" and has_open_todos and _bullets(section):
            yield Doubt(section.line, f"what is listed under {_named(section)} may finish earlier todos")


def _about_lead_ins(section: Section, listing: Listing) -> Iterator[Doubt]:
    """Words that introduce a list and say that it is not work to do, or not all of it."""
    plain = [item for item in listing.items if not (item.id or item.box)]
    if plain and len(vocabulary.plain(section.title).split()) > 3 and cue("explains").match(section.title):
        yield Doubt(section.line, f"{_named(section)} may describe something, and not list work")
    if plain and cue("no_work").search(section.title):
        yield Doubt(section.line, f"the list under {_named(section)} may not be work for a builder")
    for item in plain:
        if (label := labelled(item.text)) and field_name(label[0]) in ("files", "avoid", "accept", "check"):
            yield Doubt(item.line, "this is a field, but no todo stands above it")
    for block in listing.prose if plain else ():
        if block.line > plain[0].line and cue("said_done").search(CODE_SPAN.sub("", block.text)):
            yield Doubt(block.line, "this may say that some of the list above is done")
    lead_ins = [*listing.prose, *(block for block in section.blocks if block.kind == "heading")]
    for block in lead_ins if any(not item.id for item in listing.items) else ():
        words = CODE_SPAN.sub("", block.text)
        is_lead_in = block.kind == "heading" or words.rstrip("*_ ")[-1:] in (":", "：")
        is_item = any(item.line == block.line for item in listing.items)
        found = (
            cue("no_work").match(words.lstrip("*_"))
            if is_item
            else cue("no_work").search(words) or cue("cancelled").search(words)
        )
        if is_lead_in and found and not (meaning(block.text).whole and meaning(block.text).kind in ("ignored", "done")):
            yield Doubt(block.line, f'"{one_line(found[0], 40)}" suggests that not all of this list is to be done')


def about_the_whole(entries: list[Entry], todos: list[Todo]) -> Iterator[Doubt]:
    """Doubts that only the whole log raises, when no scout has restated it."""
    theirs = [entry for entry in entries if not entry.ours]
    dated = [entry for entry in theirs if entry.date and not entry.kind and entry.has("todos")]
    for earlier, later in pairwise(dated):
        if later.date < earlier.date:
            yield Doubt(later.line, "the newest entry comes first, so it is unclear which todos still hold")
    blocks = [(section, block) for entry in theirs[-1:] for section in entry.sections for block in section.blocks]
    for section, block in blocks:
        is_notice = not section.kind or meaning(section.title).kind == "state" or cue("blockers").search(section.title)
        if is_notice and block.kind != "code" and (found := cue("hold").search(block.source)):
            yield Doubt(block.line, f'the log may put this work on hold: "{one_line(found[0], 40)}"')
    if not todos or any(todo.state == "open" or todo.recorded for todo in todos):
        return
    # Ticked by hand from first to last: before the topic is closed on that, nothing may speak against it.
    if all(todo.text[:1] in "✅✔✓" for todo in todos):
        yield Doubt(todos[0].line, "every todo has a tick mark, which may only be a bullet")
    last = max((block.line for section, block in blocks if section.kind == "todos"), default=0)
    for section, block in blocks:
        is_remark = (
            section.kind in ("", "context") and block.line > last and block.kind in ("paragraph", "list", "quote")
        )
        is_remark = is_remark and not vocabulary.is_none(block.text.lstrip("-*+ "))
        says_so = block.kind == "paragraph" and block.line > todos[0].line and cue("work_left").search(block.source)
        if is_remark or says_so or (section.kind not in _ITEMS and next(open_boxes([block]), None)):
            yield Doubt(block.line, "every todo is ticked, but this may be work that is left")


def _bullets(section: Section) -> list[Block]:
    found = (child for block in section.blocks if block.kind == "list" for child in block.children)
    return [bullet for bullet in found if not vocabulary.is_none(bullet.text)]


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
