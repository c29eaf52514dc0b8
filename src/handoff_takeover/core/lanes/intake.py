"""Taking a builder's work: the one way in which we commit in a lane.

Nothing about the worktree is assumed. It is taken only if all of this holds, and is refused, with the cause, if not:

1. No git operation is half done in it, except a merge of the target that we began.
2. HEAD is on the lane's branch, or has grown from that branch without being on anybody else's.
3. It shares history with the target.
4. No work is hidden in a stash or a submodule, where a commit would leave it out.

`staging` then sees to it that the commit holds the builder's work and nothing else.
"""

from handoff_takeover.core.checks import hooks
from handoff_takeover.core.git_hooks import HookRefused
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import round_start
from handoff_takeover.core.lanes.staging import Refused, Staging
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import phrase
from handoff_takeover.text import command_line, last_words, one_line


def take(ws: Workspace, lane: Lane, tip: str, subject: str) -> list[str]:
    """Commit the work on the lane's branch. Returns the part of it that git ignores. `tip` is the target's."""
    git = ws.git.at(lane.worktree)
    hooks.repair(ws)  # the builder may have run `setup`
    is_merging = _require_no_operation(ws, git, lane)
    head = _require_own_branch(ws, git, lane)
    base = lane.base if is_merging else _require_base(git, lane, head, tip)
    staging = Staging(ws, lane, _without_its_work(ws, git, lane, base))
    taken_apart = []
    if head != lane.start and not is_merging:
        taken_apart = staging.uncommit_unfit(head, base)
    ignored = staging.stage()
    body = "".join(f"\n- {one_line(line, 70)}" for line in taken_apart)
    commit(ws, lane, staging, f"{subject}\n{body}")
    return ignored


def commit(ws: Workspace, lane: Lane, staging: Staging, message: str) -> None:
    """Commit what is staged, if anything is. What a hook adds passes the same filters as the builder's work."""
    git = ws.git.at(lane.worktree)
    if working_tree.has_something_to_commit(git):
        tree = git("write-tree")
        try:
            message = ws.hooks.prepare_commit(git, message, lane.topic, lane.opened.port)
        except HookRefused as error:
            summary = phrase("git refused the commit: {output}", output=last_words(error.output, 200))
            advice = "If it is our message that was refused, report a todo as blocked: the person sets `commit_prefix`."
            raise Refused(summary, f"{error.output[-6000:]}\n\n{advice}") from None
        staging.look_again_since(tree)
        working_tree.commit(git, message)
    staging.remember_generated()


def base_of(git: Git, lane: Lane, head: str, tip: str) -> str:
    """The newest commit of the target that `head` holds; the builder may have merged the target itself."""
    if head == lane.base:
        return head
    fork = repository.merge_base(git, tip, head)
    if fork and repository.contains(git, fork, lane.base):
        return fork
    # If the lane still holds its base, it is the target that has lost it: the user has rewound that.
    return lane.base if repository.contains(git, head, lane.base) else fork


def _require_base(git: Git, lane: Lane, head: str, tip: str) -> str:
    if base := base_of(git, lane, head, tip):
        return base
    summary = phrase(
        "its history no longer grows from {target} at {base}", target=lane.began.target, base=lane.base[:7]
    )
    raise Refused(summary, f"Keep the files, and put them back on that history: `git reset --soft {lane.base[:12]}`.")


def _without_its_work(ws: Workspace, git: Git, lane: Lane, base: str) -> str:
    """What the lane would hold if its builder had done nothing in this round but merge the target."""
    if repository.contains(git, lane.start, base):
        return lane.start
    return merging.merge(git, lane.start, base, ws.config.dir).tree


def _require_no_operation(ws: Workspace, git: Git, lane: Lane) -> bool:
    """Returns whether our own merge of the target is waiting for its commit."""
    private = ws.worktrees.private_folder(git.folder)
    if private is None:
        message = phrase("{folder} is no worktree of this repository", folder=git.folder)
        raise WaitingError(message, phrase("move that folder away, and run again"))
    doing = working_tree.operation(private)
    if doing == "merge" and repository.commit(git, "MERGE_HEAD") == lane.base:
        return True
    if doing:
        advice = "`git status` says how to finish it. Finish or abort it, so that all of the work is in the worktree."
        raise Refused(phrase("a git {doing} is unfinished in its worktree", doing=doing), advice)
    return False


def _require_own_branch(ws: Workspace, git: Git, lane: Lane) -> str:
    """Bring HEAD back to the lane's branch if the work is the lane's. No other branch moves. Returns HEAD's commit."""
    branch = repository.current_branch(git)
    head = repository.commit(git, "HEAD")
    if branch == lane.branch and head:
        return head
    _require_branch_is_free(ws, lane)
    own_tip = repository.tip(git, lane.branch)
    if branch == lane.branch:  # the branch was deleted under it
        head = lane.start
    elif branch and not round_start.is_new_branch(ws, lane, branch):
        _let_go_of_branch(git, lane, head, own_tip)
        summary = phrase("its builder switched to the branch {branch}, which is not the lane's", branch=branch)
        raise Refused(summary, _stay_on_branch(lane))
    else:
        _require_only_own_work(ws, git, lane, branch, head, own_tip)
    git("update-ref", HEADS + lane.branch, head, own_tip)
    git("symbolic-ref", "HEAD", HEADS + lane.branch)
    return head


def _require_branch_is_free(ws: Workspace, lane: Lane) -> None:
    for path, branch in ws.worktrees.all():
        if branch == lane.branch and path != lane.worktree:
            message = phrase("its branch {branch} is checked out in {elsewhere}", branch=branch, elsewhere=path)
            raise WaitingError(message, phrase("switch away from it there"))


def _let_go_of_branch(git: Git, lane: Lane, head: str, own_tip: str) -> None:
    """While the worktree is on the user's branch, they cannot check it out. Both commands keep uncommitted edits."""
    has_switched = own_tip and git.ok("switch", "--quiet", "--no-overwrite-ignore", lane.branch)
    if not has_switched:
        git("update-ref", "--no-deref", "HEAD", head)


def _require_only_own_work(ws: Workspace, git: Git, lane: Lane, branch: str, head: str, own_tip: str) -> None:
    """For a worktree on a branch that its builder has made, or on a detached HEAD."""
    if not head or (own_tip and not repository.contains(git, head, own_tip)):
        place = branch or phrase("a detached HEAD")
        summary = phrase("its worktree is on {place}, which lacks commits of {branch}", place=place, branch=lane.branch)
        raise Refused(summary, _stay_on_branch(lane))
    if theirs := round_start.foreign_branch_in(ws, lane, head):
        summary = phrase("its worktree holds commits of the branch {theirs}, which is not the lane's", theirs=theirs)
        raise Refused(summary, _stay_on_branch(lane))


def _stay_on_branch(lane: Lane) -> str:
    return f"Work only on {lane.branch}: `{command_line('git', 'switch', lane.branch)}`, and bring your changes along."
