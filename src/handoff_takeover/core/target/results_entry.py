"""The entry that a landing adds to its log."""

from handoff_takeover.config import Config
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.git.paths import paths_outside
from handoff_takeover.logs import entries, results
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log, Todo


def ticked(lane: Lane, log: Log) -> list[Todo]:
    """A todo is ticked only if it still asks for what the builder was given."""
    given = {todo.id: todo.fingerprint for todo in lane.work.claimed}
    unedited = [todo for todo in log.todos if given.get(todo.id) == todo.fingerprint]
    return [todo for todo in unedited if todo.state != "dropped" and not todo.owner]


def render(config: Config, lane: Lane, log: Log, entry_id: str, ran: list[str]) -> str:
    """`ran` are the commands of its gate."""
    changed = paths_outside(lane.changed_paths, config.dir)[: results.MOST_CHANGED]
    facts = [
        ("commit", entries.spans([entry_id])),
        ("changed", entries.spans_to_read(changed)),
        ("ran", entries.spans_to_read(ran)),
        *lane.work.said.items(),
        *lane.reasons.items(),
    ]
    for words in map(entries.inert, lane.work.noticed):
        facts.append(("noticed", f"{results.noticed_id(words)} {words}"))
    todos = []
    for todo in ticked(lane, log):
        fields = [("proof", entries.grade(lane.grades[todo.id])), ("note", lane.work.results[todo.id].note)]
        todos.append(Line(todo.id, todo.text, "x", fields))
    attributes = {"id": entry_id, "digest": log.digest}
    return entries.render("results", config.language, attributes=attributes, facts=facts, todos=todos)


def after_landing(config: Config, lane: Lane, log: Log) -> str:
    """For a lane that has landed without its log."""
    gate = lane.landing.gate
    ran = [result.command for result in gate.ran] if gate else []
    return render(config, lane, log, lane.results_id, ran)
