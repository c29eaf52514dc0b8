"""A log's text to what it says: its entries applied in order, each updating the ones before."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from handoff_takeover.language import tr
from handoff_takeover.logs import accounting, markdown, meanings, paths, quotes, source, vocabulary
from handoff_takeover.logs.items import HINT, Item, Listing, uncommented
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.model import (
    CONFIRMED,
    TOLD,
    Decision,
    Dependency,
    Doubt,
    Log,
    Problem,
    Question,
    Todo,
    TodoState,
    Unreadable,
)
from handoff_takeover.logs.outline import Entry, Outline, Section, labelled
from handoff_takeover.logs.vocabulary import cue, field_name, meaning
from handoff_takeover.text import digest, one_line

_LETTERS = {"todos": "T", "decisions": "D", "approved": "D", "pending": "D", "questions": "Q"}
_BOXES: dict[str, TodoState] = {"x": "done", " ": "open"}
_SCOUTED = ("reading", "finding")
_ACCEPTED = ("accepted", "begun")
# For each kind of entry that release 0.1.0 wrote too, an attribute that only later releases give it.
_MARKED_SINCE = {"results": "digest", "answered": "digest", "drop": "digest", "reading": "judged"}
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
        self.twins: list[tuple[int, str]] = []  # open boxes whose id was taken

    def begin_entry(self, items: list[Item]) -> None:
        self.earlier = {same_words(kept.text): kept for kept in self.by_id.values()} if items else {}
        self.reserved = {item.id for item in items}

    def find(self, item: Item, *, is_ours: bool) -> tuple[Kept | None, bool]:
        """The item that this one updates, or a new one; and whether it is new."""
        known = self.by_id.get(item.id) if item.id else self.earlier.get(same_words(item.text))
        if known and (not item.text or item.text == known.text or same_words(item.text) == same_words(known.text)):
            return known, False
        if known and is_ours and (moved := self.earlier.get(same_words(item.text))):
            return moved, False  # an item was put in above it since, in a list with no ids
        if known:
            self.log.doubts.append(
                Doubt(
                    item.line,
                    tr("{id} has other text here than on line {line}", id=item.id, line=known.line),
                    tr("give it a new id"),
                )
            )
            self.twins += [(item.line, item.text)] if item.box == " " and not is_ours else []
            return None, False
        if not item.text:
            self.log.doubts.append(
                Doubt(item.line, tr("{id} has no text, and no earlier item has that id", id=item.id))
            )
            return None, False
        name = item.id or self._free_id()
        self.log.highest[self.letter] = max(self.log.highest.get(self.letter, 0), int(name[1:]))
        self.by_id[name] = self.kind(id=name, text=item.text, line=item.line, source=item.source)
        return self.by_id[name], True

    def replaced_by(self, item: Item) -> list[Kept]:
        names = re.findall(r"[TDQ]\d+", item.fields["replaces"].upper()) if "replaces" in item.fields else []
        if "replaces" in item.fields and not (names and all(name in self.by_id for name in names)):
            self.log.doubts.append(Doubt(item.line, tr("`replaces` names no earlier item of this kind")))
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
        self.recorded: set[str] = set()
        self.overruled: dict[str, list[str]] = {}
        self.strays: list[tuple[int, str]] = []  # open boxes that are in no list of todos, and may be work
        self.findings: dict[str, str] = {}  # the digest of the log when a scout of another log found this in it

    def read(self) -> None:
        log = self.log
        head, body = source.split(log.text)
        blocks = markdown.parse(body)
        self._scan(body, blocks)
        outline = Outline(blocks, head.title)
        log.title, log.draft, log.branch = head.title or outline.title or log.topic, head.draft, head.branch
        log.dependencies = [Dependency(name, head.depends_line) for name in head.depends_on]
        log.doubts += head.doubts
        log.subject = head.subject
        lines = body.split("\n")
        theirs: list[str] = []
        last_reading = ""
        for entry, end in zip(outline.entries, [*(e.line for e in outline.entries[1:]), len(lines) + 1], strict=True):
            if entry.kind == "reading":
                last_reading = entry.attributes.get("digest", "")
                self._supersede(entry, "\n".join(lines[entry.line : end - 1]), current=last_reading == _digest(theirs))
            elif entry.kind in _ACCEPTED:
                self._take_strays()
                self._vouch(entry, current=entry.attributes.get("digest") == _digest(theirs))
            if not entry.ours:
                theirs += lines[entry.line - 1 : end - 1]
                if any(section.blocks for section in entry.sections):
                    log.unfinished = any(entry.line <= line < end for line in log.hints)
            self._entry(entry)
        log.digest = _digest(theirs)
        log.read = last_reading == log.digest
        self._finish(blocks)

    def _scan(self, body: str, blocks: list[Block]) -> None:
        """Find conflict markers and template hints. In a code block, either is only an example."""
        if "<<<<<<<" not in body and ">>>>>>>" not in body and "fill:" not in body:
            return
        fenced = {line for block in _code_blocks(blocks) for line in range(block.line, _last_line(block) + 1)}
        for number, line in enumerate(body.split("\n"), 1):
            if number not in fenced and _CONFLICT.match(line):
                raise Unreadable(tr("the log has conflict markers"), tr("resolve the merge in this file"), number)
            if number not in fenced and "<!--" in line and HINT.search(paths.CODE_SPAN.sub("", line)):
                self.log.hints.append(number)

    def _supersede(self, reading: Entry, text: str, *, current: bool) -> None:
        """A reading takes the place of earlier readings, and of the lists that it restates.

        What another scout has found in these very entries stays: the two may have read side by side.
        """
        log, digest = self.log, reading.attributes.get("digest")
        restated, keeps, drops = (
            reading.attributes.get(name, "").split(",") for name in ("restates", "keeps", "drops")
        )
        log.dependencies = [d for d in log.dependencies if not d.scouted or self.findings.get(d.topic) == digest]
        standing = (
            q for q in self.questions.by_id.values() if not q.scouted or q.answer or self.findings.get(q.id) == digest
        )
        self.questions.by_id = {q.id: q for q in standing if not (current and q.id in drops)}
        if "decisions" in restated:
            self.decisions.by_id = {d.id: d for d in self.decisions.by_id.values() if d.withdrawn or d.is_told}
        if "todos" in restated:
            self._take_strays() if "keeps" in reading.attributes else self.strays.clear()
            self.todos.by_id = {name: todo for name, todo in self.todos.by_id.items() if name in keeps}
            if not current:  # a box that was added above it since belongs in the next draft
                known = quotes.bare("\n".join([text, *(todo.text for todo in self.todos.by_id.values())]))
                self.strays = [box for box in log.boxes if not quotes.stands_in(known, box[1])]
            self._vouch(reading, current=current)

    def _vouch(self, entry: Entry, *, current: bool) -> None:
        """A scout or a person has said what all that is above means."""
        self.log.was_restated = True
        stale = Doubt(
            entry.line, tr("the log was edited above this reading of it"), tr("add a new entry at the end instead")
        )
        self.log.doubts = [] if current else [stale]

    def _take_strays(self) -> None:
        """They are numbered last, so that they never change the ids of the other todos."""
        self.todos.begin_entry([Item(line, text, text) for line, text in self.strays])
        for line, text in self.strays:
            self._todo(Entry(line), Section("todos", "", line), Item(line, text, text, box=" "))
        self.strays = []

    def _entry(self, entry: Entry) -> None:
        log = self.log
        for section in entry.sections:
            says_nothing_else = not section.title or cue("phase").match(section.title)
            if not section.kind and says_nothing_else and next(accounting.open_boxes(section.blocks), None):
                section.kind = "todos"
        lists = [
            (section, Listing(section, _LETTERS[section.kind], exact=entry.ours))
            for section in entry.sections
            if section.kind in _LETTERS
        ]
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
        self.strays, self.todos.twins = self.strays + self.todos.twins, []
        self._facts(entry)
        log.entry_ids.add(entry.attributes.get("id", ""))
        log.doubts += accounting.unaccounted(entry, lists, is_first=not log.written)
        if entry.ours:
            log.was_begun |= entry.kind in _MARKED_SINCE and _MARKED_SINCE[entry.kind] not in entry.attributes
        elif accounting.says_something(entry):
            log.written, log.was_begun = log.written + 1, False
        for section in (s for s in entry.sections if not entry.ours and _LETTERS.get(s.kind, "T") == "T"):
            boxes = list(accounting.open_boxes(section.blocks))
            log.boxes += boxes
            if section.kind != "todos" and (
                section.kind not in ("ignored", "maybe") or cue("phase").match(section.title)
            ):
                self.strays += boxes

    def _todo(self, entry: Entry, section: Section, item: Item) -> None:
        todo, new = self.todos.find(item, is_ours=entry.ours)
        if todo is None:
            return
        state, doubt = meanings.state(item)
        if entry.ours:
            state = "dropped" if "dropped" in item.fields else _BOXES.get(item.box or "")
            todo.recorded = todo.id in self.recorded or entry.kind != "reading"
            self.recorded |= {todo.id} if todo.recorded else set()
        elif doubt:
            self.log.doubts.append(Doubt(item.line, doubt, tr("tick it with `[x]`, or put `- dropped: why` under it")))
        todo.state = state or todo.state
        todo.is_confirmed = todo.state == "done" and (todo.is_confirmed or entry.kind == CONFIRMED)
        if "owner" in item.fields:
            todo.owner, doubt = meanings.owner(item.fields["owner"])
            self.log.doubts += [Doubt(item.line, doubt, tr("write one of the two"))] if doubt else []
        if prose := meanings.fill_todo(todo, item, self.todos.by_id, infer=new and not entry.ours):
            message = tr(
                "the check of {id} is not a command, so it is not run: {prose}", id=todo.id, prose=one_line(prose, 60)
            )
            hint = tr("put only a command there, in backticks")
            self.log.problems.append(Problem(self.log.topic, "warning", message, self.log.path, item.line, hint))
        if new or not entry.ours:
            asked = (same_words(todo.text), item.detail, todo.accept, *todo.files, *todo.avoid, *todo.checks)
            todo.fingerprint = digest(*asked)
        for old in self.todos.replaced_by(item):
            old.state, old.why = ("dropped" if old.state == "open" else old.state), tr("replaced by {id}", id=todo.id)

    def _decision(self, entry: Entry, section: Section, item: Item) -> None:
        kind = section.kind
        for label, text in ((item.label, item.text), labelled(item.text) or ("", "")):
            if label and entry.kind != TOLD and meaning(label).whole and meaning(label).kind in ("approved", "pending"):
                kind, item.text = meaning(label).kind, item.text if entry.ours else text
        if item.text and vocabulary.is_none(item.text) and entry.kind != TOLD:
            return
        decision, new = self.decisions.find(item, is_ours=entry.ours)
        if decision is None:
            return
        if (kind != "decisions" or new) and not decision.is_told:
            decision.approved = kind != "pending" and item.box != " "
        decision.is_told |= entry.kind == TOLD
        decision.withdrawn |= "withdrawn" in item.fields or (not entry.ours and item.text.startswith("~~"))
        if entry.ours and "overruled" in item.fields:
            self.overruled.setdefault(decision.id, []).append(item.fields["overruled"])
        decision.overruled = self.overruled.get(decision.id, [])
        decision.reason = item.fields.get("reason") or decision.reason or item.fields.get("note") or item.detail
        decision.grade = vocabulary.grade(item.source) or decision.grade
        for old in self.decisions.replaced_by(item):
            old.withdrawn = True

    def _ask(self, entry: Entry, section: Section, item: Item) -> None:
        question, new = self.questions.find(item, is_ours=entry.ours)
        if question is None:
            return
        if new:
            question.scouted = entry.kind in _SCOUTED
            self.findings[question.id] = entry.attributes.get("digest", "") if entry.kind == "finding" else ""
        if entry.ours:
            item.text, item.source = "", ""  # what we wrote says nothing except through its fields
        meanings.fill_question(question, item, list(self.todos.by_id.values()), is_ours=entry.ours)
        for old in self.questions.replaced_by(item):
            old.answer = old.answer or tr("(replaced by {id})", id=question.id)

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
                    self.findings |= dict.fromkeys(
                        names, entry.attributes.get("digest", "") if entry.kind == "finding" else ""
                    )
                elif found and name == "subject" and not section.title:
                    log.subject = one_line(found[1])
                elif found and name == "branch" and section.kind in ("", "state"):
                    branches += (paths.spans(found[1]) or found[1].split())[:1]
                    if len(spans := paths.spans(found[1])) > 1 and re.fullmatch("[0-9a-f]{7,64}", spans[1]):
                        log.commit = spans[1]
                elif section.kind == "state" and not entry.ours and (named := cue("branch").search(text)):
                    branches.append(next(filter(None, named.groups())))
        # What the writer says comes before what `handoff new` adds from git.
        log.branch = branches[0] if branches else log.branch

    def _finish(self, blocks: list[Block]) -> None:
        log = self.log
        self._take_strays()
        log.todos = list(self.todos.by_id.values())
        if log.was_restated:
            log.todos.sort(key=lambda todo: int(todo.id[1:]))
        log.decisions = list(self.decisions.by_id.values())
        log.questions = list(self.questions.by_id.values())
        for question in log.questions:
            if unknown := [name for name in question.blocks or [] if name not in self.todos.by_id]:
                question.blocks = None
                message = tr(
                    "{id} blocks {unknown}, which is no todo here, so it blocks the whole topic",
                    id=question.id,
                    unknown=unknown[0],
                )
                log.problems.append(
                    Problem(log.topic, "warning", message, log.path, question.line, tr("correct the id"))
                )
        if markdown.unclosed(blocks) and "\n" in blocks[-1].source:
            log.doubts.append(
                Doubt(
                    blocks[-1].line, tr("a code block or comment is never closed, and hides the rest"), tr("close it")
                )
            )
        if not log.todos and not log.was_restated and not log.hints and not log.doubts:
            log.doubts.append(Doubt(1, tr("no list of todos was found"), tr("list the work under `### Todos`")))
        log.doubts.sort(key=lambda doubt: doubt.line)


def _items_from_prose(section: Section, listing: Listing) -> None:
    """A paragraph that asks something is a question, and one labelled "Approved:" is a decision."""
    for block in [block for block in listing.prose if block.kind == "paragraph"]:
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
