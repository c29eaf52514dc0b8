"""Which finished topics have changed a lane's files. `done/` only grows, so a log is parsed only when it must be."""

from pathlib import Path
from typing import NamedTuple

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import authorship, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.logs import results
from handoff_takeover.logs.archive import Archive
from handoff_takeover.logs.model import Log
from handoff_takeover.logs.results import Results
from handoff_takeover.planning import globs


class _Match(NamedTuple):
    topic: str
    paths: list[str]
    last_results: Results  # with no id, and the whole log as its text, if the topic was closed by hand


class _Files:
    """The patterns of a lane's files, prepared for being tried on many logs."""

    def __init__(self, patterns: list[str], worktree: Path) -> None:
        self.patterns = patterns
        self.folders = set(map(globs.fixed_folder, patterns))
        self._stems = {folder.rstrip("./") for folder in self.folders}
        self._exact = set(patterns)
        self._wide = [each for each in patterns if globs.is_glob(each) or not (worktree / each).is_file()]

    def may_be_changed_by(self, text: str) -> bool:
        """Not if the log names none of the files, and is too short for its list of changes to have been cut off."""
        return any(stem in text for stem in self._stems) or text.count("`") >= 2 * results.MOST_CHANGED

    def includes(self, path: str) -> bool:
        return path in self._exact or globs.any_covers(self._wide, path)


def finished_topics(ws: Workspace, lane: Lane, patterns: list[str]) -> list[tuple[Log, list[str]]]:
    """Newest first, each with the files that it changed. One whose landing is not on the target is left out."""
    if not patterns:
        return []
    plan = ws.planner.plan()
    # A dependent starts as soon as the results are in the log, which is before that has moved.
    finished = {name: topic.log for name, topic in plan.topics.items() if topic.status == "finished"}
    done = ws.planner.logs().done.including(finished)
    matches = [each for each in _matches(ws, done, _Files(patterns, lane.worktree)) if not plan.is_absent(each.topic)]
    matches = _newest_first(ws, lane, _still_on_target(ws, lane, matches))
    return [(done[match.topic], match.paths) for match in matches]


def _matches(ws: Workspace, done: Archive, files: _Files) -> list[_Match]:
    found = []
    for topic, text in done.texts().items():
        if not files.may_be_changed_by(text):
            continue
        match = _match_by_results(ws, topic, text, files) or _match_by_todos(done, topic, text, files)
        # Every lane touches the changelog and the lock file, so those bring no topic here.
        if paths := shared_files.for_a_builder(ws.config, match.paths):
            found.append(match._replace(paths=paths))
    return found


def _match_by_results(ws: Workspace, topic: str, text: str, files: _Files) -> _Match | None:
    """None if the log has no results."""
    entries = results.since_reopening(text)
    if not entries:
        return None
    changed = dict.fromkeys(path for entry in entries for path in _changed_paths(ws, entry))
    return _Match(topic, list(filter(files.includes, changed)), entries[-1])


def _match_by_todos(done: Archive, topic: str, text: str, files: _Files) -> _Match:
    """Of a topic that was closed by hand, only the files of its ticked todos are known."""
    paths = []
    if any(folder in text for folder in files.folders):
        named = dict.fromkeys(path for todo in done[topic].todos if todo.state == "done" for path in todo.files)
        paths = [path for path in named if globs.any_overlap([path], files.patterns)]
    return _Match(topic, paths, Results("", text))


def _changed_paths(ws: Workspace, entry: Results) -> list[str]:
    """An entry lists only so many, and git knows the rest."""
    listed = entry.changed
    if len(listed) >= results.MOST_CHANGED and repository.commit(ws.git, entry.id):
        return paths_of(repository.changes(ws.git, f"{entry.id}^1", entry.id))
    return listed


def _still_on_target(ws: Workspace, lane: Lane, matches: list[_Match]) -> list[_Match]:
    landings = [match.last_results.id for match in matches if match.last_results.id]
    on_target = ws.landings.find(lane.began.target, landings)
    return [match for match in matches if on_target.get(match.last_results.id) != ""]


def _newest_first(ws: Workspace, lane: Lane, matches: list[_Match]) -> list[_Match]:
    """An entry's time is only to the minute, so git's order decides between those of one minute."""
    if len(matches) < 2:
        return matches
    age = {landing.id[:12]: number for number, landing in enumerate(authorship.landings(ws.git, lane.base))}
    return sorted(matches, key=lambda match: (-match.last_results.time, age.get(match.last_results.id, 0)))
