"""A log's text to what it says: its entries applied in order, each updating the ones before."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from handoff_takeover.logs import doubts, markdown, meanings, paths, source, vocabulary
from handoff_takeover.logs.items import HINT, Item, Listing, open_boxes, uncommented
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.model import Decision, Dependency, Doubt, Log, Problem, Question, Todo, TodoState, Unreadable
from handoff_takeover.logs.outline import Entry, Outline, Section, labelled
from handoff_takeover.logs.vocabulary import cue, field_name, meaning
from handoff_takeover.text import digest, one_line

_LETTERS = {"todos": "T", "decisions": "D", "approved": "D", "pending": "D", "questions": "Q"}
_BOXES: dict[str, TodoState] = {"x": "done", " ": "open"}
_SCOUTED = ("reading", "finding")
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.M)
_CLOSER = re.compile(r"`{3,}|~{3,}|(?:--|\?|\]\]|</\w+)?>")  # an append may add one of these to an open block
_EMPHASIS = re.compile("[*_`~]")
Kept = TypeVar("Kept", Todo, Decision, Question)


def read(topic: str, path: str, text: str) -> Log:
    """Never raises: a log that cannot be read at all has a problem of level error."""
    log = Log(topic=topic, path=path, text=text)
    try:
        _Reader(log).read()
    except Unreadable as error:
        return invalid(topic, path, error)
    return log


def invalid(topic: str, path: str, error: Unreadable) -> Log:
    return Log(topic=topic, path=path, problems=[Problem(topic, "error", error.message, path, error.line, error.hint)])


def same_words(text: str) -> str:
    """What two spellings of one item's text have in common."""
    return " ".join(_EMPHASIS.sub("", meanings.unstruck(text)).casefold().split()).rstrip(".。")


class _Register(Generic[Kept]):
    """The items of one letter, by id."""

    def __init__(self, kind: type[Kept], letter: str, log: Log) -> None:
        self.kind: type[Kept] = kind
        self.letter = letter
        self.log = log
        self.by_id: dict[str, Kept] = {}
        self.earlier: dict[str, Kept] = {}
        self.reserved: set[str] = set()

    def begin_entry(self, items: list[Item]) -> None:
        self.earlier = {same_words(kept.text): kept for kept in self.by_id.values()} if items else {}
        self.reserved = {item.id for item in items}

    def find(self, item: Item) -> tuple[Kept | None, bool]:
        """The item that this one updates, or a new one; and whether it is new."""
        known = self.by_id.get(item.id) if item.id else self.earlier.get(same_words(item.text))
        if known and (not item.text or item.text == known.text or same_words(item.text) == same_words(known.text)):
            return known, False
        if known:
            self.log.doubts.append(Doubt(item.line, f"{item.id} has other text here than on line {known.line}"))
            return None, False
        if not item.text:
            self.log.doubts.append(Doubt(item.line, f"{item.id} has no text, and no earlier item has that id"))
            return None, False
        name = item.id or self._free_id()
        self.log.highest[self.letter] = max(self.log.highest.get(self.letter, 0), int(name[1:]))
        self.by_id[name] = self.kind(id=name, text=item.text, line=item.line, source=item.source)
        return self.by_id[name], True

    def replaced_by(self, item: Item) -> list[Kept]:
        names = re.findall(r"[TDQ]\d+", item.fields["replaces"].upper()) if "replaces" in item.fields else []
        if "replaces" in item.fields and not (names and all(name in self.by_id for name in names)):
            self.log.doubts.append(Doubt(item.line, "`replaces` names no earlier item of this kind"))
        return [self.by_id[name] for name in names if name in self.by_id and name != item.id]

    def _free_id(self) -> str:
        skip = 0
        while self.log.next_id(self.letter, skip) in self.reserved:
            skip += 1
        return self.log.next_id(self.letter, skip)


