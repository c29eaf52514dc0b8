"""A scout's reply, checked against the logs and appended to them. One fault refuses all of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol, TypeVar

from msgspec import Struct

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import ReadQuestion, ReadTodo, ReadTopic, ScoutReply
from handoff_takeover.engine.consent import Command, Consent
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries, paths, source
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.logs.reader import same_words
from handoff_takeover.planning import questions
from handoff_takeover.text import one_line

_HINT = "correct the reply: quotes and checks are copied from the log letter for letter"


class _Item(Protocol):
    id: str
    text: str


Told = TypeVar("Told", bound=_Item)
Known = TypeVar("Known", bound=_Item)


class _Reading(Struct):
    """What is to be appended to one log."""

    log: Log
    restates: list[str] = []
    depends_on: list[str] = []
    branch: str = ""
    sections: dict[str, list[Line]] = {}
    checks: list[str] = []
    taken: set[str] = set()

    def add(self, section: str, line: Line) -> None:
        self.sections.setdefault(section, []).append(line)


def apply(ws: Workspace, data: bytes, digests: Mapping[str, str] | None = None) -> list[str]:
    """`digests` are the logs that were asked for, as they were then. Returns the topics that got an entry."""
    reply = replies.parse(data, ScoutReply)
    with ws.folder.lock():
        everything = ws.folder.logs()
        logs = {name: log for name, log in everything.open.items() if not log.invalid}
        readings = {name: _Reading(log) for name, log in logs.items()}
        for topic in reply.topics:
            if topic.name not in everything.done or topic.name in logs:
                _restate(_reading(readings, topic.name), topic, logs, everything.done)
        for question in reply.questions:
            _question(readings, question)
        named = {topic.name: logs[topic.name].digest for topic in reply.topics if topic.name in logs}
        asked = named if digests is None else digests
        texts = {name: text for name, reading in readings.items() if (text := _entry(ws, reading, asked))}
        consent = Consent(ws.home)
        for name, text in texts.items():
            if readings[name].checks and consent.covers(logs[name]):
                consent.grant(Command("", check) for check in readings[name].checks)
            ws.folder.append(logs[name], text)
    return list(texts)


def _entry(ws: Workspace, reading: _Reading, asked: Mapping[str, str]) -> str:
    log, language = reading.log, ws.config.language
    if asked.get(log.topic) == log.digest:
        attributes = {"digest": log.digest, "restates": ",".join(reading.restates)}
        return entries.render(
            "reading", language, attributes=attributes, depends_on=reading.depends_on, branch=reading.branch,
            facts=(), **reading.sections,
        )  # fmt: skip
    # A log that was read before, or has changed since, only hears of what is new between it and the others.
    new = [name for name in reading.depends_on if name not in log.depends_on]
    known = {question.id for question in log.questions}
    found = [
        line
        for line in reading.sections.get("questions", [])
        if line.id not in known and "contradiction" in dict(line.fields)
    ]
    return entries.render("finding", language, depends_on=new, questions=found) if new or found else ""


def _reading(readings: dict[str, _Reading], name: str) -> _Reading:
    if name not in readings:
        raise UsageError(f"the reply names `{name}`, which is no open topic", nearest(name, readings, _HINT))
    return readings[name]


def _stands_in(log: Log, words: str) -> bool:
    """Verbatim, except for how lines are wrapped."""
    return " ".join(source.normalise(words.replace("\0", "?")).split()) in " ".join(log.text.split())


def _is_whole_in(log: Log, command: str) -> bool:
    """Cut out of `rm -r build/tmp`, `rm -r build` stands in the log too, and is another command."""
    spans = [span for line in log.text.split("\n") for span in paths.spans(line)]
    rest = "\n".join(paths.CODE_SPAN.sub("`", line) for line in log.text.split("\n"))
    bounded = rf"(?a)(?<![\w/.-]){re.escape(command)}(?![\w/-]|\.\w)"
    return not command or command in spans or bool(re.search(bounded, rest))


def _require(log: Log, what: str, words: str) -> None:
    if not _stands_in(log, words):
        raise UsageError(f'this {what} is not in {log.path}: "{one_line(words, 100)}"', _HINT)


def _restate(reading: _Reading, topic: ReadTopic, logs: Mapping[str, Log], done: Mapping[str, Log]) -> None:
    log = reading.log
    for need in topic.depends_on:
        if need.topic == log.topic or (need.topic not in logs and need.topic not in done):
            message = f"{log.topic} is said to depend on `{need.topic}`, which is no other topic"
            raise UsageError(message, nearest(need.topic, {*logs, *done} - {log.topic}, _HINT))
        if not (need.topic in logs and _stands_in(logs[need.topic], need.quote)):
            _require(log, "quote", need.quote)
        reading.depends_on.append(need.topic)
    if topic.branch and topic.branch != log.branch:
        _require(log, "branch", topic.branch)
        reading.branch = topic.branch
    if topic.todos is not None and (topic.todos or log.doubts):
        reading.restates.append("todos")
        for line in _todos(reading, topic.todos):
            reading.add("todos", line)
    if topic.decisions:
        reading.restates.append("decisions")
        for name, read, known in _identify(reading, "D", topic.decisions, log.decisions):
            _require(log, "quote", read.quote)
            text = (
                known.text if known and (known.withdrawn or any(questions.keyed(known)) or not read.text) else read.text
            )
            reading.add(
                "approved" if read.approved else "pending",
                Line(name, entries.inert(text), fields=[("quote", read.quote)]),
            )
        for left in (decision for decision in log.decisions if decision.id not in reading.taken and not log.doubts):
            reading.add("approved" if left.approved else "pending", Line(left.id, left.text))


def _todos(reading: _Reading, told: list[ReadTodo]) -> Iterator[Line]:
    log = reading.log
    for name, read, known in _identify(reading, "T", told, log.todos):
        _require(log, "quote", read.quote)
        if read.check.strip() not in (known.checks if known else ()) and not _is_whole_in(log, read.check.strip()):
            raise UsageError(f'this check is not in {log.path}: "{one_line(read.check, 100)}"', _HINT)
        old = known or Todo(id=name, text="")
        new = Todo(
            id=name,
            text=entries.inert(read.text or old.text or read.quote),
            state=old.state if old.recorded else read.state,  # what we recorded is proven, or the person's word
            files=read.files or old.files,
            avoid=read.avoid or old.avoid,
            accept=read.accept or old.accept,
            checks=list(dict.fromkeys(filter(None, [*old.checks, read.check.strip()]))),
            why=old.why,
        )
        reading.checks += new.checks
        yield _todo_line(new, read.quote)
    # A todo that the parser was sure of, or that has a result, does not vanish because a model forgot it.
    yield from (_todo_line(t, "") for t in log.todos if t.id not in reading.taken and (t.recorded or not log.doubts))


def _todo_line(todo: Todo, quote: str) -> Line:
    fields = [("files", entries.spans(todo.files)), ("avoid", entries.spans(todo.avoid)), ("accept", todo.accept)]
    fields += [*entries.check_fields(todo.checks), ("quote", quote)]
    fields += [("dropped", todo.why or "as the log says")] if todo.state == "dropped" else []
    return Line(todo.id, todo.text, "x" if todo.state == "done" else " ", fields)


def _identify(
    reading: _Reading, letter: str, told: Iterable[Told], known: Iterable[Known]
) -> Iterator[tuple[str, Told, Known | None]]:
    """Each item with its id and the item that it restates. We assign the ids of new ones."""
    by_id = {item.id: item for item in known}
    by_text = {same_words(item.text): item for item in by_id.values()}
    pairs = [
        (item, by_id.get(item.id.rpartition("#")[2].upper()) or by_text.get(same_words(item.text))) for item in told
    ]
    reserved = {old.id for _, old in pairs if old} | {
        name
        for name, item in by_id.items()
        if not reading.log.doubts or letter != "T" or getattr(item, "recorded", False)
    }
    for item, old in pairs:
        if not (old or item.text.strip() or getattr(item, "quote", "").strip()):
            raise UsageError(f"an item of {reading.log.topic} has no text", _HINT)
        old = None if old and old.id in reading.taken else old
        free = (name for number in range(1, 10**6) if (name := f"{letter}{number}") not in reserved | reading.taken)
        name = old.id if old else next(free)
        reading.taken.add(name)
        yield name, item, old


def _question(readings: dict[str, _Reading], question: ReadQuestion) -> None:
    blocks: dict[str, list[str]] = defaultdict(list)
    for topic, todo in (
        entry.rpartition("#")[::2] if entry not in readings else (entry, "") for entry in question.blocks
    ):
        blocks[_reading(readings, topic or todo).log.topic].append(todo)
    quotes = {side.topic: side.quote for side in question.sides}
    for side in question.sides:
        _require(_reading(readings, side.topic).log, "quote", side.quote)
    own = question.id.rpartition("#")[0]
    topics = list(dict.fromkeys([*quotes, *blocks, *([own] if own in readings else [])]))
    topics = topics or (list(readings) if len(readings) == 1 else [])
    if not topics:
        raise UsageError(f'the question "{one_line(question.text, 60)}" names no topic', "give it `sides` or `blocks`")
    shared = ""
    if question.kind == "contradiction":
        shared = questions.contradiction_id(*sorted(f"{name}:{same_words(quotes.get(name, ''))}" for name in topics))
        if _is_found_by_key(readings, quotes):
            return
    for name in topics:
        _ask(readings[name], question, shared, topics, quotes.get(name, ""), blocks.get(name))


def _is_found_by_key(readings: dict[str, _Reading], quotes: dict[str, str]) -> bool:
    clashes = questions.clashes(readings[name].log for name in quotes).values()
    return any(all(key in quote.casefold() for quote in quotes.values()) for key, _ in clashes)


def _ask(
    reading: _Reading, told: ReadQuestion, shared: str, topics: list[str], quote: str, blocks: list[str] | None
) -> None:
    log = reading.log
    if shared:
        same = [old for old in log.questions if old.contradiction == shared]
        told = ReadQuestion(same[0].id if same else "", told.text)  # only the person settles a contradiction
    name, _, known = next(_identify(reading, "Q", [told], log.questions))
    if known and known.answer:
        return
    _require(log, "answer", told.answer)
    fields = [
        ("answer", told.answer),
        ("quote", quote),
        ("blocks", ", ".join(blocks) if blocks and all(blocks) else ""),
    ]
    fields += [("contradiction", shared), ("between", entries.spans(topics))] if shared else []
    reading.add("questions", Line(name, known.text if known else entries.inert(told.text), fields=fields))
