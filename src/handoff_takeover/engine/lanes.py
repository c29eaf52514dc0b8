"""A lane's beginning: its name, its worktree, and keeping up with the target."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine import checks, origins
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.errors import HandoffError, WaitingError
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git, GitError

_LONGEST_SLUG = 60  # bytes


def open_lane(takeover: Takeover, topic: str) -> None:
    tip = takeover.tip()
    _refuse_stale_log(takeover, topic, tip)
    start, origin = origins.find(takeover, topic, tip)
    branches = repository.branches(takeover.git)
    with takeover.ws.journal.transaction() as state:
        branch, folder = _free_names(takeover, topic, branches)
        port = checks.free_port(folder, checks.ports(takeover))
        opened = e.Opened(topic, branch, str(folder), port, tip, start, origin, lane=len(state.lanes) + 1)
        takeover.record(*takeover.begin(), opened)


def _refuse_stale_log(takeover: Takeover, topic: str, tip: str) -> None:
    """On an older branch, the log still asks for work that has landed."""
    lane, plan = takeover.state.latest.get(topic), takeover.ws.plan()
    if not (lane and lane.phase == "filed" and topic in plan.topics):
        return
    logs = [plan.topics[topic].log, plan.done.get(lane.filed_as)]
    is_known = any(log and lane.mark in log.recorded for log in logs)
    again = {lane.tasks[name].fingerprint for name in lane.done} & {t.fingerprint for t in plan.topics[topic].workable}
    is_away = repository.current_branch(takeover.git) != takeover.target
    if again and not is_known and is_away and repository.contains(takeover.git, tip, lane.merge):
        message = f"has landed on {takeover.target}, and the branch checked out here has an older copy of its log"
        raise WaitingError(message, f"switch to {takeover.target}, or merge it into this branch")


def prepare(takeover: Takeover, lane: Lane) -> None:
    folder = Path(lane.opened.worktree)
    if (folder / ".git").exists():
        takeover.ws.worktrees.remove(folder)  # half made, and no agent has been in it
    takeover.record(e.Prepared(_make_worktree(takeover, lane), lane=lane.number))


def git_in(takeover: Takeover, lane: Lane) -> Git:
    """Git in the lane's worktree, which is made again from the branch if somebody deleted it."""
    folder = Path(lane.opened.worktree)
    if not (folder / ".git").exists():
        takeover.record(e.Littered(_make_worktree(takeover, lane), lane=lane.number))
    return takeover.git.at(folder)


def litter(git: Git, changes: list[repository.Change]) -> dict[str, str]:
    return {path: "" if path.endswith("/") else files.signature(git.folder / path) for _, path in changes}


def untouched_litter(git: Git, lane: Lane) -> set[str]:
    """Once an agent has changed such a file, it is that agent's work."""
    return {
        path for path, was in lane.litter.items() if path.endswith("/") or files.signature(git.folder / path) == was
    }


def catch_up(takeover: Takeover, lane: Lane) -> None:
    """Merge the target into the worktree, markers and all."""
    git, tip = git_in(takeover, lane), takeover.tip()
    head, branch = repository.commit(git, "HEAD"), lane.branch
    conflicts: list[str] = []
    if not repository.contains(git, tip, lane.base):
        # A merge would bring back the commits that the user dropped. The old branch stays as it is.
        with takeover.ws.journal.guard:
            branch = _free_names(takeover, lane.topic, repository.branches(git))[0]
        start, conflicts = origins.carried(takeover, lane.base, head, tip, lane.topic)
        worktrees.start_branch(git, branch, start)
    elif not repository.contains(git, head, tip):
        _commit_if_allowed(git, lane, takeover.subject(f"{lane.topic}: work so far"))
        conflicts = worktrees.merge_in(git, tip, takeover.config.dir)
        if not conflicts:
            _commit_if_allowed(git, lane, takeover.subject(f"Merge {takeover.target} into {lane.branch}"))
    marked = repository.with_markers_on_disk(git, conflicts)
    unmarked = {path: files.signature(git.folder / path) for path in conflicts if path not in marked}
    takeover.record(e.Synced(tip, branch, conflicts, unmarked, lane=lane.number))


def _commit_if_allowed(git: Git, lane: Lane, message: str) -> None:
    """If a hook refuses, the builder gets the worktree as it is, and verify shows the refusal."""
    if not worktrees.unmerged(git):
        try:
            worktrees.commit_all(git, message, untouched_litter(git, lane))
        except GitError:
            return


def _make_worktree(takeover: Takeover, lane: Lane) -> dict[str, str]:
    folder = Path(lane.opened.worktree)
    takeover.ws.worktrees.add(folder, lane.head or lane.opened.start, lane.branch)
    if broken := e.failure(checks.furnish(takeover, folder, lane.topic, lane.opened.port)):
        raise HandoffError(f"setup: {broken.verdict}", f"read {broken.output}, fix that, and run again")
    takeover.ws.post.register_lane(lane.topic, str(folder), live=True)
    git = takeover.git.at(folder)
    furnished = (
        takeover.config.checks.setup
        or takeover.config.worktrees.copy
        or (takeover.ws.root / ".worktreeinclude").exists()
    )
    return litter(git, repository.dirty(git, ignored=True)) if furnished else {}


def _free_names(takeover: Takeover, topic: str, branches: Collection[str]) -> tuple[str, Path]:
    """A branch and a folder that nothing has or ever had, also where case is ignored."""
    slug = re.sub(r"[\W_]+", "-", topic).encode()[:_LONGEST_SLUG].decode(errors="ignore").strip("-") or "topic"
    names = [*branches, *(lane.opened.branch for lane in takeover.state.lanes.values())]
    taken = {name.casefold() for name in names}
    prefix = next(name for number in count() if (name := "handoff" + "-lanes" * number) not in taken)
    taken |= {"/".join(name.split("/")[:2]) for name in taken}
    for name in (slug if number == 1 else f"{slug}-{number}" for number in count(1)):
        folder = takeover.ws.lanes_folder / name
        if f"{prefix}/{name}".casefold() not in taken and not folder.exists():
            break
    return f"{prefix}/{name}", folder
