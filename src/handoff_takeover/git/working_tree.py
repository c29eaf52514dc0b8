"""The files, the index and the HEAD of one of our own worktrees."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from handoff_takeover.git import config, disk, merge_drivers, merging, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git, GitError, literal, newline_terminated, nul_terminated
from handoff_takeover.git.worktrees import CHECK_OUT, WHOLE

IN_SUBMODULE = "sm"  # the kind of a change inside a submodule
# Tools make these again by themselves, so they are nobody's work, whether or not git is told to ignore them.
_CACHES = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store", ".coverage"]
_CACHES += [".cc-writes"]  # Claude Code's own sandbox makes it in `.claude/`
# These are caches too, but only at the root or as a whole folder: a file in a deeper one may be a test's fixture.
INSTALLS = ("node_modules", ".venv", ".tox", ".gradle", ".next", ".turbo", ".eslintcache", ".import_linter_cache")
# What git keeps in a worktree's private folder for as long as an operation is unfinished.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "sequencer": "cherry-pick or revert",
    "BISECT_START": "bisect",
}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}  # with reftable, these are no files
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def operation(private: Path) -> str:
    """The git command that is half done in the worktree whose private folder this is. Empty for none."""
    found = [name for file, name in _OPERATIONS.items() if (private / file).exists()]
    if "rebase" not in found:  # which picks commits too
        git = Git(private, {"GIT_DIR": str(private)})
        answers = git("cat-file", "--batch-check=yes", stdin=newline_terminated(_OPERATION_REFS)).split("\n")
        found[:0] = [name for name, answer in zip(_OPERATION_REFS.values(), answers, strict=True) if answer == "yes"]
    return found[0] if found else ""


def uncommitted(git: Git) -> list[Change]:
    """All in which the disk differs from HEAD, even if git ignores it, does not look at it, or it is in a submodule."""
    found = _dirty_with_hidden(git)
    for folder in submodules(git):
        for kind, path in uncommitted(git.at(git.folder / folder)):
            found.append(Change(kind if kind == "!!" else IN_SUBMODULE, f"{folder}/{path}"))
    return found


def _dirty_with_hidden(git: Git) -> list[Change]:
    """`git status` passes over hidden files, so they are revealed in a copy of the index."""
    hidden = [path for path, belongs_on_disk in _hidden(git).items() if belongs_on_disk]
    if not hidden:
        return repository.dirty(git, ignored=True)
    with merging.private_index(git) as private:
        shutil.copy2(repository.git_path(git, "index"), private.env["GIT_INDEX_FILE"])
        reveal(private, hidden)
        return repository.dirty(private, ignored=True)


def reveal(git: Git, paths: Collection[str]) -> None:
    """Have git look at these tracked files again."""
    if paths:
        git("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=nul_terminated(paths))
        git("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=nul_terminated(paths))


def _hidden(git: Git) -> dict[str, bool]:
    """The tracked files that git does not look at, each with whether it is meant to be on the disk."""
    hidden = {}
    for line in git.names("ls-files", "-v", "-z"):
        tag, path = line.split(" ", 1)
        if tag in ("S", "s"):  # skip-worktree, which a sparse checkout also sets on the files that it leaves out
            hidden[path] = (git.folder / path).exists()
        elif tag.islower():  # assume-unchanged
            hidden[path] = True
    return hidden


def submodules(git: Git) -> list[str]:
    """The submodules that are checked out."""
    return [path for path in declared_submodules(git) if (git.folder / path / ".git").exists()]


def declared_submodules(git: Git) -> list[str]:
    """The paths in `.gitmodules`, except any that would lead out of the worktree."""
    if not (git.folder / ".gitmodules").exists():
        return []
    paths = [path for _, path in config.matching(git, r"^submodule\..*\.path$", ".gitmodules")]
    return [path for path in paths if git.folder.resolve() in (git.folder / path).resolve().parents]


def has_commits_in_submodules(git: Git) -> bool:
    """Whether a submodule has commits that its remotes lack. They live in this worktree's private folder."""
    if not (git.folder / ".gitmodules").exists():
        return False
    probe = "git rev-list -1 --all --not --remotes --tags"
    return bool(git("submodule", "--quiet", "foreach", "--recursive", probe))


