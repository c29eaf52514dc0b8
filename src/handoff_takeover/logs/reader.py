"""A log's text to what it says: its entries applied in order, each updating the ones before.

Two kinds of entry vouch for all that is above them: a scout's reading, and an acceptance of the draft. Each stores a
digest of the text that it saw. It is current while that text is unchanged, and then it clears every doubt about it.
Whatever vouches for a log, it is not finished while an open box in it is accounted for by no todo and no scout.
"""

import re

from handoff_takeover.logs import facts, markdown, paths, quotes, source, upgrade, vocabulary
from handoff_takeover.logs.decisions import Decisions
from handoff_takeover.logs.freeform import accounting, boxes, task_lists
from handoff_takeover.logs.listing import LETTERS, Listing
from handoff_takeover.logs.markdown import Block
from handoff_takeover.logs.marks import HINT, open_boxes, same_words
from handoff_takeover.logs.model import Dependency, Doubt, Log, Unreadable
from handoff_takeover.logs.outline import Entry, Outline
from handoff_takeover.logs.questions import Questions
from handoff_takeover.logs.todos import Todos
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase
from handoff_takeover.text import digest

__all__ = ["invalid", "read", "same_words"]

_ACCEPTANCES = ("accepted", "begun")  # kinds of entry
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
# A line that `folder.separator` may add to close an open block: "```", "-->" or "</pre>".
_CLOSER = re.compile(r"`{3,}|~{3,}|(?:--|\?|\]\]|</\w+)?>")


def read(topic: str, path: str, text: str) -> Log:
    """Never raises: a log that cannot be read at all has a problem of level error."""
    try:
        return _read(Log(topic=topic, path=path, text=text))
    except Unreadable as error:
        return invalid(topic, path, error)


def invalid(topic: str, path: str, error: Unreadable) -> Log:
    return Log(
        topic=topic, path=path, problems=[Notice(error.message, error.hint, topic, "error", path=path, line=error.line)]
    )


def _read(log: Log) -> Log:
    frontmatter, body = source.split(log.text)
    blocks = markdown.parse(body)
    lines = body.split("\n")
    log.hints = _find_hints_and_refuse_conflicts(body, blocks)
    log.has_earlier_ids = upgrade.has_ids_of_an_earlier_draft(blocks)
    outline = _outline(log, blocks, lines, frontmatter.title)
    log.title = frontmatter.title or outline.title or log.topic
    _apply_frontmatter(log, frontmatter)

    reader = _EntryReader(log, lines)
    ends = [entry.line for entry in outline.entries[1:]] + [len(lines) + 1]
    for entry, end in zip(outline.entries, ends, strict=True):
        reader.apply(entry, end)
    reader.finish()

    upgrade.apply(log, outline.entries)
    _widen_unknown_blocks(log)
    _doubt_unclosed_block(log, blocks)
    if not log.doubts:
        log.doubts += _doubts_about_finishing(log, is_scouted=reader.has_scout_given_todos)
    log.doubts = sorted(dict.fromkeys(log.doubts), key=lambda doubt: doubt.line)
    return log


def _outline(log: Log, blocks: list[Block], lines: list[str], title: str) -> Outline:
    if log.has_earlier_ids:
        return Outline(blocks, title)
    outline = Outline(task_lists.fold_headings(blocks, lines), title)
    for entry in outline.entries:
        if not entry.ours:
            task_lists.lift_tasks(entry)
    return outline


def _apply_frontmatter(log: Log, frontmatter: source.Frontmatter) -> None:
    log.draft = frontmatter.draft
    log.needs_final_review = frontmatter.needs_final_review
    log.branch = frontmatter.branch
    log.subject = frontmatter.subject
    log.dependencies = [Dependency(topic, frontmatter.depends_line) for topic in frontmatter.depends_on]
    log.doubts += frontmatter.doubts


def _find_hints_and_refuse_conflicts(body: str, blocks: list[Block]) -> list[int]:
    """Returns the lines with a hint of the template. In code, a hint or a conflict marker is only an example."""
    if not any(sign in body for sign in ("<<<<<<<", ">>>>>>>", "fill:")):  # most logs end here, which is quicker
        return []
    in_code = set(markdown.lines_in("code", blocks))
    hints = []
    for number, line in enumerate(body.split("\n"), 1):
        if number in in_code:
            continue
        if _CONFLICT_MARKER.match(line):
            raise Unreadable(phrase("the log has conflict markers"), phrase("resolve the merge in this file"), number)
        if "<!--" in line and HINT.search(paths.CODE_SPAN.sub("", line)):
            hints.append(number)
    return hints


