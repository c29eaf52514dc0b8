"""A scout's reply, checked against the logs and appended to them. A fault refuses only the topic that it is about."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from handoff_takeover.agents import replies
from handoff_takeover.agents.replies import Quoted, ReadTopic, ScoutReply
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import nearest
from handoff_takeover.logs import entries
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.scout import asking, restating
from handoff_takeover.scout.entry import Reading, Refusal, require_topic


class Applied(NamedTuple):
    read: dict[str, str]  # the logs that the reply is good for, with their digests
    unread: dict[str, str]  # the same for doubted logs whose todos it did not give
    refused: dict[str, Words]  # by topic, why


def apply(ws: Workspace, data: bytes, digests: Mapping[str, str] | None) -> Applied:
    """`digests` are the logs that were asked for, as they were then. Without them, it is those that the reply names."""
    reply, refused = replies.parse_reading(ws.secrets.mask_bytes(data))
    with ws.handoffs.lock():
        logs = ws.handoffs.logs()
        readings = {name: Reading(log) for name, log in logs.open.items() if not log.invalid}
        asked = _logs_to_restate(readings, reply, digests)
        for topic in reply.topics:
            with _noting_refusal(refused):
                _take_topic(readings, logs.done, topic, asked)
        for question in reply.questions:
            with _noting_refusal(refused):
                asking.add_question(readings, question)
        applied = _sort_logs(readings, asked, refused)
        _append_entries(ws, readings, applied)
    return applied


def accept(ws: Workspace, log: Log, kind: str) -> None:
    """The draft becomes the reading, as it is. The caller holds the folder's lock. `kind` is that of the entry."""
    ws.handoffs.append(log, entries.render(kind, ws.config.language, attributes={"digest": log.digest}))


def _logs_to_restate(
    readings: dict[str, Reading], reply: ScoutReply, digests: Mapping[str, str] | None
) -> dict[str, str]:
    """Each with its digest. A log that has changed since the scout was given it is left out."""
    now = {name: reading.log.digest for name, reading in readings.items()}
    if digests is None:
        return {topic.name: now[topic.name] for topic in reply.topics if topic.name in now}
    return {name: digest for name, digest in digests.items() if now.get(name) == digest}


@contextmanager
def _noting_refusal(refused: dict[str, Words]) -> Iterator[None]:
    """The first fault of each topic is the one that is told."""
    try:
        yield
    except Refusal as refusal:
        refused.setdefault(refusal.topic, refusal.why)


def _take_topic(readings: dict[str, Reading], done: Mapping[str, Log], topic: ReadTopic, asked: dict[str, str]) -> None:
    if topic.name not in readings and topic.name in done:
        return  # it may have closed while the scout was reading
    reading = require_topic(readings, topic.name)
    for need in topic.depends_on:
        _require_other_topic(readings, done, topic.name, need.topic)
        _require_quote_in_either(readings, reading, need)
        reading.depends_on.append(need.topic)
    if topic.name in asked:
        restating.restate(reading, topic)


def _require_other_topic(readings: dict[str, Reading], done: Mapping[str, Log], dependent: str, needed: str) -> None:
    if needed != dependent and (needed in readings or needed in done):
        return
    offer = nearest(needed, {*readings, *done} - {dependent}, phrase("leave it out"))
    why = phrase("it is said to depend on `{topic}`, which is no other topic; {offer}", topic=needed, offer=offer)
    raise Refusal(dependent, why)


def _require_quote_in_either(readings: dict[str, Reading], dependent: Reading, need: Quoted) -> None:
    """Either of the two logs may be the one that says which comes first."""
    is_in_the_other = need.topic in readings and readings[need.topic].has_quote(need.quote)
    if need.quote and not is_in_the_other:
        dependent.require_quote(need.quote, phrase("its dependency on {topic}", topic=need.topic))


def _sort_logs(readings: dict[str, Reading], asked: dict[str, str], refused: dict[str, Words]) -> Applied:
    applied = Applied({}, {}, refused)
    for name, digest in asked.items():
        if name in refused:
            continue
        if readings[name].lacks_todos:
            applied.unread[name] = digest
        else:
            applied.read[name] = digest
    return applied


def _append_entries(ws: Workspace, readings: dict[str, Reading], applied: Applied) -> None:
    for name, reading in readings.items():
        if name in applied.read:
            _append(ws, reading.log, reading.entry(ws.config.language))
            _refuse_if_still_doubted(ws, reading, applied)
        elif name not in applied.refused:
            _append(ws, reading.log, reading.finding(ws.config.language))


def _append(ws: Workspace, log: Log, entry: str) -> None:
    if entry:
        ws.handoffs.append(log, entry)


def _refuse_if_still_doubted(ws: Workspace, reading: Reading, applied: Applied) -> None:
    """Otherwise a reading that does not settle the log would be paid for again and again."""
    if "todos" not in reading.restates:
        return
    log = ws.handoffs.get(reading.log.topic)
    if log and log.doubts:
        reason = log.doubts[0].reason
        applied.refused[log.topic] = phrase("the log still cannot be read with it: {reason}", reason=reason)
        del applied.read[log.topic]