def is_published(git: Git, commit: str) -> bool:
    """Whether this repository's remote has `commit`. A local tag proves nothing, so the remote is asked about tags."""
    if not (git.folder / ".git").exists():
        return False
    unpushed = git.attempt("rev-list", "-1", commit, "--not", "--remotes")
    if unpushed.status == 0 and not unpushed.out:
        return True
    return f"{commit}\t" in git.attempt("ls-remote", "--tags").out


def left_behind(git: Git) -> list[str]:
    """Detached commits that HEAD has moved away from and that no branch or tag holds."""
    found = []
    for _, reason in reflog(git):
        left = re.match(r"checkout: moving from ([0-9a-f]{40,64}) ", reason)
        if left and git("rev-list", "-1", left[1], "--not", "--branches", "--tags"):
            found.append(left[1])
    return found


def reflog(git: Git, ref: str = "HEAD") -> list[tuple[str, str]]:
    """The reflog, newest first: each commit that `ref` went to, and git's untranslated note of why."""
    lines = git.attempt("log", "--walk-reflogs", "--format=%H %gs", ref, "--").out.split("\n")
    found = []
    for line in filter(None, lines):
        commit, _, reason = line.partition(" ")
        found.append((commit, reason))
    return found


def is_cache(path: str) -> bool:
    parts = path.rstrip("/").split("/")
    return any(part in _CACHES for part in parts) or parts[0] in INSTALLS or parts[-1] in INSTALLS


def files_below(root: Path, path: str) -> Iterator[str]:
    """The files and links in the folder `path`, without caches. If it is no folder, `path` itself."""
    if not path.endswith("/"):
        yield path
        return
    for place, folders, names in os.walk(root / path):
        inner = os.path.relpath(place, root)
        links = [name for name in folders if Path(place, name).is_symlink()]
        folders[:] = [name for name in folders if not is_cache(f"{inner}/{name}")]
        yield from (f"{inner}/{name}" for name in (*names, *links) if not is_cache(f"{inner}/{name}"))


def unmerged(git: Git) -> list[str]:
    return list(dict.fromkeys(git.names("diff-files", "-z", "--name-only", "--diff-filter=U")))


def stage(git: Git, paths: Collection[str]) -> None:
    """As `merging.stage`, and also for files that git was told not to look at."""
    if paths:
        reveal(git, _hidden(git).keys() & paths)
        merging.stage(git, list(paths))


def staged(git: Git) -> list[str]:
    return git.names("diff-index", "--cached", "--name-only", "--ignore-submodules=none", "-z", "HEAD")


def modified(git: Git) -> list[str]:
    """The tracked files that differ from the index, even if git was told not to look at them."""
    return [path for kind, path in _dirty_with_hidden(git) if kind[1] == "M"]


def stage_content(git: Git, path: str, content: bytes) -> None:
    """For a tracked file. The disk stays as it is."""
    mode = git("ls-files", "--stage", "--", literal(path)).split()[0]
    blob = git("hash-object", "-w", "--stdin", f"--path={path}", stdin=content.decode(errors="surrogateescape"))
    git("update-index", "--cacheinfo", mode, blob, path)


def stage_again(git: Git, paths: Collection[str]) -> bool:
    """A formatter in a hook mends files, and fails so that they are staged again. Returns whether any has changed."""
    git.attempt("update-index", "-q", "--refresh")
    mended = set(paths).intersection(git.names("diff-files", "-z", "--name-only")) - disk.only_seem_modified(git)
    stage(git, mended)
    return bool(mended)


def has_something_to_commit(git: Git) -> bool:
    return bool(staged(git) or repository.commit(git, "MERGE_HEAD"))


def commit(git: Git, message: str) -> None:
    """Commit the index, with the user's signature and no hook. It concludes a merge that is under way."""
    head = repository.commit(git, "HEAD")
    merged = repository.commit(git, "MERGE_HEAD")
    new = merging.commit_tree(git, git("write-tree"), [head, merged] if merged else [head], f"{message.strip()}\n")
    git("update-ref", "-m", "commit: " + message.partition("\n")[0], "HEAD", new, head)
    if merged:
        git("merge", "--quit")


