"""Guessing what a heading begins: a later entry, or a section of some kind."""

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.vocabulary import DATE, Meaning, cue, meaning

# Kinds of section.
DECISION_KINDS = ("decisions", "approved", "pending")
KINDS_WITH_SUBHEADINGS = ("todos", "questions")  # their sub-headings may be the items themselves


def begins_with_date(heading: Block) -> bool:
    return bool(DATE.match(heading.text.lstrip("[*")))


def starts_entry(heading: Block, *, is_below_todos: bool) -> bool:
    """As "2026-03-02", "Update", "Session 2" and "Friday, 2026-03-02" do."""
    if begins_with_date(heading):
        return True
    means = meaning(heading.text)
    if means.kind:
        return means.kind == "entry" and (means.whole or is_below_todos)
    if cue("numbered_entry").match(heading.text):
        return True
    return heading.level < LABEL and bool(DATE.search(heading.text))


def names_update(label: str) -> bool:
    """As "Update" and "Addendum 2026-03-02" do."""
    return meaning(DATE.sub("", label)) == Meaning("entry", whole=True)


def section_kind(title: str, parent: str, previous: str) -> str:
    """`parent` is the kind of the section that holds the title, and `previous` that of the one just above it."""
    means = meaning(title)
    if means.kind == "pending":
        return _pending_kind(title, parent, previous)
    if parent == "done" and vocabulary.plain(title) in ("tasks", "task list", "work items", "todos"):
        return "done"
    if parent in DECISION_KINDS and not means.whole:
        return parent
    if means.kind not in ("", "entry"):
        return means.kind
    if parent in KINDS_WITH_SUBHEADINGS:
        return ""
    return parent


def _pending_kind(title: str, parent: str, previous: str) -> str:
    """Near decisions, "Pending" means pending decisions. Elsewhere it means todos, and "To confirm" questions."""
    if parent in DECISION_KINDS or previous in ("decisions", "approved") or "deci" in title.lower():
        return "pending"
    if cue("bare_pending").match(vocabulary.plain(title).lstrip("0123456789 ")):
        return "todos"
    return "questions"
