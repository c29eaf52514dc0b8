"""Markdown to a tree of blocks that know their lines. Text is kept as it was typed, backticks and all."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Any, NamedTuple

import pyromark
from msgspec import Struct

from handoff_takeover.logs.freeform.loose_markdown import LABEL_MARK, tidy
from handoff_takeover.logs.model import Unreadable
from handoff_takeover.phrases import phrase

DEEPEST = 50
LABEL = 7  # the level of a line that only looks like a heading, such as "Next steps:"

_KINDS = {
    "Paragraph": "paragraph",
    "Item": "item",
    "List": "list",
    "Heading": "heading",
    "CodeBlock": "code",
    "HtmlBlock": "html",
    "BlockQuote": "quote",
    "Table": "table",
    "TableHead": "row",
    "TableRow": "row",
    "TableCell": "cell",
}
_CONTAINERS = ("item", "list", "quote", "table", "row")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])[ \t]*")  # "- " or "12. "
_FENCE = re.compile(r"`{3,}|~{3,}")
# The HTML blocks that a blank line does not end: how each begins, and what ends it.
_HTML_ENDS = (
    ("<!--", "-->"),
    (r"<\?", "?>"),
    (r"<!\[CDATA\[", "]]>"),
    ("<![a-z]", ">"),
    (r"<(pre|script|style|textarea)(?=[\s>]|$)", r"</\1>"),
)


class Block(Struct):
    kind: str  # a value of `_KINDS`, or "own" for the paragraph that holds an item's own words
    line: int
    source: str
    text: str = ""  # an item's own words, without its bullet and what is nested in it
    level: int = 0  # a heading's; 1 for a numbered list
    children: "list[Block]" = []

    @property
    def last_line(self) -> int:
        return self.line + self.source.lstrip().count("\n")


def parse(text: str) -> list[Block]:
    tidied = tidy(text)
    tree = _Tree(tidied, text)
    events: Any = pyromark.events_with_range(tidied, options=pyromark.Options.ENABLE_TABLES)
    for event, span in events:
        if "Start" not in event:
            continue
        tag = event["Start"]  # "Paragraph", or with details: {"Heading": {"level": "H2"}}
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name in _KINDS:
            tree.add(_KINDS[name], tag, span["start"], span["end"])
    return tree.root.children


def lines_in(kind: str, blocks: list[Block]) -> Iterator[int]:
    """The number of each line that is in a block of this kind, at any depth."""
    for block in blocks:
        if block.kind == kind:
            yield from range(block.line, block.last_line + 1)
        yield from lines_in(kind, block.children)


def unclosed(blocks: list[Block]) -> str:
    """What must come next so that the last block does not swallow everything after it."""
    if not blocks:
        return ""
    last = blocks[-1]
    if last.kind == "code":
        return _missing_fence(last.source.strip())
    if last.kind == "html":
        return _missing_html_end(last.source.strip())
    return ""


def _missing_fence(source: str) -> str:
    first_line, _, rest = source.partition("\n")
    last_line = rest.rpartition("\n")[2]
    fence = _FENCE.match(first_line)
    if not fence or re.fullmatch(f" {{0,3}}{fence[0]}+", last_line):
        return ""
    return fence[0]


def _missing_html_end(source: str) -> str:
    for opener, closer in _HTML_ENDS:
        if found := re.match(opener, source, re.I):
            end = found.expand(closer)
            return "" if end.lower() in source.lower() else end
    return ""


class _Container(NamedTuple):
    block: Block
    start: int
    end: int


class _Tree:
    """Nests blocks by their ranges. pyromark gives those in bytes of UTF-8."""

    def __init__(self, tidied: str, typed: str) -> None:
        self.root = Block("root", 1, "")
        self._data = tidied.encode()
        self._typed = typed
        self._was_tidied = tidied != typed
        self._open = [_Container(self.root, 0, len(self._data))]
        self._line = 1
        self._counted = 0  # the offset up to which lines have been counted

    def add(self, kind: str, tag: Any, start: int, end: int) -> None:
        if self._data.startswith(b"\n", start):  # where a tab indents an item, its range begins on the line above
            start += 1
        parent = self._find_parent(kind, start)
        self._count_lines(start)
        block = self._make_block(kind, tag, self._data[start:end].decode().rstrip())
        if parent.block.kind == "item" and not parent.block.children:
            block = self._end_own_words(parent, block, start)
        parent.block.children.append(block)
        if kind in _CONTAINERS:
            self._open.append(_Container(block, start, end))
            self._refuse_deep_nesting()

    def _find_parent(self, kind: str, start: int) -> _Container:
        # The cells that a short row lacks begin where the row ends, and still belong to it.
        while len(self._open) > 1 and start >= self._open[-1].end:
            if kind == "cell" and self._open[-1].block.kind == "row":
                break
            self._open.pop()
        return self._open[-1]

    def _count_lines(self, offset: int) -> None:
        if offset > self._counted:
            self._line += self._data.count(b"\n", self._counted, offset)
            self._counted = offset

    def _make_block(self, kind: str, tag: Any, source: str) -> Block:
        block = Block(kind, self._line, source, source)
        if kind == "item":
            block.line += source.count("\n", 0, _indent(source))
            block.text = _BULLET.sub("", source, 1)
        elif kind == "heading":
            title = _heading_title(source)
            block.level = LABEL if title.startswith(LABEL_MARK) else int(tag["Heading"]["level"].removeprefix("H"))
            block.text = title.lstrip(LABEL_MARK)
        elif kind == "list":
            block.level = int(tag["List"] is not None)
        elif kind == "code":
            block.text = _between_fences(self._typed_lines(block))
        return block

    def _end_own_words(self, item: _Container, first_child: Block, child_start: int) -> Block:
        """An item's own words end at its first child. In a list with blank lines, they are that child."""
        item.block.text = _BULLET.sub("", self._data[item.start : child_start].decode(), 1).strip()
        if item.block.text or first_child.kind not in ("paragraph", "heading"):
            return first_child
        item.block.text = first_child.text
        return Block("own", first_child.line, first_child.source)

    def _typed_lines(self, code: Block) -> list[str]:
        """A code block's lines, from before `tidy` rewrote what looked like bullets in it."""
        lines = code.source.split("\n")
        if self._was_tidied and ("- " in code.source or ". " in code.source):
            first = code.line - 1
            return self._typed.split("\n", code.line + len(lines))[first : first + len(lines)]
        return lines

    def _refuse_deep_nesting(self) -> None:
        if len(self._open) > 2 * DEEPEST + 1:  # a list and an item for each level, and the root
            message = phrase("lists or quotes are nested more than {deepest} deep", deepest=DEEPEST)
            raise Unreadable(message, phrase("flatten them"), self._line)


def _heading_title(source: str) -> str:
    if "\n" in source:  # an underlined heading
        return source.rpartition("\n")[0].strip()
    return source.lstrip("#").rstrip("#").strip(" \t")


def _between_fences(lines: list[str]) -> str:
    if len(lines) < 2 or not _FENCE.search(lines[0]):  # an indented code block
        return dedent("\n".join(lines))
    fence_indent = _indent(lines[-1])
    return "\n".join(line[min(fence_indent, _indent(line)) :] for line in lines[1:-1])


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
