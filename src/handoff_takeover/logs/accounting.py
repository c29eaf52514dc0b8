"""A log is trusted only if every part of it is accounted for. This finds the parts that are not.

Accounted for are: the title, an entry's dated heading, the five sections under names that we know, prose in Context
and State, and in the other three sections items with their fields. What the prose means is never guessed at.
"""

import re
from collections.abc import Iterator

from handoff_takeover.language import later, tr
from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.items import BOX, Item, Listing, uncommented
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import DATE, Entry, Section, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.text import one_line

_PROSE = ("context", "state")
_ITEMS = ("todos", "questions", "decisions", "approved", "pending")
_FIELDS = {
    "T": ("files", "avoid", "accept", "check", "owner", "dropped", "replaces", "reason", "note", "rank"),
    "D": ("reason", "withdrawn", "replaces", "decider", "note"),
    "Q": ("leaning", "decider", "blocks", "answer", "replaces", "reason", "note"),
}
_EMPTY_BOX = re.compile(r"[\[［] ?[\]］]|☐")
_TO_PROSE = later("move it under Context or State")


def unaccounted(entry: Entry, lists: list[tuple[Section, Listing]], *, is_first: bool) -> Iterator[Doubt]:
    listings = {id(section): listing for section, listing in lists}
    for section in entry.sections:
        listing = listings.get(id(section))
        is_remark = section.level == LABEL and section.within in _PROSE and not (listing and listing.items)
        if section.title and not is_remark and not _is_known(section):
            remedy = tr("rename it to Context, Decisions, Todos, State or Open questions, or delete the line")
            yield Doubt(
                section.line,
                tr("the heading {title} names none of the five sections", title=_quoted(section.title)),
                remedy,
            )
        elif listing and section.title and not is_remark:
            yield from listing.doubts
            yield from (_stray(block) for block in listing.prose if not _is_dependency(block.text))
            for item in listing.items:
                if entry.ours:  # we write fields that only people read, such as `proof:`
                    item.others = [(n, text) for n, text in item.others if not _is_our_line(text)]
                yield from _around_fields(item, listing.letter) if entry.ours else _in_item(item, listing.letter)
        elif not section.title:
            # With no Context, the paragraphs that open a log are its context.
            yield from _above_sections(section, is_context=is_first and not entry.has("context"), is_ours=entry.ours)
        else:
            for line, text in open_boxes(section.blocks):
                yield Doubt(
                    line,
                    tr("the open box {text} is not under Todos", text=_quoted(text)),
                    tr("move it there, or delete the box"),
                )


def says_something(entry: Entry) -> bool:
    """More than a title, a date and a session's name."""
    lines = (
        line
        for block in entry.sections[0].blocks
        if block.kind != "heading"
        for line in uncommented(block.source).splitlines()
    )
    return bool(entry.kinds) or not all(map(_is_label, lines))


def _is_known(section: Section) -> bool:
    named = vocabulary.section_named(section.title)
    return section.kind in (*_PROSE, *_ITEMS) and (
        named == section.kind or (named, section.kind) == ("pending", "questions")
    )


def _above_sections(section: Section, *, is_context: bool, is_ours: bool) -> Iterator[Doubt]:
    for block in section.blocks:
        if box := next(open_boxes([block]), None):
            yield Doubt(
                box[0],
                tr("the open box {box} is under no heading", box=_quoted(box[1])),
                tr("put `### Todos` above it"),
            )
        elif block.kind == "heading":
            if not (is_context or DATE.match(block.text.lstrip("[*"))):
                yield Doubt(
                    block.line,
                    tr("{text} is no entry's heading", text=_quoted(block.text)),
                    tr("begin it with the date"),
                )
        elif block.kind == "list":
            if not all(_is_our_fact(item) if is_ours else _is_label(item.source) for item in block.children):
                yield _stray(block)
        elif block.kind == "paragraph":
            if not (is_context or all(map(_is_label, uncommented(block.text).splitlines()))):
                yield _stray(block)
        elif uncommented(block.source):
            yield _stray(block)


