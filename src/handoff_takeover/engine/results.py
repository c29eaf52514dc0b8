"""What a landing says of itself: the results entry for its log, and the trailers of its commit."""

import re

from handoff_takeover.config import Config
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.git import repository
from handoff_takeover.logs import entries, results
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.text import digest

TODO_TRAILER = "Handoff-Todo"
NOTE_TRAILER = "Handoff-Landed"  # in a commit that speaks for a landing: that one's id, and its topic
_KEY = re.compile(rf"^[ *]*{TODO_TRAILER}: T\d+ ([0-9a-f]{{16}})\r?$", re.M)  # a host's squash may indent it


def ticked(lane: Lane, log: Log) -> list[Todo]:
    """A todo is ticked only if it still asks for what the builder was given."""
    given = {todo.id: todo.fingerprint for todo in lane.claimed}
    return [t for t in log.todos if given.get(t.id) == t.fingerprint and t.state != "dropped" and not t.owner]


def changed_code(config: Config, lane: Lane) -> list[str]:
    return [path for _, path in lane.changes if not repository.inside(path, config.dir)]


def entry(config: Config, lane: Lane, log: Log, entry_id: str, ran: list[str]) -> str:
    """`ran` are the commands of its gate."""
    changed = changed_code(config, lane)[: results.MOST_CHANGED]
    facts = [("commit", entries.spans([entry_id])), ("changed", entries.spans(changed)), ("ran", entries.spans(ran))]
    facts += [*lane.said.items(), *lane.reasons.items()]
    facts += [("noticed", f"{results.noticed_id(words)} {words}") for words in map(entries.inert, lane.noticed)]
    todos = []
    for todo in ticked(lane, log):
        fields = [("proof", entries.grade(lane.grades[todo.id])), ("note", lane.results[todo.id].note)]
        todos.append(Line(todo.id, todo.text, "x", fields))
    attributes = {"id": entry_id, "digest": log.digest}
    return entries.render("results", config.language, attributes=attributes, facts=facts, todos=todos)


def entry_after_landing(config: Config, lane: Lane, log: Log) -> str:
    ran = [each.command for each in lane.gate.ran] if lane.gate else []
    return entry(config, lane, log, lane.results_id, ran)


def trailers(lane: Lane, log: Log) -> list[str]:
    return [f"{TODO_TRAILER}: {todo.id} {key(log, todo)}" for todo in ticked(lane, log)]


def keys_in(message: str) -> set[str]:
    return set(_KEY.findall(message))


def key(log: Log, todo: Todo) -> str:
    """The same in every clone. A later handoff may reuse a name and even a todo, but hardly the first date."""
    return digest(log.topic, results.first_date(log.text), todo.fingerprint)[:16]
