"""A section's items, whether they are written as a list, a table or sub-headings."""

import re

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.freeform import subheadings
from handoff_takeover.logs.items import Item, ItemParser, is_detail, lines_as_bullets
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.marks import BOX, has_boxes, uncommented
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import Section, labelled
from handoff_takeover.phrases import Words, concat, phrase
from handoff_takeover.text import one_line

# The kinds of section that hold items, each with the letter that begins their ids.
LETTERS = {"todos": "T", "decisions": "D", "approved": "D", "pending": "D", "questions": "Q"}


class Listing:
    """The items of one section, its prose, and a doubt for each place where it is not a plain list."""

    def __init__(self, section: Section, *, is_ours: bool) -> None:
        self.section = section
        self.letter = LETTERS[section.kind]
        self.items: list[Item] = []
        self.prose: list[Block] = []
        self.doubts: list[Doubt] = []
        self._parser = ItemParser(self.letter, is_ours=is_ours)
        self._read_headed(section.blocks, group="")
        self._take_items_from_prose()
        self.items.sort(key=lambda item: item.line)

    def _read_headed(self, blocks: list[Block], group: str) -> None:
        for heading, body in subheadings.split(blocks):
            if heading is None:
                self._read_blocks(body, group)
                continue
            self._doubt(heading, phrase("is a heading among the items"), phrase("make it an item, or delete it"))
            if subheadings.holds_no_work(heading.text):
                continue
            if subheadings.is_item(heading, body):
                self._keep(self._parser.parse(heading, body, group))
            else:
                self._read_headed(body, heading.text)

    def _read_blocks(self, blocks: list[Block], group: str) -> None:
        follows_list = False
        for block in blocks:
            if block.kind == "list":
                bullets = self._take_fields_of_last_item(block.children) if follows_list else block.children
                for bullet in bullets:
                    self._read_bullet(bullet, group)
            elif block.kind == "table":
                self._read_table(block, group)
            else:
                self._read_prose(block, group)
            follows_list = block.kind == "list"

    def _take_fields_of_last_item(self, bullets: list[Block]) -> list[Block]:
        """Returns the bullets from the first that is no field.

        Under "1. " an indent of two spaces is too small for Markdown, which makes the item's fields another list.
        """
        if not self.items:
            return bullets
        for index, bullet in enumerate(bullets):
            if not self._parser.take_field(self.items[-1], bullet.text, bullet.children, bullet.line):
                return bullets[index:]
            self.items[-1].last_line = bullet.last_line
        return []

    def _read_prose(self, block: Block, group: str) -> None:
        if block.kind == "paragraph" and self._has_box_or_id(block):  # a list without its bullets
            for line in lines_as_bullets(block):
                self._keep(self._parser.parse(line, [], group))
        elif uncommented(block.text) and not vocabulary.is_none(block.text):
            self.prose.append(block)

    def _read_bullet(self, bullet: Block, group: str) -> None:
        nested = [block for block in bullet.children if block.kind == "list"]
        if not self._groups_items(bullet, nested):
            self._keep(self._parser.parse(bullet, bullet.children, group))
            return
        is_in_format = self.letter == "D" and vocabulary.section_named(bullet.text) in ("approved", "pending")
        if not is_in_format:
            self._doubt(bullet, phrase("groups other items"), phrase("list the items themselves"))
        if not subheadings.holds_no_work(bullet.text):
            self._read_blocks(nested, bullet.text)

    def _groups_items(self, bullet: Block, nested: list[Block]) -> bool:
        if not nested or self._has_box_or_id(bullet):
            return False
        return subheadings.names_group(bullet.text) or any(map(has_boxes, nested))

    def _has_box_or_id(self, block: Block) -> bool:
        return bool(BOX.match(block.text) or self._parser.id_in(block.text))

    def _read_table(self, table: Block, group: str) -> None:
        head, *rows = table.children
        titles = [cell.text for cell in head.children]
        fields = list(map(_column_field, titles))
        if "text" not in fields or "" in fields:
            self._doubt(head, phrase("has columns that are no fields"), phrase("write the rows as a list"))
        for row in rows:
            self._keep(self._parse_row(row, titles, fields, group))

    def _parse_row(self, row: Block, titles: list[str], fields: list[str], group: str) -> Item:
        cells = [cell.text.strip().replace("\\|", "|") for cell in row.children]
        cells += [""] * (len(fields) - len(cells))
        item = self._parser.parse(Block("item", row.line, row.source, cells[_text_column(fields)]), [], group)
        item.fields = {}
        detail = []
        for title, field, cell in zip(titles, fields, cells, strict=False):
            if field and cell:
                item.fields[field] = cell
            if is_detail(field, title):
                detail.append(cell)
        item.detail = " ".join(detail)
        item.id = item.id or self._parser.id_in(item.fields.get("id", ""))
        return item

    def _take_items_from_prose(self) -> None:
        for block in list(self.prose):
            text = " ".join(uncommented(block.text).split())
            if block.kind == "paragraph" and self._is_item_in_prose(text):
                self.prose.remove(block)
                self.items.append(Item(block.line, text, block.source))

    def _is_item_in_prose(self, text: str) -> bool:
        """A lone paragraph that asks something is a question, and one labelled "Approved:" is a decision."""
        if self.letter == "Q":
            return not self.items and len(self.prose) == 1 and bool(re.search("[?？]", text))
        found = labelled(text)
        if self.letter == "D" and found:
            return vocabulary.meaning(found.label).kind in ("approved", "pending")
        return False

    def _keep(self, item: Item) -> None:
        if _says_something(item):
            self.items.append(item)
        elif not item.has_hint and (item.non_fields or item.fields):
            reason = phrase("there is more under an item that says nothing")
            self.doubts.append(Doubt(item.line, reason, phrase("give the item a text")))

    def _doubt(self, block: Block, what: Words, remedy: Words) -> None:
        self.doubts.append(Doubt(block.line, concat(f'"{one_line(block.text, 40)}" ', what), remedy))


def _says_something(item: Item) -> bool:
    """An id alone updates an earlier item, unless it is the template's and nobody has filled it in."""
    if item.text:
        return bool(item.id) or not vocabulary.is_none(item.text)
    return bool(item.id) and not item.has_hint


def _column_field(title: str) -> str:
    if title.strip() in ("", "#"):
        return "id"
    return vocabulary.field_name(title)


def _text_column(fields: list[str]) -> int:
    """The column with the items' words: the one that is named so, or else the first that is no field."""
    for field in ("text", ""):
        if field in fields:
            return fields.index(field)
    return 0
