"""A conversation that has not seen the log starts at T1 again. Its new items get the ids that come next. Pure."""

import re

from handoff_takeover.logs import reader, vocabulary
from handoff_takeover.logs.model import Log
from handoff_takeover.logs.outline import labelled
from handoff_takeover.logs.paths import CODE_SPAN

# A code span is matched so that an id inside it is passed over. `other#T1` is another topic's.
_SPAN_OR_ID = re.compile(rf"{CODE_SPAN.pattern}|(?a:(?<![#\w])[TDQ]\d+\b)")
_VERBATIM_FIELDS = ("replaces", "check", "show", "files", "avoid")  # `replaces` means the old item; the rest are code


def renumber(body: str, log: Log) -> str:
    """`body` is the text that is to be appended to `log`."""
    new_ids = _new_ids(body, log)
    if not new_ids:
        return body
    return "\n".join(_rename_in_line(line, new_ids) for line in body.split("\n"))


def _new_ids(body: str, log: Log) -> dict[str, str]:
    """For each item whose id the log has given to another."""
    entry = reader.read(log.topic, log.path, body)
    taken = {item.id: item.text for items in (log.todos, log.decisions, log.questions) for item in items}
    highest = {letter: max(log.highest.get(letter, 0), entry.highest.get(letter, 0)) for letter in "TDQ"}
    new_ids = {}
    for name, text in _open_items(entry):
        is_another_item = name in taken and reader.same_words(text) != reader.same_words(taken[name])
        if is_another_item and _has_written_id(body, name, text):
            letter = name[0]
            highest[letter] += 1
            new_ids[name] = f"{letter}{highest[letter]}"
    return new_ids


def _open_items(entry: Log) -> list[tuple[str, str]]:
    """The id and text of each. An item that is ticked, withdrawn or answered is meant to be the old one."""
    todos = [(todo.id, todo.text) for todo in entry.todos if todo.state == "open"]
    decisions = [(decision.id, decision.text) for decision in entry.decisions if not decision.withdrawn]
    questions = [(question.id, question.text) for question in entry.questions if not question.answer]
    return todos + decisions + questions


def _has_written_id(body: str, name: str, text: str) -> bool:
    """An item that was written without an id has one from the reader, which will give it a free one in the log."""
    return bool(re.search(rf"(?m)^\W*(?:[xX]\W+)?{name}\b\W*{re.escape(text[:8])}", body))


def _rename_in_line(line: str, new_ids: dict[str, str]) -> str:
    field = labelled(line.strip(" -*+"))
    if field and vocabulary.field_name(field[0]) in _VERBATIM_FIELDS:
        return line
    return _SPAN_OR_ID.sub(lambda found: new_ids.get(found[0], found[0]), line)
