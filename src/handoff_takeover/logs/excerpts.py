"""Parts of a log for a brief, in the words of the log."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from handoff_takeover.logs import markdown, source
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.model import Decision, Question, Todo
from handoff_takeover.logs.outline import Outline, Section, field_in, labelled
from handoff_takeover.logs.vocabulary import plain

_ITEM_SECTIONS = ("todos", "decisions", "approved", "pending", "questions")
_REASONING = ("context", "ignored", "")  # options that were rejected stand under a heading that we ignore, or any other
_GIVEN_FIELDS = ("files", "avoid", "accept", "check", "show", "answer")
_ID = re.compile(r"(?:\[.?\] *)?\W*([TDQ]\d+[a-z]?\b)?")
_MARKER = re.compile(r"<!-- *handoff (entry|end)\b[^>]*-->")

Item = Todo | Decision | Question


def without_items(text: str, given: Iterable[Item]) -> str:
    """The log without the items that a brief gives in full, and without the headings that this leaves empty.

    A line goes only if the item, as it is given, has all of its words. What else stands under the item stays.
    """
    words = {plain(item.text): _words_of(item) for item in given}
    _, body = source.split(text)
    blocks = markdown.parse(body)
    lines = dict(enumerate(body.split("\n"), 1))
    headings = [block for block in blocks if block.kind == "heading"]
    for section in _sections(blocks):
        if section.kind in _ITEM_SECTIONS:
            for bullet in _bullets(section.blocks):
                _take_out(bullet, words, lines)
    lines = {number: line for number, line in lines.items() if not _MARKER.fullmatch(line.strip())}
    _take_out_empty_headings(headings, lines)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines.values())).strip()


def reasoning(text: str) -> str:
    """Why the work was wanted, and which ways to do it were rejected."""
    _, body = source.split(text)
    parts = []
    for entry in Outline(markdown.parse(body)).entries:
        for section in entry.sections:
            prose = [block.source for block in section.blocks if block.kind not in ("html", "heading")]
            if prose and not entry.ours and section.kind in _REASONING:
                parts.append("\n".join([f"{section.title}:", *prose] if section.title else prose))
    return "\n\n".join(parts)


def _words_of(item: Item) -> str:
    if isinstance(item, Todo):
        return plain(" ".join([*item.files, *item.avoid, item.accept, *item.commands]))
    return plain(item.answer)


def _sections(blocks: list[Block]) -> Iterator[Section]:
    for entry in Outline(blocks).entries:
        yield from entry.sections


def _bullets(blocks: Collection[Block]) -> list[Block]:
    return [bullet for block in blocks if block.kind == "list" for bullet in block.children]


def _take_out(bullet: Block, words: dict[str, str], lines: dict[int, str]) -> None:
    start = _ID.match(bullet.text)
    own = plain(bullet.text[start.end() :] if start else bullet.text)
    if own not in words:
        return
    for field in _bullets(bullet.children):
        value = labelled(field.text)
        if (
            not value
            or field_in(field.text) not in _GIVEN_FIELDS
            or any(part.kind != "code" for part in field.children)
        ):
            continue
        if all(plain(text) in words[own] for text in (value.value, *(part.text for part in field.children))):
            _delete(lines, field.line, field.last_line)
    below = range(bullet.line + bullet.text.count("\n") + 1, bullet.last_line + 1)
    if not any(lines.get(number, "").strip() for number in below):
        _delete(lines, bullet.line, bullet.last_line)
    elif start and start[1]:  # its id says what the rest is about
        _delete(lines, bullet.line + 1, below.start - 1)
        lines[bullet.line] = f"- {start[1]}, as above"


def _take_out_empty_headings(headings: list[Block], lines: dict[int, str]) -> None:
    """From the bottom, so that one whose subheadings have all gone goes too."""
    end = Block("heading", max(lines, default=0) + 1, "", level=0)
    next_level = 0  # of the nearest heading below that stays
    for heading, following in reversed(list(pairwise([*headings, end]))):
        has_text = any(lines.get(number, "").strip() for number in range(heading.last_line + 1, following.line))
        if has_text or next_level > heading.level or heading.level == markdown.LABEL:
            next_level = heading.level
        else:
            _delete(lines, heading.line, heading.last_line)
            next_level = min(next_level, heading.level)


def _delete(lines: dict[int, str], first: int, last: int) -> None:
    for number in range(first, last + 1):
        lines.pop(number, None)
