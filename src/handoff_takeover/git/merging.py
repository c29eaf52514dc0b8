"""Making commits without a checkout. Nothing here moves a ref or touches a worktree's files."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.git import changelogs
from handoff_takeover.git.repository import Entry, entries, fork_point, inside, text_of
from handoff_takeover.git.runner import Git, GitError, literal

_SCRATCH = ("-c", "user.name=handoff", "-c", "user.email=handoff@localhost")


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


def merge(git: Git, onto: str, other: str, keep: str, union: Collection[str] = ()) -> Merged:
    """Merge `other` into `onto`, with the folder `keep` exactly as `onto` has it. Conflicts stay as markers.

    `union` are changelogs that `other` has changed.
    """
    tree, conflicts = plain_merge(git, onto, other)
    merged = Merged(with_folder(git, tree, onto, keep), [path for path in conflicts if not inside(path, keep)])
    base = fork_point(git, onto, other) if union else onto
    for path in union if base != onto else ():
        old, ours, theirs = (text_of(git, side, path) for side in (base, onto, other))
        if len({old, ours, theirs}) == 3 and ours and theirs:
            merged = resolved(git, merged, path, changelogs.union(old, ours, theirs))
    return merged


def plain_merge(git: Git, onto: str, other: str) -> Merged:
    result = git.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, other)
    if result.status not in (0, 1) or not result.out:
        raise GitError("merge-tree", result.err)
    tree, *conflicts = filter(None, result.out.split("\0"))
    return Merged(tree, list(dict.fromkeys(conflicts)))


def with_folder(git: Git, tree: str, other: str, folder: str) -> str:
    """`tree`, with `folder` exactly as `other` has it."""
    if git.ok("diff-tree", "--quiet", "--ignore-submodules=none", "-r", other, tree, "--", literal(folder)):
        return tree
    kept = git.attempt("rev-parse", "-q", "--verify", f"{other}:{folder}").out
    return _graft(git, tree, folder, kept) or git("mktree", stdin="")


def with_entries(git: Git, tree: str, removed: Collection[str], added: Mapping[str, Entry]) -> str:
    """`tree` without the files at the paths `removed`, and then with the files `added`."""
    lines = [f"0 {'0' * len(tree)}\t{path}\0" for path in removed]
    lines += [f"{entry.mode} {entry.id}\t{path}\0" for path, entry in added.items()]
    with private_index(git) as private:
        private("-c", "core.sparseCheckout=false", "read-tree", tree)
        private("update-index", "--replace", "-z", "--index-info", stdin="".join(lines))
        return private("write-tree")


def store(git: Git, paths: list[str]) -> dict[str, Entry]:
    """Put these files from the disk into git's object store, as `git add` would. No index keeps them."""
    if not paths:
        return {}
    with private_index(git) as private:
        stage(private, paths)
        return entries(git, private("write-tree"))


def resolved(git: Git, merged: Merged, path: str, text: str | None) -> Merged:
    """With `text` as the file at `path`, which then has no conflict. With None, as it was."""
    if text is None:
        return merged
    mode = git("ls-tree", "--format=%(objectmode)", merged.tree, "--", literal(path))
    with private_index(git) as private:
        private("-c", "core.sparseCheckout=false", "read-tree", merged.tree)
        private(
            "update-index",
            "--add",
            "--cacheinfo",
            mode or "100644",
            git("hash-object", "-w", "--stdin", stdin=text),
            path,
        )
        return Merged(private("write-tree"), [other for other in merged.conflicts if other != path])


def carry(git: Git, old: str, new: str, onto: str, keep: str, union: Collection[str] = ()) -> Merged:
    """Apply the difference from `old` to `new` to `onto`, and none of their history."""
    # merge-tree has no --merge-base before git 2.40, so both sides are given `old` as their parent.
    ours, theirs = (scratch_commit(git, f"{side}^{{tree}}", old) for side in (onto, new))
    return merge(git, ours, theirs, keep, union)


def commit_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """A commit that may enter the user's history, so it is signed if theirs are: commit-tree ignores the setting."""
    sign = ["-S"] if git.attempt("config", "--type=bool", "commit.gpgsign").out == "true" else []
    links = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    return git("commit-tree", *sign, *links, tree, stdin=message)


def scratch_commit(git: Git, tree: str, *parents: str) -> str:
    """A commit for calculations only."""
    links = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    return git(*_SCRATCH, "commit-tree", "--no-gpg-sign", *links, "-m", "scratch", tree)


def snapshot(git: Git, paths: list[str]) -> str:
    """The tree of HEAD with the files at `paths` as they are on disk."""
    with private_index(git) as private:
        private("read-tree", "HEAD")
        stage(private, paths)
        return private("write-tree")


def with_files(git: Git, tree: str, other: str, paths: list[str]) -> str:
    """`tree`, with the files at `paths` as `other` has them or lacks them. `tree` is a full id."""
    theirs = entries(git, other)
    return with_entries(git, tree, paths, {path: theirs[path] for path in paths if path in theirs})


@contextmanager
def private_index(git: Git) -> Iterator[Git]:
    """Git with an empty index of its own, so that the real one is not touched."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Git(git.folder, git.env | {"GIT_INDEX_FILE": f"{scratch}/index"}, git.limit)


def stage(git: Git, paths: list[str]) -> None:
    """Make the index agree with the disk at `paths`, whether they are new, changed or gone."""
    names = {path: _is_there(git.folder, path) for path in (path.rstrip("/") for path in paths)}
    for is_there, options in ((False, ["--force-remove"]), (True, ["--add", "--remove", "--replace"])):
        if chosen := "".join(f"{name}\0" for name in names if names[name] == is_there):
            git("update-index", *options, "-z", "--stdin", stdin=chosen)


def _is_there(root: Path, path: str) -> bool:
    """As a file, a link or a submodule. A file may have become a folder, and a folder above it a link."""
    file = root / path
    if any((root / folder).is_symlink() for folder in Path(path).parents[:-1]):
        return False
    return file.is_symlink() or file.is_file() or (file / ".git").exists()


def _graft(git: Git, tree: str, path: str, subtree: str) -> str:
    """`tree` with `subtree` at `path`. An empty string stands for no tree."""
    name, *rest = Path(path).parts
    entries = {entry.partition("\t")[2]: entry for entry in (git.names("ls-tree", "-z", tree) if tree else [])}
    old = entries.pop(name, "").split()
    if rest:
        subtree = _graft(git, old[2] if old and old[1] == "tree" else "", "/".join(rest), subtree)
    if subtree:
        entries[name] = f"040000 tree {subtree}\t{name}"
    return git("mktree", "-z", stdin="".join(f"{entry}\0" for entry in entries.values())) if entries else ""
