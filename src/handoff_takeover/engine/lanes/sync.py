"""Bringing a lane up to the target's tip."""

import os
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine import subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import earlier_work, intake, leftovers, opening, shared_files, worktree
from handoff_takeover.engine.lanes.staging import Refused
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import diffs, repository, working_tree
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import HookRefused

_CARRYING = "handoff-carrying"  # in the worktree's own part of .git


def catch_up(takeover: Takeover, lane: Lane) -> None:
    """Merge the target into the worktree, markers and all. A worktree that cannot be taken stays behind."""
    ws, git, tip = takeover.ws, takeover.git.at(lane.worktree), takeover.tip()
    note = repository.git_path(git, _CARRYING)
    _take_back_carrying(ws, git, lane, note)
    begun = repository.commit(git, "MERGE_HEAD")
    if begun and repository.current_branch(git) == lane.branch and repository.contains(git, tip, begun):
        tip = begun  # a kill or a timeout came between that merge and its commit
    else:
        try:
            intake.take(ws, lane, tip, subjects.of_work(ws.style, lane.topic, "work so far"))
        except Refused:
            return  # its builder is told when it hands the work in
        leftovers.discard_generated(git, lane)
    head, branch = repository.commit(git, "HEAD"), lane.branch
    conflicts: list[str] = []
    if not repository.contains(git, tip, lane.base):
        # A merge would bring back the commits that the user dropped. The old branch stays as it is.
        with ws.journal.guard:
            branch = opening.free_names(ws, lane.topic, repository.branches(git))[0]
        start, conflicts = earlier_work.carried(ws, lane.base, head, tip, lane.topic)
        files.replace(note, f"{branch} {start}".encode(errors="surrogateescape"))
        working_tree.start_branch(git, branch, start)
    elif not repository.contains(git, head, tip):
        conflicts = working_tree.merge_in(git, tip, ws.config.dir)
        shared = set(conflicts).difference(shared_files.for_a_builder(ws.config, conflicts))
        if not begun:  # git sees no conflict where both sides add one heading in different places
            shared.update(shared_files.changelogs(ws.config, (path for _, path in lane.changes)))
        if shared:
            tree, left = shared_files.merge(takeover, lane, tip, head)
            working_tree.check_out(git, tree, repository.existing(git, tree, shared.difference(left)))
            conflicts = [path for path in conflicts if path in left or path not in shared]
        if not conflicts:
            with suppress(HookRefused):  # the builder's commit concludes the merge, and shows the refusal
                working_tree.commit(git, subjects.subject(ws.style, f"Merge {takeover.target} into {lane.branch}"))
    unmarked = {path: files.signature(git.folder / path) for path in conflicts if not _has_markers(git, path)}
    synced = e.Synced(tip, branch, conflicts, unmarked, repository.commit(git, "HEAD"), lane=lane.number)
    takeover.record(synced)
    note.unlink(missing_ok=True)
    worktree.set_up_again(takeover, lane)


def _take_back_carrying(ws: Workspace, git: Git, lane: Lane, note: Path) -> None:
    """A kill may have come after the lane got its new branch, and before the journal heard of it."""
    branch, _, start = os.fsdecode(note.read_bytes()).partition(" ") if note.exists() else ("", "", "")
    if branch and branch != lane.branch and repository.tip(git, branch) == start:
        working_tree.start_branch(git, lane.branch, repository.tip(git, lane.branch))
        ws.worktrees.delete_branch(branch)


def _has_markers(git: Git, path: str) -> bool:
    file = git.folder / path
    return file.is_file() and bool(diffs.MARKER.search(file.read_text("utf-8", "replace")))
