"""A candidate: the target with approved lanes merged in, a commit each. No branch points at it yet."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_takeover.engine import schedule, subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import blame
from handoff_takeover.engine.lanes import scope, shared_files
from handoff_takeover.engine.lanes.worktree import ensure_worktree
from handoff_takeover.engine.proof import rules
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, repository, target
from handoff_takeover.language import tr
from handoff_takeover.text import listed, one_line, unmarked

MOST_MOVES = 3
Candidate = list[tuple[Lane, str]]  # each lane with the commit that lands it; the last is the one to test


def build(takeover: Takeover, batch: list[Lane], tip: str) -> Candidate:
    """A lane that cannot be merged is left out, and sent back or stalled if the cause is its own."""
    checkout = target.checkout_of(takeover.ws.worktrees, takeover.target) if batch and not takeover.ws.remote else None
    local = repository.dirty(checkout, ignored=True) if checkout else []
    local = [change for change in local if not repository.inside(change.path, takeover.config.dir)]
    candidate: Candidate = []
    is_merge = takeover.config.land.how == "merge"
    withdraw_changed(takeover, batch)
    plan = takeover.ws.plan()
    for lane in batch:
        with takeover.ws.journal.guard:
            if lane.phase != "approved" or schedule.ahead_of(lane, plan, takeover.state):
                continue
        if not repository.contains(takeover.git, tip, lane.base):
            takeover.ws.send_back(
                lane, e.Returned("rewound", tr("{target} was rewound past this lane's start", target=takeover.target))
            )
            continue
        onto = candidate[-1][1] if candidate else tip
        tree, conflicts = shared_files.merge(takeover, lane, onto, lane.head)
        if conflicts and not candidate:
            others = blame.landed_since(takeover.ws, lane, tip, conflicts)
            whom = listed([other.topic for other in others]) or takeover.target
            summary = tr("it conflicts with {whom} in {conflicts}", whom=whom, conflicts=listed(conflicts))
            takeover.ws.send_back(
                lane, e.Returned("conflict", summary, others=[other.number for other in others], paths=conflicts)
            )
        elif not conflicts and (fault := scope.broken_config(takeover.git, tree, [path for _, path in lane.changes])):
            if not candidate:  # otherwise it waits for the others, as a conflict does
                takeover.ws.send_back(
                    lane,
                    e.Returned("together", tr("merged with {target}, {fault}", target=takeover.target, fault=fault)),
                )
        elif not conflicts:
            try:
                if checkout:
                    target.require_clear(checkout, local, onto, tree)
            except target.Collision as collision:
                takeover.stall(lane.topic, collision)
            else:
                commit = merging.commit_tree(
                    takeover.git, tree, [onto, lane.head][: 2 if is_merge else 1], message(takeover.ws, lane)
                )
                candidate.append((lane, commit))
    return candidate


def preview(takeover: Takeover, batch: list[Lane], tip: str) -> tuple[str, list[Lane]]:
    """The code that `build` will most likely come to, and the lanes in it. No lane is touched."""
    commit, lanes = tip, []
    for lane in batch:
        tree, conflicts = shared_files.merge(takeover, lane, commit, lane.head)
        if not conflicts:
            commit = merging.scratch_commit(takeover.git, tree, commit, lane.head)
            lanes.append(lane)
    return commit, lanes


def message(ws: Workspace, lane: Lane) -> str:
    log = ws.folder.get(lane.topic)
    subject = subjects.given(log)
    if ws.config.land.how != "merge":
        title = log.title if log and log.title != lane.topic else "; ".join(todo.text for todo in lane.claimed)
        subject = subject or subjects.of_work(ws.style, lane.topic, unmarked(title))
        grades = {name: f" ({grade})" for name, grade in lane.grades.items()}
    else:  # the subject that the log gives is ours to use only if the builder made the commits itself
        is_unused = subject and subject not in repository.subjects(ws.git, lane.base, lane.head)
        subject, grades = subject if is_unused else subjects.subject(ws.style, f"Land {lane.topic}"), {}
    todos = (
        f"- {todo.id} {one_line(subjects.quoted(todo.text), 200)}{grades.get(todo.id, '')}" for todo in lane.claimed
    )
    lines = (textwrap.fill(todo, 72, subsequent_indent="  ") for todo in todos)
    return "\n".join([subject, "", *lines, "", f"Handoff: {lane.topic}", ""])


def withdraw_changed(takeover: Takeover, batch: list[Lane]) -> None:
    """Take each lane whose approval no longer holds out of the queue."""
    for lane in batch:
        if lane.phase != "approved":
            continue
        if rules.is_short_of_proof(takeover.config.checks, lane):
            takeover.record(e.Committed(lane.head, lane.ignored, lane=lane.number))  # verified and reviewed again
            continue
        try:
            ensure_worktree(takeover, lane)
        except HandoffError as error:  # what lands is the approved commit, so this need not hold it up
            takeover.record(e.Noted(error.message, error.hint, lane=lane.number))
            continue
        if repository.commit(takeover.git.at(lane.worktree), "HEAD") == lane.head:
            continue
        if lane.moves + 1 < MOST_MOVES:
            takeover.record(e.Moved(lane=lane.number))
        else:
            summary = tr("commits keep being added to the lane during or after its review")
            takeover.ws.send_back(lane, e.Returned("unjudged", summary))


@contextmanager
def still_approved(takeover: Takeover, batch: list[Lane]) -> Iterator[bool]:
    """A gate takes time, so the approvals and the logs are checked once more. They stay as they are in the block."""
    ws = takeover.ws
    withdraw_changed(takeover, batch)
    with ws.folder.lock(), ws.journal.transaction():  # `tell` takes these too, so it comes either before or after
        plan = ws.plan()
        yield not any(
            lane.phase != "approved"
            or schedule.obstacle(lane, plan)
            or schedule.news(lane, plan.topics[lane.topic])
            or ws.has_mail(lane.topic)
            for lane in batch
        )
