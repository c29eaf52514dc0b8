"""What a brief says of the past: earlier decisions about the same files, and what has changed in them since the log."""

from functools import partial
from typing import NamedTuple

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import authorship, repository
from handoff_takeover.logs.model import Log
from handoff_takeover.memory import same_files
from handoff_takeover.memory.decisions import decisions_and_answers
from handoff_takeover.memory.predecessors import Predecessor, find_predecessors
from handoff_takeover.planning import globs, questions
from handoff_takeover.planning.plan import Plan, Topic

ROOM = 4000  # characters of one brief
_AROUND_A_TOPIC = 30  # characters that the brief's template adds
_AROUND_A_LINE = 5
_MOST_PATHS = 3
_MOST_COMMITS = 15


class Memory(NamedTuple):
    topic: str
    paths: list[str]
    lines: list[str]


def earlier_decisions(ws: Workspace, lane: Lane, patterns: list[str]) -> list[Memory]:
    """The decisions in force of the finished topics that changed any of these files, newest first."""
    found = []
    room = ROOM
    later_keys: set[str] = set()
    for log, paths in same_files.finished_topics(ws, lane, shared_files.for_a_builder(ws.config, patterns)):
        memory = Memory(log.topic, paths[:_MOST_PATHS], [])
        room -= len(memory.topic) + sum(map(len, memory.paths)) + _AROUND_A_TOPIC
        for line in decisions_and_answers(log, later_keys):
            room -= len(line) + _AROUND_A_LINE
            if room >= 0:
                memory.lines.append(line)
        if memory.lines:
            found.append(memory)
        if room < 0:
            break
        later_keys.update(questions.settings([log]))
    return found


def finished_logs(ws: Workspace, lane: Lane, paths: list[str]) -> list[Log]:
    return [log for log, _ in same_files.finished_topics(ws, lane, shared_files.for_a_builder(ws.config, paths))]


def predecessors(ws: Workspace, plan: Plan, log: Log) -> list[Predecessor]:
    return find_predecessors(ws, plan, log)


def commits_since_handoff(ws: Workspace, lane: Lane, topic: Topic) -> list[tuple[authorship.Commit, list[str]]]:
    """The commits since the log was written that change its files, newest first, each with those files."""
    if not topic.files:
        return []
    then = _commit_at_handoff(ws, lane, topic.log)
    if then == lane.base:
        return []
    is_the_topics = partial(globs.any_covers, topic.files)
    found = []
    for commit, changed in authorship.commits_since(ws.git, lane.base, then, topic.log.modified):
        if paths := list(filter(is_the_topics, changed)):
            found.append((commit, paths))
    return found[:_MOST_COMMITS]


def _commit_at_handoff(ws: Workspace, lane: Lane, log: Log) -> str:
    """The commit that the log records, or else the last that changed the log. Empty if there is neither."""
    recorded = log.commit and repository.commit(ws.git, log.commit)
    return recorded or authorship.last_change(ws.git, lane.base, log.path)
