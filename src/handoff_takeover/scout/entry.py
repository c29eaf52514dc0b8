"""What a scout says of one log, as it is gathered from a reply, and the entry that follows from it."""

from functools import cached_property
from typing import TypeVar

from handoff_takeover.agents.replies import ReadQuestion
from handoff_takeover.errors import nearest
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.marks import same_words
from handoff_takeover.logs.model import Decision, Log, Question, Todo
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import one_line

Item = TypeVar("Item", Todo, Decision, Question)


class Refusal(Exception):
    """A fault in the reply. Nothing is appended to the log of `topic`."""

    def __init__(self, topic: str, why: Words) -> None:
        super().__init__(why)
        self.topic = topic
        self.why = why


class Reading:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.branch = ""
        self.depends_on: list[str] = []
        self.restates: list[str] = []  # the lists that the entry replaces: "todos", "decisions"
        self.keeps: list[str] = []  # the todos that stay exactly as they are
        self.left_out: list[str] = []  # the passages that are no work, each with the reason
        self.asked: set[str] = set()  # the questions that the scout has given
        self.false_questions: list[str] = []  # the parser's questions that the scout has left out
        self._sections: dict[str, list[Line]] = {}
        self._ids_given: dict[str, int] = {}  # how many, by letter

    @cached_property
    def _bare_text(self) -> str:
        return quotes.bare(self.log.text)

    def has_quote(self, quote: str) -> bool:
        return quotes.stands_in(self._bare_text, quote)

    def require_quote(self, quote: str, what: Words) -> None:
        if not quote.strip():
            raise Refusal(self.log.topic, phrase("{what} has no quote from the log", what=what))
        if not self.has_quote(quote):
            shown = one_line(quote, 100)
            why = phrase('the quote for {what} is not in {path}: "{quote}"', what=what, path=self.log.path, quote=shown)
            raise Refusal(self.log.topic, why)

    def add(self, section: str, line: Line) -> None:
        self._sections.setdefault(section, []).append(line)

    def forget_todos(self) -> None:
        self._sections.pop("todos", None)

    def new_id(self, letter: str) -> str:
        given = self._ids_given.get(letter, 0)
        self._ids_given[letter] = given + 1
        return self.log.next_id(letter, given)

    def known_question(self, told: ReadQuestion) -> Question | None:
        return find_item(told.id, told.text, self.log.questions)

    @property
    def changes_a_todo(self) -> bool:
        return "todos" in self._sections

    @property
    def lacks_todos(self) -> bool:
        """Whether the parser doubts the log, and the scout has not said what its todos are."""
        return bool(self.log.doubts) and "todos" not in self.restates

    def entry(self, language: str) -> str:
        """For a log that the scout has read whole. Empty when the reading changes nothing."""
        changes = (self.restates, self._sections, self.branch, self._new_dependencies())
        if not any(changes) and not _has_earlier_findings(self.log):
            return ""
        attributes = {
            "digest": self.log.digest,
            "judged": "yes",
            "restates": _comma_list(self.restates),
            "keeps": _comma_list(self.keeps),
            "drops": _comma_list(self.false_questions + self._unconfirmed_questions()),
        }
        facts = [("left_out", passage) for passage in self.left_out]
        return entries.render(
            "reading",
            language,
            attributes=attributes,
            depends_on=self.depends_on,
            branch=self.branch,
            facts=facts,
            **self._sections,
        )

    def finding(self, language: str) -> str:
        """For a log that was not read this time: only what is new between it and the others. Empty if nothing is."""
        dependencies = self._new_dependencies()
        contradictions = self._new_contradictions()
        if not dependencies and not contradictions:
            return ""
        digest = {"digest": self.log.digest}
        return entries.render("finding", language, attributes=digest, depends_on=dependencies, questions=contradictions)

    def _new_dependencies(self) -> list[str]:
        return [name for name in self.depends_on if name not in self.log.depends_on]

    def _new_contradictions(self) -> list[Line]:
        known = {question.id for question in self.log.questions}
        lines = self._sections.get("questions", [])
        return [line for line in lines if line.id not in known and "contradiction" in dict(line.fields)]

    def _unconfirmed_questions(self) -> list[str]:
        """The bullets of a doubted log that ask nothing, and that the scout has not taken for questions either."""
        if not self.log.doubts:
            return []
        guessed = filter(_is_question_only_by_heading, self.log.questions)
        return [question.id for question in guessed if question.id not in self.asked]


def require_topic(readings: dict[str, Reading], name: str) -> Reading:
    if name not in readings:
        offer = nearest(name, readings, phrase("leave it out"))
        raise Refusal(name, phrase("it is no open topic; {offer}", offer=offer))
    return readings[name]


def find_item(name: str, text: str, items: list[Item]) -> Item | None:
    """The item with that id, as `T1` or `topic#T1`, or else the first with the same words."""
    by_id = {item.id: item for item in items}
    item_id = name.rpartition("#")[2].capitalize()
    if item_id in by_id:
        return by_id[item_id]
    words = same_words(text)
    return next((item for item in items if words and same_words(item.text) == words), None)


def _has_earlier_findings(log: Log) -> bool:
    """What an earlier scout found stays until a new reading replaces it, so even an empty one must be written."""
    has_dependency = any(need.scouted for need in log.dependencies)
    has_question = any(question.scouted and not question.answer for question in log.questions)
    return has_dependency or has_question


def _is_question_only_by_heading(question: Question) -> bool:
    has_question_mark = bool({"?", "？"} & set(question.text))
    has_written_id = question.id in question.source
    has_fields = any((question.answer, question.decider, question.blocks))
    return not any((has_question_mark, has_written_id, has_fields, question.scouted))


def _comma_list(names: list[str]) -> str:
    return ",".join(dict.fromkeys(names))
