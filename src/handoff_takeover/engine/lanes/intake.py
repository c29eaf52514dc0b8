"""Taking a builder's work: the one way in which we commit in a lane.

Nothing about the worktree is assumed. It is taken only if all of this holds, and is refused, with the cause, if not:

1. No git operation is half done in it, except a merge of the target that we began.
2. HEAD is on the lane's branch, or has grown from that branch without being on anybody else's.
3. It shares history with the target.
4. No work is hidden in a stash or a submodule, where a commit would leave it out.

`staging` then sees to it that the commit holds the builder's work and nothing else.
"""

from handoff_takeover.engine.checks import hooks
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import checkout_watch
from handoff_takeover.engine.lanes.staging import Refused, Staging
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import HookRefused
from handoff_takeover.language import tr
from handoff_takeover.text import command_line, last_words, one_line


def take(ws: Workspace, lane: Lane, tip: str, subject: str) -> list[str]:
    """Commit the work on the lane's branch. Returns the part of it that git ignores. `tip` is the target's."""
    git = ws.git.at(lane.worktree)
    hooks.repair(ws)  # the builder may have run `setup`
    is_merging = _require_no_operation(ws, git, lane)
    head = _require_own_branch(ws, git, lane)
    base = lane.base if is_merging else base_of(git, lane, head, tip)
    if not base:
        advice = tr(
            "Keep the files, and put them back on that history: `git reset --soft {base}`.", base=lane.base[:12]
        )
        raise Refused(
            tr("its history no longer grows from {target} at {base}", target=lane.began.target, base=lane.base[:7]),
            advice,
        )
    # What the lane would hold if its builder had done nothing.
    before = (
        lane.start
        if repository.contains(git, lane.start, base)
        else merging.merge(git, lane.start, base, ws.config.dir).tree
    )
    staging = Staging(ws, lane, before)
    taken_apart = staging.uncommit_unfit(head, base) if head != lane.start and not is_merging else []
    ignored = staging.stage()
    try:
        body = "".join(f"\n- {one_line(line, 70)}" for line in taken_apart)
        working_tree.commit(git, f"{subject}\n{body}")
    except HookRefused as error:
        advice = tr("If it is the message that was refused, commit the work yourself; `commit_prefix` changes ours.")
        raise Refused(
            tr("git refused the commit: {output}", output=last_words(error.output, 200)),
            f"{error.output[-6000:]}\n\n{advice}",
        ) from None
    return ignored


def base_of(git: Git, lane: Lane, head: str, tip: str) -> str:
    """The newest commit of the target that `head` holds; the builder may have merged the target itself."""
    if head == lane.base:
        return head
    fork = repository.fork_point(git, tip, head)
    is_rewound = not (fork and repository.contains(git, fork, lane.base)) and repository.contains(git, head, lane.base)
    return lane.base if is_rewound else fork


def _require_no_operation(ws: Workspace, git: Git, lane: Lane) -> bool:
    """Returns whether our own merge of the target is waiting for its commit."""
    private = ws.worktrees.private_folder(git.folder)
    if private is None:
        raise WaitingError(
            tr("{folder} is no worktree of this repository", folder=git.folder),
            tr("move that folder away, and run again"),
        )
    doing = working_tree.operation(private)
    if doing == "merge" and repository.commit(git, "MERGE_HEAD") == lane.base:
        return True
    if doing:
        advice = tr(
            "`git status` says how to finish it. Finish or abort it, so that all of the work is in the worktree."
        )
        raise Refused(tr("a git {doing} is unfinished in its worktree", doing=doing), advice)
    return False


def _require_own_branch(ws: Workspace, git: Git, lane: Lane) -> str:
    """Bring HEAD back to the lane's branch if the work is the lane's. No other branch moves. Returns HEAD's commit."""
    branch, head = repository.current_branch(git), repository.commit(git, "HEAD")
    if branch == lane.branch and head:
        return head
    own = repository.tip(git, lane.branch)
    if elsewhere := [path for path, name in ws.worktrees.all() if name == lane.branch and path != git.folder]:
        raise WaitingError(
            tr("its branch {branch} is checked out in {elsewhere}", branch=lane.branch, elsewhere=elsewhere[0]),
            tr("switch away from it there"),
        )
    advice = tr(
        "Work only on {branch}: `{command}`, and bring your changes along.",
        branch=lane.branch,
        command=command_line("git", "switch", lane.branch),
    )
    if branch != lane.branch and branch and not checkout_watch.is_new_branch(ws, lane, branch):
        # Until that branch is let go, the user cannot check it out. Both commands keep uncommitted edits.
        if not (own and git.ok(*working_tree.NO_HOOK, "switch", "--quiet", "--no-overwrite-ignore", lane.branch)):
            git("update-ref", "--no-deref", "HEAD", head)
        raise Refused(tr("its builder switched to the branch {branch}, which is not the lane's", branch=branch), advice)
    if branch == lane.branch:  # the branch was deleted under it
        head = lane.start
    elif not head or (own and not repository.contains(git, head, own)):
        raise Refused(
            tr(
                "its worktree is on {branch}, which lacks commits of {branch2}",
                branch=branch or tr("a detached HEAD"),
                branch2=lane.branch,
            ),
            advice,
        )
    elif theirs := checkout_watch.branch_holding(ws, lane, head):
        raise Refused(
            tr("its worktree holds commits of the branch {theirs}, which is not the lane's", theirs=theirs), advice
        )
    git("update-ref", HEADS + lane.branch, head, own)
    git("symbolic-ref", "HEAD", HEADS + lane.branch)
    return head
