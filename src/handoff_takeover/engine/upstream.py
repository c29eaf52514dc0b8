"""The logs as the remote's target has them, where work lands by pull request.

A merged pull request has put results into a log there, and has moved it to `done/`. The user's checkout shows that only
after a pull, and keeps an untracked copy even then. We change neither. We read each open log together with its twin on
the target instead, so that no clone builds that work again.
"""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git, literal
from handoff_takeover.logs import results
from handoff_takeover.logs.folder import Folder, Logs
from handoff_takeover.logs.model import DONE, LOG, Log


class Seen(NamedTuple):
    logs: Logs
    behind: list[str]  # the topics whose logs the target has newer words in
    copies: list[tuple[Log, Log]]  # each open log that is done on the target, with its twin


class Upstream:
    def __init__(self, git: Git, folder: Folder) -> None:
        self.git = git
        self.folder = folder
        self._listing = "", dict[str, str]()
        self._parsed: dict[tuple[str, str], Log] = {}
        self._seen: tuple[list[object], object, Seen] | None = None

    def see(self, logs: Logs, tip: str, closed: Collection[str]) -> Seen:
        """`closed` are further names in `done/` that matter. The result is the same object until something changes."""
        read: list[object] = [*logs.open.values(), logs.done]
        known = self._seen
        if known is None or list(map(id, known[0])) != list(map(id, read)) or known[1] != (tip, closed):
            known = self._seen = read, (tip, closed), self._see(logs, tip, closed)
        return known[2]

    def namesakes(self, tip: str, topic: str) -> list[Log]:
        """The logs of that name on the target: the open one, and those in `done/`, with their numbers."""
        pattern = re.compile(rf"{re.escape(topic)}|{DONE}/{re.escape(topic)}(-\d+)?")
        return [self._log(tip, place) for place in self._places(tip) if pattern.fullmatch(place)]

    def twin(self, tip: str, log: Log) -> Log | None:
        """The same handoff on the target. A later one may reuse a name, and even a todo, but not the first date."""
        asked, date = {todo.fingerprint for todo in log.todos}, results.first_date(log.text)
        alike = [
            other
            for other in self.namesakes(tip, log.topic)
            if other.digest == log.digest
            or not self.is_done(other)
            or (results.first_date(other.text) == date and asked.intersection(t.fingerprint for t in other.todos))
        ]
        return max(alike, key=lambda other: (not self.is_done(other), other.digest == log.digest), default=None)

    def is_done(self, log: Log) -> bool:
        return log.path.startswith(f"{self.folder.name}/{DONE}/")

    def _see(self, logs: Logs, tip: str, closed: Collection[str]) -> Seen:
        found, done, behind, copies = {}, {}, [], []
        for name, log in logs.open.items():
            twin = None if log.invalid else self.twin(tip, log)
            whole = self.with_results(log, twin) if twin else log
            is_open = whole.doubts or whole.draft or any(todo.state == "open" for todo in whole.todos)
            if twin and self.is_done(twin) and (twin.digest == log.digest or not is_open):
                done[twin.topic] = twin
                copies.append((log, twin))
            else:
                found[name] = whole
                behind += [name] if twin and self.is_behind(tip, log, twin) else []
        wanted = {*closed, *(need for log in found.values() for need in log.depends_on if need not in found)}
        done |= {name: self._log(tip, f"{DONE}/{name}") for name in wanted if f"{DONE}/{name}" in self._places(tip)}
        others = {name: log for name, log in done.items() if name not in logs.done}
        return Seen(Logs(found, logs.done.including(others)), behind, copies)

    def with_results(self, log: Log, twin: Log) -> Log:
        """A todo that was edited since asks for something else, and stays open."""
        built = {(todo.id, todo.fingerprint) for todo in twin.todos}
        same = {todo.id for todo in log.todos if (todo.id, todo.fingerprint) in built}
        new = [entry.only(same) for entry in results.standing(twin.text) if entry.id not in log.entry_ids]
        return self.folder.extended(log, new)

    def is_behind(self, tip: str, log: Log, twin: Log) -> bool:
        """Whether somebody has written lines into the twin that this checkout never had."""
        theirs = twin.text
        for entry in results.every(theirs):
            theirs = theirs.replace(entry.text, "")
        if not (new := set(theirs.split("\n")).difference(log.text.split("\n"), [""])) or self.is_done(twin):
            return False
        fork = repository.fork_point(self.git, "HEAD", tip)
        before = repository.text_of(self.git, fork, twin.path) if fork else ""
        return bool(new.difference(self.folder.parse(log.topic, log.path, before).text.split("\n")))

    def _places(self, tip: str) -> dict[str, str]:
        """Each log's path, by its folder inside the handoffs folder."""
        seen, places = self._listing
        if seen != tip:
            paths = self.git.names("ls-tree", "-r", "-z", "--name-only", tip, "--", literal(self.folder.name))
            places = {
                unicodedata.normalize("NFC", path[len(self.folder.name) + 1 : -len(LOG) - 1]): path
                for path in paths
                if path.endswith(f"/{LOG}")
            }
            self._listing, self._parsed = (tip, places), {}
        return places

    def _log(self, tip: str, place: str) -> Log:
        path = self._places(tip)[place]
        if not (log := self._parsed.get((tip, path))):
            text = (
                repository.text_of(self.git, tip, path).encode(errors="surrogateescape").decode("utf-8-sig", "replace")
            )
            log = self._parsed[tip, path] = self.folder.parse(place.rpartition("/")[2], path, text)
        return log
