"""A candidate: the target with approved lanes merged in, a commit each, and then one commit of their logs.

No branch points at it yet. The gate tests its last commit, and the target moves to that very one.
"""

import textwrap
from typing import NamedTuple

from handoff_takeover.engine import results, schedule, subjects
from handoff_takeover.engine.checks import gate
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import closing, log_commit, log_folders
from handoff_takeover.engine.landing.log_commit import LogCommit
from handoff_takeover.engine.lanes import blame, claims, scope, shared_files
from handoff_takeover.engine.lanes.worktree import ensure_worktree
from handoff_takeover.engine.proof import rules
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, repository, target
from handoff_takeover.language import tr
from handoff_takeover.planning.plan import Plan
from handoff_takeover.text import one_line, unmarked

MOST_MOVES = 3


class Candidate(NamedTuple):
    tip: str  # of the target, when it was built
    lanes: list[Lane]
    merges: list[str]  # for each lane, the commit that lands its work
    logs: LogCommit
    commit: str  # the last of all, which the gate tests
    asked: dict[str, object]  # see `closing.what_is_asked`

    @property
    def has_logs(self) -> bool:
        return self.logs.commit != self.logs.parent


def build(takeover: Takeover, batch: list[Lane], tip: str) -> Candidate | None:
    """None if no lane of the batch can land now."""
    ws = takeover.ws
    withdraw_changed(takeover, batch)
    asked = closing.what_is_asked(ws, [lane.topic for lane in batch])
    plan = ws.plan()
    merged = _merge(takeover, batch, plan, tip)
    if not merged:
        return None
    lanes, merges = [lane for lane, _ in merged], [commit for _, commit in merged]
    code = merges[-1]
    if ws.remote:
        merges = [_on_its_branch(ws, lanes[0], code, tip)]
    ran = gate.commands(ws, lanes)
    writings: list[e.Writing] = []
    for lane, merge in zip(lanes, merges, strict=True):
        log = plan.topics[lane.topic].log
        entry = results.entry(ws.config, lane, log, merge[:12], ran)
        is_finished = plan.is_finished_as(ws.folder.extended(log, [entry]))
        writing = log_commit.plan(ws, log, entry, is_finished=is_finished, tip=tip, others=writings)
        writing.after, writing.done = merge, [todo.id for todo in results.ticked(lane, log)]
        writings.append(writing)
    logs = log_commit.build(takeover, merges[-1], writings, code=code)
    commit = _with_notes(ws, lanes, logs)
    return Candidate(tip, lanes, merges, logs, commit, {lane.topic: asked[lane.topic] for lane in lanes})


def without_logs(ws: Workspace, candidate: Candidate, broken: e.CheckResult) -> Candidate:
    """`broken` is what has failed with them."""
    if not candidate.has_logs:
        return candidate
    logs = candidate.logs.red(broken)
    return candidate._replace(logs=logs, commit=_with_notes(ws, candidate.lanes, logs))


def _with_notes(ws: Workspace, lanes: list[Lane], logs: LogCommit) -> str:
    """Add an empty commit for each lane whose log stays open on the target, with the todos that have landed.

    The merge names them too, but `git pull --rebase` drops merges, and other clones would then build them again.
    """
    commit = logs.commit
    for lane, writing in zip(lanes, logs.writings, strict=True):
        log = ws.folder.get(lane.topic)
        if (
            log
            and ws.config.land.how == "merge"
            and not writing.commit
            and repository.existing(ws.git, commit, [log.path])
        ):
            subject = subjects.subject(ws.style, f"Note the landed todos of {lane.topic}")
            trailers = [f"{results.NOTE_TRAILER}: {writing.after} {lane.topic}", *results.trailers(lane, log)]
            commit = merging.commit_tree(
                ws.git, f"{commit}^{{tree}}", [commit], "\n".join([subject, "", *trailers, ""])
            )
    return commit


def _has_to_wait(ws: Workspace, lane: Lane, plan: Plan) -> bool:
    with ws.journal.guard:
        return _is_held_back(ws, lane, plan) or bool(schedule.ahead_of(lane, plan, ws.state))


def _is_held_back(ws: Workspace, lane: Lane, plan: Plan) -> bool:
    if lane.phase != "approved" or schedule.obstacle(lane, plan):
        return True
    return bool(schedule.news(lane, plan.topics[lane.topic])) or ws.has_mail(lane.topic)


