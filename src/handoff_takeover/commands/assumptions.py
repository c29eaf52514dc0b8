"""`takeover answer` for a pending decision, which work has gone ahead on. Its topic may be in `done/`."""

import os
import re
from typing import NamedTuple

from handoff_takeover.commands.answers import require_answer
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import entries, vocabulary
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.phrases import listed, phrase, term

_NAME = re.compile(r"(.+)#([Dd]\d+)", re.S)


class Settled(NamedTuple):
    name: str
    log: Log
    is_open: bool  # its topic is
    may_need_a_follow_up: bool  # the answer may overrule it, and work that followed it has landed


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def answer(ws: Workspace, name: str, text: str) -> Settled:
    """Only a plain yes is known to agree. A lane that has not landed goes back to hear any other answer."""
    require_answer(ws, text)
    with ws.handoffs.lock():
        log, decision = require(ws, name)
        line = Line(decision.id, fields=[("answer", text)])
        ws.handoffs.append(log, entries.render("answered", ws.config.language, approved=[line]))
    is_open = os.path.dirname(log.path) == ws.handoffs.place_of(log.topic)
    has_landed = bool(entries.landings(log))
    return Settled(f"{log.topic}#{decision.id}", log, is_open, has_landed and not vocabulary.is_yes(text))


def require(ws: Workspace, name: str) -> tuple[Log, Decision]:
    """A decision that is pending, or was answered before. An open topic comes before a finished one of its name."""
    found = _NAME.fullmatch(name)
    if not found:
        hint = phrase("write it as TOPIC#ID, for example 'login#D1'")
        raise UsageError(phrase("`{name}` names no decision", name=name), hint)
    topic, typed_id = found.groups()
    logs = _logs_named(ws, topic)
    assumed = [(log, decision) for log in logs for decision in log.decisions if _can_be_answered(decision)]
    for log, decision in sorted(assumed, key=lambda pair: pair[1].is_answered):
        if decision.id == typed_id.upper():
            return log, decision
    message = phrase("{topic} has no pending decision {id}", topic=topic, id=typed_id)
    pending = listed([decision.id for _, decision in assumed if not decision.is_answered]) or term("none")
    raise UsageError(message, phrase("its pending decisions: {pending}", pending=pending))


def _logs_named(ws: Workspace, topic: str) -> list[Log]:
    logs = ws.handoffs.logs()
    if found := list(filter(None, [ws.handoffs.get(topic), logs.done.get(topic)])):
        return found
    if topic in ws.planner.logs().done:
        raise UsageError(phrase("the log of {topic} is not in this checkout", topic=topic), phrase("pull first"))
    hint = nearest(topic, [*logs.open, *logs.done.folders], phrase("`takeover report` lists what was assumed"))
    raise UsageError(phrase("there is no topic `{topic}`", topic=topic), hint)


def _can_be_answered(decision: Decision) -> bool:
    return not decision.withdrawn and (decision.is_answered or not decision.approved)
