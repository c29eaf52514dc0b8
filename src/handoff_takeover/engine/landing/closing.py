"""After a landing: the results entry, word to the other lanes, and the move to `done/`."""

import os
from contextlib import suppress

from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import setup
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, target
from handoff_takeover.language import tr
from handoff_takeover.logs import entries, lint, results
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE, LOG, Log, Todo
from handoff_takeover.mail.post import status_update
from handoff_takeover.planning import globs
from handoff_takeover.text import last_words, listed, one_line


def log_results(ws: Workspace, lane: Lane) -> None:
    folder, entry_id = ws.folder, lane.results_id
    changed = [path for _, path in lane.changes if not repository.inside(path, ws.config.dir)]
    with folder.lock():
        if not folder.get(lane.topic) and lane.topic in folder.logs().done:  # a person has moved it meanwhile
            ws.journal.record(e.Logged([], lane=lane.number))
            return
        log = folder.require(lane.topic)
        done = ticked(lane, log)
        if entry_id not in log.entry_ids:
            _note_setup(ws, changed)
            announce(ws, lane)  # first: a kill may then repeat a message, but cannot lose one
            folder.append(log, results_entry(ws, lane, log, entry_id))
    ws.journal.record(e.Logged([todo.id for todo in done], lane=lane.number))


def ticked(lane: Lane, log: Log) -> list[Todo]:
    """A todo is ticked only if it still asks for what the builder was given."""
    given = {todo.id: todo.fingerprint for todo in lane.claimed}
    return [t for t in log.todos if given.get(t.id) == t.fingerprint and t.state != "dropped" and not t.owner]


def results_entry(ws: Workspace, lane: Lane, log: Log, entry_id: str) -> str:
    changed = [path for _, path in lane.changes if not repository.inside(path, ws.config.dir)]
    ran = [each.command for each in lane.gate.ran] if lane.gate else []
    facts = [("commit", entries.spans([entry_id])), ("changed", entries.spans(changed[: results.MOST_CHANGED]))]
    facts += [("ran", entries.spans(ran)), *lane.said.items(), *lane.reasons.items()]
    facts += [("noticed", f"{results.noticed_id(words)} {words}") for words in map(entries.inert, lane.noticed)]
    todos = [
        Line(
            todo.id,
            todo.text,
            "x",
            [("proof", entries.grade(lane.grades[todo.id])), ("note", lane.results[todo.id].note)],
        )
        for todo in ticked(lane, log)
    ]
    attributes = {"id": entry_id, "digest": log.digest}
    return entries.render("results", ws.config.language, attributes=attributes, facts=facts, todos=todos)


def _note_setup(ws: Workspace, changed: list[str]) -> None:
    """Once in a takeover: the user's own checkout has the new manifest, and not yet what it asks for."""
    command = ws.config.checks.setup
    message = tr(
        "new dependencies may have landed, so your checkout needs `{command}` too", command=one_line(command, 200)
    )
    if command and not ws.state.has_noted(message) and setup.depends_on(ws, changed):
        ws.journal.record(e.Noted(message, tr("run that setup there before you test")))


def announce(ws: Workspace, lane: Lane) -> None:
    changed = [path for _, path in lane.changes if not repository.inside(path, ws.config.dir)]
    update = status_update(owner=f"{lane.topic}, which has landed", changed=listed(changed, 15), **lane.said)
    plan, mine = ws.plan(), [*changed, *lane.declared]
    with ws.journal.guard:
        running = [other for other in ws.state.latest.values() if other.can_still_conflict]
    for other in running:
        topic = plan.topics.get(other.topic)
        theirs = [*(topic.files if topic else []), *(path for _, path in other.changes)]
        is_predicted = {(lane.number, other.number), (other.number, lane.number)} & ws.state.predicted_conflicts.keys()
        if is_predicted or globs.any_meet(mine, theirs) or (topic and lane.topic in topic.log.depends_on):
            ws.post.announce(other.topic, update)