class _Reader:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.todos = _Register(Todo, "T", log)
        self.decisions = _Register(Decision, "D", log)
        self.questions = _Register(Question, "Q", log)
        self.first_todo = 0
        self.recorded: set[str] = set()
        self.confirmed_empty = False

    def read(self) -> None:
        log = self.log
        head, body = source.split(log.text)
        blocks = markdown.parse(body)
        self._scan(body, blocks)
        outline = Outline(blocks)
        log.title, log.draft, log.branch = head.title or outline.title or log.topic, head.draft, head.branch
        log.dependencies = [Dependency(name, head.depends_line) for name in head.depends_on]
        lines = body.split("\n")
        theirs: list[str] = []
        last_reading = ""
        for entry, end in zip(outline.entries, [*(e.line for e in outline.entries[1:]), len(lines) + 1], strict=True):
            if entry.kind == "reading":
                last_reading = entry.attributes.get("digest", "")
                self._supersede(entry, current=last_reading == _digest(theirs))
            if not entry.ours:
                theirs += lines[entry.line - 1 : end - 1]
                if any(section.blocks for section in entry.sections):
                    log.unfinished = any(entry.line <= line < end for line in log.hints)
            self._entry(entry)
        log.digest = _digest(theirs)
        log.read = last_reading == log.digest
        self._finish(blocks, outline.entries)

    def _scan(self, body: str, blocks: list[Block]) -> None:
        """Find conflict markers and template hints. In a code block, either is only an example."""
        if "<<<<<<<" not in body and ">>>>>>>" not in body and "fill:" not in body:
            return
        fenced = {line for block in _code_blocks(blocks) for line in range(block.line, _last_line(block) + 1)}
        for number, line in enumerate(body.split("\n"), 1):
            if number not in fenced and _CONFLICT.match(line):
                raise Unreadable("the log has conflict markers", "resolve the merge in this file", number)
            if number not in fenced and "<!--" in line and HINT.search(paths.CODE_SPAN.sub("", line)):
                self.log.hints.append(number)

    def _supersede(self, reading: Entry, *, current: bool) -> None:
        """A reading takes the place of earlier readings, and of the lists that it restates."""
        log = self.log
        log.dependencies = [dependency for dependency in log.dependencies if not dependency.scouted]
        self.questions.by_id = {q.id: q for q in self.questions.by_id.values() if q.answer or not q.scouted}
        restated = reading.attributes.get("restates", "").split(",")
        if "decisions" in restated:
            self.decisions.by_id = {d.id: d for d in self.decisions.by_id.values() if d.withdrawn}
        if "todos" in restated:
            self.todos.by_id = {}
            self.confirmed_empty = True
            log.doubts = [] if current else [Doubt(reading.line, "the log was edited after this reading of it")]

    def _entry(self, entry: Entry) -> None:
        log = self.log
        for section in entry.sections:
            says_nothing_else = not section.title or cue("phase").match(section.title)
            if not section.kind and says_nothing_else and next(open_boxes(section.blocks), None):
                section.kind = "todos"
        lists = [
            (section, Listing(section, _LETTERS[section.kind], exact=entry.ours))
            for section in entry.sections
            if section.kind in _LETTERS
        ]
        known = {*self.todos.by_id, *self.decisions.by_id, *self.questions.by_id}
        has_open_todos = any(todo.state == "open" for todo in self.todos.by_id.values())
        for section, listing in lists:
            _items_from_prose(section, listing)
        for register, apply in (
            (self.todos, self._todo),
            (self.decisions, self._decision),
            (self.questions, self._ask),
        ):
            mine = [(s, item) for s, listing in lists if _LETTERS[s.kind] == register.letter for item in listing.items]
            register.begin_entry([item for _, item in mine])
            for section, item in mine:
                apply(entry, section, item)
        self._facts(entry)
        log.entry_ids.add(entry.attributes.get("id", ""))
        if not entry.ours:
            log.doubts += doubts.about_lists(entry, lists, has_open_todos=has_open_todos)
            if self.first_todo:
                log.doubts += doubts.about_prose(entry, lists, self.first_todo, known)

    def _todo(self, entry: Entry, section: Section, item: Item) -> None:
        todo, new = self.todos.find(item)
        if todo is None:
            return
        self.first_todo = self.first_todo or item.line
        state, doubt = meanings.state(item)
        if entry.ours:
            state = "dropped" if "dropped" in item.fields else _BOXES.get(item.box or "")
            todo.recorded = todo.id in self.recorded or entry.kind != "reading"
            self.recorded |= {todo.id} if todo.recorded else set()
        elif doubt:
            self.log.doubts.append(Doubt(item.line, doubt))
        todo.state = state or todo.state
        if prose := meanings.fill_todo(todo, item, self.todos.by_id, infer=new and not entry.ours):
            message = f"the check of {todo.id} is not a command, so it is not run: {one_line(prose, 60)}"
            hint = "put only a command there, in backticks"
            self.log.problems.append(Problem(self.log.topic, "warning", message, self.log.path, item.line, hint))
        if new or not entry.ours:
            asked = (same_words(todo.text), item.detail, todo.accept, *todo.files, *todo.avoid, *todo.checks)
            todo.fingerprint = digest(*asked)
        for old in self.todos.replaced_by(item):
            old.state, old.why = ("dropped" if old.state == "open" else old.state), f"replaced by {todo.id}"

    def _decision(self, entry: Entry, section: Section, item: Item) -> None:
        kind = section.kind
        for label, text in ((item.label, item.text), labelled(item.text) or ("", "")):
            if label and meaning(label).whole and meaning(label).kind in ("approved", "pending"):
                kind, item.text = meaning(label).kind, item.text if entry.ours else text
        if item.text and vocabulary.is_none(item.text):
            return
        decision, new = self.decisions.find(item)
        if decision is None:
            return
        if kind != "decisions" or new:
            decision.approved = kind != "pending" and item.box != " "
        decision.withdrawn |= "withdrawn" in item.fields or (not entry.ours and item.text.startswith("~~"))
        decision.grade = vocabulary.grade(item.source) or decision.grade
        for old in self.decisions.replaced_by(item):
            old.withdrawn = True

    def _ask(self, entry: Entry, section: Section, item: Item) -> None:
        question, new = self.questions.find(item)
        if question is None:
            return
        if new:
            question.scouted = entry.kind in _SCOUTED
        if entry.ours:
            item.text, item.source = "", ""  # what we wrote says nothing except through its fields
        meanings.fill_question(question, item, list(self.todos.by_id.values()))
        for old in self.questions.replaced_by(item):
            old.answer = old.answer or f"(replaced by {question.id})"

    def _facts(self, entry: Entry) -> None:
        """Dependencies, the branch, and what the marker says."""
        log = self.log
        log.commit = entry.attributes.get("commit", log.commit)
        log.conversation = entry.attributes.get("conversation", log.conversation)
        branches = []
        for section in entry.sections:
            for line, text in _statements(section):
                found = labelled(text)
                name = field_name(found[0]) if found else ""
                if found and name == "depends":
                    names = _topics(uncommented(found[1]))
                    log.dependencies += [Dependency(topic, line, entry.kind in _SCOUTED) for topic in names]
                elif found and name == "branch" and section.kind in ("", "state"):
                    branches += (paths.spans(found[1]) or found[1].split())[:1]
                    if len(spans := paths.spans(found[1])) > 1 and re.fullmatch("[0-9a-f]{7,64}", spans[1]):
                        log.commit = spans[1]
                elif section.kind == "state" and not entry.ours and (named := cue("branch").search(text)):
                    branches.append(next(filter(None, named.groups())))
        # What the writer says comes before what `handoff new` adds from git.
        log.branch = branches[0] if branches else log.branch

    def _finish(self, blocks: list[Block], entries: list[Entry]) -> None:
        log = self.log
        log.todos = list(self.todos.by_id.values())
        log.decisions = list(self.decisions.by_id.values())
        log.questions = list(self.questions.by_id.values())
        for question in log.questions:
            if unknown := [name for name in question.blocks or [] if name not in self.todos.by_id]:
                question.blocks = None
                message = f"{question.id} blocks {unknown[0]}, which is no todo here, so it blocks the whole topic"
                log.problems.append(Problem(log.topic, "warning", message, log.path, question.line, "correct the id"))
        if markdown.unclosed(blocks) and "\n" in blocks[-1].source:
            log.doubts.append(Doubt(blocks[-1].line, "a code block or comment is never closed, and hides the rest"))
        if not log.todos and not self.confirmed_empty and not log.hints and not log.doubts:
            log.doubts.append(Doubt(1, "no list of todos was found"))
        if not self.confirmed_empty:
            log.doubts += doubts.about_the_whole(entries, log.todos)


