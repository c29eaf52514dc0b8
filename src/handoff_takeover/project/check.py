"""`handoff check`: what one log says of itself, what the plan says of it, and what git says of its files."""

from collections.abc import Iterator

from handoff_takeover.engine.reporting.warnings import flat_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.language import tr
from handoff_takeover.logs import lint
from handoff_takeover.logs.model import Log, Problem
from handoff_takeover.planning import globs
from handoff_takeover.planning import plan as planning


def check(ws: Workspace, topics: list[str]) -> list[Problem]:
    plan = ws.plan()
    logs = [topic.log for name, topic in plan.topics.items() if not topics or name in topics]
    names = {log.topic for log in logs}
    found = [problem for log in logs for problem in (*lint.check(log), *_moved_on(ws, log))]
    places = {(problem.path, problem.line) for problem in found if problem.level == "error" and problem.line > 1}
    found += [p for p in plan.problems if p.topic in names and (p.level == "error" or (p.path, p.line) not in places)]
    found += [
        problem
        for log in logs
        for problem in list(planning.doubts(log, 50))
        if problem not in found and problem not in plan.problems
    ]
    found += [p for p in planning.about_done(plan, ws.folder.logs().done) if p.topic in names]
    found += _contradictions(plan, names)
    found += [] if topics else flat_files(ws)
    return sorted(found, key=lambda problem: (problem.path, problem.line))


def _moved_on(ws: Workspace, log: Log) -> Iterator[Problem]:
    """Named files that are gone or have changed since the handoff. One that never was is yet to be made."""
    if not log.commit or not (then := repository.commit(ws.git, log.commit)):
        return
    changes = [change for change in repository.changes_on_disk(ws.git, then) if change.kind != "A"]
    for todo in (todo for todo in log.todos if todo.state == "open"):
        for kind, path in [c for c in changes if any(globs.covers(pattern, c.path) for pattern in todo.files)][:3]:
            what = tr("is gone") if kind == "D" else tr("has changed")
            message, hint = (
                tr("{path} {what} since {then}", path=path, what=what, then=then[:7]),
                tr("check that {id} still holds, or add an entry", id=todo.id),
            )
            yield Problem(log.topic, "warning", message, log.path, todo.line, hint)


def _contradictions(plan: planning.Plan, names: set[str]) -> Iterator[Problem]:
    """The conversation that writes a log is the best time to hear of one, since the person is still there."""
    for ask in (ask for ask in plan.questions if ask.kind == "contradiction"):
        message = tr("{id} is a contradiction: {text}", id=ask.id, text=ask.text.rstrip("?？"))
        hint = tr("the log needs no change; the person settles it with: {command}", command=ask.command)
        for source in (source for source in ask.sources if source.topic in names):
            yield Problem(source.topic, "warning", message, source.path, source.line, hint)
