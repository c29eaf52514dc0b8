"""Closing the topics that have no work to land.

A lane's logs are part of its candidate. A topic can also finish without a lane: its last todo is dropped, or a person
does it. Its move to `done/` is then a candidate of its own, and passes the same gate.
"""

from handoff_takeover.core.checks import gate
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.landing import approvals, log_commit, log_folders, log_updates
from handoff_takeover.core.landing.log_commit import LogCommit
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, target
from handoff_takeover.logs import entries
from handoff_takeover.phrases import phrase, shortened
from handoff_takeover.planning.plan import Plan


def close(takeover: Takeover, topics: tuple[str, ...]) -> None:
    """Move the finished ones among `topics` to `done/`, and commit their logs and the others'."""
    ws = takeover.ws
    tip = takeover.tip()
    with ws.handoffs.lock():
        if ws.state.log_updates.keys() & set(topics):  # a kill cut their closing short
            log_updates.finish(ws, takeover.target, list(topics))
            return
        updates = _plan_updates(ws, topics, tip)
        asked = approvals.what_is_asked(ws.handoffs, [update.topic for update in updates])
    if not updates:
        return
    logs = _gated(takeover, log_commit.build(takeover, tip, updates))
    with ws.handoffs.lock():
        if asked == approvals.what_is_asked(ws.handoffs, asked):  # otherwise the scheduler looks at them again
            _land(takeover, logs)


def close_restored(ws: Workspace, branch: str) -> None:
    """A reset took our commit of these logs away, and the user has brought them back. They are committed again."""
    plan = ws.planner.plan()
    in_done = {
        topic: (commit, name)
        for topic, (commit, name) in ws.state.committed_logs.items()
        if name in plan.done and topic not in plan.topics
    }
    places = ws.landings.find(branch, [commit for commit, _ in in_done.values()])
    restored = {}
    for topic, (commit, name) in in_done.items():
        # A log whose work the reset took too must not be committed as done.
        if not places[commit] and all(ws.landings.find(branch, entries.landings(plan.done[name])).values()):
            restored[topic] = name
    if restored:
        ws.journal.record(e.Closing(ws.state.closing | restored))


def _plan_updates(ws: Workspace, topics: tuple[str, ...], tip: str) -> list[e.LogUpdate]:
    plan = ws.planner.plan()
    updates: list[e.LogUpdate] = []
    for name in topics:
        if update := _update_for(ws, plan, name, tip, updates):
            updates.append(update)
        else:
            _close_without_commit(ws, plan, name)
    if ws.target.remote:
        for update in updates:
            update.uncommitted = phrase("work lands by pull request, and your own branches never move")
    return updates


def _update_for(ws: Workspace, plan: Plan, name: str, tip: str, others: list[e.LogUpdate]) -> e.LogUpdate | None:
    """None if the topic's log is gone, or if the target has lost its work."""
    if plan.is_absent(name):
        return None
    if topic := plan.topics.get(name):
        return log_updates.plan(ws, topic.log, "", is_finished=topic.status == "finished", tip=tip, others=others)
    closed_as = ws.state.closing.get(name, "")
    place = ws.handoffs.place_of(name, closed_as)
    if closed_as and ws.handoffs.has_log(place):  # it has moved on disk, and git does not have it there
        return e.LogUpdate(name, place, place, replaces=[ws.handoffs.place_of(name), place])
    return None


def _close_without_commit(ws: Workspace, plan: Plan, topic: str) -> None:
    """Only the journal is told, so that the topic's lane can end."""
    closed_as = "" if topic in plan.topics else ws.state.closing.get(topic, "")
    lost = {}
    if not plan.is_absent(topic):  # a reset has taken its log. If that is restored, it must lead back to its lane
        folder = ws.handoffs.place_of(topic, closed_as)
        if holder := repository.last_to_change(ws.git, folder):
            lost[topic] = holder, closed_as
    events: list[e.Event] = [e.Closing({topic: closed_as}), e.Closed(lost=lost)]
    if still_closing := {name: in_done for name, in_done in ws.state.closing.items() if name != topic}:
        events.append(e.Closing(still_closing))
    ws.journal.record(*events)


def _gated(takeover: Takeover, logs: LogCommit) -> LogCommit:
    """The logs stay out of git unless the target can move to their commit, and is green there."""
    if logs.commit == logs.parent:
        return logs
    try:
        target.checkout_of(takeover.ws.worktrees, takeover.target)
    except HandoffError as error:
        return logs.left_out(shortened(error.message, 300))
    broken = gate.run(takeover, logs.commit).failure
    return logs.left_out_as_red(broken) if broken else logs


def _land(takeover: Takeover, logs: LogCommit) -> None:
    for update in logs.updates:
        update.after = update.commit
    takeover.record(*logs.updates)
    try:
        if logs.commit != logs.parent:
            log_folders.advance_target(takeover.ws, takeover.target, logs.parent, logs.commit, logs.updates)
    finally:
        log_updates.finish(takeover.ws, takeover.target, [update.topic for update in logs.updates])
