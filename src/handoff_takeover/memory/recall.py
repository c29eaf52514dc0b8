"""What a brief says of the past: earlier decisions about the same files, and what has changed in them since the log."""

from typing import NamedTuple

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import authorship, repository
from handoff_takeover.logs import results
from handoff_takeover.logs.model import Log
from handoff_takeover.planning import globs, questions
from handoff_takeover.planning.plan import Topic
from handoff_takeover.text import one_line

ROOM = 4000  # characters of one brief
_LONGEST_LINE, _MOST_COMMITS = 400, 15


class Memory(NamedTuple):
    topic: str
    paths: list[str]
    lines: list[str]


def earlier_decisions(ws: Workspace, lane: Lane, patterns: list[str]) -> list[Memory]:
    """The standing decisions of the finished topics that changed any of these files, newest first."""
    found, room, later_keys = [], ROOM, set[str]()
    for log, paths in _in_same_files(ws, lane, shared_files.for_a_builder(ws.config, patterns)):
        lines, room = [], room - len(log.topic) - sum(map(len, paths[:3])) - 30
        for line in _standing(log, later_keys):
            if (room := room - len(line) - 5) >= 0:
                lines.append(line)
        found += [Memory(log.topic, paths[:3], lines)] if lines else []
        later_keys |= questions.settings([log]).keys()
        if room < 0:
            break
    return found


def _in_same_files(ws: Workspace, lane: Lane, patterns: list[str]) -> list[tuple[Log, list[str]]]:
    """Every lane touches the changelog and the lock file, so those bring no topic here."""
    plan, found = ws.planner.plan(), []
    # A dependent starts as soon as the results are in the log, which is before that has moved.
    done = ws.planner.logs().done.including({name: t.log for name, t in plan.topics.items() if t.status == "finished"})
    exact, wide = set(patterns), [p for p in patterns if globs.is_glob(p) or not (lane.worktree / p).is_file()]
    stems = {globs.fixed_folder(pattern).rstrip("./") for pattern in patterns}
    for name, text in done.texts().items() if patterns else ():
        entries = results.since_reopening(text)
        if not any(stem in text for stem in stems) and text.count("`") < 2 * results.MOST_CHANGED:
            continue  # it names none of the files, and its list of changes is whole
        changed = (path for entry in entries for path in _changed(ws, entry))
        paths = [path for path in dict.fromkeys(changed) if path in exact or any(globs.covers(p, path) for p in wide)]
        if not entries and any(globs.fixed_folder(p) in text for p in patterns):  # it was closed by hand
            named = (path for todo in done[name].todos if todo.state == "done" for path in todo.files)
            paths = [path for path in dict.fromkeys(named) if globs.any_overlap([path], patterns)]
        if (paths := paths and shared_files.for_a_builder(ws.config, paths)) and not plan.is_absent(name):
            found.append((name, paths, entries[-1] if entries else results.Results("", text)))
    there = ws.landings.find(lane.began.target, [entry.id for _, _, entry in found if entry.id])
    # An entry's time is only to the minute.
    order = [landing.id[:12] for landing in authorship.landings(ws.git, lane.base)] if len(found) > 1 else []
    found.sort(key=lambda each: (-each[2].time, order.index(each[2].id) if each[2].id in order else 0))
    return [(done[name], paths) for name, paths, entry in found if there.get(entry.id) != ""]


def _changed(ws: Workspace, entry: results.Results) -> list[str]:
    listed = entry.changed
    if len(listed) >= results.MOST_CHANGED and repository.commit(ws.git, entry.id):
        return [path for _, path in repository.changes(ws.git, f"{entry.id}^1", entry.id)]
    return listed


def _standing(log: Log, later_keys: set[str]) -> list[str]:
    """A decision no longer stands once it is withdrawn, or a later topic has set all of its keys again."""
    lines = []
    for decision in (decision for decision in log.decisions if not decision.withdrawn):
        keys = {key for key, _ in questions.keyed(decision)}
        if not keys or keys - later_keys:
            assumed = "" if decision.approved else "(assumed, never confirmed) "
            overruled = "".join(f" (no longer: {part})" for part in decision.overruled)
            reason = f" Reason: {decision.reason}" if decision.reason else ""
            lines.append(f"{assumed}{decision.text}{overruled}{reason}")
    lines += [f"Asked: {one_line(q.text, 150)} The person: {q.answer}" for q in log.questions if q.answer]
    return [one_line(line, _LONGEST_LINE) for line in lines]


def commits_since_handoff(ws: Workspace, lane: Lane, topic: Topic) -> list[tuple[authorship.Commit, list[str]]]:
    """The commits since the log was written that change its files, newest first, each with those files."""
    log = topic.log
    if not topic.files:
        return []
    then = log.commit and repository.commit(ws.git, log.commit)
    then = then or authorship.last_change(ws.git, lane.base, log.path)
    found = [] if then == lane.base else authorship.commits_since(ws.git, lane.base, then, log.modified)
    mine = ((commit, [p for p in paths if any(globs.covers(f, p) for f in topic.files)]) for commit, paths in found)
    return [(commit, paths) for commit, paths in mine if paths][:_MOST_COMMITS]
