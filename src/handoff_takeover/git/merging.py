"""Making commits without a checkout. Nothing here moves a ref or touches a worktree's files."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.errors import WaitingError
from handoff_takeover.git import additions, changelogs, config, diffs, merge_drivers
from handoff_takeover.git.repository import Entry, entries, existing, inside, merge_base, text_of
from handoff_takeover.git.runner import Git, GitError, TimedOut, each_with, literal, nul_terminated
from handoff_takeover.phrases import phrase

_SCRATCH = ("-c", "user.name=handoff", "-c", "user.email=handoff@localhost")


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


class Joint(NamedTuple):
    """Where both sides have added lines, and both were kept."""

    path: str
    line: int


def merge(git: Git, onto: str, other: str, keep: str, union: Collection[str] = ()) -> Merged:
    """Merge `other` into `onto`, with the folder `keep` exactly as `onto` has it. Conflicts stay as markers.

    `union` are changelogs that `other` has changed.
    """
    tree, conflicts = plain_merge(git, onto, other)
    merged = Merged(with_folder(git, tree, onto, keep), [path for path in conflicts if not inside(path, keep)])
    if not union:
        return merged
    base = merge_base(git, onto, other)
    if base == onto:  # only `other` has changed anything
        return merged
    for path in sorted(existing(git, base, union)):
        old, ours, theirs = (text_of(git, side, path) for side in (base, onto, other))
        both_changed_it = len({old, ours, theirs}) == 3
        if both_changed_it and ours and theirs:
            merged = resolve_file(git, merged, path, changelogs.union(old, ours, theirs))
    return merged


def keep_both(git: Git, onto: str, other: str, merged: Merged, paths: list[str]) -> tuple[Merged, list[Joint]]:
    """Resolve those conflicts at `paths` in which both sides only add lines, to a file that was there before."""
    joints: list[Joint] = []
    if not paths:
        return merged, joints
    base = merge_base(git, onto, other)
    for path in sorted(existing(git, base, paths)):
        old, ours, theirs = (text_of(git, side, path) for side in (base, onto, other))
        joined = (
            additions.keep_both(path, old, ours, theirs) if ours and theirs and has_markers(git, merged, path) else None
        )
        if joined:
            merged = resolve_file(git, merged, path, joined.text)
            joints += [Joint(path, line) for line in joined.joints or [1]]
    return merged, joints


def has_markers(git: Git, merged: Merged, path: str) -> bool:
    """Git writes none into a file that must not be merged by line: a binary one, a link, or one with `-merge`."""
    return bool(diffs.MARKER.search(text_of(git, merged.tree, path)))


def plain_merge(git: Git, onto: str, other: str) -> Merged:
    flags = ["--write-tree", "--name-only", "--no-messages", "-z"]
    result = git.attempt(*merge_drivers.options(git), "merge-tree", *flags, onto, other)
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
    lines = [f"0 {'0' * len(tree)}\t{path}" for path in removed]  # mode 0 removes an entry
    lines += [f"{entry.mode} {entry.id}\t{path}" for path, entry in added.items()]
    with private_index(git) as private:
        private("-c", "core.sparseCheckout=false", "read-tree", tree)
        private("update-index", "--replace", "-z", "--index-info", stdin=nul_terminated(lines))
        return private("write-tree")


def with_texts(git: Git, tree: str, texts: Mapping[str, str]) -> str:
    """`tree`, in which each of these files has that text. `tree` is a full id."""
    if not texts:
        return git("rev-parse", f"{tree}^{{tree}}")
    old = entries(git, tree, texts)
    new = {}
    for path, text in texts.items():
        new[path] = Entry(old[path].mode if path in old else "100644", store_text(git, text))
    return with_entries(git, tree, [], new)


def store_text(git: Git, text: str) -> str:
    """Returns its id."""
    return git("hash-object", "-w", "--stdin", stdin=text)


def store(git: Git, paths: list[str]) -> dict[str, Entry]:
    """Put these files from the disk into git's object store, as `git add` would. No index keeps them."""
    if not paths:
        return {}
    with private_index(git) as private:
        stage(private, paths)
        return entries(git, private("write-tree"))


