"""What must be asked: the logs' open questions, and decisions that contradict each other."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from handoff_takeover.logs.model import Decision, Log, Question
from handoff_takeover.logs.paths import spans
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase, with_placeholders
from handoff_takeover.text import code, digest, takeover_command

_SETTING = re.compile(r"([^\W\d][\w-]*(?:\.[\w-]+)+)\s*[=＝](?!=)\s*(\S.*)", re.S)
_MOST_DROPS = 3


class Source(Struct):
    path: str
    line: int
    quote: str
    topic: str = ""


class Ask(Struct, kw_only=True):
    """A question for the person. Its fields are the JSON keys."""

    id: str
    kind: Literal["open", "contradiction"] = "open"
    text: Words
    topics: list[str] = []
    blocks: list[str] = []
    sources: list[Source] = []
    leaning: str = ""
    grade: str = ""
    decider: str = ""
    waiting: int = 0  # todos that wait for the answer, in dependent topics too
    command: str = ""
    drop: list[str] = []  # for each todo that it blocks, the command that cancels that instead

    def __post_init__(self) -> None:
        keep = ("--keep", "TOPIC") if self.kind == "contradiction" else ()
        self.command = takeover_command("answer", self.id, *keep) + " '<answer>'"
        self.drop = [takeover_command("drop", todo, "--why", "<reason>") for todo in self.blocks]

    def how_to_answer(self, mark: Callable[[str], str] = str) -> Words:
        """`command` for a person, who gets its placeholders translated. `mark` may set it off as code."""
        keep = ["TOPIC"] if self.kind == "contradiction" else []
        return with_placeholders(mark(self.command), *keep, "<answer>")

    def how_to_drop(self, mark: Callable[[str], str] = str) -> list[Words]:
        """A contradiction blocks whole topics, and is settled by its answer."""
        drops = self.drop[:_MOST_DROPS] if self.kind == "open" else []
        return [with_placeholders(mark(command), "<reason>") for command in drops]

    @property
    def ways_on(self) -> Words:
        """For a hint, which is one line."""
        drops = listed(self.how_to_drop(code))
        if not drops:
            return self.how_to_answer()
        return phrase("{answer}, or cancel the work with {drops}", answer=self.how_to_answer(code), drops=drops)


class Setting(NamedTuple):
    """The value that a decision gives to a dotted key, as in `auth.ttl = 15m`."""

    log: Log
    decision: Decision
    value: str


class _Side(NamedTuple):
    """A question as one log has it. A contradiction that a scout found stands in each log that it involves."""

    log: Log
    question: Question


def contradiction_id(*parts: str) -> str:
    return f"C-{digest(*parts)[:6]}"


def settings(logs: Iterable[Log]) -> dict[str, list[Setting]]:
    """Each dotted key, with the value that each log last approved for it."""
    found: dict[str, dict[str, Setting]] = defaultdict(dict)
    for log in logs:
        for decision in log.decisions:
            if decision.approved and not (decision.withdrawn or decision.answer):  # an answer may overrule it
                for key, value in keyed(decision):
                    found[key][log.topic] = Setting(log, decision, value)
    return {key: list(by_topic.values()) for key, by_topic in found.items()}


def keyed(decision: Decision) -> Iterator[tuple[str, str]]:
    """Each key that the decision sets in a code span, with its value, unless that part was overruled."""
    if "=" not in decision.text and "＝" not in decision.text:  # saves parsing the Markdown
        return
    for span in spans(decision.text):
        setting = _SETTING.fullmatch(span)
        if setting and not any(span in part for part in decision.overruled):
            key, value = setting.groups()
            yield key.casefold(), " ".join(value.split()).strip("\"'")


def keys_in(text: str) -> set[str]:
    """Every key that a log with this text may set, found without parsing it."""
    return {key.casefold() for key in re.findall(r"`\s*([\w.-]+)\s*[=＝]", text)}


def spelling(decision: Decision, key: str) -> list[str]:
    """The code spans in which the decision sets `key`."""
    matches = map(_SETTING.fullmatch, spans(decision.text))
    return [setting[0] for setting in matches if setting and setting[1].casefold() == key]


def clashes(logs: Iterable[Log]) -> dict[str, tuple[str, list[Setting]]]:
    """Each key that has two values, by the id of that contradiction."""
    found = {}
    for key, sides in settings(logs).items():
        values = {side.value for side in sides}
        if len(values) > 1:
            found[contradiction_id(key)] = (key, sides)
    return found


def from_keys(logs: Iterable[Log]) -> Iterator[Ask]:
    """A question for each key to which the logs give different values."""
    for name, (key, sides) in clashes(logs).items():
        values = listed([phrase("{value} in {topic}", value=side.value, topic=side.log.topic) for side in sides])
        yield Ask(
            id=name,
            kind="contradiction",
            text=phrase("Which value holds for {key}: {values}?", key=key, values=values),
            topics=[side.log.topic for side in sides],
            blocks=[todo for side in sides for todo in _blocked_todos(side.log, None)],
            sources=[Source(side.log.path, side.decision.line, side.decision.text, side.log.topic) for side in sides],
        )


def against_finished(logs: Iterable[Log], finished: Iterable[Log]) -> Iterator[Notice]:
    """A warning for each setting that differs from the value that a finished topic last gave its key."""
    earlier = settings(sorted(finished, key=lambda log: log.modified))
    if not earlier:  # saves parsing every open decision
        return
    for key, sides in settings(logs).items():
        if key not in earlier:
            continue
        old = earlier[key][-1]
        for side in sides:
            if side.value != old.value:
                yield _changed_setting_warning(key, old, side)


def _changed_setting_warning(key: str, old: Setting, new: Setting) -> Notice:
    message = phrase(
        "{key} is {value} here, but was {value2} in {path}:{line}",
        key=key,
        value=new.value,
        value2=old.value,
        path=old.log.path,
        line=old.decision.line,
    )
    hint = phrase("if the change is meant, nothing is needed")
    return Notice(message, hint, new.log.topic, path=new.log.path, line=new.decision.line)


def from_logs(logs: list[Log]) -> Iterator[Ask]:
    """The unanswered questions that are written in the logs. A contradiction is asked once, for all its sides."""
    contradictions: dict[str, list[_Side]] = defaultdict(list)
    for log in logs:
        for question in log.questions:
            if question.contradiction:
                contradictions[question.contradiction].append(_Side(log, question))
            elif not (question.answer or _is_moot(log, question)):
                yield _ask(f"{log.topic}#{question.id}", [_Side(log, question)])
    topics = {log.topic for log in logs}
    for name, sides in contradictions.items():
        if unanswered := _sides_to_ask(sides, topics):
            yield _ask(name, unanswered)


def _sides_to_ask(sides: list[_Side], open_topics: set[str]) -> list[_Side]:
    """The sides of a contradiction that lack an answer. Empty if the contradiction has ended by itself."""
    unanswered = [side for side in sides if not side.question.answer]
    if not unanswered or any(_is_moot(log, question) for log, question in sides):
        return []
    involved = open_topics.intersection(unanswered[0].question.between)
    # A log lacks its side when a later reading of it no longer found the contradiction.
    if involved - {side.log.topic for side in sides}:
        return []
    return unanswered


def _is_moot(log: Log, question: Question) -> bool:
    """Whether all the todos that the question blocks were dropped. A builder's also goes once its todo is done."""
    states = {todo.state for todo in log.todos if question.blocks is None or todo.id in question.blocks}
    return states == {"dropped"} or (question.is_from_builder and states == {"done"})


def _ask(name: str, sides: list[_Side]) -> Ask:
    first = sides[0].question
    return Ask(
        id=name,
        kind="contradiction" if first.contradiction else "open",
        text=first.text,
        leaning=first.leaning,
        grade=first.grade,
        decider=first.decider,
        topics=[log.topic for log, _ in sides],
        blocks=[todo for log, question in sides for todo in _blocked_todos(log, question.blocks)],
        sources=[_source(log, question) for log, question in sides],
    )


def _source(log: Log, question: Question) -> Source:
    return Source(log.path, _source_line(log, question), question.quote or question.text, log.topic)


def _source_line(log: Log, question: Question) -> int:
    """The line of the words that the question quotes, or else its own. The first match is the original."""
    first_line = question.quote.partition("\n")[0]
    if not question.quote or first_line not in log.text:
        return question.line
    return log.text.count("\n", 0, log.text.index(first_line)) + 1


def _blocked_todos(log: Log, ids: list[str] | None) -> list[str]:
    """The open todos among `ids`, or with None all open ones, each as `topic#T1`."""
    return [f"{log.topic}#{todo.id}" for todo in log.todos if todo.state == "open" and (ids is None or todo.id in ids)]
