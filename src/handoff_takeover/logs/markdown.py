"""Markdown to a tree of blocks that know their lines.

Text is kept as its source, backticks and all. What people type for a heading or a bullet and CommonMark does not
accept is first rewritten, line for line, into what it does.
"""

import re
from textwrap import dedent
from typing import Any

import pyromark
from msgspec import Struct

from handoff_takeover.language import tr
from handoff_takeover.logs.model import Unreadable

DEEPEST = 50
LABEL = 7  # the level of a line that only looks like a heading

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
_LOOSE = re.compile(
    r"""\n(?:  # a literal is found much faster than the start of a line
        (?P<label>\*\*[^*\n]{1,120}\*\*[:：]?|[^\W\d_][^\n|`]{0,40}[:：])[ \t]*$(?!\n[=-]+[ \t]*$)
      | <(?P<tag>/?[a-zA-Z][\w-]*)>[ \t]*$
      | (?:<details[^>\n]*>)?<summary>(?P<summary>[^\n]*)</summary>[ \t]*$
      | (?P<indent>[ \t]*)(?:[•・●][ \t]*|[-*+](?=\[[ xX]\])|[-*+][\u3000\xa0]|(?P<number>\d{1,3})(?:[、）]|\uff0e)[ ]?)
      | (?P<hashes>\#{2,6})(?=[\u3000-\u9fff])
    )""",
    re.M | re.X,
)
_HTML = {"details", "div", "p", "br", "hr", "center", "pre", "script", "style", "textarea"}
_LABEL_MARK = "\x1f"
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])[ \t]*")
_FENCE = re.compile(r"`{3,}|~{3,}")


class Block(Struct):
    kind: str
    line: int
    source: str
    text: str = ""  # an item's own words, without its bullet and what is nested in it
    level: int = 0  # a heading's; 1 for a numbered list
    children: "list[Block]" = []


def parse(text: str) -> list[Block]:
    tidy = _LOOSE.sub(lambda found: f"\n{_tidy(found)}", f"\n{text}")[1:]
    data = tidy.encode()
    events: Any = pyromark.events_with_range(tidy, options=pyromark.Options.ENABLE_TABLES)
    root = Block("root", 1, "")
    stack = [(root, 0, len(data))]
    line, counted = 1, 0
    for tag, span in [(event["Start"], span) for event, span in events if "Start" in event]:
        name = tag if tag.__class__ is str else next(iter(tag))
        kind = _KINDS.get(name)
        if kind is None:
            continue
        start, end = span["start"], span["end"]
        start += data[start : start + 1] == b"\n"  # where a tab indents an item, its range begins on the line above
        while len(stack) > 1 and start >= stack[-1][2] and not (kind == "cell" and stack[-1][0].kind == "row"):
            stack.pop()
        parent, parent_start, _ = stack[-1]
        if start > counted:
            line += data.count(b"\n", counted, start)
            counted = start
        source = data[start:end].decode().rstrip()
        block = Block(kind, line, source, source)
        if kind == "item":
            block.line += source.count("\n", 0, len(source) - len(source.lstrip()))
            block.text = _BULLET.sub("", source, 1)
        elif kind == "heading":
            _name_heading(block, int(tag[name]["level"][1]))
        elif kind == "list":
            block.level = int(tag[name] is not None)
        elif kind == "code":
            block.text = _code(block, text if tidy != text else "")
        if parent.kind == "item" and not parent.children:
            parent.text = _BULLET.sub("", data[parent_start:start].decode(), 1).strip()
        if parent.kind == "item" and not parent.text and not parent.children and kind in ("paragraph", "heading"):
            parent.text = block.text
            parent.children.append(Block("own", line, source))
            continue
        parent.children.append(block)
        if kind in ("item", "list", "quote", "table", "row"):
            stack.append((block, start, end))
            if len(stack) > 2 * DEEPEST + 1:
                raise Unreadable(
                    tr("lists or quotes are nested more than {deepest} deep", deepest=DEEPEST), tr("flatten them"), line
                )
    return root.children


def unclosed(blocks: list[Block]) -> str:
    """What must come next so that the last block does not swallow everything after it."""
    last = blocks[-1] if blocks else Block("", 0, "")
    first, _, rest = last.source.strip().partition("\n")
    if last.kind == "code" and (fence := _FENCE.match(first)):
        closed = re.fullmatch(f" {{0,3}}{fence[0]}+", rest.rpartition("\n")[2])
        return "" if closed else fence[0]
    if last.kind == "html":
        for opener, closer in _HTML_ENDS:
            if found := re.match(opener, first, re.I):
                closer = found.expand(closer)
                return "" if closer.lower() in last.source.lower() else closer
    return ""


_HTML_ENDS = (
    ("<!--", "-->"),
    (r"<\?", "?>"),
    (r"<!\[CDATA\[", "]]>"),
    ("<![a-z]", ">"),
    (r"<(pre|script|style|textarea)(?=[\s>]|$)", r"</\1>"),
)


def _tidy(found: re.Match[str]) -> str:
    if label := found["label"] or found["summary"]:
        return found[0][1:] if "-->" in label else f"###### {_LABEL_MARK}{label}"
    if tag := found["tag"]:
        if tag.lstrip("/").lower() in _HTML:
            return found[0][1:] if tag.lstrip("/").lower() in ("pre", "script", "style", "textarea") else ""
        return "#" if tag[0] == "/" else f"# {tag}"
    if found["hashes"]:
        return f"{found['hashes']} "
    if found["indent"] is None:
        return ""
    return found["indent"] + (f"{found['number']}. " if found["number"] else "- ")


def _name_heading(block: Block, level: int) -> None:
    atx = "\n" not in block.source
    title = block.source.lstrip("#").rstrip("#").strip(" \t") if atx else block.source.rpartition("\n")[0].strip()
    block.level = LABEL if title.startswith(_LABEL_MARK) else level
    block.text = title.lstrip(_LABEL_MARK)


def _code(block: Block, original: str) -> str:
    """What is between the fences, as it was written rather than as it was tidied."""
    lines = block.source.split("\n")
    if original and ("- " in block.source or ". " in block.source):
        lines = original.split("\n", block.line + len(lines))[block.line - 1 : block.line - 1 + len(lines)]
    if len(lines) < 2 or not _FENCE.search(lines[0]):
        return dedent("\n".join(lines))
    indent = len(lines[-1]) - len(lines[-1].lstrip())
    return "\n".join(line[min(indent, len(line) - len(line.lstrip())) :] for line in lines[1:-1])
