"""What a scout says of one log, and the entry that follows from it.

The scout's todos take the place of the parser's. But it cannot invent one, since each needs a quote; it cannot pass
over an open box in silence; and it cannot take back a result, or the person's word.
"""

from functools import cached_property
from itertools import count
from typing import TypeVar

from msgspec.structs import replace

from handoff_takeover.agents.replies import ReadDecision, ReadQuestion, ReadTodo, ReadTopic
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.freeform import meanings
from handoff_takeover.logs.marks import same_words
from handoff_takeover.logs.model import Decision, Log, Question, Todo
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.planning import questions
from handoff_takeover.text import one_line

Item = TypeVar("Item", Todo, Decision, Question)


class Refusal(Exception):
    def __init__(self, topic: str, why: Words) -> None:
        super().__init__(why)
        self.topic = topic
        self.why = why


class Reading:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.restates: list[str] = []
        self.keeps: list[str] = []  # the todos that stay exactly as they are
        self.depends_on: list[str] = []
        self.asked: set[str] = set()  # the questions that the scout has given
        self._branch = ""
        self._sections: dict[str, list[Line]] = {}
        self._left_out: list[tuple[str, str]] = []
        self._false_questions: list[str] = []
        self._taken: set[str] = set()

    @cached_property
    def _bare(self) -> str:
        return quotes.bare(self.log.text)

    def holds(self, quote: str) -> bool:
        return quotes.stands_in(self._bare, quote)

    def require(self, quote: str, what: Words) -> None:
        if not quote.strip():
            raise Refusal(self.log.topic, phrase("{what} has no quote from the log", what=what))
        if not self.holds(quote):
            raise Refusal(
                self.log.topic,
                phrase(
                    'the quote for {what} is not in {path}: "{quote}"',
                    what=what,
                    path=self.log.path,
                    quote=one_line(quote, 100),
                ),
            )

    def add(self, section: str, line: Line) -> None:
        self._sections.setdefault(section, []).append(line)

    def free_id(self, letter: str) -> str:
        name = next(name for skip in count() if (name := self.log.next_id(letter, skip)) not in self._taken)
        self._taken.add(name)
        return name

    def known_question(self, told: ReadQuestion) -> Question | None:
        return _known(told.id, told.text, self.log.questions)

    def restate(self, topic: ReadTopic) -> None:
        log = self.log
        if topic.branch and topic.branch != log.branch:
            self.require(topic.branch, phrase("its branch"))
            self._branch = topic.branch
        for left in topic.left_out:
            self.require(left.quote, phrase("what is left out"))
            if not left.reason.strip():
                raise Refusal(log.topic, phrase('"{quote}" is left out with no reason', quote=one_line(left.quote, 60)))
            self._left_out.append(("left_out", one_line(f"{left.quote} ({left.reason})")))
            # A quote that stands for a box says nothing of a question with the same word in it.
            if log.doubts and len(quotes.uncovered(log.boxes, [left.quote])) == len(log.boxes):
                meant = [q.id for q in log.questions if not q.answer and quotes.overlap(q.text, left.quote)]
                self._false_questions += meant if len(meant) == 1 else []
        # A program that must fill every key gives an empty list, and means no more by it than by leaving it out.
        if topic.todos is not None and (topic.todos or log.doubts):
            self._todos(topic.todos, [left.quote for left in topic.left_out])
        if topic.decisions:
            self._decisions(topic.decisions)

    def entry(self, language: str) -> str:
        """Empty when the reading changes nothing."""
        log = self.log
        if log.doubts:  # a bullet that asks nothing was a question only by its heading
            vague = (
                q
                for q in log.questions
                if not (q.answer or q.scouted or q.decider or q.blocks or {"?", "？"} & set(q.text))
            )
            self._false_questions += [q.id for q in vague if q.id not in self.asked and q.id not in q.source]
        is_outdated = any(need.scouted for need in log.dependencies) or any(
            q.scouted and not q.answer for q in log.questions
        )
        new = [name for name in self.depends_on if name not in log.depends_on]
        if not (self.restates or self._sections or self._branch or new or is_outdated):
            return ""
        lists = {"restates": self.restates, "keeps": self.keeps, "drops": self._false_questions}
        attributes = {name: ",".join(dict.fromkeys(ids)) for name, ids in lists.items()}
        attributes = {"digest": log.digest, "judged": "yes"} | attributes
        return entries.render(
            "reading", language, attributes=attributes, depends_on=self.depends_on, branch=self._branch,
            facts=self._left_out, **self._sections,
        )  # fmt: skip

    def finding(self, language: str) -> str:
        """A log that was not read this time only hears of what is new between it and the others."""
        log, known = self.log, {question.id for question in self.log.questions}
        new = [name for name in self.depends_on if name not in log.depends_on]
        found = [
            line
            for line in self._sections.get("questions", [])
            if line.id not in known and "contradiction" in dict(line.fields)
        ]
        if not (new or found):
            return ""
        return entries.render(
            "finding", language, attributes={"digest": log.digest}, facts=(), depends_on=new, branch="", questions=found
        )

    def _todos(self, told: list[ReadTodo], passages: list[str]) -> None:
        log, left, lines = self.log, list(self.log.todos), []
        for read in told:
            old = _known(read.id, read.text, left) or _quoted_from(read.quote, left)
            if read.quote.strip() or not (old and same_words(read.text or old.text) == same_words(old.text)):
                self.require(read.quote, phrase('the todo "{text}"', text=one_line(read.text, 60)))
            new = self._todo(read, old)
            left = [todo for todo in left if todo is not old]
            passages.append(old.text if old else read.quote)
            passages += (
                [read.quote]
                if (old and not quotes.overlap(old.text, read.quote)) or len(read.quote) > len(new.text)
                else []
            )
            if new == old:
                self.keeps.append(new.id)
            else:
                lines.append(_todo_line(new, read.quote))
        self.keeps += [todo.id for todo in left if todo.state != "open" or todo.recorded]
        passages += [todo.text for todo in log.todos if todo.id in self.keeps and todo in left]
        if missed := quotes.uncovered(log.boxes, passages):
            boxes = joined(
                ", ", (phrase('line {line} "{text}"', line=line, text=one_line(text, 60)) for line, text in missed[:10])
            )
            raise Refusal(
                log.topic,
                phrase("each open box must be a todo, or be in `left_out` with a reason: {boxes}", boxes=boxes),
            )
        if log.doubts or len(self.keeps) < len(log.todos) or lines:
            self.restates.append("todos")
            self._sections |= {"todos": lines} if lines else {}

    def _todo(self, read: ReadTodo, known: Todo | None) -> Todo:
        old = known or Todo(id=self.free_id("T"), text="")
        check = read.check.strip()
        if check and check not in old.checks and not quotes.is_whole_command(self.log.text, check):
            raise Refusal(
                self.log.topic,
                phrase('this check is not in {path}: "{check}"', path=self.log.path, check=one_line(check, 100)),
            )
        is_same_text = known and same_words(read.text or old.text) == same_words(old.text)
        return replace(
            old,
            text=old.text if is_same_text or old.recorded else entries.inert(read.text or read.quote),
            # What we recorded is proven, or the person's word. So is a tick, unless the scout says otherwise.
            state=old.state if old.recorded or (old.owner and read.state == "done") else read.state or old.state,
            files=read.files or old.files,
            avoid=read.avoid or old.avoid,
            accept=read.accept or old.accept,
            checks=list(dict.fromkeys(filter(None, [*old.checks, check]))),
            owner=old.owner or meanings.owner(read.owner)[0],
        )

    def _decisions(self, told: list[ReadDecision]) -> None:
        log, left, lines = self.log, list(self.log.decisions), []
        for read in told:
            old = _known(read.id, read.text, left)
            if read.quote.strip() or not old:
                self.require(read.quote, phrase('the decision "{text}"', text=one_line(read.text, 60)))
            is_fixed = old and (
                old.withdrawn or old.is_told or old.overruled or any(questions.keyed(old)) or not read.text
            )
            text = old.text if old and is_fixed else entries.inert(read.text or read.quote)
            left = [decision for decision in left if decision is not old]
            lines.append(
                (read.approved, Line(old.id if old else self.free_id("D"), text, fields=[("quote", read.quote)]))
            )
        lines += [
            (decision.approved, Line(decision.id, decision.text))
            for decision in left
            if decision.is_told or not log.doubts
        ]
        if {(a, line.id, line.text) for a, line in lines} != {(d.approved, d.id, d.text) for d in log.decisions}:
            self.restates.append("decisions")
            for approved, line in lines:
                self.add("approved" if approved else "pending", line)


def _known(name: str, text: str, items: list[Item]) -> Item | None:
    name, words = name.rpartition("#")[2].upper(), same_words(text)
    by_text = (item for item in items if words and same_words(item.text) == words)
    return next((item for item in items if item.id == name), None) or next(by_text, None)


def _quoted_from(quote: str, todos: list[Todo]) -> Todo | None:
    """A scout that gives no id, and words of its own, still means the one todo that its quote is from."""
    found = [todo for todo in todos if quotes.stands_in(quotes.bare(todo.source or todo.text), quote)]
    return found[0] if len(found) == 1 else None


def _todo_line(todo: Todo, quote: str) -> Line:
    fields = [("files", entries.spans(todo.files)), ("avoid", entries.spans(todo.avoid)), ("accept", todo.accept)]
    fields += [*entries.check_fields(todo.checks), ("owner", todo.owner), ("quote", quote)]
    fields += [("dropped", todo.why or entries.inert(phrase("as the log says")))] if todo.state == "dropped" else []
    return Line(todo.id, todo.text, "x" if todo.state == "done" else " ", fields)
