"""Telling two running lanes, once, that their real changes would conflict. Their worktrees are only read."""

from itertools import combinations
from typing import NamedTuple

from handoff_takeover.config import Config
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import AT_ITS_HEAD, BETWEEN_ROUNDS
from handoff_takeover.core.lanes import leftovers, shared_files, unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.git.runner import Git, GitError
from handoff_takeover.phrases import listed

_ADVICE = "Whichever lands second will have to resolve it; a message to that lane may save the round."


class _WorkSoFar(NamedTuple):
    lane: Lane
    commit: str  # of the worktree as it is now
    paths: set[str]  # in which that differs from its base


def predict(ws: Workspace) -> None:
    with ws.journal.guard:
        lanes = sorted(filter(_is_worth_watching, ws.state.latest.values()), key=lambda lane: lane.number)
    if len(lanes) < 2:
        return
    works = filter(None, (_work_so_far(ws.git, ws.config, lane) for lane in lanes))
    for one, other in combinations(works, 2):
        is_known = (one.lane.number, other.lane.number) in ws.state.predicted_conflicts
        if is_known or one.paths.isdisjoint(other.paths):
            continue
        conflicts = shared_files.merge_texts(ws, one.commit, other.commit, ()).conflicts
        if paths := shared_files.for_a_builder(ws.config, conflicts):
            _warn(ws, one.lane, other.lane, paths)


def _is_worth_watching(lane: Lane) -> bool:
    return lane.can_still_conflict and lane.phase not in BETWEEN_ROUNDS and not lane.files.conflicts


def _warn(ws: Workspace, one: Lane, other: Lane, paths: list[str]) -> None:
    ws.journal.record(e.ConflictPredicted(other.number, paths, lane=one.number))
    for lane, rival in ((one, other), (other, one)):
        ws.mail.announce(lane.topic, f"Your changes conflict with those of {rival.topic} in {listed(paths)}. {_ADVICE}")


def _work_so_far(git: Git, config: Config, lane: Lane) -> _WorkSoFar | None:
    try:
        commit = lane.head if lane.phase in AT_ITS_HEAD else _commit_of_worktree(git.at(lane.worktree), lane)
        changed = paths_of(repository.changes(git, lane.base, commit))
    except (GitError, OSError):  # files come and go under a working agent, and a hook has a private git folder
        return None
    return _WorkSoFar(lane, commit, set(shared_files.for_a_builder(config, changed)))


def _commit_of_worktree(git: Git, lane: Lane) -> str:
    edits = [path for path in paths_of(leftovers.committable(git, lane)) if not unfit.flaw_of(git.folder, path)]
    if not edits:
        return repository.commit(git, "HEAD")
    return merging.scratch_commit(git, merging.snapshot(git, edits), "HEAD")