def _is_label(line: str) -> bool:
    """A line that says when and by whom an entry was written, or what it depends on."""
    found = labelled(line.lstrip("-*+ "))
    is_date = DATE.match(line) and not line.strip("0123456789-/.:年月日T+ ")
    return bool(
        is_date
        or (
            found and vocabulary.field_name(found[0]) in ("depends", "branch", "origin", "subject") and "\n" not in line
        )
    )


def _is_our_fact(item: Block) -> bool:
    return _is_our_line(item.text) and all(kid.kind == "code" for kid in item.children)


def _is_our_line(text: str) -> bool:
    """We write a label and one line, or a label over a code block."""
    return "\n" not in text and not BOX.match(text) and bool(re.search("[:：]", text))


def _is_dependency(text: str) -> bool:
    return bool("\n" not in text and (found := labelled(text)) and vocabulary.field_name(found[0]) == "depends")


def _in_item(item: Item, letter: str) -> Iterator[Doubt]:
    known = _FIELDS[letter]
    if not (item.id or item.box) and (found := labelled(item.text)) and vocabulary.field_name(found[0]) in known[:4]:
        yield Doubt(
            item.line, tr("the field `{found}` stands under no item", found=found[0]), tr("indent it under its item")
        )
    for name, value in item.fields.items():
        is_own_order = name == "depends" and not re.sub(r"T\d+|\W", "", value)  # a lane does its todos in order anyway
        if name not in (*known, "script", "text", "id") and not is_own_order:
            yield Doubt(
                item.line,
                tr("`{name}` is no field of this kind of item", name=name),
                tr("its fields are {known}", known=", ".join(known[:5])),
            )
    yield from _around_fields(item, letter)


def _around_fields(item: Item, letter: str) -> Iterator[Doubt]:
    known = _FIELDS[letter]
    for line, text in item.others:
        if (found := labelled(text)) and len(found[0]) < 20 and not BOX.match(text):
            nearest = vocabulary.nearest_field(found[0], known)
            yield Doubt(
                line,
                tr("`{found}` is no field; the nearest is `{nearest}`", found=found[0], nearest=nearest),
                tr("write `{nearest}:` or `note:`", nearest=nearest),
            )
        else:
            yield Doubt(
                line,
                tr("{text} is under an item, and is no field", text=_quoted(text)),
                tr("begin it with `note:`, or make it an item"),
            )
    for line, text in item.overhangs:
        yield Doubt(
            line,
            tr("{text} runs on from the line above", text=_quoted(text)),
            tr("join the two lines, or {to_prose}", to_prose=tr(_TO_PROSE)),
        )


def _stray(block: Block) -> Doubt:
    return Doubt(
        block.line,
        tr("{source} is no item, and is in no section of prose", source=_quoted(block.source)),
        tr(_TO_PROSE),
    )


def open_boxes(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    """Each line and text. What is in a code block, a quote or a comment is only an example."""
    for block in blocks:
        if block.kind in ("item", "paragraph", "heading", "cell") and (
            "]" in block.text or "］" in block.text or "☐" in block.text
        ):
            for line, text in enumerate(uncommented(block.text).split("\n"), block.line):
                box = BOX.match(text := text.strip().removeprefix("- "))
                if (
                    box
                    and (box[1] or box[2] or " ") in " ~/-☐"
                    and vocabulary.plain(re.sub(r"^[TDQ]\d+", "", text[box.end() :]))
                ):
                    yield line, text[box.end() :]
        if block.kind == "row" and any(_EMPTY_BOX.fullmatch(cell.text.strip()) for cell in block.children):
            yield block.line, " ".join(_EMPTY_BOX.sub("", " ".join(cell.text for cell in block.children)).split())
        if block.kind != "quote":
            yield from open_boxes(block.children)


def _quoted(text: str) -> str:
    return f'"{one_line(CODE_SPAN.sub(lambda span: span[2], text).strip("*:："), 40)}"'