def _merge(takeover: Takeover, batch: list[Lane], plan: Plan, tip: str) -> list[tuple[Lane, str]]:
    """A lane that cannot be merged is left out, and sent back or stalled if the cause is its own."""
    ws = takeover.ws
    checkout = target.checkout_of(ws.worktrees, takeover.target) if batch and not ws.remote else None
    local = repository.dirty(checkout, ignored=True) if checkout else []
    local = [change for change in local if not repository.inside(change.path, ws.config.dir)]
    merged: list[tuple[Lane, str]] = []
    for lane in batch:
        if _has_to_wait(ws, lane, plan):  # perhaps for one that this loop has just sent back
            continue
        if not repository.contains(ws.git, tip, lane.base):
            summary = tr("{target} was rewound past this lane's start", target=takeover.target)
            ws.send_back(lane, e.Returned("rewound", summary))
            continue
        onto = merged[-1][1] if merged else tip
        tree, conflicts = shared_files.merge(takeover, lane, onto, lane.head)
        if back := _why_not_merged(takeover, lane, tip, tree, conflicts):
            if not merged:  # otherwise the cause may be one of the others, and it waits for their fate
                ws.send_back(lane, back)
            continue
        try:
            if checkout:
                target.require_clear(checkout, local, onto, tree)
        except target.Collision as collision:
            takeover.stall(lane.topic, collision)
            continue
        parents = [onto, lane.head] if ws.config.land.how == "merge" else [onto]
        merged.append((lane, merging.commit_tree(ws.git, tree, parents, message(ws, lane))))
    return merged


def _why_not_merged(takeover: Takeover, lane: Lane, tip: str, tree: str, conflicts: list[str]) -> e.Returned | None:
    if conflicts:
        return blame.conflict(takeover, lane, tip, conflicts)
    if fault := scope.config_fault(takeover.git, takeover.config.checks, tip, tree, [path for _, path in lane.changes]):
        return e.Returned("together", tr("merged with {target}, {fault}", target=takeover.target, fault=fault))
    return None


def _on_its_branch(ws: Workspace, lane: Lane, code: str, tip: str) -> str:
    """The lane's work as a commit on what its pull request holds. A later round never rewrites that branch.

    A host that rebases drops merge commits, so ours holds no work: where the sides conflict, it takes the target whole.
    """
    if not lane.pushed or claims.is_empty(ws, lane.pushed):
        return code
    git, parent, words = ws.git, lane.pushed, message(ws, lane)
    if not repository.contains(git, parent, tip):
        tree, conflicts = merging.plain_merge(git, parent, tip)
        subject = subjects.subject(ws.style, f"Merge {lane.began.target} into {lane.opened.remote_branch}")
        parent = merging.commit_tree(git, f"{tip}^{{tree}}" if conflicts else tree, [parent, tip], subject)
    if lane.sent:  # a release tool makes a changelog line of each commit with the log's subject
        words = subjects.of_work(ws.style, lane.topic, "work so far") + words[words.index("\n") :]
    return merging.commit_tree(
        git, merging.with_folder(git, f"{code}^{{tree}}", parent, ws.config.dir), [parent], words
    )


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
    trailers = [f"Handoff: {lane.topic}", *(results.trailers(lane, log) if log else [])]
    return "\n".join([subject, "", *lines, "", *trailers, ""])


def withdraw_changed(takeover: Takeover, batch: list[Lane]) -> None:
    """Take each lane whose approval no longer holds out of the queue."""
    for lane in batch:
        if lane.phase != "approved":
            continue
        if rules.is_short_of_proof(takeover.config.checks, lane) or rules.lacks_the_person(takeover.config, lane):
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


def still_holds(takeover: Takeover, candidate: Candidate) -> bool:
    """A gate takes time, so the approvals, the logs and the settings are looked at once more.

    The caller holds the locks of the logs and the journal. `tell` takes them too, so it comes either before or after.
    """
    ws, plan = takeover.ws, takeover.ws.plan()
    if any(_is_held_back(ws, lane, plan) for lane in candidate.lanes) or takeover.settings.has_changed():
        return False
    moving = [each for each in candidate.logs.writings if each.place != each.source]
    if not all(log_folders.has_room(ws, each.source, each.place) for each in moving):
        return False
    return candidate.asked == closing.what_is_asked(ws, list(candidate.asked))
