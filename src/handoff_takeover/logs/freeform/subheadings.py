"""Guessing whether a heading or a bullet among the items is an item itself, or only groups the ones under it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.marks import BOX, ID, has_boxes
from handoff_takeover.logs.outline import field_in
from handoff_takeover.logs.vocabulary import meaning

# "1. Export", "Step 2", "P1" or "B) Import"
_NUMBERED = re.compile(
    r"\W*(?:(?:step|task|priority|passo|優先級|优先级|步驟|任務|任务)\s*)?[A-Z]?\d|\W*[A-Z][.)]", re.I
)


def split(blocks: list[Block]) -> Iterator[tuple[Block | None, list[Block]]]:
    """Each outermost heading with what is under it. What comes before the first has no heading."""
    heading: Block | None = None
    body: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and (heading is None or _depth(block) <= _depth(heading)):
            if heading or body:
                yield heading, body
            heading = block
            body = []
        else:
            body.append(block)
    if heading or body:
        yield heading, body


def _depth(heading: Block) -> float:
    if heading.level == LABEL and _NUMBERED.match(heading.text):
        return LABEL - 0.5  # "**1. Export**" holds the plain labels below it, such as "Files:"
    return heading.level


def holds_no_work(title: str) -> bool:
    """As "Done" and "Out of scope" do."""
    means = meaning(title)
    return means.whole and means.kind in ("done", "ignored", "context", "remarks")


def names_group(title: str) -> bool:
    """As "High priority" and "Next steps" do."""
    return vocabulary.is_group(title) or meaning(title).whole


def is_item(heading: Block, body: list[Block]) -> bool:
    if ID.match(heading.text) or BOX.match(heading.text):
        return True
    directly_under = list(takewhile(lambda block: block.kind != "heading", body))
    if names_group(heading.text) or any(map(has_boxes, directly_under)):
        return False
    if _NUMBERED.match(heading.text) or any(map(_has_fields, directly_under)):
        return True
    if heading.level == LABEL:
        return not _introduces_list(heading, body)
    return not body or _is_description(body[0])


def _has_fields(block: Block) -> bool:
    return block.kind == "list" and any(field_in(bullet.text) for bullet in block.children)


def _introduces_list(label: Block, body: list[Block]) -> bool:
    last_character = label.text.rstrip("*")[-1:]
    return last_character in ("", ":", "：") or any(block.kind in ("list", "table") for block in body)


def _is_description(block: Block) -> bool:
    return block.kind in ("paragraph", "code") or block.level == LABEL
