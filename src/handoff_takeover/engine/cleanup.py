"""Removing a lane's worktree and branch, but only when nothing in them would be lost."""

import shutil
from contextlib import suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.engine import events as e
from handoff_takeover.engine import lanes, strays
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.engine.workspace import SCRATCH
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git, GitError
from handoff_takeover.text import listed, one_line

_IN_USE = "a process is still working in it"


def clean(takeover: Takeover, lane: Lane) -> None:
    folder = Path(lane.opened.worktree)
    takeover.ws.post.register_lane(lane.topic, str(folder), live=False)
    try:
        kept = _work_in(takeover, lane, takeover.git.at(folder)) if (folder / ".git").exists() else ""
        if not kept:
            takeover.ws.worktrees.remove(folder)
            if lane.merge and repository.contains(takeover.git, lane.head, repository.HEADS + lane.branch):
                takeover.ws.worktrees.delete_branch(lane.branch)
    except GitError as error:
        kept = one_line(error.message, 300)
    takeover.record(e.Cleaned(kept, lane=lane.number))


def try_again(takeover: Takeover) -> None:
    """The process that kept a worktree, often the user's own shell, may have left it since."""
    for lane in list(takeover.state.latest.values()):
        if (
            lane.cleaned
            and lane.cleaned.kept.startswith(_IN_USE)
            and not processes.working_in(Path(lane.opened.worktree))
        ):
            clean(takeover, lane)


def _work_in(takeover: Takeover, lane: Lane, git: Git) -> str:
    """Empty when all that the worktree holds is also somewhere else."""
    if not any(isinstance(event, e.Prepared) for event in lane.history):
        strays.before_remaking(takeover, lane)
        return ""
    if worktrees.has_own(git, "locked"):
        return "it is locked"
    if pids := processes.working_in(git.folder):
        return f"{_IN_USE} (pid {pids[0]})"
    litter = lanes.untouched_litter(git, lane)
    if lane.phase == "abandoned":
        worktrees.commit_all(git, takeover.subject(f"{lane.topic}: abandoned work"), litter)
    head = repository.commit(git, "HEAD")
    if lane.phase == "abandoned" and repository.contains(git, head, repository.tip(git, lane.branch)):
        worktrees.start_branch(git, lane.branch, head)  # the agent may have detached it
    elif head != lane.head or not lane.merge:
        return f"its commit {head[:7]} has not landed"
    elif not repository.contains(git, takeover.tip(), head):
        return f"{takeover.target} no longer holds it"
    # An ignored folder that the gate's checks build too is their output, which the builder made by running them.
    gate = takeover.ws.scratch("gate")
    dirty = repository.dirty(git, ignored=True)
    found = (path for kind, path in dirty if not (kind == "!!" and path.endswith("/") and (gate / path).is_dir()))
    if work := [path for path in found if path not in litter and not worktrees.is_cache(path)]:
        return f"it holds uncommitted {listed(work)}"
    if nested := worktrees.nested(git, [path for _, path in repository.changes(git, lane.base, head)]):
        return f"{listed(nested)} is a git repository of its own"
    if commits := worktrees.left_behind(git):
        return f"no branch holds its commit {commits[0][:7]}"
    return "a submodule holds work that is nowhere else" if worktrees.work_in_submodules(git) else ""


def end(takeover: Takeover) -> None:
    """When no lane is live the takeover is over, and its scratch folders go."""
    state, ws = takeover.state, takeover.ws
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
        takeover.record(e.Ended())
