"""All that the reader does only for logs that an earlier release wrote to. Such a log is never rewritten."""

from handoff_takeover.logs.escapes import unescape_boxes
from handoff_takeover.logs.freeform import accounting
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.marks import ID, split_box
from handoff_takeover.logs.model import Log
from handoff_takeover.logs.outline import Entry, entry_after_marker

# For each kind of entry that release 0.1.0 wrote too, an attribute that only later releases give it.
_ATTRIBUTE_ADDED_LATER = {"results": "digest", "answered": "digest", "drop": "digest", "reading": "judged"}


def apply(log: Log, entries: list[Entry]) -> None:
    log.was_begun = _was_begun_by_0_1_0(entries)


def has_ids_of_an_earlier_draft(blocks: list[Block]) -> bool:
    """Whether a release that did not know `freeform/task_lists` has written an entry.

    That entry names todos by the ids which they had without it, so the log is read without it for good.
    """
    entries = filter(None, map(entry_after_marker, blocks))
    return any(entry.ours and "draft" not in entry.attributes for entry in entries)


def without_escaped_box(text: str) -> str:
    """Release 0.1.0 took an escaped box, and the id after it, for a todo's words, and repeated them in its entries."""
    box, words = split_box(unescape_boxes(text))
    if box is None:
        return text
    written_id = ID.match(words)
    return words[written_id.end() :] if written_id else words


def _was_begun_by_0_1_0(entries: list[Entry]) -> bool:
    """Whether 0.1.0 appended to the log after a person last did.

    That release trusted more logs than we do. Work that it began carries on, without a new reading.
    """
    for entry in reversed(entries):
        if is_from_0_1_0(entry):
            return True
        if not entry.ours and accounting.says_something(entry):
            return False
    return False


def is_from_0_1_0(entry: Entry) -> bool:
    attribute = _ATTRIBUTE_ADDED_LATER.get(entry.kind)
    return attribute is not None and attribute not in entry.attributes
