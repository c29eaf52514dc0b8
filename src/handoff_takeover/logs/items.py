"""One item as it is written: its box, its id, its words and the fields under it."""

import re
from collections.abc import Iterator

from msgspec import Struct

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.freeform import subheadings
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.marks import HINT, ID, has_boxes, split_box, uncommented
from handoff_takeover.logs.outline import labelled
from handoff_takeover.logs.paths import CODE_SPAN

_LEADING_NUMBER = re.compile(r"\d{1,3}[.)、]\s+")  # the "1. " of "### 1. Export"
_PROSE_FIELDS = ("accept", "reason", "note", "leaning", "answer", "dropped", "withdrawn")  # their values may wrap
COMMAND_FIELDS = ("check", "show")
_DESCRIPTIVE = ("", "note", "origin")  # no field, or one that only says more about the item


class Item(Struct):
    """A todo, a decision or a question, as one entry gives it."""

    line: int
    text: str
    source: str
    last_line: int = 0  # of all that is under it
    id: str = ""
    box: str | None = None  # what is between its brackets
    fields: dict[str, str] = {}
    scripts: dict[str, list[str]] = {}  # the code blocks under each of the `COMMAND_FIELDS`
    detail: str = ""  # the description under it; see `is_detail`
    non_fields: list[tuple[int, str]] = []  # what is under it and is no field, each with its line
    run_ons: list[tuple[int, str]] = []  # lines that Markdown joins to the one above, where they would be lost
    group: str = ""  # the heading or bullet that it stands under
    has_hint: bool = False  # of the template


def is_detail(field: str, label: str) -> bool:
    """Whether a line under an item goes into `Item.detail`, and so into a todo's fingerprint.

    Fingerprints are stored, so this rule must not change, odd as it is that `負責:` counts and `owner:` does not.
    """
    return field in (*_DESCRIPTIVE, "show") or (field == "owner" and "owner" not in label.casefold())


class ItemParser:
    def __init__(self, letter: str, *, is_ours: bool) -> None:
        """`letter` begins the ids of these items. In an entry of ours, words and values are taken letter for letter."""
        self._letter = letter
        self._is_ours = is_ours

    def parse(self, head: Block, body: list[Block], group: str) -> Item:
        """`head` is the item's bullet or heading, and `body` what is under that."""
        item = Item(head.line, "", head.source, group=group, has_hint=bool(HINT.search(head.text)))
        item.last_line = max(block.last_line for block in (head, *body))
        text = head.text if self._is_ours else uncommented(head.text)
        first_line, *later_lines = text.split("\n")
        if head.kind == "heading":
            item.source = "\n".join(block.source for block in (head, *body))
            first_line = _without_number(first_line)
        item.box, first_line = split_box(first_line)
        item.id, first_line = self._split_id(first_line)
        continued = self._take_later_lines(item, head, later_lines)
        item.text = " ".join(" ".join([first_line, *continued]).split())
        item.detail = "\n".join(self._take_body(item, body))
        return item

    def id_in(self, text: str) -> str:
        return self._split_id(text)[0]

    def take_field(self, item: Item, text: str, body: list[Block], line: int) -> str:
        """If `text` is a field, add it to the item, with the blocks under it. Returns the field's name, or nothing."""
        found = labelled(text)
        if not found:
            return ""
        name = vocabulary.field_name(found.label)
        if name in ("", "text", "id"):  # the last two name only a table's columns
            return ""
        value = text[len(found.label) + 1 :].strip() if self._is_ours else uncommented(found.value)
        item.run_ons += _run_ons(name, value, line)
        values = []
        if value:
            values.append(" ".join(map(str.strip, value.split("\n"))))
        values += self._take_field_body(item, name, body)
        is_unfilled = not values and HINT.search(text)
        if not is_unfilled:
            _add_values(item, name, values)
        return name

    def _split_id(self, text: str) -> tuple[str, str]:
        found = ID.match(text)
        if not found or found[1][0].upper() != self._letter:
            return "", text
        # We put no punctuation after an id, so in our entries any that follows belongs to the words.
        end = found.end(1) if self._is_ours else found.end()
        return found[1].upper(), text[end:]

    def _take_later_lines(self, item: Item, head: Block, lines: list[str]) -> list[str]:
        """Take the fields out of the lines that follow an item's first. Returns those that continue its words."""
        continued = []
        for line in lines:
            if self.take_field(item, line.strip(), [], head.line) in _DESCRIPTIVE:
                continued.append(line)
        # Nobody reads a finished todo again, so a line at the margin that was not meant as part of it would be lost.
        if continued and item.box not in (None, " "):
            second_line = head.source.split("\n")[1]
            if not second_line.startswith((" ", "\t")):
                item.run_ons.append((head.line + 1, continued[0]))
        return continued

    def _take_body(self, item: Item, body: list[Block]) -> list[str]:
        """Take the fields out of what is under an item. Returns the lines of its detail."""
        detail = []
        for heading, blocks in subheadings.split(body):
            if heading:
                label = heading.text.rstrip("*:：") + ":"
                if self.take_field(item, label, blocks, heading.line):
                    continue
                item.non_fields.append((heading.line, heading.text))
            for block in blocks:
                detail += self._take_block(item, block)
        return detail

    def _take_block(self, item: Item, block: Block) -> list[str]:
        if block.kind == "list":
            parts = block.children
        elif block.kind in ("paragraph", "heading"):
            parts = lines_as_bullets(block)
        else:
            if block.kind != "own" and uncommented(block.source):
                item.non_fields.append((block.line, block.source))
            return []
        detail = []
        for part in parts:
            name = self.take_field(item, part.text, part.children, part.line)
            if not name and uncommented(part.text):
                item.non_fields.append((part.line, part.text))
            if is_detail(name, part.text):
                detail.append(part.source)
        return detail

    def _take_field_body(self, item: Item, name: str, body: list[Block]) -> list[str]:
        """Returns the further values that stand under a field. A code block of commands is a script instead."""
        values = []
        for block in body:
            item.non_fields += [(part.line, part.text) for part in self._doubtful_parts(name, block)]
            if name in COMMAND_FIELDS and block.kind == "code":
                item.scripts.setdefault(name, []).append(block.text)
            elif name in _PROSE_FIELDS:
                values += _all_words(block)
            else:
                values += _listed_values(block)
        return values

    def _doubtful_parts(self, field: str, block: Block) -> list[Block]:
        """What stands under a field, and may have been meant as something else, such as another todo.

        It is still read as the field's value, but it makes the log a draft, so that nobody builds on that guess.
        """
        if field == "accept" or block.kind == "own":
            return []
        if block.kind == "code" and (field in COMMAND_FIELDS or self._is_ours):  # we fence a long value
            return []
        if field in _PROSE_FIELDS and not has_boxes(block):
            return []
        parts = block.children if block.kind == "list" else [block]
        return [part for part in parts if not _is_one_value(part)]


