"""Merging the files that every lane touches, with no agent: changelogs by line, lock files by their own tools."""

from collections.abc import Iterable

from handoff_takeover.config import Config
from handoff_takeover.core.checks import checker, commands, setup
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.merging import Merged
from handoff_takeover.git.paths import paths_of
from handoff_takeover.git.repository import Change
from handoff_takeover.planning import globs


def changelogs(config: Config, paths: Iterable[str]) -> list[str]:
    """The paths that `merge.union` lists. A name with no folder counts in any folder."""
    patterns = [*config.merge.union, *(f"**/{name}" for name in config.merge.union if "/" not in name)]
    return [path for path in paths if globs.any_covers(patterns, path)]


def are_lock_files(config: Config, paths: list[str]) -> bool:
    """Whether there are any paths, and `merge.regenerate` has a command for each."""
    return bool(paths) and all(path in config.merge.regenerate for path in paths)


def for_a_builder(config: Config, conflicts: list[str]) -> list[str]:
    """The conflicts that will most likely need an agent."""
    shared = changelogs(config, conflicts)
    return [path for path in conflicts if path not in shared and path not in config.merge.regenerate]


def merge(takeover: Takeover, lane: Lane, onto: str, head: str, changes: Iterable[Change] = ()) -> Merged:
    """Merge the lane's commit `head` into `onto`. What is left as a conflict needs its builder."""
    git = takeover.git
    config = takeover.config
    merged = merging.merge(git, onto, head, config.dir, changelogs(config, paths_of(changes or lane.review.changes)))
    if not are_lock_files(config, merged.conflicts):
        return merged
    # Made again, a lock file holds only what follows from the manifests. An upgrade in the lock alone would be erased.
    # So we first see whether the lane's own lock file comes out the same.
    lanes_own = regenerate(takeover, lane, head, repository.merge_base(git, onto, head), merged.conflicts)
    if not lanes_own or repository.changes(git, head, lanes_own):
        return merged
    tree = regenerate(takeover, lane, merged.tree, onto, merged.conflicts)
    return Merged(tree, []) if tree else merged


def regenerate(takeover: Takeover, lane: Lane | None, tree: str, start: str, paths: list[str]) -> str:
    """`tree` with the files at `paths` made again, beginning as `start` has them. Empty if a command fails."""
    ws = takeover.ws
    source = merging.with_files(ws.git, tree, start, paths)
    key = source, *paths
    if key in takeover.regenerated:
        return takeover.regenerated[key]
    with checker.clean_worktree(takeover, lane) as worktree:
        # Neither `setup` nor CI=1: both usually insist on a lock file that is up to date.
        worktree.check_out(merging.scratch_commit(ws.git, source, start))
        setup.copy_paths(ws.root, worktree.folder, setup.to_copy(ws))
        for command in dict.fromkeys(ws.config.merge.regenerate[path] for path in paths):
            if commands.run(takeover, command, worktree.site, as_in_ci=False).status != 0:
                return ""
        made = merging.snapshot(worktree.git, paths)
        if ws.secrets.are_in(diffs.Added(ws.git, source, made).lines):  # as in the URL of a private registry
            return ""
        takeover.regenerated[key] = made
    return takeover.regenerated[key]
