"""Removing a lane's worktree and branch, but only once it is proven that nothing in them would be lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.core.checks import build_products, hooks
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.lanes import ignored_files, intake, leftovers, pruning, review_copy, setup_edits
from handoff_takeover.core.lanes.staging import Refused
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.paths import IGNORED
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import GitError
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.phrases import Words, listed, phrase, shortened


def clean(ws: Workspace, lane: Lane) -> None:
    ws.mail.register(lane.topic, lane.worktree, live=False)
    try:
        review_copy.set_aside(ws, lane)
        kept = _remove_if_safe(ws, lane)
    except Refused as refusal:
        kept = refusal.summary
    except HandoffError as error:
        kept = shortened(error.message, 300)
    if not lane.cleaned or lane.cleaned.kept != kept:
        is_in_use = bool(kept and processes.working_in(lane.worktree))
        ws.journal.record(e.Cleaned(kept, is_in_use, lane=lane.number))


def try_again(ws: Workspace) -> None:
    """Whatever kept a worktree, such as the user's own shell in it, may have gone since."""
    for lane in ws.journal.lanes():
        if lane.cleaned and lane.cleaned.kept and ws.worktrees.owns(lane.worktree):
            clean(ws, lane)


def end(ws: Workspace) -> None:
    """When no lane is live the takeover is over, and its scratch folders go."""
    if ws.state.busy:
        return
    review_copy.set_aside(ws)
    ws.worktrees.finish_removing(ws.lanes_folder.path)  # first, or what it finds would pass for worktrees below
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: _remove_scratch(ws, folder), filter(is_scratch, ws.lanes_folder.path.glob("*"))))
    build_products.forget(ws)
    ws.confinement.remove_temp()
    ws.lanes_folder.remove_if_empty()
    if not ws.state.ended:
        pruning.prune(ws.home, ws.journal.lanes(), ws.state.began.at)
        ws.journal.record(e.Ended())


def _remove_if_safe(ws: Workspace, lane: Lane) -> Words:
    """Returns why the worktree stays; empty when it has gone."""
    was_reverted = lane.phase == "undone" and lane.landing.revert  # so the target's history holds its work
    has_landed = bool(ws.landings.of_lane(lane) or was_reverted)
    if not lane.was_prepared:
        leftovers.before_remaking(ws, lane)
    elif kept := _reason_to_keep(ws, lane, has_landed=has_landed):
        return kept
    hooks.repair(ws)
    ws.worktrees.remove(lane.worktree)
    setup_edits.forget(ws, lane)
    if has_landed and repository.contains(ws.git, lane.head, HEADS + lane.branch):
        ws.worktrees.delete_branch(lane.branch)
    return ""


def _reason_to_keep(ws: Workspace, lane: Lane, *, has_landed: bool) -> Words:
    """What can be saved elsewhere is saved on the way."""
    private = ws.worktrees.private_folder(lane.worktree)
    if private is None:
        return phrase("it is no longer a worktree of this repository") if any(lane.worktree.glob("*")) else ""
    if in_use := _in_use(lane.worktree, private):
        return in_use
    if _has_work_to_commit(lane):
        tip = ws.target.tip(lane.began.target) or lane.base
        intake.take(ws, lane, tip, ws.subjects.of_work(lane.topic, "abandoned work"))
    elif doing := working_tree.operation(private):
        return phrase("a git {doing} is unfinished in it", doing=doing)
    if kept := _unlanded_commit(ws, lane, has_landed=has_landed) or _work_outside_its_branch(ws, lane):
        return kept
    ignored_files.set_aside(ws, lane)
    return ""


def _in_use(worktree: Path, private: Path) -> Words:
    if (private / "locked").exists():
        return phrase("it is locked")
    if pids := processes.working_in(worktree):
        return phrase("a process is still working in it (pid {pid})", pid=pids[0])
    return ""


def _has_work_to_commit(lane: Lane) -> bool:
    """An abandoned lane's work goes onto its branch, once. Edits after that are the user's own."""
    return lane.phase == "abandoned" and (not lane.cleaned or lane.cleaned.in_use)


def _unlanded_commit(ws: Workspace, lane: Lane, *, has_landed: bool) -> Words:
    if lane.phase in LANDED and not has_landed:
        return phrase("{target} no longer holds it", target=lane.began.target)
    git = ws.git.at(lane.worktree)
    head = repository.commit(git, "HEAD")
    safe_commit = lane.head if has_landed else repository.tip(git, lane.branch)
    return "" if head == safe_commit else phrase("its commit {head} has not landed", head=head[:7])


def _work_outside_its_branch(ws: Workspace, lane: Lane) -> Words:
    git = ws.git.at(lane.worktree)
    work = [path for kind, path in leftovers.work(git, lane) if kind != IGNORED]
    if work:
        return phrase("it holds uncommitted {work}", work=listed(work))
    if commits := working_tree.left_behind(git):
        return phrase("no branch holds its commit {commit}", commit=commits[0][:7])
    if working_tree.has_commits_in_submodules(git):
        return phrase("a submodule holds work that is nowhere else")
    return ""


def _remove_scratch(ws: Workspace, folder: Path) -> None:
    if folder.name.endswith("-jobs"):
        delete_tree(folder)
    elif (folder / ".git").is_file():
        with suppress(GitError):  # it is another repository's, and `doctor` names what stays
            ws.worktrees.remove(folder)
    elif folder.is_dir():
        ws.worktrees.discard(folder)
