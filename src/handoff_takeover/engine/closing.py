"""After a landing: the results entry, word to the other lanes, and the move to `done/`."""

import os
from contextlib import suppress

from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, target
from handoff_takeover.logs import entries, lint
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE, LOG
from handoff_takeover.mail.post import status_update
from handoff_takeover.planning import globs
from handoff_takeover.text import listed, one_line


def record(takeover: Takeover, lane: Lane) -> None:
    """A todo is ticked only if it still asks for what the builder was given."""
    folder, mark = takeover.ws.folder, lane.mark
    changed = [path for _, path in lane.changes if not repository.inside(path, takeover.config.dir)]
    with folder.lock():
        if not folder.get(lane.topic) and lane.topic in folder.logs().done:  # a person has moved it meanwhile
            takeover.record(e.Recorded([], lane=lane.number))
            return
        log = folder.require(lane.topic)
        given = {task.id: task.fingerprint for task in lane.claimed}
        done = [todo for todo in log.todos if given.get(todo.id) == todo.fingerprint and todo.state != "dropped"]
        if mark not in log.recorded:
            ran = [each.command for each in lane.gate.ran] if lane.gate else []
            facts = [("commit", entries.spans([mark])), ("changed", entries.spans(changed[:50]))]
            facts += [("ran", entries.spans(ran)), *lane.said.items()]
            todos = [Line(todo.id, todo.text, "x", [("note", lane.results[todo.id].note)]) for todo in done]
            entry = entries.render(
                "results", takeover.config.language, attributes={"id": mark}, facts=facts, todos=todos
            )
            _announce(takeover, lane, changed)  # first: a kill may then repeat a message, but cannot lose one
            folder.append(log, entry)
    takeover.record(e.Recorded([todo.id for todo in done], lane=lane.number))


def _announce(takeover: Takeover, lane: Lane, changed: list[str]) -> None:
    update = status_update(owner=f"{lane.topic}, which has landed", changed=listed(changed, 15), **lane.said)
    plan, mine = takeover.ws.plan(), [*changed, *lane.declared]
    with takeover.ws.journal.guard:
        running = [other for other in takeover.state.latest.values() if other.live and not other.merge]
    for other in running:
        topic = plan.topics.get(other.topic)
        theirs = [*(topic.files if topic else []), *(path for _, path in other.changes)]
        foreseen = {(lane.number, other.number), (other.number, lane.number)} & takeover.state.foreseen.keys()
        if foreseen or globs.any_meet(mine, theirs) or (topic and lane.topic in topic.log.depends_on):
            takeover.ws.post.announce(other.topic, update)


def close(takeover: Takeover, topics: tuple[str, ...]) -> None:
    """Move the finished ones among `topics` to `done/`, and commit their logs and the others'."""
    folder = takeover.ws.folder
    with folder.lock():
        plan = takeover.ws.plan()
        finished = {name for name in topics if name in plan.topics and plan.topics[name].status == "finished"}
        names = dict(takeover.state.filing)
        for name in () if names else topics:
            names[name] = folder.free_name_in_done(name, set(names.values())) if name in finished else ""
        takeover.record(e.Filing(names))
        places = []
        for name, new in list(names.items()):
            old = os.path.dirname(plan.topics[name].log.path) if name in plan.topics else f"{folder.name}/{name}"
            if new and name in finished:
                (folder.path / DONE).mkdir(exist_ok=True)
                os.rename(folder.root / old, folder.path / DONE / new)
            elif new and name in plan.topics:  # it gained work between a kill and now
                names[name] = ""
                takeover.record(e.Filing(dict(names)))
            if names[name] or name in plan.topics:
                places += [old, f"{folder.name}/{DONE}/{new}"] if names[name] else [old]
        closed = [name for name, new in names.items() if new]
        subject = f"Close {listed(closed)}" if closed else f"Record the results of {listed(list(names))}"
        takeover.record(e.Filed(commit_logs(takeover, places, subject) if places else ""))


def commit_logs(takeover: Takeover, places: list[str], subject: str) -> str:
    """Returns why they are left uncommitted, if they are."""
    root = takeover.ws.root
    for place in places:
        with suppress(FileNotFoundError):
            if next(lint.credentials((root / place / LOG).read_text("utf-8", "replace")), None):
                return f"{place}/{LOG} seems to hold a credential"
    try:
        checkout = target.holder(takeover.ws.worktrees, takeover.target)
        if not checkout or checkout.folder != root:
            return f"this checkout is not on {takeover.target}"
        if repository.is_ignored(checkout, f"{places[-1]}/{LOG}"):
            return f"git ignores {os.path.dirname(places[-1])}"
        target.commit_only(checkout, places, takeover.subject(subject))
    except HandoffError as error:
        return one_line(error.message, 300)
    return ""
