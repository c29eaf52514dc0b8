"""A section's items, whether they are written as a list, a table or sub-headings."""

import re
from collections.abc import Iterator

from msgspec import Struct

from handoff_takeover.language import tr
from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.model import Doubt
from handoff_takeover.logs.outline import Section, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.logs.vocabulary import field_name, meaning
from handoff_takeover.text import one_line

HINT = re.compile(r"<!--\s*fill:")
BOX = re.compile(r"[\[［]\s?([ xXｘ✓✔vV~/-]?)\s?[\]］](?![(\[])\s*|([☐☑☒])\s*")
_ID = re.compile(r"[*_`(\[]*([TDQtdq]\d{1,6})(?![A-Za-z0-9/_-]|\.\w)[*_`)\]]*(?:\s?[.:：、)—–-][*_]*)?\s*")
_NUMBERED = re.compile(
    r"\W*(?:(?:step|task|priority|passo|優先級|优先级|步驟|任務|任务)\s*)?[A-Z]?\d|\W*[A-Z][.)]", re.I
)
_NUMBER = re.compile(r"\d{1,3}[.)、]\s+")
_COMMENT = re.compile(rf"{CODE_SPAN.pattern}|<!--.*?(?:-->|\Z)", re.S)
_NO_WORK = ("done", "ignored", "context", "remarks")
_RUN_ON = ("accept", "reason", "note", "leaning", "answer", "dropped", "withdrawn")  # fields of prose, which may wrap


class Item(Struct):
    line: int
    text: str
    source: str
    id: str = ""
    box: str | None = None  # what is between its brackets
    fields: dict[str, str] = {}
    detail: str = ""  # what is under it and is no field
    others: list[tuple[int, str]] = []  # the same, with the lines
    overhangs: list[tuple[int, str]] = []  # lines that Markdown joins to the one above, where they would be lost
    label: str = ""  # the heading or bullet that groups it
    hinted: bool = False


