"""What an entry's items do to a log's questions."""

import re
from collections.abc import Collection

from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.logs.freeform import meanings
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.marks import INSERTED_ID, UNTICKED, number_of
from handoff_takeover.logs.model import Log, Question
from handoff_takeover.logs.outline import Entry
from handoff_takeover.logs.register import Register
from handoff_takeover.logs.todos import Todos
from handoff_takeover.logs.vocabulary import cue


class Questions(Register[Question]):
    letter = "Q"

    def __init__(self, log: Log, todos: Todos, finding_digests: dict[str, str]) -> None:
        super().__init__(log, Question)
        self._todos = todos
        self._finding_digests = finding_digests

    def apply(self, entry: Entry, section_kind: str, item: Item) -> None:
        question, is_new = self.find_or_add(entry, item)
        if question is None:
            return
        if is_new:
            question.scouted = entry.is_scouted
            question.is_from_builder = entry.kind == "question"
            self._finding_digests[question.id] = entry.finding_digest
        _set_answer(question, entry, item)
        _set_fields(question, item)
        if "blocks" in item.fields:
            question.blocks = _blocked_todos(item.fields["blocks"], self._todos.by_id)
        if not entry.ours:  # what we write says nothing except through its fields
            meanings.infer_question(question, item, self._todos.by_id)
        for old in self.replaced_by(item):
            old.answer = old.answer or f"(replaced by {question.id})"


def _set_answer(question: Question, entry: Entry, item: Item) -> None:
    answer = item.fields.get("answer")
    if answer is not None and (entry.ours or not _is_undecided(answer)):
        question.answer = answer
    is_ticked = answer is None and item.box not in (None, *UNTICKED)
    is_struck_out = not entry.ours and meanings.is_struck_as_done(item)
    if not question.answer and (is_ticked or is_struck_out):
        question.answer = "(marked as settled in the log)"


def _is_undecided(answer: str) -> bool:
    """As "TBD" and "?" are."""
    return bool(cue("undecided").fullmatch(vocabulary.plain(answer)))


def _set_fields(question: Question, item: Item) -> None:
    fields = item.fields
    question.leaning = fields.get("leaning", question.leaning)
    question.decider = fields.get("decider", question.decider)
    question.quote = fields.get("quote", question.quote)
    question.contradiction = fields.get("contradiction", question.contradiction)
    if "between" in fields:
        question.between = paths.spans(fields["between"])


def _blocked_todos(value: str, todo_ids: Collection[str]) -> list[str] | None:
    """A value that we do not understand gives None, which blocks the whole topic."""
    first_clause = re.split("[,，(（;]", value)[0]
    if first_clause and vocabulary.is_none(first_clause):
        return []
    as_written = {f"T{number_of(name)}": name for name in todo_ids if not INSERTED_ID.match(name)}  # T8 is T008
    named = meanings.todo_ids(INSERTED_ID.sub(" ", value))
    named = [name if name in todo_ids else as_written.get(name, name) for name in named]
    return [*named, *INSERTED_ID.findall(value)] or None
