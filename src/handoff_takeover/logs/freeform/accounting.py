"""A log is trusted only if every part of it is accounted for. This finds the parts that are not.

Accounted for are: the title, an entry's dated heading, the five sections under names that we know, prose in Context
and State, and in the other three sections items with their fields. What the prose means is never guessed at.
"""

import re
from collections.abc import Iterator

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.freeform import headings
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.listing import LETTERS, Listing
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.marks import BOX, open_boxes, uncommented
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import Entry, Section, field_in, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.phrases import joined, phrase
from handoff_takeover.text import one_line

_PROSE_KINDS = ("context", "state")
# By the letter of an item's id. The order matters: the first few are the main ones, which messages name.
_FIELDS = {
    "T": ("files", "avoid", "accept", "check", "owner", "show", "dropped", "replaces", "reason", "note", "rank"),
    "D": ("reason", "withdrawn", "replaces", "decider", "note"),
    "Q": ("leaning", "decider", "blocks", "answer", "replaces", "reason", "note"),
}
_UNTYPED_FIELDS = ("text", "id")  # these come from a table's columns
_HEADER_FIELDS = ("depends", "branch", "origin", "subject", "review")  # these may stand above an entry's sections
_TO_PROSE = phrase("move it under Context or State")


def unaccounted(entry: Entry, listings: list[Listing], *, is_first: bool) -> Iterator[Doubt]:
    """`is_first` says that nobody has written anything above this entry."""
    listing_of = {id(listing.section): listing for listing in listings}
    opens_with_context = is_first and not entry.has("context")  # with no Context, the opening paragraphs are one
    for section in entry.sections:
        listing = listing_of.get(id(section))
        if not section.title:
            for block in section.blocks:
                yield from _doubts_above_sections(block, is_context=opens_with_context, is_ours=entry.ours)
        elif _is_label_in_prose(section, listing):
            yield from _doubts_in_prose(section)
        elif not _has_known_title(section):
            yield _unknown_heading(section)
        elif listing:
            yield from _doubts_in_listing(listing, entry)
        else:
            yield from _doubts_in_prose(section)


def says_something(entry: Entry) -> bool:
    """Whether the entry holds more than a title, a date and a session's name."""
    if entry.kinds:
        return True
    blocks = entry.sections[0].blocks
    return not all(_is_header(block.source) for block in blocks if block.kind != "heading")


def loose_box(line: int, text: str) -> Doubt:
    reason = phrase("the open box {text} is part of no open todo", text=_quoted(text))
    return Doubt(line, reason, phrase("make it an item under `### Todos`, tick it, or delete the box"))


def _is_label_in_prose(section: Section, listing: Listing | None) -> bool:
    """A line such as "Options:" under Context is part of the prose, unless items stand under it."""
    if listing and listing.items:
        return False
    return section.level == LABEL and section.within in _PROSE_KINDS


def _has_known_title(section: Section) -> bool:
    named = vocabulary.section_named(section.title)
    if named == "pending" and section.kind == "questions":  # "To confirm", away from any decisions
        return True
    return named == section.kind and named in (*_PROSE_KINDS, *LETTERS)


def _unknown_heading(section: Section) -> Doubt:
    reason = phrase("the heading {title} names none of the five sections", title=_quoted(section.title))
    remedy = phrase("rename it to Context, Decisions, Todos, State or Open questions, or delete the line")
    return Doubt(section.line, reason, remedy)


def _doubts_in_prose(section: Section) -> Iterator[Doubt]:
    for line, text in open_boxes(section.blocks):
        reason = phrase("the open box {text} is not under Todos", text=_quoted(text))
        yield Doubt(line, reason, phrase("move it there, or delete the box"))


def _doubts_above_sections(block: Block, *, is_context: bool, is_ours: bool) -> Iterator[Doubt]:
    if box := next(open_boxes([block]), None):
        line, text = box
        reason = phrase("the open box {box} is under no heading", box=_quoted(text))
        yield Doubt(line, reason, phrase("put `### Todos` above it"))
    elif is_context and block.kind in ("heading", "paragraph"):
        return
    elif block.kind == "heading":
        if not headings.begins_with_date(block):
            reason = phrase("{text} is no entry's heading", text=_quoted(block.text))
            yield Doubt(block.line, reason, phrase("begin it with the date"))
    elif not _may_stand_above_sections(block, is_ours=is_ours):
        yield _misplaced(block)


