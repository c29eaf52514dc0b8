"""Bringing logs up to date on disk, and closing the topics that have no work to land.

A lane's logs are part of its candidate. A topic can also finish without a lane: its last todo is dropped, or a person
does it. Its move to `done/` is then a candidate of its own, and passes the same gate.
"""

from handoff_takeover.engine import results
from handoff_takeover.engine.checks import gate
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import announcing, log_commit, log_folders
from handoff_takeover.engine.landing.log_commit import LogCommit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, target
from handoff_takeover.language import tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.model import DONE
from handoff_takeover.text import last_words, listed


def finish(ws: Workspace, branch: str, topics: list[str]) -> None:
    """Carry out the `Writing` of each topic, unless the target lacks its commit. The caller has locked the logs."""
    writings = [ws.state.writing[topic] for topic in topics if topic in ws.state.writing]
    held = ws.standing.held(branch, [commit for each in writings for commit in (each.after, each.commit) if commit])
    due = [each for each in writings if not each.after or each.after in held or log_folders.has_begun(ws, each)]
    ws.journal.record(*(e.Written(each.topic) for each in writings if each not in due))
    for writing in due:  # first: a kill may then repeat a message, but cannot lose one
        if lane := _landed_lane(ws, writing):
            announcing.announce(ws, lane)
    if in_git := [each for each in due if each.commit in held]:
        log_folders.stage(ws, in_git, ws.standing.tip(branch))
    elsewhere = ""
    if in_git and repository.current_branch(ws.git) != branch:
        elsewhere = tr("this checkout is not on {branch}, which has them", branch=branch)
    events: list[e.Event] = []
    try:
        for writing in due:
            events += _write(ws, writing, elsewhere)
    finally:
        ws.journal.record(*events)


def _write(ws: Workspace, writing: e.Writing, why_uncommitted: str) -> list[e.Event]:
    log_folders.append(ws, writing)
    name = log_commit.name_in_done(writing)
    if name and _has_gained_work(ws, writing):
        name = ""
    else:
        log_folders.move(ws, writing)
    lane = _landed_lane(ws, writing)
    events: list[e.Event] = [e.Logged(writing.done, lane=lane.number)] if lane else []
    if writing.unfit and not writing.uncommitted:
        paths = listed([f"{writing.place}/{file} ({why})" for file, why in writing.unfit.items()])
        message = tr("not committed with its log: {paths}", paths=paths)
        hint = tr("it is still on your disk; have git ignore it, or commit it yourself")
        events.append(e.Noted(message, hint, lane=lane.number if lane else None))
    closed = e.Closed(
        writing.uncommitted or why_uncommitted, writing.commit, folder=writing.place, output=writing.output
    )
    return [*events, e.Closing({writing.topic: name}), closed, e.Written(writing.topic)]


def _landed_lane(ws: Workspace, writing: e.Writing) -> Lane | None:
    lane = ws.state.latest.get(writing.topic)
    return lane if lane and lane.phase == "landed" else None


def _has_gained_work(ws: Workspace, writing: e.Writing) -> bool:
    """Between a kill and this run, the person may have added to the log."""
    if writing.source == writing.place:
        return False
    return any(todo.state == "open" for todo in ws.folder.at(writing.source).todos)


def log_results(ws: Workspace, lane: Lane) -> None:
    """For a landing whose candidate had no part in the log: a pull request that could not carry it, for one."""
    folder = ws.folder
    with folder.lock():
        if not folder.get(lane.topic) and lane.topic in folder.logs().done:  # a person has moved it meanwhile
            ws.journal.record(e.Logged([], lane=lane.number))
            return
        log = folder.require(lane.topic)
        if lane.results_id not in log.entry_ids:
            announcing.announce(ws, lane)
            folder.append(log, results.entry_after_landing(ws.config, lane, log))
    ws.journal.record(e.Logged([todo.id for todo in results.ticked(lane, log)], lane=lane.number))


def close(takeover: Takeover, topics: tuple[str, ...]) -> None:
    """Move the finished ones among `topics` to `done/`, and commit their logs and the others'."""
    ws, tip = takeover.ws, takeover.tip()
    if ws.state.writing.keys() & set(topics):
        with ws.folder.lock():
            finish(ws, takeover.target, list(topics))
        return
    with ws.folder.lock():
        writings = _plan(ws, topics, tip)
        asked = what_is_asked(ws, [each.topic for each in writings])
    if not writings:
        return
    logs = _gated(takeover, log_commit.build(takeover, tip, writings))
    with ws.folder.lock():
        if asked != what_is_asked(ws, list(asked)):
            return  # the scheduler looks at it again
        for writing in logs.writings:
            writing.after = writing.commit
        takeover.record(*logs.writings)
        try:
            if logs.commit != tip:
                log_folders.advance_target(ws, takeover.target, tip, logs.commit, logs.writings)
        finally:
            finish(ws, takeover.target, list(asked))


def _plan(ws: Workspace, topics: tuple[str, ...], tip: str) -> list[e.Writing]:
    plan, writings = ws.plan(), list[e.Writing]()
    gone, lost = {}, {}
    for name in topics:
        closed_as = ws.state.closing.get(name, "")
        opened, place = f"{ws.config.dir}/{name}", f"{ws.config.dir}/{DONE}/{closed_as}"
        if plan.is_absent(name):
            gone[name] = "" if name in plan.topics else closed_as
        elif topic := plan.topics.get(name):
            is_finished = topic.status == "finished"
            writings.append(log_commit.plan(ws, topic.log, "", is_finished=is_finished, tip=tip, others=writings))
        elif closed_as and ws.folder.has_log(place):  # it has moved on disk, and git does not have it there
            writings.append(e.Writing(name, place, place, replaces=[opened, place]))
        else:
            gone[name] = closed_as
            if holder := repository.last_to_change(ws.git, place if closed_as else opened):
                lost[name] = holder, closed_as  # a reset has taken it. A restored log then leads back to its lane
    if gone:
        waiting = {name: closed_as for name, closed_as in ws.state.closing.items() if name not in gone}
        ws.journal.record(e.Closing(gone), e.Closed(lost=lost), *([e.Closing(waiting)] if waiting else []))
    for writing in writings if ws.remote else ():
        writing.uncommitted = tr("work lands by pull request, and your own branches never move")
    return writings


def _gated(takeover: Takeover, logs: LogCommit) -> LogCommit:
    """The logs stay out of git unless the target can move to their commit, and is green there."""
    if logs.commit == logs.parent:
        return logs
    try:
        target.checkout_of(takeover.ws.worktrees, takeover.target)
    except HandoffError as error:
        return logs.left_out(last_words(error.message, 300))
    broken = gate.run(takeover, logs.commit).failure
    return logs.red(broken) if broken else logs


def what_is_asked(ws: Workspace, topics: list[str]) -> dict[str, object]:
    """The parts of each open log that must be heard before anything lands: its todos, questions and decisions."""
    found: dict[str, object] = dict.fromkeys(topics)
    for topic in topics:
        if log := ws.folder.get(topic):
            todos = [(todo.id, todo.state, todo.fingerprint, todo.owner) for todo in log.todos]
            found[topic] = todos, [each.id for each in log.questions], log.decided, log.draft, bool(log.doubts)
    return found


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