def _listed_values(block: Block) -> list[str]:
    """For a field that takes paths, commands or names: one value for each bullet, paragraph or code block."""
    if block.kind == "list":
        return [uncommented(bullet.text) for bullet in block.children]
    return [block.text] if block.kind in ("code", "paragraph") else []


def _all_words(block: Block) -> list[str]:
    """For a field of prose, which also takes tables, quotes and bullets at any depth."""
    if block.kind in ("table", "quote"):
        return [block.source]
    if block.kind != "list":
        return _listed_values(block)
    words = []
    for bullet in block.children:
        words.append(uncommented(bullet.text))
        for child in bullet.children:
            words += _all_words(child)
    return words


def lines_as_bullets(block: Block) -> list[Block]:
    """A paragraph as the list that it would be if each line had a bullet."""
    lines = enumerate(block.text.split("\n"), block.line)
    return [Block("item", number, source=line, text=line.strip()) for number, line in lines]


def _without_number(title: str) -> str:
    bare = title.strip("*")
    if number := _LEADING_NUMBER.match(bare):
        return bare[number.end() :]
    return title


def _run_ons(field: str, value: str, first_line: int) -> Iterator[tuple[int, str]]:
    """The later lines of a field's value that may have been meant as something else."""
    if field == "accept":
        return
    for number, line in enumerate(value.split("\n")[1:], first_line + 1):
        is_wrapped_prose = field in _PROSE_FIELDS and line.startswith((" ", "\t"))
        if not is_wrapped_prose and vocabulary.plain(CODE_SPAN.sub("", line)):
            yield number, line


def _add_values(item: Item, field: str, values: list[str]) -> None:
    """A field that is given twice has the values of both, a line each."""
    if field in item.fields:
        values = [item.fields[field], *values]
    item.fields[field] = "\n".join(values)


def _is_one_value(block: Block) -> bool:
    """A path or a command on a line of its own, under a field that takes several."""
    if block.children:
        return False
    return " " not in block.text.strip() or not CODE_SPAN.sub("", block.text).strip()
