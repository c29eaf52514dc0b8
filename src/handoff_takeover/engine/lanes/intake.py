"""Taking a builder's work: the one way in which we commit in a lane.

Nothing about the worktree is assumed. It is taken only if all of this holds, and is refused, with the cause, if not:

1. No git operation is half done in it, except a merge of the target that we began.
2. HEAD is on the lane's branch, or has grown from that branch without being on anybody else's.
3. It shares history with the target.
4. No work is hidden in a stash or a submodule, where a commit would leave it out.

The commit then holds the builder's work and nothing else. Generated and unfit files stay out of it, and out of the
lane's history too.
"""

from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.lanes import checkout_watch, leftovers, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, merging, repository, working_tree
from handoff_takeover.git.repository import HEADS, Change
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import IN_SUBMODULE, HookRefused, is_cache
from handoff_takeover.text import command_line, listed, one_line


class Refused(Exception):
    """The worktree is in a state that only its builder can mend. All of its work is still there."""

    def __init__(self, summary: str, advice: str) -> None:
        super().__init__(summary)
        self.summary = summary
        self.advice = advice


def take(ws: Workspace, lane: Lane, tip: str, subject: str) -> list[str]:
    """Commit the work on the lane's branch. Returns the part of it that git ignores. `tip` is the target's."""
    git = ws.git.at(lane.worktree)
    is_merging = _require_no_operation(ws, git, lane)
    head = _require_own_branch(ws, git, lane)
    base = lane.base if is_merging else base_of(git, lane, head, tip)
    if not base:
        advice = f"Keep the files, and put them back on that history: `git reset --soft {lane.base[:12]}`."
        raise Refused(f"its history no longer grows from {lane.began.target} at {lane.base[:7]}", advice)
    # What the lane would hold if its builder had done nothing.
    before = (
        lane.start
        if repository.contains(git, lane.start, base)
        else merging.merge(git, lane.start, base, ws.config.dir).tree
    )
    taken_apart = _uncommit_unfit(git, lane, head, base) if head != lane.start and not is_merging else []
    ignored = _stage(ws, git, lane, before)
    _require_fit(git, lane, before)
    try:
        body = "".join(f"\n- {line}" for line in taken_apart)
        working_tree.commit(git, f"{ws.config.subject(subject)}\n{body}")
    except HookRefused as error:
        advice = "If it is the message that was refused, commit the work yourself; `commit_prefix` changes ours."
        raise Refused(
            f"git refused the commit: {one_line(error.output, 200)}", f"{error.output[-6000:]}\n\n{advice}"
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
        raise WaitingError(f"{git.folder} is no worktree of this repository", "move that folder away, and run again")
    doing = working_tree.operation(private)
    if doing == "merge" and repository.commit(git, "MERGE_HEAD") == lane.base:
        return True
    if doing:
        advice = "`git status` says how to finish it. Finish or abort it, so that all of the work is in the worktree."
        raise Refused(f"a git {doing} is unfinished in its worktree", advice)
    return False


def _require_own_branch(ws: Workspace, git: Git, lane: Lane) -> str:
    """Bring HEAD back to the lane's branch if the work is the lane's. No other branch moves. Returns HEAD's commit."""
    branch, head = repository.current_branch(git), repository.commit(git, "HEAD")
    if branch == lane.branch and head:
        return head
    own = repository.tip(git, lane.branch)
    if elsewhere := [path for path, name in ws.worktrees.all() if name == lane.branch and path != git.folder]:
        raise WaitingError(f"its branch {lane.branch} is checked out in {elsewhere[0]}", "switch away from it there")
    advice = (
        f"Work only on {lane.branch}: `{command_line('git', 'switch', lane.branch)}`, and bring your changes along."
    )
    if branch != lane.branch and branch and not checkout_watch.is_new_branch(ws, lane, branch):
        # Until that branch is let go, the user cannot check it out. Both commands keep uncommitted edits.
        if not (own and git.ok("switch", "--quiet", "--no-overwrite-ignore", lane.branch)):
            git("update-ref", "--no-deref", "HEAD", head)
        raise Refused(f"its builder switched to the branch {branch}, which is not the lane's", advice)
    if branch == lane.branch:  # the branch was deleted under it
        head = lane.start
    elif not head or (own and not repository.contains(git, head, own)):
        raise Refused(f"its worktree is on {branch or 'a detached HEAD'}, which lacks commits of {lane.branch}", advice)
    git("update-ref", HEADS + lane.branch, head, own)
    git("symbolic-ref", "HEAD", HEADS + lane.branch)
    return head


def _uncommit_unfit(git: Git, lane: Lane, head: str, base: str) -> list[str]:
    """If the builder's own commits hold what must not land, make them uncommitted work again. Returns their subjects.

    Deleting the file in a further commit would not do: the target would get it along with the lane's history.
    """
    commits = git("rev-list", "--reverse", head, "--not", base, lane.start).split()
    if not commits:
        return []
    written = [each for each in diffs.written_by(git, commits) if not unfit.is_named(lane.declared, each.path)]
    sizes = diffs.sizes(git, written)
    if not (
        any(leftovers.is_generated(lane, each.path) or sizes.get(each.id, 0) > unfit.LARGEST for each in written)
        or any(_may_be_unfit(git, each.path) for each in written if each.is_new)
        or (written and unfit.has_key(diffs.lines_added_by(git, commits)))
    ):
        return []
    subjects = git("rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%s", *commits[:50]).split("\n")
    is_between = repository.contains(git, head, lane.start) and repository.contains(git, lane.start, base)
    git("update-ref", "-m", "takeover: take the work apart", "HEAD", lane.start if is_between else base, head)
    return [one_line(subject, 200) for subject in subjects if not unfit.has_key(subject)]


def _may_be_unfit(git: Git, path: str) -> bool:
    return bool(is_cache(path) or unfit.install_folder(git.folder, path) or unfit.may_be_secret(path))


def _stage(ws: Workspace, git: Git, lane: Lane, before: str) -> list[str]:
    """Make the index hold the builder's work and nothing else. Returns the part of its work that git ignores."""
    found = working_tree.uncommitted(git)
    if inner := [
        c.path
        for c in found
        if c.kind == IN_SUBMODULE and not (is_cache(c.path) or leftovers.is_generated(lane, c.path))
    ]:
        advice = "A change to another repository cannot land from here. Take it out, or report the todo as blocked."
        raise Refused(f"it changes {listed(inner)} inside a submodule", advice)
    changes = [change for change in found if change.kind not in ("!!", IN_SUBMODULE)]
    known = repository.existing(
        git, before, [*(c.path for c in changes), *(unfit.install_folder(git.folder, c.path) for c in changes)]
    )
    reasons = {change.path: _why_not(git, lane, change, known) for change in changes}
    left_out = {path: why for path, why in reasons.items() if why is not None}
    working_tree.unstage(git, [path for kind, path in changes if path in left_out and kind[0] not in " ?"], before)
    working_tree.stage(git, {path for kind, path in changes if path not in left_out and kind[1] != " "})
    for why in dict.fromkeys(filter(None, left_out.values())):
        paths = [path for path in left_out if left_out[path] == why]
        places = list(dict.fromkeys(unfit.install_folder(git.folder, path) or path for path in paths))
        leftovers.move_aside(ws, lane, places, f"no todo names {listed(places)} ({why}), so it was not committed")
    return [path for kind, path in found if kind == "!!" and not leftovers.is_generated(lane, path)]


def _why_not(git: Git, lane: Lane, change: Change, known: set[str]) -> str | None:
    """None for work to commit; empty for a file that just stays where it is; else why it must be set aside."""
    kind, path = change
    is_named = unfit.is_named(lane.declared, path)
    if leftovers.is_generated(lane, path):
        return None if is_named and kind[1] == " " else ""  # a todo may ask for the very file that `setup` makes
    if is_named or path in known:
        return None
    if is_cache(path):
        return ""
    return None if unfit.install_folder(git.folder, path) in known else unfit.why(git.folder, path) or None


def _require_fit(git: Git, lane: Lane, before: str) -> None:
    """What cannot simply be left out, since the rest of the file is work."""
    tree = git("write-tree")
    written = diffs.written_between(git, before, tree)
    for each in (each for each in written if each.mode == diffs.SUBMODULE):
        if each.path not in working_tree.declared_submodules(git):
            working_tree.unstage(git, [each.path], before)
            raise Refused(
                f"{each.path} is a git repository of its own", "Move its .git away, so that its files can land."
            )
        if not working_tree.is_published(git.at(git.folder / each.path), each.id):
            advice = (
                "Nobody else could check that commit out. Use one that its remote has, or report the todo as blocked."
            )
            raise Refused(f"the submodule {each.path} is at {each.id[:7]}, which only this lane has", advice)
    paths = [each.path for each in written if not unfit.is_named(lane.declared, each.path)]
    if large := [path for path in paths if _size(git, path) > unfit.LARGEST]:
        raise Refused(f"{listed(large)} is {unfit.TOO_LARGE}, and no todo names it", "Leave that change out.")
    if keys := [
        path for path in (diffs.files_adding(git, before, tree, unfit.has_key) if paths else ()) if path in paths
    ]:
        advice = "Take it out, and read it from the environment. In a test, put a made-up key together from pieces."
        raise Refused(f"it adds what looks like a credential to {listed(keys)}", advice)


def _size(git: Git, path: str) -> int:
    file = git.folder / path
    return file.lstat().st_size if file.exists() else 0
