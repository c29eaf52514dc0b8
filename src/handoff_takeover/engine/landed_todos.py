"""The open todos that the target already holds. They are never built again, in any clone.

A log can be older than the target: it stayed out of git, an older branch is checked out, or a reset took its results.
The commit that lands a todo names it in a trailer, so such a log is read as if it had its results.
"""

import re
from typing import NamedTuple

from handoff_takeover.engine import results
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.standing import Standing
from handoff_takeover.engine.upstream import Seen, Upstream
from handoff_takeover.git import authorship, repository
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.folder import Logs
from handoff_takeover.logs.model import DONE, LOG, Log, Todo
from handoff_takeover.logs.results import standing as standing_results

UNDO_TRAILER = "Undoes"
_LANDS = re.compile(rf"^[ *]*(?:Handoff:|{results.NOTE_TRAILER}: ([0-9a-f]{{40,64}})) (.+?)\r?$", re.M)
_UNDOES = re.compile(rf"^{UNDO_TRAILER}: (.+?)\r?$", re.M)


class Named(NamedTuple):
    keys: set[str]  # of a landing's todos
    where: str  # the commit on the target that names them


class Landing(NamedTuple):
    commit: str
    where: str  # see `Named`. After a rebase, only this one may be left
    todos: list[Todo]
    lane: Lane | None  # if it was landed from this clone


