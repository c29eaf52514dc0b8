"""The trailers by which a commit of ours names the todos that it lands, or the topic that it undoes.

    Handoff: login
    Handoff-Todo: T1 9f2c4e1a7b3d5c60

They let any clone tell that a todo is built, even if its log does not say so.
"""

import re
from typing import NamedTuple

from handoff_takeover.git import authorship, repository
from handoff_takeover.git.runner import Git
from handoff_takeover.logs import results
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.text import digest

_TOPIC = "Handoff"
_TODO = "Handoff-Todo"
_LANDED = "Handoff-Landed"  # in a commit that speaks for a landing: that one's id, and its topic
_UNDOES = "Undoes"

# When a host squashes a pull request, it may indent the messages, or make a list of them.
_TODO_LINE = re.compile(rf"^[ *]*{_TODO}: T\d+[a-z]? ([0-9a-f]{{16}})\r?$", re.M)
_LANDING_LINE = re.compile(rf"^[ *]*(?:{_TOPIC}:|{_LANDED}: ([0-9a-f]{{40,64}})) (.+?)\r?$", re.M)
_UNDO_LINE = re.compile(rf"^{_UNDOES}: (.+?)\r?$", re.M)


def for_topic(topic: str) -> str:
    return f"{_TOPIC}: {topic}"


def for_todos(log: Log, todos: list[Todo]) -> list[str]:
    return [f"{_TODO}: {todo.id} {key(log, todo)}" for todo in todos]


def for_earlier_landing(commit: str, topic: str) -> str:
    return f"{_LANDED}: {commit} {topic}"


def for_undo(topic: str) -> str:
    return f"{_UNDOES}: {topic}"


def key(log: Log, todo: Todo) -> str:
    """The same in every clone. A later handoff may reuse a name and even a todo, but hardly the first date."""
    return digest(log.topic, results.first_date(log.text), todo.fingerprint)[:16]


class Named(NamedTuple):
    keys: set[str]  # of a landing's todos
    where: str  # the commit on the target that names them. After a rebase, it may be all that is left of the landing


class Index:
    """The landings that the target's history names. When the target moves ahead, only the new commits are read."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._known: tuple[str, dict[str, dict[str, Named]]] = "", {}

    def landings(self, tip: str, topic: str) -> dict[str, Named]:
        """By commit, the topic's landings since we last undid it."""
        last_tip, by_topic = self._known
        if last_tip != tip:
            if last_tip and repository.contains(self._git, tip, last_tip):
                by_topic = self._read(f"{last_tip}..{tip}", dict(by_topic))
            else:
                by_topic = self._read(tip, {})
            self._known = tip, by_topic
        return by_topic.get(topic, {})

    def _read(self, commits: str, by_topic: dict[str, dict[str, Named]]) -> dict[str, dict[str, Named]]:
        for commit, message in reversed(
            authorship.commits_mentioning(self._git, [f"{_TODO}: ", f"{_UNDOES}: "], commits)
        ):
            for topic in _UNDO_LINE.findall(message):
                by_topic.pop(topic, None)
            named = Named(set(_TODO_LINE.findall(message)), commit)
            for landing, topic in _LANDING_LINE.findall(message):
                by_topic[topic] = by_topic.get(topic, {}) | {landing or commit: named}
        return by_topic
