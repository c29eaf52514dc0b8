"""Moving the target, which the user may have checked out, with changes of their own in it."""

from collections.abc import Collection
from pathlib import Path

from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, disk, merging, repository, working_tree
from handoff_takeover.git.repository import HEADS, Change
from handoff_takeover.git.runner import Git, GitError, nul_terminated
from handoff_takeover.git.worktrees import Worktrees, is_scratch, read_line
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.text import one_line

# These detach HEAD, so the worktree list does not show that they hold the branch.
_HOLDING = {"rebase-merge/head-name": "rebase", "rebase-apply/head-name": "rebase", "BISECT_START": "bisect"}
# What `git merge --ff-only` does, except that some files stay as they are on disk: merge would refuse to replace them.
# It is one git command, so it runs to its end even if we are killed. Its input is the index entries of those files.
# Git also refuses to replace a file that only seems modified. The last arguments name those, and they are staged first.
# `from` is `old` with them as they were when we looked, so git still refuses if the user has edited one since.
_FAST_FORWARD = """alias.handoff-land=!land() {
    branch=$1 old=$2 new=$3 on_disk=$4 from=$5; shift 5
    test "$(git symbolic-ref -q HEAD)" = "$branch" || { echo "$branch is no longer checked out" >&2; exit 1; }
    git update-index -q --refresh
    git update-index -- "$@"
    git read-tree -m -u $from $on_disk || { test $# = 0 || git --literal-pathspecs reset -q $old -- "$@"; exit 1; }
    git update-ref -m "takeover: land" "$branch" $new $old || { git read-tree -m -u $on_disk $old; exit 1; }
    git update-ref ORIG_HEAD $old
    git update-index -z --index-info
}; land"""


class Collision(WaitingError):
    def __init__(self, paths: list[str], checkout: Path) -> None:
        super().__init__(
            phrase(
                "landing would overwrite your uncommitted {paths} in {checkout}",
                paths=listed(paths, 10),
                checkout=checkout,
            ),
            phrase("commit or move that change, then run the same command again"),
        )


def advance(
    worktrees: Worktrees, branch: str, old: str, new: str, logs: Collection[str] = (), *, has_private: bool = False
) -> bool:
    """Move `branch` from `old` to `new`. False when it is no longer at `old`.

    `logs` are the folders of the logs that this changes. What the user has not committed there never stands in the way.
    With `has_private`, those folders hold files that `new` lacks and that must stay on disk.
    """
    git = worktrees.git
    checkout = checkout_of(worktrees, branch)
    if repository.tip(git, branch) != old:
        return False
    if checkout is None:
        result = git.attempt("update-ref", "-m", "takeover: land", HEADS + branch, new, old)
    else:  # a bare update-ref would leave the checkout behind, and the user's next commit would revert the landing
        local = repository.dirty(checkout, ignored=True)
        log_files = _written_inside(git, old, new, logs)
        if checkout.folder != git.folder:
            spared = _colliding(checkout, local, log_files)
        elif has_private or any(_collisions(checkout, local, folder) for folder in logs):
            spared = log_files  # in our own checkout it is all or none, so that the caller can move each folder whole
        else:
            spared = []
        on_disk = _tree_on_disk(git, old, new, spared)
        require_clear(checkout, local, old, on_disk)
        entries = _index_entries(spared)
        seeming = _seemingly_modified(checkout, old, on_disk)
        trees = [on_disk, merging.snapshot(checkout, seeming) if seeming else old]
        land = ["-c", _FAST_FORWARD, "handoff-land", HEADS + branch, old, new, *trees, *seeming]
        result = checkout.attempt(*land, stdin=entries)
    now = repository.tip(git, branch)
    if now != old:
        return repository.contains(git, now, new)
    refusal = GitError("merge", result.err)
    raise WaitingError(
        phrase("git would not move {branch}: {output}", branch=branch, output=one_line(refusal.output, 300)),
        refusal.hint,
    )


def _seemingly_modified(checkout: Git, old: str, new: str) -> list[str]:
    """Those of the files that going from `old` to `new` replaces."""
    paths = disk.only_seem_modified(checkout)
    return [path for _, path in repository.changes(checkout, old, new) if path in paths] if paths else []


