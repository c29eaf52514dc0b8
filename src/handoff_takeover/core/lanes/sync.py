"""Bringing a lane up to the target's tip, before a round of its builder."""

from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import earlier_work, intake, leftovers, opening, shared_files, worktree
from handoff_takeover.core.lanes.staging import Refused, Staging
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import diffs, repository, working_tree
from handoff_takeover.git.merging import Joint
from handoff_takeover.git.paths import paths_of
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import phrase

# Notes in the worktree's own part of .git. They say what to take back if a kill comes before the journal hears of it,
# since by the next run the target may have lost the commits that were being brought in.
_CARRYING = "handoff-carrying"
_MERGING = "handoff-merging"


def catch_up(takeover: Takeover, lane: Lane) -> None:
    """Merge the target into the worktree, markers and all. A worktree that cannot be taken stays behind."""
    git = takeover.git.at(lane.worktree)
    tip = takeover.tip()
    notes = repository.git_path(git, _CARRYING).parent
    _take_back_carrying(takeover.ws, git, lane, notes / _CARRYING)
    _take_back_merging(takeover.ws, git, lane, notes / _MERGING)

    conflicts: list[str] = []
    merging_in = repository.commit(git, "MERGE_HEAD")
    if merging_in and repository.current_branch(git) == lane.branch and repository.contains(git, tip, merging_in):
        tip = merging_in  # the builder's time ran out between that merge and its commit
    else:
        try:
            conflicts = _commit_work_so_far(takeover, git, lane, tip)
        except Refused:
            return  # its builder is told when it hands the work in

    branch = lane.branch
    head = repository.commit(git, "HEAD")
    overtaken = _overtaken(takeover.ws, lane, head, tip)
    joints: list[Joint] = []
    if not repository.contains(git, tip, lane.base):
        branch, new_conflicts = _carry_to_a_new_branch(takeover.ws, git, lane, tip, notes / _CARRYING)
        conflicts += new_conflicts
    elif not repository.contains(git, head, tip):
        files.replace(notes / _MERGING, f"{head} {tip}".encode())
        new_conflicts, joints = _merge_target(takeover, git, lane, tip, was_begun=bool(merging_in))
        conflicts += new_conflicts

    synced = _synced(git, lane, tip, branch, list(dict.fromkeys(conflicts)))
    synced.joints = [f"{joint.path}:{joint.line}" for joint in joints]
    synced.overtaken = overtaken
    takeover.record(synced)
    (notes / _CARRYING).unlink(missing_ok=True)
    (notes / _MERGING).unlink(missing_ok=True)
    worktree.set_up_again(takeover, lane)


def _commit_work_so_far(takeover: Takeover, git: Git, lane: Lane, tip: str) -> list[str]:
    """Along with what others have pushed to its pull request. Returns the files in which the two conflict."""
    ws = takeover.ws
    intake.take(ws, lane, tip, ws.subjects.of_work(lane.topic, "work so far"))
    leftovers.discard_generated(git, lane)
    return takeover.pull_requests.take_pushed_commits(takeover, lane, tip) if lane.pull.pushed else []


def _carry_to_a_new_branch(ws: Workspace, git: Git, lane: Lane, tip: str, note: Path) -> tuple[str, list[str]]:
    """The target was rewound, so a merge would bring back the commits that the user dropped. The old branch stays."""
    with ws.journal.guard:
        branch, _ = opening.free_names(ws, lane.topic, repository.branches(git))
    start, conflicts = earlier_work.carry_over(ws, lane.base, repository.commit(git, "HEAD"), tip, lane)
    files.replace(note, f"{branch} {start}".encode(errors="surrogateescape"))
    working_tree.start_branch(git, branch, start)
    return branch, conflicts


def _overtaken(ws: Workspace, lane: Lane, head: str, tip: str) -> dict[str, list[str]]:
    """What the target has added to the lane's sequences, and no builder of this work has seen."""
    base = intake.base_of(ws.git, lane, head, tip)
    if not base:
        return {}
    seen = base
    earlier_lanes = ws.state.of_topic[lane.topic][:-1]
    if earlier_lanes and not lane.work.round:  # their work was put on the tip when this lane opened
        seen = repository.commit(ws.git, earlier_lanes[-1].base) or base
    return ws.sequences.overtaken(tip, (base, head), (seen, tip))


