"""A section's items, whether they are written as a list, a table or sub-headings."""

import re
from collections.abc import Iterator

from msgspec import Struct

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import Section, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.logs.vocabulary import field_name, meaning

HINT = re.compile(r"<!--\s*fill:")
BOX = re.compile(r"[\[［]\s?([ xXｘ✓✔vV~/-]?)\s?[\]］](?![(\[])\s*|([☐☑☒])\s*")
_ID = re.compile(r"[*_`(\[]*([TDQtdq]\d{1,6})(?![A-Za-z0-9/_-]|\.\w)[*_`)\]]*(?:\s?[.:：、)—–-][*_]*)?\s*")
_NUMBERED = re.compile(
    r"\W*(?:(?:step|task|priority|passo|優先級|优先级|步驟|任務|任务)\s*)?[A-Z]?\d|\W*[A-Z][.)]", re.I
)
_NUMBER = re.compile(r"\d{1,3}[.)、]\s+")
_COMMENT = re.compile(rf"{CODE_SPAN.pattern}|<!--.*?(?:-->|\Z)", re.S)


class Item(Struct):
    line: int
    text: str
    source: str
    id: str = ""
    box: str | None = None  # what is between its brackets
    fields: dict[str, str] = {}
    detail: str = ""  # what is under it and is no field
    label: str = ""  # the heading or bullet that groups it
    hinted: bool = False


class Listing:
    """The items of one section, what it has besides, and what makes its shape uncertain."""

    def __init__(self, section: Section, letter: str, *, exact: bool = False) -> None:
        self.items: list[Item] = []
        self.prose: list[Block] = []
        self.doubts: list[Doubt] = []
        self._letter = letter
        self._exact = exact
        self._read(section.blocks, "")
        kinds = {block.kind for block in section.blocks}
        if letter == "T" and {"table", "list"} <= kinds and "heading" not in kinds:
            self.doubts.append(Doubt(section.line, "the todos are both a table and a list"))

    def _read(self, blocks: list[Block], label: str) -> None:
        parts = list(_under_headings(blocks))
        titled = [heading for heading, _ in parts if heading]
        tasks = [heading for heading, body in parts if heading and _is_task(heading, body)]
        for heading, body in parts:
            if heading is None:
                # What stands before tasks with headings of their own introduces them.
                if tasks and any(block.kind in ("list", "table") for block in body):
                    self.doubts.append(Doubt(body[0].line, "there is a list, and then items under headings"))
                self._flat(body, label)
            elif meaning(heading.text).whole and meaning(heading.text).kind in ("ignored", "context", "done"):
                continue
            elif heading in tasks:
                self._keep(self._item(heading, body, label))
            else:
                plain = not any(_has_boxes(block) for block in body) and not vocabulary.is_group(heading.text)
                introduces = heading.level == LABEL and (len(titled) == 1 or heading.text.rstrip("*")[-1:] in ":：")
                if plain and not introduces and not meaning(heading.text).kind:
                    self.doubts.append(Doubt(heading.line, "this heading may be one item, or a group of them"))
                self._read(body, heading.text)

    def _flat(self, blocks: list[Block], label: str) -> None:
        for block in blocks:
            if block.kind == "list":
                for bullet in block.children:
                    self._bullet(bullet, label)
            elif block.kind == "table":
                self._table(block, label)
            elif block.kind == "paragraph" and (BOX.match(block.text) or self._own_id(block.text)):
                for offset, line in enumerate(block.text.split("\n")):  # a list without its bullets
                    self._keep(self._item(Block("item", block.line + offset, line, line.strip()), [], label))
            elif block.kind == "paragraph" and uncommented(block.text) and not vocabulary.is_none(block.text):
                self.prose.append(block)

    def _bullet(self, bullet: Block, label: str) -> None:
        nested = [block for block in bullet.children if block.kind == "list"]
        if nested and not BOX.match(bullet.text) and not self._own_id(bullet.text):
            means = meaning(bullet.text)
            if means.whole and means.kind in ("done", "ignored", "context"):
                return
            if means.whole or vocabulary.is_group(bullet.text) or any(map(_has_boxes, nested)):
                self._flat(nested, bullet.text)
                return
        item = self._item(bullet, bullet.children, label)
        if item.box and item.box in "xX" and re.search(r"^\s*[-*+] \[ \]", item.detail, re.M):
            self.doubts.append(Doubt(item.line, "this todo is ticked, but a box under it is not"))
        self._keep(item)

    def _table(self, table: Block, label: str) -> None:
        head, *rows = table.children
        names = [field_name(cell.text) or ("id" if cell.text.strip() in "#" else "") for cell in head.children]
        column = names.index("text") if "text" in names else names.index("") if "" in names else 0
        for row in rows:
            cells = [cell.text.strip().replace("\\|", "|") for cell in row.children] + [""] * len(names)
            item = self._item(Block("item", row.line, row.source, cells[column]), [], label)
            item.fields = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
            item.detail = " ".join(cell for name, cell in zip(names, cells, strict=False) if not name)
            item.id = item.id or self._own_id(item.fields.get("id", ""))
            self._keep(item)

    def _item(self, own: Block, body: list[Block], label: str) -> Item:
        first, *more = (own.text if self._exact else uncommented(own.text)).split("\n")
        item = Item(own.line, "", own.source, label=label, hinted="<!--" in own.text and bool(HINT.search(own.text)))
        if own.kind == "heading":
            item.source = "\n".join(block.source for block in (own, *body))
            first = _NUMBER.sub("", first.strip("*"), 1) if _NUMBER.match(first.strip("*")) else first
        if box := BOX.match(first):
            item.box = {"☐": " ", "☑": "x", "☒": "x"}.get(box[2], box[1] or " ")
            first = first[box.end() :]
        if (found := _ID.match(first)) and found[1][0].upper() == self._letter:
            item.id, first = found[1].upper(), first[found.end(1) if self._exact else found.end() :]
        words = [first, *(line for line in more if not self._field(item, line.strip(), []))]
        item.text = " ".join(" ".join(words).split())
        item.detail = "\n".join(self._under(item, body)) if body else ""
        return item

    def _under(self, item: Item, body: list[Block]) -> Iterator[str]:
        """Take the fields out of `body`, and yield the rest."""
        for heading, blocks in _under_headings(body):
            if heading and self._field(item, heading.text.rstrip("*:：") + ":", blocks):
                continue
            for block in blocks:
                if block.kind == "list":
                    yield from (kid.source for kid in block.children if not self._field(item, kid.text, kid.children))
                elif block.kind in ("paragraph", "heading"):
                    yield from (line for line in block.text.split("\n") if not self._field(item, line.strip(), []))

    def _field(self, item: Item, text: str, body: list[Block]) -> bool:
        found = labelled(text)
        name = field_name(found[0]) if found else ""
        if not found or name in ("", "text", "id"):
            return False
        value = text[len(found[0]) + 1 :].strip() if self._exact else uncommented(found[1])
        lines = [" ".join(map(str.strip, value.split("\n")))] if value else []
        for block in body:
            if block.kind == "list":
                lines += [uncommented(child.text) for child in block.children]
            elif block.kind == "code" and name == "check":
                item.fields["script"] = block.text
            elif block.kind in ("code", "paragraph"):
                lines.append(block.text)
        if lines or not HINT.search(text):
            item.fields[name] = "\n".join([item.fields[name], *lines] if name in item.fields else lines)
        return True

    def _keep(self, item: Item) -> None:
        if (item.id and not (item.hinted and not item.text)) or (item.text and not vocabulary.is_none(item.text)):
            self.items.append(item)

    def _own_id(self, text: str) -> str:
        found = _ID.match(text)
        return found[1].upper() if found and found[1][0].upper() == self._letter else ""


