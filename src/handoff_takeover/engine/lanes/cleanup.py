"""Removing a lane's worktree and branch, but only once it is proven that nothing in them would be lost."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import checker, hooks
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.lanes import intake, leftovers, pruning
from handoff_takeover.engine.lanes.staging import Refused
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import GitError
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.language import tr
from handoff_takeover.text import listed, one_line


def clean(ws: Workspace, lane: Lane) -> None:
    ws.post.register_lane(lane.topic, str(lane.worktree), live=False)
    has_landed = bool(ws.standing.landed([lane]).get(lane.number) or (lane.phase == "undone" and lane.revert))
    try:
        if not (kept := _empty(ws, lane, has_landed=has_landed)):
            hooks.repair(ws)
            ws.worktrees.remove(lane.worktree)
            if has_landed and repository.contains(ws.git, lane.head, repository.HEADS + lane.branch):
                ws.worktrees.delete_branch(lane.branch)
    except Refused as refusal:
        kept = refusal.summary
    except HandoffError as error:
        kept = one_line(error.message, 300)
    if not lane.cleaned or lane.cleaned.kept != kept:
        ws.journal.record(e.Cleaned(kept, bool(kept and processes.working_in(lane.worktree)), lane=lane.number))


def try_again(ws: Workspace) -> None:
    """Whatever kept a worktree, such as the user's own shell in it, may have gone since."""
    for lane in ws.lanes():
        if lane.cleaned and lane.cleaned.kept and ws.worktrees.owns(lane.worktree):
            clean(ws, lane)


def _empty(ws: Workspace, lane: Lane, *, has_landed: bool) -> str:
    """Save what can be saved elsewhere. Returns why the worktree must stay; empty when it may go."""
    if not lane.was_prepared:
        leftovers.before_remaking(ws, lane)
        return ""
    private = ws.worktrees.private_folder(lane.worktree)
    if private is None:
        return tr("it is no longer a worktree of this repository") if any(lane.worktree.glob("*")) else ""
    if (private / "locked").exists():
        return tr("it is locked")
    if pids := processes.working_in(lane.worktree):
        return tr("a process is still working in it (pid {pids})", pids=pids[0])
    if lane.phase == "abandoned" and (not lane.cleaned or lane.cleaned.in_use):  # later edits are the user's own
        intake.take(
            ws,
            lane,
            ws.standing.tip(lane.began.target) or lane.base,
            subjects.of_work(ws.style, lane.topic, "abandoned work"),
        )
    elif doing := working_tree.operation(private):
        return tr("a git {doing} is unfinished in it", doing=doing)
    if kept := _work_in(ws, lane, has_landed=has_landed):
        return kept
    leftovers.save_edits_in_folders(ws, lane)
    return ""


def _work_in(ws: Workspace, lane: Lane, *, has_landed: bool) -> str:
    """Empty when all that the worktree holds is also somewhere else."""
    git = ws.git.at(lane.worktree)
    head = repository.commit(git, "HEAD")
    if lane.phase in LANDED and not has_landed:
        return tr("{target} no longer holds it", target=lane.began.target)
    if head != (lane.head if has_landed else repository.tip(git, lane.branch)):
        return tr("its commit {head} has not landed", head=head[:7])
    built = checker.build_folders(ws)
    if work := [path for kind, path in leftovers.work(git, lane) if not (kind == "!!" and path in built)]:
        return tr("it holds uncommitted {work}", work=listed(work))
    if commits := working_tree.left_behind(git):
        return tr("no branch holds its commit {commits}", commits=commits[0][:7])
    return tr("a submodule holds work that is nowhere else") if working_tree.has_commits_in_submodules(git) else ""


def end(ws: Workspace) -> None:
    """When no lane is live the takeover is over, and its scratch folders go."""
    if ws.state.busy:
        return
    ws.worktrees.finish_removing(ws.lanes_folder)  # first, or what it finds would pass for worktrees below
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: _remove_scratch(ws, folder), filter(is_scratch, ws.lanes_folder.glob("*"))))
    ws.build_folders_note.unlink(missing_ok=True)
    ws.remove_lanes_folder()
    if not ws.state.ended:
        pruning.prune(ws)
        ws.journal.record(e.Ended())


def _remove_scratch(ws: Workspace, folder: Path) -> None:
    if folder.name.endswith("-jobs"):
        shutil.rmtree(folder)
    elif (folder / ".git").is_file():
        with suppress(GitError):  # it is another repository's, and `doctor` names what stays
            ws.worktrees.remove(folder)
    elif folder.is_dir():
        ws.worktrees.discard(folder)
