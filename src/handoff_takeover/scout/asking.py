"""A scout's questions. Each is added to the reading of every log that it is about."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from handoff_takeover.agents.replies import ReadQuestion
from handoff_takeover.logs import entries, quotes
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.marks import same_words
from handoff_takeover.logs.model import Log, Question
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.planning import questions
from handoff_takeover.scout.entry import Reading, Refusal, require_topic
from handoff_takeover.text import one_line


class _Side(NamedTuple):
    """What a question has to do with one log."""

    reading: Reading
    quote: str
    blocks: list[str]  # the ids of todos. An empty id stands for the whole topic


def add_question(readings: dict[str, Reading], question: ReadQuestion) -> None:
    blocks = _blocked_todos(readings, question)
    quoted = {require_topic(readings, side.topic).log.topic: side.quote for side in question.sides}
    topics = _topics_of(readings, question, [*quoted, *blocks])
    sides = {name: _Side(readings[name], quoted.get(name, ""), blocks[name]) for name in topics}
    quoted_sides = [sides[name] for name in quoted]
    _require_quotes(question, list(sides.values()), quoted_sides)
    if question.kind == "contradiction":
        _add_contradiction(question, sides, quoted_sides)
        return
    for side in sides.values():
        _add_to_log(side, question)


def _blocked_todos(readings: dict[str, Reading], question: ReadQuestion) -> defaultdict[str, list[str]]:
    """By topic."""
    found = defaultdict(list)
    for name in question.blocks:
        topic, todo = _split_todo_name(readings, question, name)
        require_topic(readings, topic)
        found[topic].append(todo)
    return found


def _split_todo_name(readings: dict[str, Reading], question: ReadQuestion, name: str) -> tuple[str, str]:
    """A scout writes `login#T1`, `login` for the whole topic, or a bare `T1` if the question has only one side."""
    if name in readings:
        return name, ""
    topic, _, todo = name.rpartition("#")
    if not topic and len(question.sides) == 1:
        return question.sides[0].topic, todo
    return topic or todo, todo


def _topics_of(readings: dict[str, Reading], question: ReadQuestion, named: list[str]) -> list[str]:
    """Those that are named, and the one in its id. Where only one topic is open, that need not be named."""
    in_id = question.id.rpartition("#")[0]
    topics = [name for name in dict.fromkeys([*named, in_id]) if name in readings]
    if topics:
        return topics
    if len(readings) == 1:
        return list(readings)
    raise Refusal("", phrase("{what} names no topic; give it `sides`", what=_describe(question)))


def _describe(question: ReadQuestion) -> Words:
    return phrase('the question "{text}"', text=one_line(question.text, 60))


def _require_quotes(question: ReadQuestion, sides: list[_Side], quoted: list[_Side]) -> None:
    """A question that the parser has found needs no quote. Any quote that is given must be true."""
    if question.kind == "open" and any(side.reading.known_question(question) for side in sides):
        to_check = [side for side in quoted if side.quote]
    else:
        to_check = quoted or sides
    for side in to_check:
        side.reading.require_quote(side.quote, _describe(question))


def _add_contradiction(question: ReadQuestion, sides: dict[str, _Side], quoted: list[_Side]) -> None:
    """It has one id in all of its logs, so that it is asked once."""
    if _is_found_by_key(quoted, question.text):
        return
    passages = sorted(f"{name}:{same_words(side.quote)}" for name, side in sides.items())
    shared_id = _earlier_id(quoted) or questions.contradiction_id(*passages)
    fields = [("contradiction", shared_id), ("between", entries.spans(list(sides)))]
    for side in sides.values():
        # The scout's answer is left out, since only the person settles a contradiction.
        unanswered = ReadQuestion(_id_in_log(side.reading.log, shared_id), question.text)
        _add_to_log(side, unanswered, fields)


def _is_found_by_key(sides: list[_Side], text: str) -> bool:
    """Whether it is about a key with two values, which the plan asks about anyway."""
    for key, _ in questions.clashes(side.reading.log for side in sides).values():
        if key in text.casefold() or all(key in side.quote.casefold() for side in sides):
            return True
    return False


def _earlier_id(sides: list[_Side]) -> str:
    """The id of this contradiction, if another scout has quoted the same passages at another length."""
    in_every_log = set.intersection(*map(_contradictions_about, sides))
    return min(in_every_log, default="")


def _contradictions_about(side: _Side) -> set[str]:
    asked = side.reading.log.questions
    return {each.contradiction for each in asked if each.contradiction and quotes.overlap(each.quote, side.quote)}


def _id_in_log(log: Log, shared_id: str) -> str:
    return next((question.id for question in log.questions if question.contradiction == shared_id), "")


def _add_to_log(side: _Side, told: ReadQuestion, more_fields: Sequence[tuple[str, str]] = ()) -> None:
    reading = side.reading
    known = reading.known_question(told)
    text = entries.inert(told.text or side.quote)
    line = Line(known.id, known.text) if known else Line(reading.new_id("Q"), text)
    reading.asked.add(line.id)
    if known and not _needs_writing_again(known, told, side):
        return
    if told.answer:
        reading.require_quote(told.answer, phrase("the answer to {name}", name=line.id))
    blocks = ", ".join(side.blocks) if all(side.blocks) else ""
    line.fields = [("answer", told.answer), ("quote", side.quote), ("blocks", blocks), *more_fields]
    reading.add("questions", line)


def _needs_writing_again(known: Question, told: ReadQuestion, side: _Side) -> bool:
    """An earlier scout's question goes unless this reading repeats it. The parser's stays, unless more is known."""
    return not known.answer and any((known.scouted, told.answer, side.blocks))
