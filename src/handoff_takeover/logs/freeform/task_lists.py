"""Finding the tasks of a plan that another tool wrote. Such a plan numbers its tasks, under headings of any name.

So the numbers decide, and the headings do not: "T009", "2.1" and "Task 3" are todos where they stand, in that order.
"""

import re
from itertools import takewhile

from msgspec.structs import replace

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.listing import LETTERS
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.marks import BOX, has_boxes, open_boxes, split_box
from handoff_takeover.logs.outline import Entry, Section

_TASK_TITLE = re.compile(r"\W*(?:task|任務|任务) ?\d", re.I)  # "Task 3: The model"
_TASK_NUMBER = re.compile(r"\W*(?:T\d+|\d+\.\d+)")  # "T009" or "2.1"
_PLAIN_NUMBER = re.compile(r"\W*\d+\.\s")  # "2. ", which a checklist may have too


def fold_headings(blocks: list[Block], lines: list[str]) -> list[Block]:
    """A heading such as "Task 3" becomes one item, with all that is under it. Its boxes are only its steps."""
    folded = []
    index = 0
    while index < len(blocks):
        block = blocks[index]
        body = _body_of_task(block, blocks, index + 1)
        if body:  # it is work whatever section comes before it, so it gets a heading that says so
            folded += [replace(block, text="Todos"), _as_list(block, body, lines)]
        else:
            folded.append(block)
        index += 1 + len(body)
    return folded


def _body_of_task(heading: Block, blocks: list[Block], start: int) -> list[Block]:
    """Empty if `heading` is no task, or only groups numbered tasks."""
    if heading.kind != "heading" or heading.level == 1 or not _TASK_TITLE.match(heading.text):
        return []
    following = (blocks[index] for index in range(start, len(blocks)))
    body = list(takewhile(lambda block: not _ends_task(block, heading), following))
    if any(_has_box_with(_TASK_NUMBER, bullet) for bullet in _bullets(body)):
        return []
    return body


def _ends_task(block: Block, task: Block) -> bool:
    if block.kind == "html":
        return "<!-- handoff " in block.source
    if block.kind != "heading":
        return False
    is_state = block.level < LABEL and vocabulary.section_named(block.text) == "state"  # `handoff new` adds it
    return block.level <= task.level or is_state


def _as_list(heading: Block, body: list[Block], lines: list[str]) -> Block:
    box = ""
    if any(open_boxes(body)):
        box = "[ ] "
    elif any(map(has_boxes, body)):
        box = "[x] "
    source = "\n".join(lines[heading.line - 1 : body[-1].last_line])
    item = Block("item", heading.line, source, box + heading.text, children=_with_labels_as_fields(body))
    return Block("list", heading.line, source, children=[item])


def _with_labels_as_fields(body: list[Block]) -> list[Block]:
    """A label such as "Files:" has only the plain bullets just below it. The steps that follow are no part of it."""
    blocks = []
    label = None
    for block in body:
        if label and block.kind == "list":
            values = list(takewhile(lambda bullet: not BOX.match(bullet.text), block.children))
            own = [replace(block, children=values)]
            field = Block("item", label.line, label.source, f"{label.text.strip('*:：')}:", children=own)
            block = replace(block, children=[field, *block.children[len(values) :]])
        label = block if block.kind == "heading" else None
        if not label:
            blocks.append(block)
    return blocks


def lift_tasks(entry: Entry) -> None:
    """Move the numbered tasks of each section that is no list of items into a list of todos, just after it."""
    sections = []
    for section in entry.sections:
        sections.append(section)
        if _has_tasks(section):
            sections.append(_split_off_tasks(section))
    entry.sections = sections


def _has_tasks(section: Section) -> bool:
    if section.kind in LETTERS or vocabulary.section_named(section.title) in ("context", "state"):  # that is prose
        return False
    for bullet in _bullets(section.blocks):
        if _has_box_with(_TASK_NUMBER, bullet):
            return True
        if _has_box_with(_PLAIN_NUMBER, bullet) and section.kind != "ignored":
            return True
    return False


def _split_off_tasks(section: Section) -> Section:
    tasks = []
    for block in section.blocks:
        if block.kind == "list":
            tasks.append(replace(block, children=[bullet for bullet in block.children if BOX.match(bullet.text)]))
            block.children = [bullet for bullet in block.children if not BOX.match(bullet.text)]
    return replace(section, kind="todos", blocks=tasks)


def _has_box_with(number: re.Pattern[str], bullet: Block) -> bool:
    box, words = split_box(bullet.text)
    return box is not None and bool(number.match(words))


def _bullets(blocks: list[Block]) -> list[Block]:
    return [bullet for block in blocks if block.kind == "list" for bullet in block.children]
