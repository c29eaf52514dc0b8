"""Removing a lane's worktree and branch, but only when nothing in them would be lost."""

import shutil
from contextlib import suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.workspace import SCRATCH, Workspace
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git, GitError
from handoff_takeover.text import listed, one_line


def clean(takeover: Takeover, lane: Lane) -> None:
    folder = Path(lane.opened.worktree)
    git = takeover.git.at(folder)
    takeover.ws.post.register_lane(lane.topic, str(folder), live=False)
    pids: list[int] = []
    try:
        if not lane.was_prepared:
            leftovers.before_remaking(takeover.ws, lane)
            kept = ""
        elif not (folder / ".git").exists():
            kept = ""
        elif worktrees.has_own(git, "locked"):
            kept = "it is locked"
        elif pids := processes.working_in(folder):
            kept = f"a process is still working in it (pid {pids[0]})"
        else:
            if lane.phase == "abandoned":
                _save_on_its_branch(git, lane, takeover.config.subject(f"{lane.topic}: abandoned work"))
            kept = _work_in(takeover, lane, git)
        if not kept:
            takeover.ws.worktrees.remove(folder)
            if lane.merge and repository.contains(takeover.git, lane.head, repository.HEADS + lane.branch):
                takeover.ws.worktrees.delete_branch(lane.branch)
    except GitError as error:
        kept = one_line(error.message, 300)
    takeover.record(e.Cleaned(kept, bool(pids), lane=lane.number))


def try_again(takeover: Takeover) -> None:
    """The process that kept a worktree, often the user's own shell, may have left it since."""
    for lane in list(takeover.state.latest.values()):
        if lane.cleaned and lane.cleaned.in_use and not processes.working_in(Path(lane.opened.worktree)):
            clean(takeover, lane)


def _save_on_its_branch(git: Git, lane: Lane, message: str) -> None:
    worktrees.commit_all(git, message, leftovers.still_generated(git, lane))
    head = repository.commit(git, "HEAD")
    if repository.contains(git, head, repository.tip(git, lane.branch)):
        worktrees.start_branch(git, lane.branch, head)  # the agent may have detached HEAD


def _work_in(takeover: Takeover, lane: Lane, git: Git) -> str:
    """Empty when all that the worktree holds is also somewhere else."""
    generated, head = leftovers.still_generated(git, lane), repository.commit(git, "HEAD")
    if lane.phase != "abandoned" or head != repository.tip(git, lane.branch):
        if head != lane.head or not lane.merge:
            return f"its commit {head[:7]} has not landed"
        if not repository.contains(git, takeover.tip(), head):
            return f"{takeover.target} no longer holds it"
    # An ignored folder that the gate's checks build too is their output, which the builder made by running them.
    gate = takeover.ws.scratch("gate")
    dirty = repository.dirty(git, ignored=True)
    found = (path for kind, path in dirty if not (kind == "!!" and path.endswith("/") and (gate / path).is_dir()))
    if work := [path for path in found if path not in generated and not worktrees.is_cache(path)]:
        return f"it holds uncommitted {listed(work)}"
    if nested := worktrees.nested(git, [path for _, path in repository.changes(git, lane.base, head)]):
        return f"{listed(nested)} is a git repository of its own"
    if commits := worktrees.left_behind(git):
        return f"no branch holds its commit {commits[0][:7]}"
    return "a submodule holds work that is nowhere else" if worktrees.work_in_submodules(git) else ""


def end(ws: Workspace) -> None:
    """When no lane is live the takeover is over, and its scratch folders go."""
    state = ws.state
    if state.busy:
        return
    for folder in ws.lanes_folder.glob(f"{SCRATCH}*"):
        if folder == ws.scratch("jobs"):
            shutil.rmtree(folder)
        elif (folder / ".git").is_file():
            with suppress(GitError):  # `doctor` names what stays
                ws.worktrees.remove(folder)
    with suppress(OSError):
        ws.lanes_folder.rmdir()
    if not state.ended:
        ws.journal.record(e.Ended())
