"""A scout's reply, checked against the logs and appended to them. A fault refuses only the topic that it is about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import ReadQuestion, ReadTopic
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import nearest
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.marks import same_words
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.planning import questions
from handoff_takeover.scout.restating import Reading, Refusal
from handoff_takeover.text import one_line


class Applied(NamedTuple):
    read: dict[str, str]  # the logs that the reply is good for, with their digests
    unread: dict[str, str]  # the same for doubted logs whose todos it did not give
    refused: dict[str, Words]  # by topic, why


def apply(ws: Workspace, data: bytes, digests: Mapping[str, str] | None) -> Applied:
    """`digests` are the logs that were asked for, as they were then. Without them, it is those that the reply names."""
    reply, refused = replies.parse_reading(data)

    @contextmanager
    def refusing() -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            refused.setdefault(refusal.topic, refusal.why)

    with ws.handoffs.lock():
        logs = ws.handoffs.logs()
        readings = {name: Reading(log) for name, log in logs.open.items() if not log.invalid}
        named = {topic.name: readings[topic.name].log.digest for topic in reply.topics if topic.name in readings}
        asked = {
            name: was
            for name, was in (named if digests is None else digests).items()
            if name in readings and readings[name].log.digest == was
        }
        for topic in (topic for topic in reply.topics if topic.name in readings or topic.name not in logs.done):
            with refusing():
                reading = _reading(readings, topic.name)
                _dependencies(reading, topic, readings, logs.done)
                if topic.name in asked:
                    reading.restate(topic)
        for question in reply.questions:
            with refusing():
                _question(readings, question)
        unread = {
            name: was
            for name, was in asked.items()
            if readings[name].log.doubts and "todos" not in readings[name].restates
        }
        read = {name: was for name, was in asked.items() if name not in unread and name not in refused}
        for name, reading in readings.items():
            if name not in refused and (
                text := reading.entry(ws.config.language) if name in read else reading.finding(ws.config.language)
            ):
                ws.handoffs.append(reading.log, text)
                # Otherwise a reading that does not settle the log would be paid for again and again.
                if name in read and (now := ws.handoffs.get(name)) and now.doubts and "todos" in reading.restates:
                    refused[name] = phrase(
                        "the log still cannot be read with it: {reason}", reason=now.doubts[0].reason
                    )
                    del read[name]
    return Applied(read, {name: was for name, was in unread.items() if name not in refused}, refused)


def accept(ws: Workspace, log: Log, kind: str) -> None:
    """The draft becomes the reading, as it is. The caller holds the folder's lock. `kind` is that of the entry."""
    ws.handoffs.append(log, entries.render(kind, ws.config.language, attributes={"digest": log.digest}))


def _reading(readings: dict[str, Reading], name: str) -> Reading:
    if name not in readings:
        raise Refusal(name, phrase("it is no open topic; {name}", name=nearest(name, readings, phrase("leave it out"))))
    return readings[name]


def _dependencies(reading: Reading, topic: ReadTopic, readings: dict[str, Reading], done: Mapping[str, Log]) -> None:
    for need in topic.depends_on:
        if need.topic == topic.name or (need.topic not in readings and need.topic not in done):
            offer = nearest(need.topic, {*readings, *done} - {topic.name}, phrase("leave it out"))
            raise Refusal(
                topic.name,
                phrase(
                    "it is said to depend on `{topic}`, which is no other topic; {offer}", topic=need.topic, offer=offer
                ),
            )
        if need.quote and not (need.topic in readings and readings[need.topic].holds(need.quote)):
            reading.require(need.quote, phrase("its dependency on {topic}", topic=need.topic))
        reading.depends_on.append(need.topic)


def _question(readings: dict[str, Reading], question: ReadQuestion) -> None:
    blocks: dict[str, list[str]] = defaultdict(list)
    for topic, todo in (
        entry.rpartition("#")[::2] if entry not in readings else (entry, "") for entry in question.blocks
    ):
        only = [side.topic for side in question.sides][:1] if len(question.sides) == 1 else []  # a bare `T1`
        blocks[_reading(readings, topic or next(iter(only), todo)).log.topic].append(todo)
    said = {_reading(readings, side.topic).log.topic: side.quote for side in question.sides}
    own = question.id.rpartition("#")[0]
    topics = list(dict.fromkeys([*said, *blocks, *([own] if own in readings else [])]))
    topics = topics or (list(readings) if len(readings) == 1 else [])
    what = phrase('the question "{text}"', text=one_line(question.text, 60))
    if not topics:
        raise Refusal("", phrase("{what} names no topic; give it `sides`", what=what))
    is_known = question.kind == "open" and any(readings[name].known_question(question) for name in topics)
    for name in said or ([] if is_known else topics):
        if said.get(name) or not is_known:
            readings[name].require(said.get(name, ""), what)
    shared = ""
    if question.kind == "contradiction":
        if _is_found_by_key(readings, said, question.text):
            return
        shared = _found_before(readings, said) or questions.contradiction_id(
            *sorted(f"{name}:{same_words(said.get(name, ''))}" for name in topics)
        )
    for name in topics:
        _ask(readings[name], question, shared, topics, said.get(name, ""), blocks.get(name))


def _is_found_by_key(readings: dict[str, Reading], said: dict[str, str], text: str) -> bool:
    keys = [key for key, _ in questions.clashes(readings[name].log for name in said).values()]
    return any(key in text.casefold() or all(key in quote.casefold() for quote in said.values()) for key in keys)


def _found_before(readings: dict[str, Reading], said: dict[str, str]) -> str:
    """The id of this contradiction, if another scout has quoted the same passages at another length."""
    ids = [
        {q.contradiction for q in readings[name].log.questions if q.contradiction and quotes.overlap(q.quote, quote)}
        for name, quote in said.items()
    ]
    return min(set.intersection(*ids), default="") if ids else ""


def _ask(
    reading: Reading, told: ReadQuestion, shared: str, topics: list[str], quote: str, blocks: list[str] | None
) -> None:
    if shared:
        same = [old for old in reading.log.questions if old.contradiction == shared]
        told = ReadQuestion(same[0].id if same else "", told.text)  # only the person settles a contradiction
    known = reading.known_question(told)
    reading.asked.add(name := known.id if known else reading.free_id("Q"))
    if known and (known.answer or not (known.scouted or told.answer or blocks)):
        return
    if told.answer:
        reading.require(told.answer, phrase("the answer to {name}", name=name))
    fields = [
        ("answer", told.answer),
        ("quote", quote),
        ("blocks", ", ".join(blocks) if blocks and all(blocks) else ""),
    ]
    fields += [("contradiction", shared), ("between", entries.spans(topics))] if shared else []
    reading.add("questions", Line(name, known.text if known else entries.inert(told.text or quote), fields=fields))
