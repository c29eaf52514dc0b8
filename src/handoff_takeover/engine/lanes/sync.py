"""Bringing a lane up to the target's tip."""

import os
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine import subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import claims, earlier_work, intake, leftovers, opening, shared_files, worktree
from handoff_takeover.engine.lanes.staging import Refused
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import diffs, merging, repository, working_tree
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import HookRefused
from handoff_takeover.language import tr
from handoff_takeover.text import listed

# Notes in the worktree's own part of .git. They say what to take back if a kill comes before the journal hears of it,
# since by the next run the target may have lost the commits that were being brought in.
_CARRYING, _MERGING = "handoff-carrying", "handoff-merging"


def catch_up(takeover: Takeover, lane: Lane) -> None:
    """Merge the target into the worktree, markers and all. A worktree that cannot be taken stays behind."""
    ws, git, tip = takeover.ws, takeover.git.at(lane.worktree), takeover.tip()
    carrying = repository.git_path(git, _CARRYING)
    merge_note = carrying.with_name(_MERGING)
    _take_back_carrying(ws, git, lane, carrying)
    _take_back_merging(git, lane, merge_note)
    begun, marked = repository.commit(git, "MERGE_HEAD"), list[str]()
    if begun and repository.current_branch(git) == lane.branch and repository.contains(git, tip, begun):
        tip = begun  # the builder's time ran out between that merge and its commit
    else:
        try:
            intake.take(ws, lane, tip, subjects.of_work(ws.style, lane.topic, "work so far"))
        except Refused:
            return  # its builder is told when it hands the work in
        leftovers.discard_generated(git, lane)
        marked = _take_their_commits(takeover, git, lane, tip)
    head, branch = repository.commit(git, "HEAD"), lane.branch
    conflicts: list[str] = []
    if not repository.contains(git, tip, lane.base):
        # A merge would bring back the commits that the user dropped. The old branch stays as it is.
        with ws.journal.guard:
            branch = opening.free_names(ws, lane.topic, repository.branches(git))[0]
        start, conflicts = earlier_work.carried(ws, lane.base, head, tip, lane.topic)
        files.replace(carrying, f"{branch} {start}".encode(errors="surrogateescape"))
        working_tree.start_branch(git, branch, start)
    elif not repository.contains(git, head, tip):
        files.replace(merge_note, f"{head} {tip}".encode())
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
    conflicts = list(dict.fromkeys([*marked, *conflicts]))
    unmarked = {path: files.signature(git.folder / path) for path in conflicts if not _has_markers(git, path)}
    synced = e.Synced(tip, branch, conflicts, unmarked, repository.commit(git, "HEAD"), lane=lane.number)
    takeover.record(synced)
    carrying.unlink(missing_ok=True)
    merge_note.unlink(missing_ok=True)
    worktree.set_up_again(takeover, lane)


def _take_their_commits(takeover: Takeover, git: Git, lane: Lane, tip: str) -> list[str]:
    """What somebody has pushed to the lane's pull request joins its work. Returns the files with conflict markers."""
    ws, folder = takeover.ws, takeover.config.dir
    theirs = ws.remote.tip(lane.opened.remote_branch) if ws.remote and lane.pushed else ""
    if not (theirs and lane.pushed) or theirs == lane.pushed or claims.is_empty(ws, theirs):
        return []
    head, fork = repository.commit(git, "HEAD"), repository.fork_point(git, tip, theirs)
    tree, conflicts = merging.carry(git, lane.pushed, theirs, head, folder)
    # They may have merged the target.
    parents = [head] if not fork or repository.contains(git, head, fork) else [head, fork]
    tree = merging.with_folder(git, tree, parents[-1], folder)
    subject = subjects.of_work(ws.style, lane.topic, "carry earlier work over")
    working_tree.start_branch(git, lane.branch, merging.commit_tree(git, tree, parents, subject))
    own = {path for _, path in repository.changes(git, fork or tip, theirs) if repository.inside(path, folder)}
    if lost := [path for _, path in repository.changes(git, lane.pushed, theirs) if path in own]:
        message = tr("somebody changed {lost} in its pull request, and we write that from your copy", lost=listed(lost))
        takeover.record(
            e.Noted(message, tr("their change is in the commit {theirs}", theirs=theirs[:7]), lane=lane.number)
        )
    takeover.record(e.Pushed(theirs, lane=lane.number))
    return conflicts


def _take_back_carrying(ws: Workspace, git: Git, lane: Lane, note: Path) -> None:
    """A kill may have come after the lane got its new branch, and before the journal heard of it."""
    branch, _, start = os.fsdecode(note.read_bytes()).partition(" ") if note.exists() else ("", "", "")
    if branch and branch != lane.branch and repository.tip(git, branch) == start:
        working_tree.start_branch(git, lane.branch, repository.tip(git, lane.branch))
        ws.worktrees.delete_branch(branch)


def _take_back_merging(git: Git, lane: Lane, note: Path) -> None:
    """No builder has had the worktree since a merge that the journal has not heard of, so it holds no new work."""
    if not note.exists():
        return
    head, merged = note.read_text("ascii").split()
    sides = ("HEAD", "MERGE_HEAD") if repository.commit(git, "MERGE_HEAD") else ("HEAD^1", "HEAD^2")
    if merged != lane.base and [repository.commit(git, side) for side in sides] == [head, merged]:
        git("reset", "--quiet", "--merge", head)
    note.unlink()


def _has_markers(git: Git, path: str) -> bool:
    file = git.folder / path
    return file.is_file() and bool(diffs.MARKER.search(file.read_text("utf-8", "replace")))