def _may_stand_above_sections(block: Block, *, is_ours: bool) -> bool:
    if block.kind == "list" and is_ours:
        return all(map(_is_our_fact, block.children))
    if block.kind == "list":
        return all(_is_header_line(bullet.source) for bullet in block.children)
    if block.kind == "paragraph":
        return _is_header(block.text)
    return not uncommented(block.source)


def _is_header(text: str) -> bool:
    return all(map(_is_header_line, uncommented(text).splitlines()))


def _is_header_line(line: str) -> bool:
    """A line that says when and by whom an entry was written, or what it depends on."""
    if vocabulary.DATE.match(line) and not line.strip("0123456789-/.:年月日T+ "):
        return True
    return "\n" not in line and field_in(line.lstrip("-*+ ")) in _HEADER_FIELDS


def _is_our_fact(bullet: Block) -> bool:
    """We write a label and one line, or a label over a code block."""
    return _is_our_line(bullet.text) and all(child.kind == "code" for child in bullet.children)


def _is_our_line(text: str) -> bool:
    return "\n" not in text and not BOX.match(text) and bool(re.search("[:：]", text))


def _doubts_in_listing(listing: Listing, entry: Entry) -> Iterator[Doubt]:
    known = _FIELDS[listing.letter]
    yield from listing.doubts
    for block in listing.prose:
        if "\n" in block.text or field_in(block.text) != "depends":
            yield _misplaced(block)
    for item in listing.items:
        if not entry.ours:
            yield from _doubts_about_fields(item, known)
        for line, text in item.non_fields:
            if not (entry.ours and _is_our_line(text)):  # we write fields that only people read, such as `proof:`
                yield _non_field(line, text, known)
        for line, text in item.run_ons:
            yield _run_on(line, text)


def _doubts_about_fields(item: Item, known: tuple[str, ...]) -> Iterator[Doubt]:
    found = labelled(item.text)
    if found and not (item.id or item.box) and vocabulary.field_name(found.label) in known[:4]:
        reason = phrase("the field `{found}` stands under no item", found=found.label)
        yield Doubt(item.line, reason, phrase("indent it under its item"))
    for name, value in item.fields.items():
        if name not in (*known, *_UNTYPED_FIELDS) and not _only_orders_todos(name, value):
            reason = phrase("`{name}` is no field of this kind of item", name=name)
            yield Doubt(item.line, reason, phrase("its fields are {known}", known=joined(", ", known[:5])))


def _only_orders_todos(field: str, value: str) -> bool:
    """A field such as "depends on: T1" does no harm, since a lane does its todos in order anyway."""
    return field == "depends" and not re.sub(r"T\d+|\W", "", value)


def _non_field(line: int, text: str, known: tuple[str, ...]) -> Doubt:
    found = labelled(text)
    if found and len(found.label) < 20 and not BOX.match(text):
        nearest = vocabulary.nearest_field(found.label, known)
        reason = phrase("`{found}` is no field; the nearest is `{nearest}`", found=found.label, nearest=nearest)
        return Doubt(line, reason, phrase("write `{nearest}:` or `note:`", nearest=nearest))
    reason = phrase("{text} is under an item, and is no field", text=_quoted(text))
    return Doubt(line, reason, phrase("begin it with `note:`, or make it an item"))


def _run_on(line: int, text: str) -> Doubt:
    reason = phrase("{text} runs on from the line above", text=_quoted(text))
    return Doubt(line, reason, phrase("join the two lines, or {to_prose}", to_prose=_TO_PROSE))


def _misplaced(block: Block) -> Doubt:
    reason = phrase("{source} is no item, and is in no section of prose", source=_quoted(block.source))
    return Doubt(block.line, reason, _TO_PROSE)


def _quoted(text: str) -> str:
    words = CODE_SPAN.sub(lambda span: span[2], text).strip("*:：")
    return f'"{one_line(words, 40)}"'
