"""What an entry's items do to a log's todos."""

import re

from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.logs.freeform import meanings
from handoff_takeover.logs.items import Item
from handoff_takeover.logs.listing import Listing
from handoff_takeover.logs.marks import INSERTED_ID, same_words
from handoff_takeover.logs.model import CONFIRMED, REVERTING, Doubt, Log, Todo, TodoState
from handoff_takeover.logs.outline import Entry
from handoff_takeover.logs.register import Register
from handoff_takeover.logs.vocabulary import cue
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase, term
from handoff_takeover.text import digest, one_line

_STATE_BY_BOX: dict[str | None, TodoState] = {"x": "done", " ": "open"}  # the boxes that we write
_IN_BRACKETS = re.compile(r"\(.*\)|（.*）")


class Todos(Register[Todo]):
    letter = "T"

    def __init__(self, log: Log) -> None:
        super().__init__(log, Todo)
        # Open boxes that may be work but are no todos yet: they are outside the list, or their id was taken.
        self.strays: list[tuple[int, str]] = []
        self.accounted_lines: set[int] = set()  # an open box on one of these lines is not lost
        self._recorded: set[str] = set()  # kept by id, since a reading may make a todo anew
        self._undos: set[str] = set()  # the same
        self._first_items: dict[str, Item] = {}  # the same, in the order in which they came

    def in_order(self) -> list[Todo]:
        """As the log first gave them. A task that was inserted later often has a higher id than those below it."""
        return [self.by_id[name] for name in self._first_items if name in self.by_id]

    def apply_entry(self, entry: Entry, listings: list[Listing]) -> None:
        if not self.log.has_earlier_ids:
            for listing in listings:
                if listing.letter == self.letter:
                    _take_inserted_ids(listing.items)
        super().apply_entry(entry, listings)

    def adopt_strays(self) -> None:
        """Make todos of the stray boxes. This comes last, so that they never change the ids of the other todos."""
        if not self.strays:
            return
        self.begin_entry(set())
        for line, text in self.strays:
            self.apply(Entry(line), "todos", Item(line, text, text, box=" "))
        self.strays = []

    def apply(self, entry: Entry, section_kind: str, item: Item) -> None:
        todo, is_new = self.find_or_add(entry, item)
        if todo is None:
            self._keep_as_stray(entry, item)
            return
        if is_new:
            todo.scouted = entry.is_scouted
            first = self._first_items.setdefault(todo.id, item)
            todo.step_lines = list(range(first.line + 1, first.last_line + 1))
        self._set_state(todo, entry, item)
        self._account_for_lines(todo, item)
        self._set_owner(todo, item)
        _set_plain_fields(todo, item)
        self._set_commands(todo, item)
        if entry.kind == REVERTING:
            self._undos.add(todo.id)
        todo.is_undo = todo.id in self._undos
        if is_new and not entry.ours:
            meanings.infer_todo(todo, item, self.by_id)
        if is_new or not entry.ours:
            todo.fingerprint = _fingerprint(todo, item)
        for old in self.replaced_by(item):
            old.why = f"replaced by {todo.id}"
            if old.state == "open":
                old.state = "dropped"

    def _keep_as_stray(self, entry: Entry, item: Item) -> None:
        """An open box whose id belongs to another todo is still work."""
        if item.text and item.box == " " and not entry.ours:
            self.strays.append((item.line, item.text))

    def _set_state(self, todo: Todo, entry: Entry, item: Item) -> None:
        if entry.ours:
            state = "dropped" if "dropped" in item.fields else _STATE_BY_BOX.get(item.box)
            if entry.kind != "reading":
                self._recorded.add(todo.id)
            todo.recorded = todo.id in self._recorded
        else:
            state, doubt = meanings.state(item)
            self._doubt(item, doubt, phrase("tick it with `[x]`, or put `- dropped: why` under it"))
        todo.state = state or todo.state
        todo.is_confirmed = todo.state == "done" and (todo.is_confirmed or entry.kind == CONFIRMED)

    def _account_for_lines(self, todo: Todo, item: Item) -> None:
        """A builder is given all that is under an open todo. What is under a ticked one, nobody is given."""
        self.accounted_lines.add(item.line)
        if todo.state != "done":
            self.accounted_lines.update(range(item.line, item.last_line + 1))

    def _set_owner(self, todo: Todo, item: Item) -> None:
        if "owner" in item.fields:
            todo.owner, doubt = meanings.owner(item.fields["owner"])
            self._doubt(item, doubt, phrase("write one of the two"))

    def _set_commands(self, todo: Todo, item: Item) -> None:
        """A `check` that is no command stands in for `accept`."""
        if "check" in item.fields:
            todo.checks, prose = self._commands_under(todo, item, "check")
            todo.accept = todo.accept or prose
        if "show" in item.fields:
            todo.shows, _ = self._commands_under(todo, item, "show")

    def _commands_under(self, todo: Todo, item: Item, field: str) -> tuple[list[str], str]:
        """Also returns the words that are no command. Those are never run, and get a warning."""
        commands, prose = _split_commands(item.fields[field])
        if prose:
            message = phrase(
                "the {field} of {id} is not a command, so it is not run: {prose}",
                field=term(field),
                id=todo.id,
                prose=one_line(prose, 60),
            )
            hint = phrase("put only a command there, in backticks")
            self.log.problems.append(Notice(message, hint, self.log.topic, path=self.log.path, line=item.line))
        return [*commands, *item.scripts.get(field, [])], prose

    def _doubt(self, item: Item, reason: Words, remedy: Words) -> None:
        if reason:
            self.log.doubts.append(Doubt(item.line, reason, remedy))


def _take_inserted_ids(items: list[Item]) -> None:
    for item in items:
        found = INSERTED_ID.match(item.text)
        if found and not item.id:
            item.id = found[0]
            item.text = item.text[found.end() :].strip()


def _fingerprint(todo: Todo, item: Item) -> str:
    """Consent and journals store this, so the same log must give the same fingerprint in every release."""
    return digest(same_words(todo.text), item.detail, todo.accept, *todo.files, *todo.avoid, *todo.checks)


def _set_plain_fields(todo: Todo, item: Item) -> None:
    if "files" in item.fields:
        todo.files = _paths_in(item.fields["files"])
    if "avoid" in item.fields:
        todo.avoid = _paths_in(item.fields["avoid"])
    todo.accept = item.fields.get("accept", todo.accept)
    todo.why = item.fields.get("dropped", todo.why)


def _paths_in(value: str) -> list[str]:
    return [] if vocabulary.is_none(value) else paths.in_field(value)


def _split_commands(value: str) -> tuple[list[str], str]:
    """The commands in a field, and the words of its lines that hold none."""
    commands = []
    prose = []
    for line in value.split("\n"):
        if vocabulary.is_none(line):
            continue
        if found := _commands_in(line):
            commands += found
        else:
            prose.append(line)
    return commands, " ".join(prose)


def _commands_in(line: str) -> list[str]:
    """Only what is plainly a command may be run: "run `a` and `b`" gives two, and "`total()` is 3" none."""
    if "`" not in line:
        is_command = line[:1].isascii() and not cue("not_a_command").match(line)
        return [line] if is_command else []
    if line.count("`") == 2 and line[0] == line[-1] == "`":
        return paths.spans(line)
    around_spans = _IN_BRACKETS.sub("", paths.CODE_SPAN.sub("", line))
    if vocabulary.plain(cue("run_words").sub("", around_spans)):
        return []
    return paths.spans(line)
