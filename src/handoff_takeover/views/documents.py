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


def encode(document: object) -> bytes:
    plain = _plain(document)
    try:
        return msgspec.json.encode(plain) + b"\n"
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return json.dumps(plain).encode() + b"\n"


def status(found: "Status") -> dict[str, object]:
    needs = [{"topic": n.topic, "message": n.message, "hint": n.hint, "failed": n.is_error} for n in found.needs]
    return asdict(found) | {"needs": needs}


def report(found: "Report") -> dict[str, object]:
    return asdict(found) | {"status": status(found.status)}


def _plain(value: object) -> object:
    """`value` as JSON's own types, with its phrases translated."""
    match value:
        case str():
            return value
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case Phrase() | Joined():
            return translate(value)
        case Notice():
            return {key: _plain(getattr(value, key)) for key in ("topic", "level", "message", "path", "line", "hint")}
        case msgspec.Struct():
            return _plain(asdict(value))
    return value


def plan(found: Plan, target: str, not_scouted: list[str]) -> dict[str, object]:
    return {
        "format": FORMAT,
        "target": target,
        "topics": [_topic(topic) for topic in found.topics.values()],
        "waves": found.waves,
        "critical_path": found.critical_path,
        "overlaps": found.overlaps,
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
        "todos": [
            {
                name: getattr(todo, name)
                for name in ("id", "text", "state", "files", "avoid", "accept", "checks", "owner", "line")
            }
            for todo in log.todos
        ],
        "decisions": [
            {name: getattr(decision, name) for name in ("id", "text", "approved", "grade", "overruled", "line")}
            for decision in log.decisions
            if not decision.withdrawn
        ],
    }
