"""JSON. Without rich, so that a script does not pay for loading it."""

import json
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import asdict

from handoff_takeover.language import translate
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Joined, Phrase
from handoff_takeover.planning import questions
from handoff_takeover.planning.plan import Plan, Topic

if TYPE_CHECKING:
    from handoff_takeover.report.report import Report
    from handoff_takeover.report.status import Status

FORMAT = 1
_NOTICE_KEYS = ("topic", "level", "message", "path", "line", "hint")
_TODO_KEYS = ("id", "text", "state", "files", "avoid", "accept", "checks", "shows", "owner", "line")
_DECISION_KEYS = ("id", "text", "approved", "grade", "overruled", "line")


class _WithoutPhrases(list[object]):
    """A list that `encode` need not search for phrases. With 500 logs, that would be a tenth of the plan's time."""


def encode(document: object) -> bytes:
    """One line of JSON, with every phrase in it translated."""
    translated = _translated(document)
    try:
        return msgspec.json.encode(translated) + b"\n"
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return json.dumps(msgspec.to_builtins(translated)).encode() + b"\n"


def status(found: "Status") -> dict[str, object]:
    needs = [{"topic": n.topic, "message": n.message, "hint": n.hint, "failed": n.is_error} for n in found.needs]
    return asdict(found) | {"needs": needs}


def report(found: "Report") -> dict[str, object]:
    return asdict(found) | {"status": status(found.status)}


def plan(found: Plan, target: str, not_scouted: list[str]) -> dict[str, object]:
    return {
        "format": FORMAT,
        "target": target,
        "topics": _WithoutPhrases(map(_topic, found.topics.values())),
        "waves": found.waves,
        "critical_path": found.critical_path,
        "overlaps": _WithoutPhrases(found.overlaps),
        "sequences": _WithoutPhrases(found.sequences),
        "questions": found.questions,
        "problems": found.problems,
        "not_scouted": not_scouted,
    }


def summary(log: Log, status: str, waits_for: list[str]) -> dict[str, object]:
    done, todos = log.progress
    return {
        "name": log.topic,
        "path": log.path,
        "title": log.title,
        "status": status,
        "done": done,
        "todos": todos,
        "waits_for": waits_for,
        "values": {key: side.value for key, (side,) in questions.settings([log]).items()},
    }


def _topic(topic: Topic) -> dict[str, object]:
    log = topic.log
    return {
        "name": log.topic,
        "path": log.path,
        "title": log.title,
        "branch": log.branch,
        "depends_on": log.depends_on,
        "files": topic.files,
        "status": topic.status,
        "trusted": not (log.doubts or log.invalid),
        "todos": [_fields(todo, _TODO_KEYS) for todo in log.todos],
        "decisions": [_fields(decision, _DECISION_KEYS) for decision in log.decisions if not decision.withdrawn],
    }


def _fields(record: object, names: tuple[str, ...]) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}


def _translated(value: object) -> object:
    match value:
        case str() | _WithoutPhrases():
            return value
        case list() | tuple():
            return list(map(_translated, value))
        case dict():
            return {key: _translated(item) for key, item in value.items()}
        case Phrase() | Joined():
            return translate(value)
        case Notice():
            return _translated(_fields(value, _NOTICE_KEYS))
        case msgspec.Struct():
            return _translated(asdict(value))
    return value