def _items_from_prose(section: Section, listing: Listing) -> None:
    """A paragraph that asks something is a question, and one labelled "Approved:" is a decision."""
    for block in list(listing.prose):
        text = " ".join(uncommented(block.text).split())
        found = labelled(text)
        if section.kind == "questions":
            is_item = not listing.items and bool(re.search("[?？]", text)) and len(listing.prose) == 1
        else:
            is_item = (
                section.kind != "todos" and found is not None and meaning(found[0]).kind in ("approved", "pending")
            )
        if is_item:
            listing.prose.remove(block)
            listing.items.append(Item(block.line, text, block.source))
    listing.items.sort(key=lambda item: item.line)


def _statements(section: Section) -> Iterator[tuple[int, str]]:
    """The lines of prose, and the bullets that are no items."""
    for block in section.blocks:
        if block.kind == "list" and section.kind in ("", "state", "context"):
            yield from ((child.line, child.text) for child in block.children)
        elif block.kind == "paragraph":
            yield from enumerate(block.text.split("\n"), block.line)


def _topics(value: str) -> list[str]:
    if vocabulary.is_none(value):
        return []
    names = paths.spans(value) or [name.strip(" .。[]") for name in re.split("[,，、]", value)]
    return [name for name in names if name]


def _digest(lines: list[str]) -> str:
    kept = (line for line in lines if not (line[:1] in "`~-?]<>" and _CLOSER.fullmatch(line)))
    return digest(" ".join(" ".join(kept).split()))


def _code_blocks(blocks: list[Block]) -> list[Block]:
    return [found for block in blocks for found in ([block] if block.kind == "code" else _code_blocks(block.children))]


def _last_line(block: Block) -> int:
    return block.line + block.source.count("\n")
