"""The open todos that the target already holds. They are never built again, in any clone.

A log can be older than the target: it stayed out of git, an older branch is checked out, or a reset took its results.
The commit that lands a todo names it in a trailer, so such a log is read as if it had its results.
"""

import re
from typing import NamedTuple

from handoff_takeover.config import Config
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.target import remote_results, results_entry, trailers
from handoff_takeover.core.target.landings import Landings
from handoff_takeover.core.target.remote_results import KnownLogs
from handoff_takeover.core.target.target_logs import TargetLogs, names_in_done
from handoff_takeover.git import authorship, repository
from handoff_takeover.git.runner import Git
from handoff_takeover.logs import entries, results
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.folder import Folder, Logs
from handoff_takeover.logs.model import DONE, LOG, Log, Todo


class Unrecorded(NamedTuple):
    """A landing of todos that their log still has as open."""

    commit: str
    where: str  # see `trailers.Named`
    todos: list[Todo]
    lane: Lane | None  # if it was landed from this clone


class Completed(NamedTuple):
    log: Log  # with the results that it lacked
    original: Log | None = None  # the finished log, if the open one is only an old copy of that


class LandedTodos:
    def __init__(
        self, git: Git, config: Config, state: State, handoffs: Folder, landings: Landings, target_logs: TargetLogs
    ) -> None:
        self._git = git
        self._config = config
        self._state = state
        self._handoffs = handoffs
        self._landings = landings
        self._target_logs = target_logs
        self._index = trailers.Index(git)
        self._completed: dict[str, tuple[Log, object, Completed]] = {}  # by topic, with what it was made from

    def add_results(self, known: KnownLogs, target: str, tip: str) -> KnownLogs:
        """A log stays the same object until it changes, or the target or the checkout moves."""
        still_open = {}
        copies = []
        for topic, log in known.logs.open.items():
            completed = self._complete_once(log, known.logs, target, tip)
            if completed.original:
                copies.append((log, completed.original))
            else:
                still_open[topic] = completed.log
        originals = {original.topic: original for _, original in copies}
        logs = remote_results.with_finished(Logs(still_open, known.logs.done), originals)
        return KnownLogs(logs, known.behind, [*known.copies, *copies])

    def _complete_once(self, log: Log, logs: Logs, target: str, tip: str) -> Completed:
        unrecorded = self._unrecorded(log, tip)
        if not unrecorded:
            return Completed(log)
        head = repository.commit(self._git, "HEAD")
        moment = tip, head, [landing.commit for landing in unrecorded], list(logs.done.folders)
        last_log, last_moment, completed = self._completed.get(log.topic, (None, None, Completed(log)))
        if last_log is not log or last_moment != moment:
            completed = self._complete(log, unrecorded, logs, target, tip, head)
            self._completed[log.topic] = log, moment, completed
        return completed

    def _unrecorded(self, log: Log, tip: str) -> list[Unrecorded]:
        """The commits that have landed open todos of this log, going by their trailers or by the journal."""
        if not _open_todos(log):
            return []
        named = self._index.landings(tip, log.topic)
        lanes = {lane.landing.merge: lane for lane in self._state.of_topic.get(log.topic, ()) if lane.landing.merge}
        found = []
        for commit in dict.fromkeys([*named, *lanes]):
            lane = lanes.get(commit)
            if lane and lane.phase != "finished":  # a live lane writes its own results
                continue
            if commit in named:
                found.append(Unrecorded(commit, named[commit].where, _named_todos(log, named[commit]), lane))
            else:  # a rebase drops a merge with its trailers
                found.append(Unrecorded(commit, commit, _built_todos(log, lanes[commit]), lane))
        return [landing for landing in found if landing.todos]

    def _complete(
        self, log: Log, unrecorded: list[Unrecorded], logs: Logs, target: str, tip: str, head: str
    ) -> Completed:
        closed = _closed_namesake(log, unrecorded, logs)
        if closed and not repository.existing(self._git, head, [log.path]):
            return Completed(log)  # git has not brought this file back, so somebody has written the handoff anew
        on_target = self._still_on_target(unrecorded, log, target, tip, head)
        if not on_target:
            return Completed(log)
        twin = self._target_logs.twin(tip, log)
        whole = self._target_logs.with_results(log, twin) if twin else log
        for landing in on_target:
            whole = self._handoffs.extended(whole, self._missing_entry(landing, whole))
        if whole.doubts or any(todo.state == "open" for todo in whole.todos):
            return Completed(whole)
        return Completed(whole, closed or self._if_done(twin))

    def _if_done(self, twin: Log | None) -> Log | None:
        return twin if twin and self._target_logs.is_done(twin) else None

    def _still_on_target(
        self, unrecorded: list[Unrecorded], log: Log, target: str, tip: str, head: str
    ) -> list[Unrecorded]:
        places = self._landings.find(target, [landing.commit for landing in unrecorded], tip)
        return [each for each in unrecorded if places[each.commit] and not self._was_closed(each, log, target, head)]

    def _was_closed(self, landing: Unrecorded, log: Log, target: str, head: str) -> bool:
        """Whether the checkout's history has closed the handoff of that landing. The open log is then a later one."""
        if not repository.commit(self._git, landing.where):
            return True
        done = f"{self._config.dir}/{DONE}"
        pattern = re.compile(f"{re.escape(done)}/{names_in_done(log.topic)}/{LOG}")
        added = authorship.added_since(self._git, head, landing.where, done)
        closings = [commit for path, commit in added.items() if pattern.fullmatch(path)]
        return any(self._landings.find(target, closings).values())

    def _missing_entry(self, landing: Unrecorded, log: Log) -> list[str]:
        """The results entry that the log lacks for this landing, if it still lacks one."""
        still_open = {todo.id for todo in log.todos if todo.state == "open"}
        lines = [Line(todo.id, todo.text, "x") for todo in landing.todos if todo.id in still_open]
        if not lines:
            return []
        if landing.lane:  # the journal has the whole entry, with the grades and what the builder said
            ticked = {todo.id for todo in results_entry.ticked(landing.lane, log)}
            if all(line.id in ticked for line in lines):
                return [results_entry.after_landing(self._config, landing.lane, log)]
        name = landing.commit[:12]
        facts = [("commit", entries.spans([name]))]
        attributes = {"id": name, "digest": log.digest}
        return [entries.render("results", self._config.language, attributes=attributes, facts=facts, todos=lines)]


def _open_todos(log: Log) -> list[Todo]:
    """If the log has ticked a todo and it is open all the same, the person has asked for it again. It is left out."""
    todos = [todo for todo in log.todos if todo.state == "open"]
    ticked = {name for entry in results.since_reopening(log.text) for name in entry.grades}
    return [todo for todo in todos if todo.id not in ticked]


def _named_todos(log: Log, named: trailers.Named) -> list[Todo]:
    return [todo for todo in _open_todos(log) if trailers.key(log, todo) in named.keys]


def _built_todos(log: Log, lane: Lane) -> list[Todo]:
    built = {todo.fingerprint for todo in lane.work.claimed if todo.id in lane.landing.done}
    return [todo for todo in _open_todos(log) if todo.fingerprint in built]


def _closed_namesake(log: Log, unrecorded: list[Unrecorded], logs: Logs) -> Log | None:
    """A log in `done/` on disk that has the same name, and has one of these todos."""
    wanted = {todo.fingerprint for landing in unrecorded for todo in landing.todos}
    for name in filter(re.compile(names_in_done(log.topic)).fullmatch, logs.done.folders):
        other = logs.done.get(name)
        if other and any(todo.fingerprint in wanted for todo in other.todos):
            return other
    return None