class _EntryReader:
    def __init__(self, log: Log, lines: list[str]) -> None:
        self.log = log
        self.lines = lines
        self.written_lines: list[str] = []  # of the entries so far that are not ours
        self.last_reading_digest = ""
        self.last_acceptance_digest = ""
        self.has_scout_given_todos = False  # since a person last accepted the draft
        self.finding_digests: dict[str, str] = {}  # `Entry.finding_digest`, by dependency and by question's id
        self.todos = Todos(log)
        self.decisions = Decisions(log)
        self.questions = Questions(log, self.todos, self.finding_digests)

    def apply(self, entry: Entry, end: int) -> None:
        """`end` is the line on which the next entry begins."""
        if entry.kind == "reading":
            self._apply_reading(entry, "\n".join(self.lines[entry.line : end - 1]))
        elif entry.kind in _ACCEPTANCES:
            self._apply_acceptance(entry)
        boxes.mark_todo_sections(entry)
        listings = [Listing(section, is_ours=entry.ours) for section in entry.sections if section.kind in LETTERS]
        self._apply_sections(entry, listings)
        if not entry.ours:
            self._note_written(entry, end)
            self._collect_boxes(entry, listings)

    def finish(self) -> None:
        log = self.log
        log.digest = _digest(self.written_lines)
        log.read = self.last_reading_digest == log.digest
        log.is_accepted = self.last_acceptance_digest == log.digest
        self.todos.adopt_strays()
        log.loose_boxes = self._loose_boxes()
        log.todos = self.todos.in_order()
        log.decisions = list(self.decisions.by_id.values())
        log.questions = list(self.questions.by_id.values())

    def _apply_sections(self, entry: Entry, listings: list[Listing]) -> None:
        log = self.log
        self.todos.apply_entry(entry, listings)
        self.decisions.apply_entry(entry, listings)
        self.questions.apply_entry(entry, listings)
        facts.apply_entry(log, entry, self.finding_digests)
        log.entry_ids.add(entry.attributes.get("id", ""))
        log.doubts += accounting.unaccounted(entry, listings, is_first=not log.written)

    def _note_written(self, entry: Entry, end: int) -> None:
        log = self.log
        self.written_lines += self.lines[entry.line - 1 : end - 1]
        if any(section.blocks for section in entry.sections):
            log.unfinished = any(entry.line <= line < end for line in log.hints)
        if accounting.says_something(entry):
            log.written += 1

    def _collect_boxes(self, entry: Entry, listings: list[Listing]) -> None:
        # The box of a decision or a question means "not settled", and is no work.
        unsettled = {item.line for listing in listings if listing.letter != "T" for item in listing.items}
        for section in entry.sections:
            found = [(line, text) for line, text in open_boxes(section.blocks) if line not in unsettled]
            self.log.boxes += found
            if boxes.may_hold_stray_work(section):
                self.todos.strays += found

    def _loose_boxes(self) -> list[tuple[int, str]]:
        accounted = self.todos.accounted_lines
        return [(line, text) for line, text in self.log.boxes if line not in accounted and not vocabulary.is_none(text)]

    def _is_current(self, entry: Entry) -> bool:
        return entry.attributes.get("digest") == _digest(self.written_lines)

    def _vouch(self, entry: Entry, *, is_current: bool) -> None:
        """A scout or a person has said what all that is above means, so the doubts about it go."""
        self.log.was_restated = True
        self.log.doubts = []
        if not is_current:
            reason = phrase("the log was edited above this reading of it")
            self.log.doubts.append(Doubt(entry.line, reason, phrase("add a new entry at the end instead")))

    def _apply_acceptance(self, entry: Entry) -> None:
        self.last_acceptance_digest = entry.attributes.get("digest", "")
        self.has_scout_given_todos = False
        self.todos.adopt_strays()
        self._vouch(entry, is_current=self._is_current(entry))

    def _apply_reading(self, reading: Entry, text: str) -> None:
        """Make room for a reading's items: it replaces earlier readings, and the lists that it restates."""
        self.last_reading_digest = reading.attributes.get("digest", "")
        is_current = self._is_current(reading)
        restated = _listed_in(reading, "restates")
        self._forget_earlier_scouts(reading)
        if is_current:
            for name in _listed_in(reading, "drops"):
                self.questions.by_id.pop(name, None)
        if "decisions" in restated:
            decisions = self.decisions.by_id.values()
            self.decisions.by_id = {d.id: d for d in decisions if d.withdrawn or d.is_told or d.is_answered}
        if "todos" in restated:
            self.has_scout_given_todos = True
            self._keep_only_named_todos(reading)
            self._account_for_boxes(reading, text, is_current=is_current)
            self._vouch(reading, is_current=is_current)

    def _account_for_boxes(self, reading: Entry, text: str, *, is_current: bool) -> None:
        """A reading is written only if it accounts for each box that its scout saw."""
        self.todos.accounted_lines = {line for line, _ in self.log.boxes}
        if is_current and not upgrade.is_from_0_1_0(reading):  # that release did not ask this of a scout
            return
        missing = self._boxes_missing_from(text)
        self.todos.accounted_lines -= {line for line, _ in missing}
        if not is_current:  # they were added since, and belong in the next draft
            self.todos.strays = missing

    def _forget_earlier_scouts(self, reading: Entry) -> None:
        """What the scout of another log found in the very same text stays, since the two may have read side by side."""

        def was_found_alongside(name: str) -> bool:
            return self.finding_digests.get(name) == reading.attributes.get("digest")

        log = self.log
        log.dependencies = [d for d in log.dependencies if not d.scouted or was_found_alongside(d.topic)]
        questions = self.questions.by_id.values()
        self.questions.by_id = {q.id: q for q in questions if not q.scouted or q.answer or was_found_alongside(q.id)}

    def _keep_only_named_todos(self, reading: Entry) -> None:
        if "keeps" in reading.attributes:
            self.todos.adopt_strays()  # they had ids in the draft that the scout saw, and it may keep some
        self.todos.strays = []
        kept = _listed_in(reading, "keeps")
        self.todos.by_id = {name: todo for name, todo in self.todos.by_id.items() if name in kept}

    def _boxes_missing_from(self, reading_text: str) -> list[tuple[int, str]]:
        kept_texts = [todo.text for todo in self.todos.by_id.values()]
        known = quotes.bare("\n".join([reading_text, *kept_texts]))
        return [(line, text) for line, text in self.log.boxes if not quotes.stands_in(known, text)]


