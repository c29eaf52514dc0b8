"""`handoff check`: what one log says of itself, what the plan says of it, and what git says of its files."""

from collections.abc import Iterator

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.logs import lint
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase
from handoff_takeover.planning import globs
from handoff_takeover.planning import plan as planning
from handoff_takeover.report.warnings import flat_files


def check(ws: Workspace, topics: list[str]) -> list[Notice]:
    plan = ws.planner.plan()
    logs = [topic.log for name, topic in plan.topics.items() if not topics or name in topics]
    names = {log.topic for log in logs}
    found = [problem for log in logs for problem in (*lint.check(log), *_moved_on(ws, log))]
    places = {(problem.path, problem.line) for problem in found if problem.level == "error" and problem.line > 1}
    found += [p for p in plan.problems if p.topic in names and (p.level == "error" or (p.path, p.line) not in places)]
    found += [
        problem
        for log in logs
        for problem in list(planning.doubt_warnings(log, 50))
        if problem not in found and problem not in plan.problems
    ]
    found += [p for p in planning.archive_warnings(plan, ws.handoffs.logs().done) if p.topic in names]
    found += _contradictions(plan, names)
    found += [] if topics else flat_files(ws.handoffs)
    return sorted(found, key=lambda problem: (problem.path, problem.line))


def _moved_on(ws: Workspace, log: Log) -> Iterator[Notice]:
    """Named files that are gone or have changed since the handoff. One that never was is yet to be made."""
    if not log.commit or not (then := repository.commit(ws.git, log.commit)):
        return
    changes = [change for change in repository.changes_on_disk(ws.git, then) if change.kind != "A"]
    for todo in (todo for todo in log.todos if todo.state == "open"):
        for kind, path in [c for c in changes if any(globs.covers(pattern, c.path) for pattern in todo.files)][:3]:
            what = phrase("is gone") if kind == "D" else phrase("has changed")
            message, hint = (
                phrase("{path} {what} since {then}", path=path, what=what, then=then[:7]),
                phrase("check that {id} still holds, or add an entry", id=todo.id),
            )
            yield Notice(message, hint, log.topic, path=log.path, line=todo.line)


def _contradictions(plan: planning.Plan, names: set[str]) -> Iterator[Notice]:
    """The conversation that writes a log is the best time to hear of one, since the person is still there."""
    for ask in (ask for ask in plan.questions if ask.kind == "contradiction"):
        message = phrase("{id} is a contradiction: {text}", id=ask.id, text=ask.text)
        hint = phrase("the log needs no change; the person settles it with: {command}", command=ask.command)
        for source in (source for source in ask.sources if source.topic in names):
            yield Notice(message, hint, source.topic, path=source.path, line=source.line)