def _written_inside(git: Git, old: str, new: str, folders: Collection[str]) -> list[diffs.Written]:
    written = diffs.written_between(git, old, new)
    return [file for file in written if any(repository.inside(file.path, folder) for folder in folders)]


def _colliding(checkout: Git, local: list[Change], written: list[diffs.Written]) -> list[diffs.Written]:
    return [file for file in written if _collisions(checkout, local, file.path)]


def _tree_on_disk(git: Git, old: str, new: str, spared: list[diffs.Written]) -> str:
    """The tree to check out: `new`, but with the files `spared` as `old` has them, so that git leaves those alone."""
    if not spared:
        return new
    return merging.with_files(git, new, old, [file.path for file in spared])


def _index_entries(written: list[diffs.Written]) -> str:
    return nul_terminated(f"{file.mode} {file.id}\t{file.path}" for file in written)


def checkout_of(worktrees: Worktrees, branch: str) -> Git | None:
    """The checkout that has `branch`. Raises while moving the branch would leave a checkout behind or in a muddle."""
    found = []
    for path, checked_out in worktrees.all():
        if checked_out == branch:
            found.append(path)
        elif not checked_out and not is_scratch(path):
            _require_not_detached_from(worktrees, path, branch)
    if not found:
        return None
    if len(found) > 1:
        raise WaitingError(
            phrase(
                "{branch} is checked out in both {found} and {found2}", branch=branch, found=found[0], found2=found[1]
            ),
            phrase("switch away from it in one"),
        )
    _require_idle(worktrees, found[0], branch)
    git = worktrees.git
    # It is the user's, so their hooks may refuse the move.
    return Git(found[0], git.env, git.limit, git.settings, git.worktree_settings)


def _require_not_detached_from(worktrees: Worktrees, path: Path, branch: str) -> None:
    """Raise if the worktree at `path` has detached its HEAD for a rebase or a bisect of `branch`."""
    private = worktrees.private_folder(path)
    if not private:
        return
    for file, operation in _HOLDING.items():
        if read_line(private / file).removeprefix(HEADS) == branch:
            raise _under_way(operation, branch, path)


def _require_idle(worktrees: Worktrees, path: Path, branch: str) -> None:
    """Raise unless the checkout at `path` is where git says, with no operation half done."""
    private = worktrees.private_folder(path)
    if not private:
        message = phrase("{branch} is checked out in a place that cannot be found: {found}", branch=branch, found=path)
        hint = phrase("run this in that checkout, or `git worktree repair` there; if it is gone, `git worktree prune`")
        raise WaitingError(message, hint)
    if operation := working_tree.operation(private):
        raise _under_way(operation, branch, path)


def _under_way(doing: str, branch: str, checkout: Path) -> WaitingError:
    hint = phrase("finish or abort it, then run the same command again")
    return WaitingError(
        phrase("a {doing} of {branch} is under way in {checkout}", doing=doing, branch=branch, checkout=checkout), hint
    )


def require_clear(checkout: Git, local: list[Change], old: str, new: str) -> None:
    """Raise if going from `old` to `new` would overwrite any of `local`, the checkout's uncommitted changes."""
    if not local:
        return
    found: set[str] = set()
    paths = [path for _, path in repository.changes(checkout, old, new)]
    if disk.ignores_case(checkout):  # a new `Notes.txt` would overwrite an ignored `notes.txt`
        paths += list(map(disk.Spellings(checkout.folder).of, paths))
    for path in dict.fromkeys(paths):
        found |= _collisions(checkout, local, path)
    if found:
        raise Collision(sorted(found), checkout.folder)


def _collisions(checkout: Git, local: list[Change], path: str) -> set[str]:
    """Those of the uncommitted changes `local` that writing or deleting `path` would overwrite."""
    found = set()
    for kind, name in local:
        is_ignored_folder = kind == "!!" and name.endswith("/")  # git does not list the files in it
        if repository.inside(name.rstrip("/"), path):
            found.add(name.rstrip("/"))
        elif repository.inside(path, name):  # a file stands where a folder must go
            found.add(name)
        elif is_ignored_folder and path.startswith(name) and (checkout.folder / path).exists():
            found.add(path)
    return found