def _merge_target(
    takeover: Takeover, git: Git, lane: Lane, tip: str, *, was_begun: bool
) -> tuple[list[str], list[Joint]]:
    """Returns the conflicts that are left for the builder, and the joints. With no conflict, the merge is committed."""
    config = takeover.config
    head = repository.commit(git, "HEAD")
    paths = paths_of(repository.changes(git, repository.merge_base(git, tip, head), head))
    conflicts = working_tree.merge_in(git, tip, config.dir)
    if was_begun:  # a builder may have worked on the others
        ours = set(conflicts).difference(shared_files.for_a_builder(config, conflicts))
    else:  # git sees no conflict where both sides add one heading to a changelog in different places
        ours = {*conflicts, *shared_files.changelogs(config, paths)}
    joints = []
    if ours:
        merged = shared_files.merge(takeover, lane, tip, head, paths)
        resolved = repository.existing(git, merged.tree, ours.difference(merged.conflicts))
        working_tree.check_out(git, merged.tree, resolved)
        conflicts = [path for path in conflicts if path not in resolved]
        joints = [joint for joint in merged.joints if joint.path in resolved]
    if not conflicts:
        staging = Staging(takeover.ws, lane, git("write-tree"))
        with suppress(Refused):  # the commit of the builder's work concludes the merge, and shows the refusal
            intake.commit(
                takeover.ws, lane, staging, takeover.ws.subjects.line(f"Merge {takeover.target} into {lane.branch}")
            )
    return conflicts, joints


def _synced(git: Git, lane: Lane, tip: str, branch: str, conflicts: list[str]) -> e.Synced:
    unmarked = {path: files.signature(git.folder / path) for path in conflicts if not _has_markers(git.folder / path)}
    return e.Synced(tip, branch, conflicts, unmarked, repository.commit(git, "HEAD"), lane=lane.number)


def _has_markers(file: Path) -> bool:
    return file.is_file() and bool(diffs.MARKER.search(file.read_text("utf-8-sig", "replace")))


def _take_back_carrying(ws: Workspace, git: Git, lane: Lane, note: Path) -> None:
    """A kill may have come after the lane got its new branch, and before the journal heard of it."""
    if not note.exists():
        return
    branch, _, start = note.read_bytes().decode(errors="surrogateescape").partition(" ")
    if branch != lane.branch and repository.tip(git, branch) == start:
        working_tree.start_branch(git, lane.branch, repository.tip(git, lane.branch))
        ws.worktrees.delete_branch(branch)


def _take_back_merging(ws: Workspace, git: Git, lane: Lane, note: Path) -> None:
    """No builder has had the worktree since a merge that the journal has not heard of, so it holds no new work."""
    if not note.exists():
        return
    head, merged = note.read_bytes().decode().split()
    sides = ("HEAD", "MERGE_HEAD") if repository.commit(git, "MERGE_HEAD") else ("HEAD^1", "HEAD^2")
    if merged != lane.base:
        if [repository.commit(git, side) for side in sides] == [head, merged]:
            git("reset", "--quiet", "--merge", head)
        elif repository.commit(git, "HEAD") == head:
            _take_back_files(ws, git, lane, merged)
    note.unlink()


def _take_back_files(ws: Workspace, git: Git, lane: Lane, merged: str) -> None:
    """Git writes the files first and MERGE_HEAD last. After a kill in between, they would pass for the lane's work."""
    of_the_merge = set(paths_of(repository.changes(git, "HEAD", merged)))
    written = of_the_merge.intersection(paths_of(repository.dirty(git)))
    if written:  # they are kept, in case somebody has edited one since
        leftovers.move_aside(
            ws, lane, sorted(written), phrase("a merge was cut short in its worktree, and is taken back")
        )
        working_tree.unstage(git, written, "HEAD")
        working_tree.restore(git, repository.existing(git, "HEAD", written))