def merge_in(git: Git, commit: str, keep: str) -> list[str]:
    """Begin to merge `commit`, which wins each conflict in the folder `keep`. Returns the other conflicts."""
    if repository.commit(git, "MERGE_HEAD") != commit:
        _make_room_for_merge(git, commit)
        no_user_options = f"branch.{repository.current_branch(git)}.mergeoptions="
        flags = ["--quiet", "--no-ff", "--no-commit", "--no-squash", "--no-verify-signatures"]
        settings = ["-c", no_user_options, "-c", "pull.twohead=ort", *merge_drivers.options(git)]
        result = git.attempt(*settings, "merge", *flags, commit)
        if result.status and not repository.commit(git, "MERGE_HEAD"):
            raise GitError("merge", result.err or result.out)
    conflicts = unmerged(git)
    inside = [path for path in conflicts if repository.inside(path, keep)]
    if inside:
        git("rm", "-rqf", "--ignore-unmatch", *_FROM_STDIN, stdin=_pathspecs(inside))
        check_out(git, commit, repository.existing(git, commit, inside))
    return [path for path in conflicts if path not in inside]


def _make_room_for_merge(git: Git, commit: str) -> None:
    """Git refuses to merge into a file that only seems modified. It does write one that is missing."""
    paths = disk.only_seem_modified(git)
    if not paths:
        return
    for other in (repository.merge_base(git, "HEAD", commit), "HEAD"):  # so the merge is sure to write each
        paths.intersection_update(path for _, path in repository.changes(git, other, commit))
    for path in paths:
        (git.folder / path).unlink()


def restore(git: Git, paths: Collection[str]) -> None:
    """Put tracked files back as HEAD has them."""
    if paths:
        reveal(git, _hidden(git).keys() & paths)
        options = ["--quiet", "--source=HEAD", "--staged", "--worktree"]
        git("restore", *options, *_FROM_STDIN, stdin=_pathspecs(paths))


def unstage(git: Git, paths: Collection[str], source: str) -> None:
    """Make the index at `paths` what `source` has. The disk stays as it is."""
    if paths:
        git("reset", "--quiet", source, *_FROM_STDIN, stdin=_pathspecs(paths))


def check_out(git: Git, tree: str, paths: Collection[str]) -> None:
    """Make the index and the disk at `paths` what `tree` has. That ends a conflict there."""
    if paths:
        git("checkout", "--quiet", tree, *_FROM_STDIN, stdin=_pathspecs(paths))


def take_from(git: Git, commit: str, paths: list[str]) -> None:
    """Make `paths` in a scratch worktree what they are in `commit`."""
    git("restore", "--quiet", f"--source={commit}", "--worktree", *_FROM_STDIN, stdin=_pathspecs(paths))


def _pathspecs(paths: Iterable[str]) -> str:
    return nul_terminated(map(literal, paths))


def start_branch(git: Git, branch: str, commit: str) -> None:
    git("checkout", "--quiet", "--no-track", "--no-overwrite-ignore", "-B", branch, commit)


def switch(git: Git, commit: str, keep: Collection[str]) -> None:
    """Put a scratch worktree at `commit`, with nothing else in it but caches and the paths in `keep`."""
    reveal(git, _hidden(git))  # git would leave such a file as the last commit had it
    git("update-ref", "--no-deref", "HEAD", commit)
    git(*WHOLE, *CHECK_OUT)
    patterns = [*_CACHES, *INSTALLS, *map(as_ignore_pattern, keep)]
    git("clean", "-ffdqx", *(f"--exclude={pattern}" for pattern in patterns))


def as_ignore_pattern(path: str) -> str:
    """The gitignore pattern that matches exactly this path."""
    return "/" + re.sub(r"([*?[\\ ])", r"\\\1", path)


def ignored_matching(git: Git, patterns: list[str]) -> list[str]:
    """Untracked files that match these gitignore-style patterns."""
    return git.names("ls-files", "-z", "--others", "--ignored", *(f"--exclude={pattern}" for pattern in patterns))
