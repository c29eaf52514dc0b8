"""The marks in an item's words: its box, its id, a strikethrough, and comments."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.paths import CODE_SPAN

HINT = re.compile(r"<!--\s*fill:")  # what the template of `handoff new` leaves for the writer to replace
# "[ ] ", "[x] " or "☐ ", but not the link "[x](url)". Group 1 is what is in the brackets, and group 2 the symbol.
BOX = re.compile(r"[\[［]\s?([ xXｘ✓✔vV~/-]?)\s?[\]］](?![(\[])\s*|([☐☑☒])\s*")
# "T1 ", "**T1:** " or "(q2) ", but not "T1.py" or "D3/chart". Group 1 is the id.
ID = re.compile(r"[*_`(\[]*([TDQtdq]\d{1,6})(?![A-Za-z0-9/_-]|\.\w)[*_`)\]]*(?:\s?[.:：、)—–-][*_]*)?\s*")
INSERTED_ID = re.compile(r"T\d{3}[a-z]\b")  # "T008a": Spec Kit puts a task after T008 so
# "~~Export~~ (done)". Group 1 is what is struck out, and group 2 the rest.
STRUCK = re.compile(r"[*_]*~~(.+?)~~[*_]*(.*)", re.S)
UNTICKED = (" ", "~", "/", "-")  # what the brackets of an open box may hold

_SYMBOLS = {"☐": " ", "☑": "x", "☒": "x"}
_EMPTY_BOX = re.compile(r"[\[［] ?[\]］]|☐")
_BOX_END = re.compile(r"[\]］☐]")
_SPAN_OR_COMMENT = re.compile(rf"{CODE_SPAN.pattern}|<!--.*?(?:-->|\Z)", re.S)
_EMPHASIS = re.compile("[*_`~]")


def uncommented(text: str) -> str:
    """`text` without its HTML comments. One inside a code span is only an example, and stays."""
    if "<!--" in text:
        text = _SPAN_OR_COMMENT.sub(lambda found: found[0] if found[1] else "", text)
    return text.strip()


def number_of(item_id: str) -> int:
    """8 for each of T8, T008 and T008a."""
    return int(item_id[1:].rstrip(ascii_lowercase))


def same_words(text: str) -> str:
    """What two spellings of one item's text have in common: no emphasis, case, spacing or full stop."""
    if struck := STRUCK.fullmatch(text):
        text = struck[1]
    return " ".join(_EMPHASIS.sub("", text).casefold().split()).rstrip(".。")


def split_box(text: str) -> tuple[str | None, str]:
    """What is in the box that begins `text`, or None without one; and the rest of the text."""
    box = BOX.match(text)
    if not box:
        return None, text
    return _SYMBOLS.get(box[2], box[1] or " "), text[box.end() :]


def has_boxes(block: Block) -> bool:
    return block.kind == "list" and any(BOX.match(item.text) for item in block.children)


def open_boxes(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    """The line and text of each open box. One in a code block, a quote or a comment is only an example."""
    for block in blocks:
        if block.kind in ("item", "paragraph", "heading", "cell"):
            yield from _open_boxes_in_text(block)
        elif block.kind == "row":
            yield from _open_box_in_row(block)
        if block.kind != "quote":
            yield from open_boxes(block.children)


def _open_boxes_in_text(block: Block) -> Iterator[tuple[int, str]]:
    if not _BOX_END.search(block.text):  # most blocks end here, which is quicker
        return
    for number, line in enumerate(uncommented(block.text).split("\n"), block.line):
        box, words = split_box(line.strip().removeprefix("- "))
        if box in UNTICKED and vocabulary.plain(re.sub(r"^[TDQ]\d+", "", words)):
            yield number, words


def _open_box_in_row(row: Block) -> Iterator[tuple[int, str]]:
    """A cell that holds only an empty box makes its whole row the box's text."""
    cells = [cell.text.strip() for cell in row.children]
    if any(map(_EMPTY_BOX.fullmatch, cells)):
        words = _EMPTY_BOX.sub("", " ".join(cell.text for cell in row.children))
        yield row.line, " ".join(words.split())
