"""Before a worktree goes, the files in it that git ignores, and that somebody has made, are set aside."""

import filecmp
import os
from collections.abc import Iterator

from handoff_takeover.core.checks import build_products
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import leftovers, unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.paths import IGNORED
from handoff_takeover.git.working_tree import files_below, is_cache
from handoff_takeover.phrases import listed, phrase


def set_aside(ws: Workspace, lane: Lane) -> None:
    written_by_tests = build_products.known(ws)
    found = []
    for path in dict.fromkeys(_candidates(ws, lane)):
        is_a_product = path in written_by_tests or build_products.with_content(lane.worktree, path) in written_by_tests
        if (unfit.is_named(lane.work.declared, path) or not is_a_product) and not _is_also_elsewhere(ws, lane, path):
            found.append(path)
    if found:
        message = phrase("git ignores {edits}, so the change there did not land", edits=listed(found))
        leftovers.move_aside(ws, lane, found, message, os.path.commonpath(list(map(os.path.dirname, found))))


def _candidates(ws: Workspace, lane: Lane) -> Iterator[str]:
    git = ws.git.at(lane.worktree)
    for kind, path in leftovers.work(git, lane):
        if kind == IGNORED:
            yield from (file for file in files_below(lane.worktree, path) if not _is_a_tools(lane, file))
    yield from leftovers.edits_in_folders(lane)
    # A cache or a folder of dependencies is nobody's work, except for a file there that a todo names.
    named = [path for path in lane.work.declared if _is_a_tools(lane, path) and (lane.worktree / path).is_file()]
    if named:
        yield from repository.ignored(git, named)


def _is_a_tools(lane: Lane, path: str) -> bool:
    return is_cache(path) or bool(unfit.install_folder(lane.worktree, path))


def _is_also_elsewhere(ws: Workspace, lane: Lane, path: str) -> bool:
    """Whether the user's checkout has the same file, so that nothing is lost with this one."""
    ours = lane.worktree / path
    theirs = ws.root / path
    return ours.is_file() and theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)
