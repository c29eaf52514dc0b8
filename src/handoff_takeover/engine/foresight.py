"""Telling two running lanes, once, that their real changes would conflict. Their worktrees are only read."""

from contextlib import suppress
from itertools import combinations
from pathlib import Path

from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.git import merging, repository, worktrees
from handoff_takeover.git.runner import GitError
from handoff_takeover.text import listed

_WORKING = ("building", "built", "committed", "reviewing", "approved")


def foresee(takeover: Takeover) -> None:
    with takeover.ws.journal.guard:
        lanes = [lane for lane in takeover.state.latest.values() if lane.phase in _WORKING and not lane.conflicts]
    work = {lane.number: found for lane in lanes if len(lanes) > 1 and (found := _work(takeover, lane))}
    for one, other in combinations(sorted(work), 2):
        if (one, other) in takeover.state.foreseen or work[one][1].isdisjoint(work[other][1]):
            continue
        if paths := merging.merge(takeover.git, work[one][0], work[other][0], takeover.config.dir).conflicts:
            takeover.record(e.Foreseen(other, paths, lane=one))
            names = [takeover.state.lanes[number].topic for number in (one, other)]
            for mine, theirs in (names, names[::-1]):
                advice = "Whichever lands second will have to resolve it; a message to that lane may save the round."
                takeover.ws.post.announce(
                    mine, f"Your changes conflict with those of {theirs} in {listed(paths)}. {advice}"
                )


def _work(takeover: Takeover, lane: Lane) -> tuple[str, set[str]] | None:
    """A commit of the worktree as it is now, and the files in which that differs from its base."""
    git = takeover.git.at(Path(lane.opened.worktree))
    with suppress(GitError):  # files come and go under a working agent
        commit = lane.head if lane.phase in ("committed", "reviewing", "approved") else ""
        if not commit:
            paths = [path for _, path in repository.dirty(git) if not worktrees.is_cache(path)]
            commit = merging.scratch_commit(git, merging.snapshot(git, paths), "HEAD") if paths else ""
        commit = commit or repository.commit(git, "HEAD")
        return commit, {path for _, path in repository.changes(git, lane.base, commit)}
    return None