class Listing:
    """The items of one section, what it has besides, and where it is not a plain list."""

    def __init__(self, section: Section, letter: str, *, exact: bool = False) -> None:
        self.items: list[Item] = []
        self.prose: list[Block] = []
        self.doubts: list[Doubt] = []
        self.letter = letter
        self._exact = exact
        self._read(section.blocks, "")

    def _read(self, blocks: list[Block], label: str) -> None:
        for heading, body in _under_headings(blocks):
            if heading is None:
                self._flat(body, label)
                continue
            self._doubt(heading, tr("is a heading among the items"), tr("make it an item, or delete it"))
            if meaning(heading.text).whole and meaning(heading.text).kind in _NO_WORK:
                continue
            if _is_task(heading, body):
                self._keep(self._item(heading, body, label))
            else:
                self._read(body, heading.text)

    def _flat(self, blocks: list[Block], label: str) -> None:
        for before, block in zip([None, *blocks], blocks, strict=False):
            if block.kind == "list":
                # Under "1. " two spaces are too few for Markdown, which then begins another list.
                above = self.items[-1] if self.items and before and before.kind == "list" else None
                for bullet in block.children:
                    if not (above and self._field(above, bullet.text, bullet.children, bullet.line)):
                        above = None
                        self._bullet(bullet, label)
            elif block.kind == "table":
                self._table(block, label)
            elif block.kind == "paragraph" and (BOX.match(block.text) or self._own_id(block.text)):
                for offset, line in enumerate(block.text.split("\n")):  # a list without its bullets
                    self._keep(self._item(Block("item", block.line + offset, line, line.strip()), [], label))
            elif uncommented(block.text) and not vocabulary.is_none(block.text):
                self.prose.append(block)

    def _bullet(self, bullet: Block, label: str) -> None:
        nested = [block for block in bullet.children if block.kind == "list"]
        means = (
            meaning(bullet.text) if nested and not BOX.match(bullet.text) and not self._own_id(bullet.text) else None
        )
        if means and (means.whole or vocabulary.is_group(bullet.text) or any(map(_has_boxes, nested))):
            if vocabulary.section_named(bullet.text) not in ("approved", "pending") or self.letter != "D":
                self._doubt(bullet, tr("groups other items"), tr("list the items themselves"))
            self._flat([] if means.whole and means.kind in _NO_WORK else nested, bullet.text)
        else:
            self._keep(self._item(bullet, bullet.children, label))

    def _doubt(self, block: Block, what: str, remedy: str) -> None:
        self.doubts.append(Doubt(block.line, f'"{one_line(block.text, 40)}" {what}', remedy))

    def _table(self, table: Block, label: str) -> None:
        head, *rows = table.children
        names = [field_name(cell.text) or ("id" if cell.text.strip() in "#" else "") for cell in head.children]
        column = names.index("text") if "text" in names else names.index("") if "" in names else 0
        if "text" not in names or not all(names):
            self._doubt(head, tr("has columns that are no fields"), tr("write the rows as a list"))
        for row in rows:
            cells = [cell.text.strip().replace("\\|", "|") for cell in row.children] + [""] * len(names)
            item = self._item(Block("item", row.line, row.source, cells[column]), [], label)
            item.fields = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
            columns = zip(names, head.children, cells, strict=False)
            item.detail = " ".join(cell for name, title, cell in columns if _is_detail(name, title.text))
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
        if (found := _ID.match(first)) and found[1][0].upper() == self.letter:
            item.id, first = found[1].upper(), first[found.end(1) if self._exact else found.end() :]
        words = [
            first,
            *(line for line in more if self._field(item, line.strip(), [], own.line) in ("", "note", "origin")),
        ]
        if len(words) > 1 and (item.box or " ") != " " and not own.source.split("\n")[1].startswith((" ", "\t")):
            item.overhangs.append((own.line + 1, words[1]))  # nobody reads a finished todo again
        item.text = " ".join(" ".join(words).split())
        item.detail = "\n".join(self._under(item, body)) if body else ""
        return item

    def _under(self, item: Item, body: list[Block]) -> Iterator[str]:
        """Take the fields out of `body`, and yield the rest."""
        for heading, blocks in _under_headings(body):
            if heading and self._field(item, heading.text.rstrip("*:：") + ":", blocks, heading.line):
                continue
            item.others += [(heading.line, heading.text)] if heading else []
            for block in blocks:
                parts = [
                    (kid.line, kid.text, kid.children, kid.source) for kid in block.children if block.kind == "list"
                ]
                if block.kind in ("paragraph", "heading"):
                    parts = [(n, line.strip(), [], line) for n, line in enumerate(block.text.split("\n"), block.line)]
                elif block.kind not in ("list", "own") and uncommented(block.source):
                    item.others.append((block.line, block.source))
                for line, text, children, source in parts:
                    if not (name := self._field(item, text, children, line)) and uncommented(text):
                        item.others.append((line, text))
                    if _is_detail(name, text):
                        yield source

    def _field(self, item: Item, text: str, body: list[Block], line: int) -> str:
        """Take `text` in if it is a field, and return its name."""
        found = labelled(text)
        name = field_name(found[0]) if found else ""
        if not found or name in ("", "text", "id"):
            return ""
        value = text[len(found[0]) + 1 :].strip() if self._exact else uncommented(found[1])
        lines = [" ".join(map(str.strip, value.split("\n")))] if value else []
        for offset, more in enumerate(value.split("\n")[1:], 1):
            is_wrapped = name in _RUN_ON and (more[:1] in " \t" or name == "accept")
            if not is_wrapped and vocabulary.plain(CODE_SPAN.sub("", more)):
                item.overhangs.append((line + offset, more))
        for block in body:
            is_value = block.kind == "code" and (name == "check" or self._exact)  # we fence a value of several lines
            if name != "accept" and block.kind != "own" and not is_value:
                kids = block.children if block.kind == "list" else [block]
                is_prose = name in _RUN_ON and not _has_boxes(block)
                item.others += [(kid.line, kid.text) for kid in kids if not (is_prose or _is_one_value(kid))]
            if block.kind == "list":
                lines += [uncommented(child.text) for child in block.children]
            elif block.kind == "code" and name == "check":
                item.fields["script"] = block.text
            elif block.kind in ("code", "paragraph"):
                lines.append(block.text)
        if lines or not HINT.search(text):
            item.fields[name] = "\n".join([item.fields[name], *lines] if name in item.fields else lines)
        return name

    def _keep(self, item: Item) -> None:
        if (item.id and not (item.hinted and not item.text)) or (item.text and not vocabulary.is_none(item.text)):
            self.items.append(item)
        elif not item.hinted and (item.others or item.fields):
            self.doubts.append(
                Doubt(item.line, tr("there is more under an item that says nothing"), tr("give the item a text"))
            )

    def _own_id(self, text: str) -> str:
        found = _ID.match(text)
        return found[1].upper() if found and found[1][0].upper() == self.letter else ""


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


def _is_detail(field: str, label: str) -> bool:
    """Whether it is part of a todo's fingerprint. That must not change, since lanes under way remember it."""
    return field in ("", "note", "origin") or (field == "owner" and "owner" not in label.casefold())


def _has_boxes(block: Block) -> bool:
    return block.kind == "list" and any(BOX.match(item.text) for item in block.children)


def _is_one_value(block: Block) -> bool:
    """A path or a command on a line of its own, under a field that takes several."""
    return not block.children and (" " not in block.text.strip() or not CODE_SPAN.sub("", block.text).strip())
