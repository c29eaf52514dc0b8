"""`handoff check`: what one log says of itself, what the plan says of it, and what git says of its files."""

import os
import posixpath
from collections.abc import Iterator

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.repository import Change
from handoff_takeover.logs import attachments, lint
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase
from handoff_takeover.planning import globs
from handoff_takeover.planning import plan as planning
from handoff_takeover.report.warnings import flat_files, only_in

_MOST_DOUBTS = 50  # of one log
_MOST_CHANGES = 3  # of one todo's files


def require_topic(ws: Workspace, name: str) -> str:
    """The topic as its folder spells it."""
    for stray in _only_in_this_worktree(ws):
        if stray.topic == name:
            raise UsageError(stray.message, stray.hint)
    return ws.handoffs.require(name).topic


def check(ws: Workspace, topics: list[str]) -> list[Notice]:
    plan = ws.planner.plan()
    logs = {name: topic.log for name, topic in planning.only(plan, topics).topics.items()}
    found: list[Notice] = []
    for log in logs.values():
        found += _check_log(ws, plan, log)
    across_logs = [*planning.archive_warnings(plan, ws.handoffs.logs().done), *_contradictions(plan)]
    found += [problem for problem in across_logs if problem.topic in logs]
    found += [warning for warning, others in plan.trespasses if warning.topic not in logs and others & logs.keys()]
    if not topics:
        found += [*flat_files(ws.handoffs), *_only_in_this_worktree(ws)]
    return sorted(found, key=lambda problem: (problem.path, problem.line))


def _only_in_this_worktree(ws: Workspace) -> list[Notice]:
    if ws.here == ws.root or ws.is_in_lane:
        return []
    return list(only_in(ws, ws.planner.plan(), ws.here))


def _check_log(ws: Workspace, plan: planning.Plan, log: Log) -> list[Notice]:
    found = [*lint.check(log), *_changed_files(ws, log), *_missing_attachments(ws, log)]
    in_plan = [problem for problem in plan.problems if problem.topic == log.topic]
    said = found + in_plan
    doubts = [doubt for doubt in planning.doubt_warnings(log, _MOST_DOUBTS) if doubt not in said]
    return found + _without_repeats(in_plan, found) + doubts


def _without_repeats(problems: list[Notice], said: list[Notice]) -> list[Notice]:
    """A line that has an error needs no warning too. Line 1 is the exception, since it stands for the whole log."""
    has_error = {(problem.path, problem.line) for problem in said if problem.is_error and problem.line > 1}
    return [problem for problem in problems if problem.is_error or (problem.path, problem.line) not in has_error]


def _missing_attachments(ws: Workspace, log: Log) -> Iterator[Notice]:
    """A link may count from the log or from the repository's root. One that leads out of that reaches no builder."""
    folder = posixpath.dirname(log.path)
    to_be_written = [pattern for todo in log.todos for pattern in todo.files]
    lines = dict(reversed([(name, line) for line, name in attachments.named_in(log)]))
    for name, line in lines.items():
        places = [posixpath.normpath(posixpath.join(start, name.lstrip("/"))) for start in (folder, "")]
        places = [place for place in places if not place.startswith("../")]
        if not any(os.path.exists(ws.root / place) or globs.any_covers(to_be_written, place) for place in places):
            message = phrase("it points to {name}, which is not beside the log", name=name)
            hint = phrase("put the file into {folder}/ and link to it there, or take the link out", folder=folder)
            yield Notice(message, hint, log.topic, path=log.path, line=line)


def _changed_files(ws: Workspace, log: Log) -> Iterator[Notice]:
    """Named files that are gone or have changed since the handoff. One that never was is yet to be made."""
    then = log.commit and repository.commit(ws.git, log.commit)
    if not then:
        return
    changes = [change for change in repository.changes_on_disk(ws.git, then) if change.kind != "A"]
    for todo in log.todos:
        if todo.state == "open":
            yield from _changed_files_of(log, todo, changes, then)


def _changed_files_of(log: Log, todo: Todo, changes: list[Change], then: str) -> Iterator[Notice]:
    named = [change for change in changes if globs.any_covers(todo.files, change.path)]
    hint = phrase("check that {id} still holds, or add an entry", id=todo.id)
    for change in named[:_MOST_CHANGES]:
        what = phrase("is gone") if change.kind == "D" else phrase("has changed")
        message = phrase("{path} {what} since {then}", path=change.path, what=what, then=then[:7])
        yield Notice(message, hint, log.topic, path=log.path, line=todo.line)


def _contradictions(plan: planning.Plan) -> Iterator[Notice]:
    """The conversation that writes a log is the best time to hear of one, since the person is still there."""
    for ask in plan.questions:
        if ask.kind != "contradiction":
            continue
        message = phrase("{id} is a contradiction: {text}", id=ask.id, text=ask.text)
        hint = phrase("the log needs no change; the person settles it with: {command}", command=ask.ways_on)
        for source in ask.sources:
            yield Notice(message, hint, source.topic, path=source.path, line=source.line)