def close(ws: Workspace, branch: str, topics: tuple[str, ...]) -> None:
    """Move the finished ones among `topics` to `done/`, and commit their logs and the others'."""
    folder = ws.folder
    with folder.lock():
        plan = ws.plan()
        finished = {name for name in topics if name in plan.topics and plan.topics[name].status == "finished"}
        names = dict(ws.state.closing)
        for name in () if names else topics:
            names[name] = folder.free_name_in_done(name, set(names.values())) if name in finished else ""
        ws.journal.record(e.Closing(names))
        places, lost = [], {}
        for name, new in list(names.items()):
            old = os.path.dirname(plan.topics[name].log.path) if name in plan.topics else f"{folder.name}/{name}"
            place = f"{folder.name}/{DONE}/{new}" if new else old
            is_gone = name not in plan.topics and not (folder.root / place).exists()
            if is_gone and (holder := repository.last_to_change(ws.git, place)):
                # We committed it just before a kill, and a reset has taken that away. It still counts as closed, as
                # it would with no kill, so that a restored log leads back to its lane.
                lost[name] = holder, new
                continue
            if new and name in finished:
                _complete(ws, plan.topics[name].log)
                (folder.path / DONE).mkdir(exist_ok=True)
                os.rename(folder.root / old, folder.path / DONE / new)
            elif new and not (folder.root / place).exists():  # since a kill, it gained work or lost its landing
                names[name] = ""
                ws.journal.record(e.Closing(dict(names)))
            if (names[name] or name in plan.topics) and not plan.is_absent(name):
                places += [old, place] if names[name] else [old]
        closed = [name for name, new in names.items() if new and name not in lost]
        subject = f"Close {listed(closed)}" if closed else f"Record the results of {listed(list(names))}"
        why = commit_logs(ws, branch, places, subject) if places else ""
        ws.journal.record(e.Closed(why, repository.tip(ws.git, branch) if places and not why else "", lost))


def _complete(ws: Workspace, log: Log) -> None:
    """The results of a merged pull request may be only on the remote."""
    if (on_disk := ws.folder.get(log.topic)) and log.entry_ids - on_disk.entry_ids:
        ws.folder.append(on_disk, log.text[len(on_disk.text) :].lstrip("\n"))


def close_restored(ws: Workspace, branch: str) -> None:
    """A reset took our commit of these logs away, and the user has brought them back. They are committed again."""
    plan = ws.plan()
    restored = {
        topic: place
        for topic, place in ws.state.committed_logs.items()
        if place[1] in plan.done and topic not in plan.topics
    }
    found = ws.standing.find(branch, [commit for commit, _ in restored.values()])
    names = {topic: name for topic, (commit, name) in restored.items() if not found[commit]}
    landings = {topic: entries.landings(plan.done[name]) for topic, name in names.items()}
    if names := {t: name for t, name in names.items() if all(ws.standing.find(branch, landings[t]).values())}:
        ws.journal.record(e.Closing(ws.state.closing | names))


def commit_logs(ws: Workspace, branch: str, places: list[str], subject: str) -> str:
    """Returns why they are left uncommitted, if they are."""
    root = ws.root
    if ws.remote:
        return tr("work lands by pull request, and your own branches never move")
    for place in places:
        with suppress(FileNotFoundError):
            if next(lint.credentials((root / place / LOG).read_text("utf-8", "replace")), None):
                return tr("{place}/{log} seems to hold a credential", place=place, log=LOG)
    try:
        checkout = target.checkout_of(ws.worktrees, branch)
        if not checkout or checkout.folder != root:
            return tr("this checkout is not on {branch}", branch=branch)
        if repository.is_ignored(checkout, f"{places[-1]}/{LOG}"):
            return tr("git ignores {places}", places=os.path.dirname(places[-1]))
        target.commit_only(checkout, places, subjects.subject(ws.style, subject))
    except HandoffError as error:
        return last_words(error.message, 300)
    return ""
