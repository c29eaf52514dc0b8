"""The logs as a commit of the target has them. The *twin* of a log on disk is the same handoff there."""

import re
import unicodedata

from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git, literal
from handoff_takeover.logs import results
from handoff_takeover.logs.folder import Folder
from handoff_takeover.logs.model import DONE, LOG, Log


class TargetLogs:
    def __init__(self, git: Git, handoffs: Folder) -> None:
        self._git = git
        self._handoffs = handoffs
        self._listing: tuple[str, dict[str, str]] = "", {}  # a tip, with the result of `_places` for it
        self._parsed: dict[tuple[str, str], Log] = {}

    def namesakes(self, tip: str, topic: str) -> list[Log]:
        """The logs of that name: the open one, and those in `done/`, with their numbers."""
        pattern = re.compile(rf"{re.escape(topic)}|{DONE}/{names_in_done(topic)}")
        return [self._log(tip, place) for place in self._places(tip) if pattern.fullmatch(place)]

    def in_done(self, tip: str, name: str) -> Log | None:
        place = f"{DONE}/{name}"
        return self._log(tip, place) if place in self._places(tip) else None

    def twin(self, tip: str, log: Log) -> Log | None:
        """An open log of that name is always the twin. Failing that, one in `done/` may be."""
        alike = [other for other in self.namesakes(tip, log.topic) if self._may_be_twin(log, other)]
        return max(alike, key=lambda other: (not self.is_done(other), other.digest == log.digest), default=None)

    def is_done(self, log: Log) -> bool:
        return log.path.startswith(f"{self._handoffs.name}/{DONE}/")

    def with_results(self, log: Log, twin: Log) -> Log:
        """`log` with the results that only its twin has. A todo that was edited since asks for more, and stays open."""
        built = {(todo.id, todo.fingerprint) for todo in twin.todos}
        unedited = {todo.id for todo in log.todos if (todo.id, todo.fingerprint) in built}
        new = [entry.only(unedited) for entry in results.since_reopening(twin.text) if entry.id not in log.entry_ids]
        return self._handoffs.extended(log, new)

    def is_behind(self, tip: str, log: Log, twin: Log) -> bool:
        """Whether somebody has written lines into the twin that this checkout never had."""
        if self.is_done(twin):
            return False
        written = twin.text
        for entry in results.every(written):
            written = written.replace(entry.text, "")
        only_theirs = _lines(written) - _lines(log.text)
        if not only_theirs:
            return False
        # A line that both sides once had, and that the user has deleted since, is not new.
        fork = repository.merge_base(self._git, "HEAD", tip)
        shared = repository.text_of(self._git, fork, twin.path) if fork else ""
        return bool(only_theirs - _lines(self._handoffs.parse(log.topic, log.path, shared).text))

    def _may_be_twin(self, log: Log, other: Log) -> bool:
        """A later handoff may reuse a name, and even a todo, but not the date of the first entry."""
        if other.digest == log.digest or not self.is_done(other):
            return True
        asked = {todo.fingerprint for todo in log.todos}
        shares_a_todo = any(todo.fingerprint in asked for todo in other.todos)
        return shares_a_todo and results.first_date(other.text) == results.first_date(log.text)

    def _places(self, tip: str) -> dict[str, str]:
        """Each log's path, by its folder inside the handoffs folder."""
        listed_tip, places = self._listing
        if listed_tip == tip:
            return places
        places = {}
        for path in self._git.names("ls-tree", "-r", "-z", "--name-only", tip, "--", literal(self._handoffs.name)):
            if path.endswith(f"/{LOG}"):
                place = path[len(self._handoffs.name) + 1 : -len(LOG) - 1]
                places[unicodedata.normalize("NFC", place)] = path
        self._listing = tip, places
        self._parsed = {}
        return places

    def _log(self, tip: str, place: str) -> Log:
        path = self._places(tip)[place]
        log = self._parsed.get((tip, path))
        if log is None:
            data = repository.text_of(self._git, tip, path).encode(errors="surrogateescape")
            log = self._handoffs.parse(place.rpartition("/")[2], path, data.decode("utf-8-sig", "replace"))
            self._parsed[tip, path] = log
        return log


def names_in_done(topic: str) -> str:
    """A pattern for the names that a topic can have in `done/`: "login", "login-2" and so on."""
    return rf"{re.escape(topic)}(-\d+)?"


def _lines(text: str) -> set[str]:
    return set(text.split("\n")) - {""}
