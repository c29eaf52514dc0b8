"""Merging with no builder: changelogs by their headings, lock files by their own tools, and additions side by side."""

from collections.abc import Iterable
from typing import NamedTuple

from handoff_takeover.config import Config
from handoff_takeover.core.checks import checker, commands, setup
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.merging import Joint
from handoff_takeover.planning import globs
from handoff_takeover.suites import test_files


class Joined(NamedTuple):
    tree: str
    conflicts: list[str]  # these need a builder
    joints: list[Joint]


def changelogs(config: Config, paths: Iterable[str]) -> list[str]:
    """The paths that `merge.union` lists. A name with no folder counts in any folder."""
    patterns = [*config.merge.union, *(f"**/{name}" for name in config.merge.union if "/" not in name)]
    return [path for path in paths if globs.any_covers(patterns, path) and not _is_lock_file(config, path)]


def are_lock_files(config: Config, paths: list[str]) -> bool:
    """Whether there are any paths, and `merge.regenerate` has a command for each."""
    return bool(paths) and all(path in config.merge.regenerate for path in paths)


def for_a_builder(config: Config, conflicts: list[str]) -> list[str]:
    """The conflicts that will most likely need an agent."""
    shared = changelogs(config, conflicts)
    return [path for path in conflicts if path not in shared and path not in config.merge.regenerate]


def may_be_joined(config: Config, conflicts: list[str]) -> list[str]:
    """Not a changelog that its own rules have refused, as when one side has made a release."""
    return [path for path in for_a_builder(config, conflicts) if not _is_lock_file(config, path)]


def _is_lock_file(config: Config, path: str) -> bool:
    """Two additions to one need not be what its tool would make of both."""
    return path in config.merge.regenerate or test_files.is_lock_file(path)


def merge_texts(ws: Workspace, onto: str, head: str, paths: Iterable[str]) -> Joined:
    """As `merge`, but it runs no command, and so leaves a lock file as a conflict."""
    merged = merging.merge(ws.git, onto, head, ws.config.dir, changelogs(ws.config, paths))
    merged, joints = merging.keep_both(ws.git, onto, head, merged, may_be_joined(ws.config, merged.conflicts))
    return Joined(merged.tree, merged.conflicts, joints)


def merge(takeover: Takeover, lane: Lane, onto: str, head: str, paths: Iterable[str]) -> Joined:
    """Merge the lane's commit `head`, which changes `paths`, into `onto`."""
    git = takeover.git
    merged = merge_texts(takeover.ws, onto, head, paths)
    if not are_lock_files(takeover.config, merged.conflicts):
        return merged
    # Made again, a lock file holds only what follows from the manifests. An upgrade in the lock alone would be erased.
    # So we first see whether the lane's own lock file comes out the same.
    lanes_own = regenerate(takeover, lane, head, repository.merge_base(git, onto, head), merged.conflicts)
    if not lanes_own or repository.changes(git, head, lanes_own):
        return merged
    tree = regenerate(takeover, lane, merged.tree, onto, merged.conflicts)
    return Joined(tree, [], merged.joints) if tree else merged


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