class LandedTodos:
    def __init__(self, standing: Standing, upstream: Upstream) -> None:
        self.standing = standing
        self.upstream = upstream
        self.git = standing.git
        self.config = standing.config
        self._named: tuple[str, dict[str, dict[str, Named]]] = "", {}
        self._judged: dict[str, tuple[Log, object, Log, Log | None]] = {}

    def see(self, seen: Seen, target: str, tip: str) -> Seen:
        """A log stays the same object until it changes, or the target or the checkout moves."""
        found, copies = dict(seen.logs.open), []
        for name, log in seen.logs.open.items():
            if landings := self._landings(log, tip):
                found[name], closed = self._judge_once(log, landings, seen.logs, target, tip)
                if closed:
                    del found[name]
                    copies.append((log, closed))
        others = {closed.topic: closed for _, closed in copies if closed.topic not in seen.logs.done}
        done = seen.logs.done.including({**seen.logs.done.others, **others}) if others else seen.logs.done
        return Seen(Logs(found, done), seen.behind, [*seen.copies, *copies])

    def _landings(self, log: Log, tip: str) -> list[Landing]:
        """The commits that name open todos of this log. A lane that is still live writes its own results."""
        unrecorded = [todo for todo in log.todos if todo.state == "open"]
        if not unrecorded:
            return []
        named = self._named_under(tip).get(log.topic, {})
        lanes = {lane.merge: lane for lane in self.standing.state.of_topic.get(log.topic, ()) if lane.merge}
        found = []
        for commit in dict.fromkeys([*named, *lanes]):
            lane = lanes.get(commit)
            if lane and lane.phase != "finished":
                continue
            if commit in named:
                todos = [todo for todo in unrecorded if results.key(log, todo) in named[commit].keys]
            else:  # a rebase drops a merge with its trailers, and earlier releases wrote none
                built = {todo.fingerprint for todo in lanes[commit].claimed if todo.id in lanes[commit].done}
                todos = [todo for todo in unrecorded if todo.fingerprint in built]
            # If the log has ticked a todo and it is open all the same, the person has asked for it again.
            ticked = {name for entry in standing_results(log.text) for name in entry.grades}
            if todos := [todo for todo in todos if todo.id not in ticked]:
                found.append(Landing(commit, named[commit].where if commit in named else commit, todos, lane))
        return found

    def _named_under(self, tip: str) -> dict[str, dict[str, Named]]:
        """By topic and commit, the landings whose todos are named under `tip`, and that we have not undone."""
        last, known = self._named
        if last == tip:
            return known
        is_ahead = bool(last) and repository.contains(self.git, tip, last)
        known = dict(known) if is_ahead else {}
        words = [f"{results.TODO_TRAILER}: ", f"{UNDO_TRAILER}: "]
        for commit, message in reversed(authorship.naming(self.git, words, f"{last}..{tip}" if is_ahead else tip)):
            for topic in _UNDOES.findall(message):
                known.pop(topic, None)
            for landing, topic in _LANDS.findall(message):
                known[topic] = known.get(topic, {}) | {landing or commit: Named(results.keys_in(message), commit)}
        self._named = tip, known
        return known

    def _judge_once(
        self, log: Log, landings: list[Landing], logs: Logs, target: str, tip: str
    ) -> tuple[Log, Log | None]:
        head = repository.commit(self.git, "HEAD")
        moment = tip, head, [landing.commit for landing in landings], list(logs.done.folders)
        known = self._judged.get(log.topic)
        if not known or known[0] is not log or known[1] != moment:
            known = self._judged[log.topic] = log, moment, *self._judge(log, landings, logs, target, tip, head)
        return known[2], known[3]

    def _judge(
        self, log: Log, landings: list[Landing], logs: Logs, target: str, tip: str, head: str
    ) -> tuple[Log, Log | None]:
        """The log with the results that it lacks; and the finished log, if it is only an old copy of that."""
        closed = self._closed_namesake(log, landings, logs)
        if closed and not repository.existing(self.git, head, [log.path]):
            return log, None  # git has not brought this file back, so somebody has written the handoff anew
        places = self.standing.find(target, [landing.commit for landing in landings], tip)
        landings = [each for each in landings if places[each.commit] and not self._was_closed(each, log, target, head)]
        if not landings:
            return log, None
        twin = self.upstream.twin(tip, log)
        whole = self.upstream.with_results(log, twin) if twin else log
        for landing in landings:
            whole = self.upstream.folder.extended(whole, self._missing_entry(landing, whole))
        if whole.doubts or any(todo.state == "open" for todo in whole.todos):
            return whole, None
        return whole, closed or (twin if twin and self.upstream.is_done(twin) else None)

    def _closed_namesake(self, log: Log, landings: list[Landing], logs: Logs) -> Log | None:
        """A log in `done/` on disk that has the same name, and has one of these todos."""
        wanted = {todo.fingerprint for landing in landings for todo in landing.todos}
        for name in logs.done.folders:
            other = re.fullmatch(_names_in_done(log), name) and logs.done.get(name)
            if other and wanted.intersection(todo.fingerprint for todo in other.todos):
                return other
        return None

    def _was_closed(self, landing: Landing, log: Log, target: str, head: str) -> bool:
        """Whether the checkout's history has closed the handoff of that landing. The open log is then a later one."""
        if not repository.commit(self.git, landing.where):
            return True
        done = f"{self.config.dir}/{DONE}"
        pattern = re.compile(f"{re.escape(done)}/{_names_in_done(log)}/{LOG}")
        added = authorship.added_since(self.git, head, landing.where, done)
        closings = [commit for path, commit in added.items() if pattern.fullmatch(path)]
        return any(self.standing.find(target, closings).values())

    def _missing_entry(self, landing: Landing, log: Log) -> list[str]:
        still_open = {todo.id for todo in log.todos if todo.state == "open"}
        todos = [Line(todo.id, todo.text, "x") for todo in landing.todos if todo.id in still_open]
        if not todos:
            return []
        if landing.lane and {line.id for line in todos} <= {todo.id for todo in results.ticked(landing.lane, log)}:
            return [results.entry_after_landing(self.config, landing.lane, log)]
        name = landing.commit[:12]
        facts = [("commit", entries.spans([name]))]
        attributes = {"id": name, "digest": log.digest}
        return [entries.render("results", self.config.language, attributes=attributes, facts=facts, todos=todos)]


def _names_in_done(log: Log) -> str:
    return rf"{re.escape(log.topic)}(-\d+)?"
