"""Ids: deciding whether an item in an entry updates an earlier one, or is new."""

import re
from typing import ClassVar, Generic, TypeVar

from handoff_takeover.logs import upgrade
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.listing import Listing
from handoff_takeover.logs.marks import number_of, same_words
from handoff_takeover.logs.model import Decision, Doubt, Log, Question, Todo
from handoff_takeover.logs.outline import Entry
from handoff_takeover.phrases import phrase

Record = TypeVar("Record", Todo, Decision, Question)


class Register(Generic[Record]):
    """A log's todos, decisions or questions, as they stand after the entries that have been read so far."""

    letter: ClassVar[str]  # that begins their ids

    def __init__(self, log: Log, record_type: type[Record]) -> None:
        self.log = log
        self.by_id: dict[str, Record] = {}
        self._record_type: type[Record] = record_type
        self._earlier_by_words: dict[str, Record] = {}  # as they stood before this entry
        self._ids_in_entry: set[str] = set()

    def apply_entry(self, entry: Entry, listings: list[Listing]) -> None:
        found = [
            (listing.section.kind, item)
            for listing in listings
            if listing.letter == self.letter
            for item in listing.items
        ]
        if not found:
            return
        self.begin_entry({item.id for _, item in found})
        for section_kind, item in found:
            self.apply(entry, section_kind, item)

    def apply(self, entry: Entry, section_kind: str, item: Item) -> None:
        """Add the item, or update the earlier one that it names."""
        raise NotImplementedError

    def begin_entry(self, ids: set[str]) -> None:
        """`ids` are those that the entry gives. An item without an id gets none of them."""
        self._earlier_by_words = {same_words(record.text): record for record in self.by_id.values()}
        self._ids_in_entry = ids
        if not self.log.has_earlier_ids:  # a T6 beside a T006 would be taken for it
            self._ids_in_entry = ids | {f"{name[0]}{number_of(name)}" for name in ids if name}

    def find_or_add(self, entry: Entry, item: Item) -> tuple[Record | None, bool]:
        """The record that the item is about, and whether it is new. If that is unclear: None, and a doubt."""
        known = self.by_id.get(item.id) if item.id else self._with_same_words(item.text)
        if known:
            return self._confirm(known, entry, item), False
        if not item.text:
            reason = phrase("{id} has no text, and no earlier item has that id", id=item.id)
            self.log.doubts.append(Doubt(item.line, reason))
            return None, False
        return self._add(item), True

    def replaced_by(self, item: Item) -> list[Record]:
        """The records that the item's `replaces` field names."""
        if "replaces" not in item.fields:
            return []
        ids = [name.capitalize() for name in re.findall(r"(?i)T\d{3}[a-z]\b|[TDQ]\d+", item.fields["replaces"])]
        known = [name for name in ids if name in self.by_id]
        if not ids or known != ids:
            self.log.doubts.append(Doubt(item.line, phrase("`replaces` names no earlier item of this kind")))
        return [self.by_id[name] for name in known if name != item.id]

    def _with_same_words(self, text: str) -> Record | None:
        return self._earlier_by_words.get(same_words(text))

    def _confirm(self, known: Record, entry: Entry, item: Item) -> Record | None:
        """An id with other words is not believed, since two people may each have written a T3."""
        if item.text in ("", known.text) or same_words(item.text) == same_words(known.text):
            return known
        # In a list without ids, the numbers shift when somebody inserts an item after we have written ours.
        if entry.ours and (renumbered := self._with_same_words(item.text)):
            return renumbered
        if entry.ours and (unescaped := self._with_same_words(upgrade.without_escaped_box(item.text))):
            return unescaped
        reason = phrase("{id} has other text here than on line {line}", id=item.id, line=known.line)
        self.log.doubts.append(Doubt(item.line, reason, phrase("give it a new id")))
        return None

    def _add(self, item: Item) -> Record:
        name = item.id or self._free_id()
        self.log.highest[self.letter] = max(self.log.highest.get(self.letter, 0), number_of(name))
        self.by_id[name] = self._record_type(id=name, text=item.text, line=item.line, source=item.source)
        return self.by_id[name]

    def _free_id(self) -> str:
        skip = 0
        while self.log.next_id(self.letter, skip) in self._ids_in_entry:
            skip += 1
        return self.log.next_id(self.letter, skip)
