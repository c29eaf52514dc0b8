"""Guessing which open boxes are work, in a log that does not keep them all under Todos."""

from handoff_takeover.logs.listing import LETTERS
from handoff_takeover.logs.marks import open_boxes
from handoff_takeover.logs.outline import Entry, Section
from handoff_takeover.logs.vocabulary import cue


def mark_todo_sections(entry: Entry) -> None:
    """A section with open boxes is a list of todos if it has no title, or one such as "Phase 1"."""
    for section in entry.sections:
        if section.kind:
            continue
        if (not section.title or _is_phase(section)) and any(open_boxes(section.blocks)):
            section.kind = "todos"


def may_hold_stray_work(section: Section) -> bool:
    """Whether open boxes in this section may be todos in the wrong place. A checklist's or a backlog's are not."""
    if section.kind in ("ignored", "maybe"):
        return _is_phase(section)
    return section.kind not in LETTERS


def _is_phase(section: Section) -> bool:
    return bool(cue("phase").match(section.title))
