"""JSON. Without rich, so that a script does not pay for loading it."""

import json

import msgspec

from handoff_takeover.logs.model import Log
from handoff_takeover.planning import questions
from handoff_takeover.planning.plan import Plan, Topic

FORMAT = 1


def encode(document: object) -> bytes:
    try:
        return msgspec.json.encode(document) + b"\n"
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return json.dumps(msgspec.to_builtins(document)).encode() + b"\n"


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