def _listed_in(entry: Entry, attribute: str) -> list[str]:
    return entry.attributes.get(attribute, "").split(",")


def _digest(lines: list[str]) -> str:
    """Neither spacing nor our appending changes it. It is stored, so it must be the same in every release."""
    words = " ".join(line for line in lines if not _CLOSER.fullmatch(line)).split()
    return digest(" ".join(words))


def _widen_unknown_blocks(log: Log) -> None:
    """A question that blocks a todo which does not exist blocks the whole topic, with a warning."""
    todo_ids = {todo.id for todo in log.todos}
    for question in log.questions:
        unknown = [name for name in question.blocks or [] if name not in todo_ids]
        if not unknown:
            continue
        question.blocks = None
        message = phrase(
            "{id} blocks {unknown}, which is no todo here, so it blocks the whole topic",
            id=question.id,
            unknown=unknown[0],
        )
        log.problems.append(Notice(message, phrase("correct the id"), log.topic, path=log.path, line=question.line))


def _doubt_unclosed_block(log: Log, blocks: list[Block]) -> None:
    if markdown.unclosed(blocks) and "\n" in blocks[-1].source:
        reason = phrase("a code block or comment is never closed, and hides the rest")
        log.doubts.append(Doubt(blocks[-1].line, reason, phrase("close it")))


def _doubts_about_finishing(log: Log, *, is_scouted: bool) -> list[Doubt]:
    """These come only once no todo is open, so that work which an earlier release has begun carries on."""
    if any(todo.state == "open" for todo in log.todos):
        return []
    if log.was_restated and log.loose_boxes:
        return [accounting.loose_box(line, text) for line, text in log.loose_boxes]
    if log.todos or log.hints or is_scouted:
        return []
    return [Doubt(1, phrase("no list of todos was found"), phrase("list the work under `### Todos`"))]