def resolve_file(git: Git, merged: Merged, path: str, text: str | None) -> Merged:
    """`merged` with `text` as the file at `path`, which then has no conflict. With None, `merged` as it was."""
    if text is None:
        return merged
    return Merged(with_texts(git, merged.tree, {path: text}), [other for other in merged.conflicts if other != path])


def apply_diff(git: Git, old: str, new: str, onto: str, keep: str, union: Collection[str] = ()) -> Merged:
    """Apply the difference from `old` to `new` to `onto`, and none of their history."""
    # merge-tree has no --merge-base before git 2.40, so both sides are given `old` as their parent.
    ours = scratch_commit(git, f"{onto}^{{tree}}", old)
    theirs = scratch_commit(git, f"{new}^{{tree}}", old)
    return merge(git, ours, theirs, keep, union)


def commit_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """A commit that may enter the user's history, so it is signed if theirs are: commit-tree ignores the setting."""
    arguments = [*each_with("-p", dict.fromkeys(parents)), tree]
    if not config.is_on(git, "commit.gpgsign"):
        return git("commit-tree", *arguments, stdin=message)
    try:  # a signer may wait for a passphrase or a touch, and the person may be asleep
        result = git.attempt_with_limit("commit-tree", "-S", *arguments, seconds=git.limit.seconds, stdin=message)
    except TimedOut:
        why = phrase("your commit signer has not answered in {seconds:g} s", seconds=git.limit.seconds)
        raise WaitingError(why, phrase("unlock its key, then run the same command again")) from None
    if result.status:
        raise GitError("commit-tree", result.err)
    return result.out


def scratch_commit(git: Git, tree: str, *parents: str) -> str:
    """A commit for calculations only."""
    parent_options = each_with("-p", dict.fromkeys(parents))
    return git(*_SCRATCH, "commit-tree", "--no-gpg-sign", *parent_options, "-m", "scratch", tree)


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
        env = git.env | {"GIT_INDEX_FILE": f"{scratch}/index"}
        yield Git(git.folder, env, git.limit, git.worktree_settings(git.folder), git.worktree_settings)


def stage(git: Git, paths: list[str]) -> None:
    """Make the index agree with the disk at `paths`, whether they are new, changed or gone."""
    names = dict.fromkeys(path.rstrip("/") for path in paths)
    present = []
    gone = []
    for name in names:
        if _is_on_disk(git.folder, name):
            present.append(name)
        else:
            gone.append(name)
    if gone:
        git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_terminated(gone))
    if present:
        add = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(*_with_filters_required(git), *add, stdin=nul_terminated(present))


def _with_filters_required(git: Git) -> list[str]:
    """When a filter fails, git would otherwise take the file as it is, with all that the filter was to strip."""
    commands = dict(config.matching(git, r"^filter\..*\.(clean|process)$"))
    return each_with("-c", (f"{key.rpartition('.')[0]}.required=true" for key in commands if commands[key]))


def _is_on_disk(root: Path, path: str) -> bool:
    """Whether `path` is a file, a link or a submodule. To git, a plain folder is none, nor is a path through a link."""
    file = root / path
    if any((root / folder).is_symlink() for folder in Path(path).parents[:-1]):
        return False
    return file.is_symlink() or file.is_file() or (file / ".git").exists()


def _graft(git: Git, tree: str, path: str, subtree: str) -> str:
    """`tree` with `subtree` at `path`. An empty string stands for no tree."""
    name, *deeper = Path(path).parts
    listing = git.names("ls-tree", "-z", tree) if tree else []
    lines = {line.partition("\t")[2]: line for line in listing}  # each is `MODE TYPE ID<tab>NAME`
    replaced = lines.pop(name, "").split()
    if deeper:
        inner = replaced[2] if replaced[1:2] == ["tree"] else ""
        subtree = _graft(git, inner, "/".join(deeper), subtree)
    if subtree:
        lines[name] = f"040000 tree {subtree}\t{name}"
    if not lines:
        return ""
    return git("mktree", "-z", stdin=nul_terminated(lines.values()))