def uncommented(text: str) -> str:
    if "<!--" in text:
        text = _COMMENT.sub(lambda found: found[0] if found[1] else "", text)
    return text.strip()


def _under_headings(blocks: list[Block]) -> Iterator[tuple[Block | None, list[Block]]]:
    """Each outermost heading with what is under it. What comes before the first has no heading."""
    heading: Block | None = None
    body: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and (heading is None or _rank(block) <= _rank(heading)):
            if heading or body:
                yield heading, body
            heading, body = block, []
        else:
            body.append(block)
    if heading or body:
        yield heading, body


def _rank(heading: Block) -> float:
    return heading.level - 0.5 * (heading.level == LABEL and bool(_NUMBERED.match(heading.text)))


def _is_task(heading: Block, body: list[Block]) -> bool:
    if _ID.match(heading.text) or BOX.match(heading.text):
        return True
    if vocabulary.is_group(heading.text) or meaning(heading.text).whole:
        return False
    first = next(_under_headings(body), (None, []))
    direct = first[1] if first[0] is None else []
    if any(map(_has_boxes, direct)):
        return False
    if _NUMBERED.match(heading.text):
        return True
    bullets = [child for block in direct if block.kind == "list" for child in block.children]
    if any((found := labelled(bullet.text)) and field_name(found[0]) for bullet in bullets):
        return True
    if heading.level == LABEL:
        return not any(block.kind in ("list", "table") for block in body) and heading.text.rstrip("*")[-1:] not in ":："
    return not body or body[0].kind in ("paragraph", "code") or (body[0].kind == "heading" and body[0].level == LABEL)


def _has_boxes(block: Block) -> bool:
    return block.kind == "list" and any(BOX.match(item.text) for item in block.children)


def open_boxes(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "item" and block.text.startswith("[ ]"):
            yield block
        elif block.kind in ("list", "item") and "[ ]" in block.source:
            yield from open_boxes(block.children)
