"""Telling two running lanes, once, that their real changes would conflict. Their worktrees are only read."""

from contextlib import suppress
from itertools import combinations

from handoff_takeover.config import Config
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import AT_ITS_HEAD, BETWEEN_ROUNDS, Lane
from handoff_takeover.engine.lanes import leftovers, shared_files, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import merging, repository
from handoff_takeover.git.runner import Git, GitError
from handoff_takeover.git.working_tree import IN_SUBMODULE
from handoff_takeover.text import listed


def predict(ws: Workspace) -> None:
    with ws.journal.guard:
        lanes = [
            lane
            for lane in ws.state.latest.values()
            if lane.can_still_conflict and lane.phase not in BETWEEN_ROUNDS and not lane.conflicts
        ]
    work = {lane.number: found for lane in lanes if len(lanes) > 1 and (found := _work(ws.git, ws.config, lane))}
    for one, other in combinations(sorted(work), 2):
        if (one, other) in ws.state.predicted_conflicts or work[one][1].isdisjoint(work[other][1]):
            continue
        conflicts = merging.merge(ws.git, work[one][0], work[other][0], ws.config.dir).conflicts
        if paths := shared_files.for_a_builder(ws.config, conflicts):
            ws.journal.record(e.ConflictPredicted(other, paths, lane=one))
            names = [ws.state.lanes[number].topic for number in (one, other)]
            for mine, theirs in (names, names[::-1]):
                advice = "Whichever lands second will have to resolve it; a message to that lane may save the round."
                ws.post.announce(mine, f"Your changes conflict with those of {theirs} in {listed(paths)}. {advice}")


def _work(git: Git, config: Config, lane: Lane) -> tuple[str, set[str]] | None:
    """A commit of the worktree as it is now, and the files in which that differs from its base."""
    git = git.at(lane.worktree)
    with suppress(GitError, OSError):  # files come and go under a working agent
        commit = lane.head if lane.phase in AT_ITS_HEAD else ""
        if not commit:
            paths = [
                path
                for kind, path in leftovers.work(git, lane)
                if kind not in ("!!", IN_SUBMODULE) and not unfit.why(git.folder, path)
            ]
            commit = merging.scratch_commit(git, merging.snapshot(git, paths), "HEAD") if paths else ""
        commit = commit or repository.commit(git, "HEAD")
        changed = [path for _, path in repository.changes(git, lane.base, commit)]
        return commit, set(shared_files.for_a_builder(config, changed))
    return None
