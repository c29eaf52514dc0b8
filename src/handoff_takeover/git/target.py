"""Moving the target, which the user may have checked out, with changes of their own in it."""

from pathlib import Path

from handoff_takeover import files
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.repository import HEADS, Change
from handoff_takeover.git.runner import Git, GitError, literal
from handoff_takeover.git.worktrees import SCRATCH, Worktrees, read_line
from handoff_takeover.language import tr
from handoff_takeover.text import listed, one_line

# These detach HEAD, so the worktree list does not show that they hold the branch.
_HOLDING = {"rebase-merge/head-name": "rebase", "rebase-apply/head-name": "rebase", "BISECT_START": "bisect"}


class Collision(WaitingError):
    def __init__(self, paths: list[str], checkout: Path) -> None:
        super().__init__(
            tr(
                "landing would overwrite your uncommitted {paths} in {checkout}",
                paths=listed(paths, 10),
                checkout=checkout,
            ),
            tr("commit or move that change, then run the same command again"),
        )


def advance(worktrees: Worktrees, branch: str, old: str, new: str) -> bool:
    """Move `branch` from `old` to `new`. False when it is no longer at `old`."""
    git = worktrees.git
    checkout = checkout_of(worktrees, branch)
    if repository.tip(git, branch) != old:
        return False
    if checkout is None:
        result = git.attempt("update-ref", "-m", "takeover: land", HEADS + branch, new, old)
    else:
        require_clear(checkout, repository.dirty(checkout, ignored=True), old, new)
        # A bare update-ref would leave the checkout behind, and the user's next commit would revert the landing.
        flags = ["--quiet", "--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-verify-signatures"]
        result = checkout.attempt("-c", f"branch.{branch}.mergeoptions=", "merge", *flags, new)
    now = repository.tip(git, branch)
    if now != old:
        return repository.contains(git, now, new)
    if checkout and not set(checkout.names("diff-index", "--cached", "-z", "--name-only", new)).intersection(
        path for _, path in repository.changes(git, old, new)
    ):
        # Git writes the files first and the ref last. They were clear a moment ago, so this half is ours.
        checkout.attempt("read-tree", "-m", "-u", new, old)
    refusal = GitError("merge", result.err)
    raise WaitingError(
        tr("git would not move {branch}: {output}", branch=branch, output=one_line(refusal.output, 300)), refusal.hint
    )


def checkout_of(worktrees: Worktrees, branch: str) -> Git | None:
    """The checkout that has `branch`. Raises while moving the branch would leave a checkout behind or in a muddle."""
    found = []
    for path, name in worktrees.all():
        if name == branch:
            found.append(path)
        elif not name and not path.name.startswith(SCRATCH) and (private := worktrees.private_folder(path)):
            for file, doing in _HOLDING.items():
                if read_line(private / file).removeprefix(HEADS) == branch:
                    raise _under_way(doing, branch, path)
    if len(found) > 1:
        raise WaitingError(
            tr("{branch} is checked out in both {found} and {found2}", branch=branch, found=found[0], found2=found[1]),
            tr("switch away from it in one"),
        )
    if not found:
        return None
    if not (private := worktrees.private_folder(found[0])):
        hint = tr("run this in that checkout, or `git worktree repair` there; if it is gone, `git worktree prune`")
        raise WaitingError(
            tr("{branch} is checked out in a place that cannot be found: {found}", branch=branch, found=found[0]), hint
        )
    if doing := working_tree.operation(private):
        raise _under_way(doing, branch, found[0])
    return worktrees.git.at(found[0])


def _under_way(doing: str, branch: str, checkout: Path) -> WaitingError:
    hint = tr("finish or abort it, then run the same command again")
    return WaitingError(
        tr("a {doing} of {branch} is under way in {checkout}", doing=doing, branch=branch, checkout=checkout), hint
    )


def require_clear(checkout: Git, local: list[Change], old: str, new: str) -> None:
    """Raise if going from `old` to `new` would overwrite any of `local`, the checkout's uncommitted changes."""
    found = set()
    for _, path in repository.changes(checkout, old, new) if local else ():
        for kind, name in local:
            if repository.inside(name.rstrip("/"), path):
                found.add(name.rstrip("/"))
            elif repository.inside(path, name):  # a file stands where a folder must go
                found.add(name)
            elif kind == "!!" and name.endswith("/") and path.startswith(name) and (checkout.folder / path).exists():
                found.add(path)
    if found:
        raise Collision(sorted(found), checkout.folder)


def commit_only(git: Git, folders: list[str], message: str) -> None:
    """Commit `folders` as they are on disk. Whatever else is staged stays staged."""
    specs = [literal(folder) for folder in folders]
    new = git.names("ls-files", "-z", "--others", "--exclude-standard", "--", *specs)
    names = "".join(f"{literal(path)}\0" for path in new)
    from_stdin = ["--pathspec-from-file=-", "--pathspec-file-nul"]
    if new:
        git("add", "--sparse", "--intent-to-add", *from_stdin, stdin=names)
    try:
        pending = git.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--", *specs)
        # Staged once and then moved away: git refuses to commit a path that neither HEAD nor the disk has.
        if stale := [line[3:] for line in pending if line[:2] == "AD"]:
            git("update-index", "--remove", "-z", "--stdin", stdin="".join(f"{path}\0" for path in stale))
        if paths := [line[3:] for line in pending if line[:2] != "AD"]:
            only = "".join(f"{literal(path)}\0" for path in paths)
            command = ("commit", "--quiet", "--only", "--cleanup=whitespace", "-m", message, *from_stdin)
            before = [files.signature(git.folder / path) for path in paths]
            if (result := git.attempt(*command, stdin=only)).status:
                if before == [files.signature(git.folder / path) for path in paths]:
                    raise GitError("commit", result.err or result.out)
                git(*command, stdin=only)  # a formatter in a hook has mended the files
    except GitError:
        if new:
            git.attempt("rm", "--sparse", "--quiet", "--cached", "--force", *from_stdin, stdin=names)
        raise
