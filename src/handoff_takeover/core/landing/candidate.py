"""A candidate: the target with approved lanes merged in, a commit each, and then one commit of their logs.

No branch points at it yet. The gate tests its last commit, and the target moves to that very one.
"""

from typing import NamedTuple

from handoff_takeover.core import findings
from handoff_takeover.core.checks import gate
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.landing import approvals, commit_message, log_commit, log_folders, log_updates
from handoff_takeover.core.landing.log_commit import LogCommit
from handoff_takeover.core.lanes import trial_merge
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.target import results_entry, undo_entry
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import merging, repository, target
from handoff_takeover.git.merging import Joint
from handoff_takeover.planning.plan import Plan


class Candidate(NamedTuple):
    tip: str  # of the target, when it was built
    lanes: list[Lane]
    merges: list[str]  # for each lane, the commit that lands its work
    logs: LogCommit
    commit: str  # the last of all, which the gate tests
    asked: dict[str, object]  # see `approvals.what_is_asked`
    joints: list[Joint]  # all in files of tests

    @property
    def has_logs(self) -> bool:
        return self.logs.commit != self.logs.parent


class _Merge(NamedTuple):
    lane: Lane
    commit: str
    joints: list[Joint]


def build(takeover: Takeover, batch: list[Lane], tip: str) -> Candidate | None:
    """None if no lane of the batch can land now."""
    ws = takeover.ws
    approvals.withdraw_stale(takeover, batch)
    # Read before the plan, so that an edit between the two counts as one that the candidate lacks.
    asked = approvals.what_is_asked(ws.handoffs, [lane.topic for lane in batch])
    plan = ws.planner.plan()
    merged = _merge_each(takeover, batch, plan, tip)
    if not merged:
        return None
    lanes = [each.lane for each in merged]
    merges = [each.commit for each in merged]
    joints = [joint for each in merged for joint in each.joints]
    code = merges[-1]
    if ws.target.remote:
        merges = [takeover.pull_requests.commit_to_push(ws, lanes[0], code, tip)]
    updates = _plan_log_updates(ws, lanes, merges, plan, tip)
    logs = log_commit.build(takeover, merges[-1], updates, code=code)
    commit = _with_notes(ws, lanes, logs)
    return Candidate(tip, lanes, merges, logs, commit, {lane.topic: asked[lane.topic] for lane in lanes}, joints)


def without_logs(ws: Workspace, candidate: Candidate, broken: CheckResult) -> Candidate:
    """`broken` is what has failed with them."""
    if not candidate.has_logs:
        return candidate
    logs = candidate.logs.left_out_as_red(broken)
    return candidate._replace(logs=logs, commit=_with_notes(ws, candidate.lanes, logs))


def still_holds(takeover: Takeover, candidate: Candidate) -> bool:
    """A gate takes time, so the approvals, the logs and the settings are looked at once more.

    The caller holds the locks of the logs and the journal. `tell` takes them too, so it comes either before or after.
    """
    ws = takeover.ws
    plan = ws.planner.plan()
    if any(approvals.is_held_back(ws, lane, plan) for lane in candidate.lanes) or takeover.config_watch.has_changed():
        return False
    for update in candidate.logs.updates:
        if update.is_move and not log_folders.has_room(ws.root, update.source, update.place):
            return False
    return candidate.asked == approvals.what_is_asked(ws.handoffs, candidate.asked)


def _merge_each(takeover: Takeover, batch: list[Lane], plan: Plan, tip: str) -> list[_Merge]:
    """The lanes that could be merged, one on top of the other."""
    ws = takeover.ws
    edits = _LocalEdits(takeover)
    merges: list[_Merge] = []
    for lane in batch:
        if _has_to_wait(ws, lane, plan):
            continue
        onto = merges[-1].commit if merges else tip
        merged = trial_merge.attempt(takeover, lane, lane.base, lane.changed_paths, tip, onto)
        if isinstance(merged, e.Returned):
            # Unless it is the first, the cause may be another lane of the batch. It then waits for that one's fate.
            if onto == tip:
                takeover.send_back(lane, merged)
        elif edits.allow(lane, onto, merged.tree):
            parents = [onto, lane.head] if commit_message.is_merged(ws, lane) else [onto]
            commit = merging.commit_tree(ws.git, merged.tree, parents, commit_message.for_landing(ws, lane))
            merges.append(_Merge(lane, commit, merged.joints))
    return merges


def _has_to_wait(ws: Workspace, lane: Lane, plan: Plan) -> bool:
    with ws.journal.guard:
        return approvals.is_held_back(ws, lane, plan)


class _LocalEdits:
    """What is uncommitted in the checkout that has the target, if one has. No landing may overwrite it."""

    def __init__(self, takeover: Takeover) -> None:
        ws = takeover.ws
        self._takeover = takeover
        self._checkout = None if ws.target.remote else target.checkout_of(ws.worktrees, takeover.target)
        edits = repository.dirty(self._checkout, ignored=True) if self._checkout else []
        self._edits = [edit for edit in edits if not repository.inside(edit.path, ws.config.dir)]

    def allow(self, lane: Lane, onto: str, tree: str) -> bool:
        """A lane that would overwrite one is stalled."""
        try:
            if self._checkout:
                target.require_clear(self._checkout, self._edits, onto, tree)
        except target.Collision as collision:
            self._takeover.stall(lane.topic, collision)
            return False
        return True


def _plan_log_updates(ws: Workspace, lanes: list[Lane], merges: list[str], plan: Plan, tip: str) -> list[e.LogUpdate]:
    commands = gate.commands(ws, lanes)
    updates: list[e.LogUpdate] = []
    for lane, merge in zip(lanes, merges, strict=True):
        log = plan.topics[lane.topic].log
        if lane.is_undo:
            entry = undo_entry.render(ws.config, log, ws.state.undone_by(lane), merge[:12])
        else:
            entry = results_entry.render(ws.config, lane, log, merge[:12], commands)
        is_finished = plan.is_finished_as(ws.handoffs.extended(log, [entry]))
        update = log_updates.plan(ws, log, entry, is_finished=is_finished, tip=tip, others=updates)
        update.after = merge
        update.findings = findings.names(ws, lane)
        update.work = lane.head
        update.done = [todo.id for todo in results_entry.ticked(lane, log)]
        updates.append(update)
    return updates


def _with_notes(ws: Workspace, lanes: list[Lane], logs: LogCommit) -> str:
    """Add an empty commit for each lane whose log stays open on the target, with the todos that have landed.

    The merge names them too, but `git pull --rebase` drops merges, and other clones would then build them again.
    """
    commit = logs.commit
    for lane, update in zip(lanes, logs.updates, strict=True):
        if update.commit or not commit_message.is_merged(ws, lane):
            continue
        log = ws.handoffs.get(lane.topic)
        if log and repository.existing(ws.git, commit, [log.path]):
            message = commit_message.for_note(ws, lane, log, update.after)
            commit = merging.commit_tree(ws.git, f"{commit}^{{tree}}", [commit], message)
    return commit
