"""A git folder for one command alone, which is thrown away when that command ends.

Tests, `setup` and hooks expect to stage, stash, tag and set config, as they could in a fresh clone. In a linked
worktree, all of that would go to the user's repository. A private folder borrows that repository's objects and
settings, and has copies of its refs and of the worktree's index.

The worktree's `.git` file points at it meanwhile. `GIT_DIR` would not do: lint-staged and others unset it.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.git import repository
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.runner import Git, GitError, TimedOut
from handoff_takeover.git.worktrees import Worktrees
from handoff_takeover.processes import Cancelled

_COPIED_FROM_THE_WORKTREE = ("index", "sharedindex.*", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG")
_COPIED_FROM_THE_REPOSITORY = ("shallow", "info/exclude", "info/attributes")
_LINKED = ("modules", "git-crypt")
_LENGTH_OF_SHA1 = 40


class PrivateRepository:
    def __init__(self, git: Git, folder: Path, common: Path) -> None:
        """`git` is that of the worktree."""
        self.folder = folder
        self._git = git
        self._common = common

    def create(self, entry: Path) -> None:
        """`entry` is where the real repository keeps this worktree's index."""
        delete_tree(self.folder)
        for name in ("refs", "info", "hooks", "objects/info"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "objects/info/alternates").write_bytes(os.fsencode(self._common / "objects") + b"\n")
        self._copy(entry, _COPIED_FROM_THE_WORKTREE)
        self._copy(self._common, _COPIED_FROM_THE_REPOSITORY)
        for name in _LINKED:
            if (entry / name).exists():
                (self.folder / name).symlink_to(entry / name)
        head = self._copy_refs()
        self._write_config(entry, is_sha256=len(head) > _LENGTH_OF_SHA1)

    def borrow_hooks(self) -> None:
        """Otherwise it has an empty folder for them, so that `pre-commit install` changes nothing of the user's."""
        (self.folder / "hooks").rmdir()
        (self.folder / "hooks").symlink_to(self._common / "hooks")

    @property
    def git(self) -> Git:
        git = self._git.at(self._git.folder)
        git.env["GIT_DIR"] = str(self.folder)
        return git

    def take_index(self, commit: str = "") -> None:
        """Make the worktree's real index what this one is, or what its `commit` has. It must no longer be in place."""
        tree = self.git("rev-parse", f"{commit}^{{tree}}") if commit else self.git("write-tree")
        before = self._git("write-tree")
        if tree == before:
            return
        self.git("pack-objects", "-q", "--revs", "--local", str(self.folder / "pack"), stdin=f"{tree}\n^{before}\n")
        for pattern in ("pack-*.pack", "pack-*.idx"):  # in this order, since git finds a pack by its index
            for file in self.folder.glob(pattern):
                shutil.move(file, self._common / "objects/pack" / file.name)
        self._git("read-tree", "--reset", tree)
        self._git.attempt("update-index", "-q", "--refresh")  # this also has Git LFS store a file that has changed

    def _copy(self, source: Path, patterns: tuple[str, ...]) -> None:
        for pattern in patterns:
            for file in source.glob(pattern):
                shutil.copy2(file, self.folder / file.relative_to(source))  # git goes by the index's own time, too

    def _copy_refs(self) -> str:
        """All but the user's stash. Returns the commit of HEAD."""
        head, *refs = self._git("show-ref", "--head").split("\n")
        commit = head.split()[0]
        self._write("packed-refs", [line for line in refs if not line.endswith(" refs/stash")])
        branch = repository.current_branch(self._git)
        self._write("HEAD", [f"ref: {repository.HEADS}{branch}" if branch else commit])
        return commit

    def _write_config(self, entry: Path, *, is_sha256: bool) -> None:
        lines = ["[include]"]
        for file in (self._common / "config", entry / "config.worktree"):
            lines.append(f"path = {json.dumps(str(file), ensure_ascii=False)}")  # git quotes as JSON does
        lines += ["[core]", "bare = false", "sparseCheckout = false", "fsmonitor = false", "[gc]", "auto = 0"]
        if is_sha256:
            lines += ["[core]", "repositoryFormatVersion = 1", "[extensions]", "objectFormat = sha256"]
        self._write("config", lines)

    def _write(self, name: str, lines: list[str]) -> None:
        (self.folder / name).write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))


class PrivateRepositories:
    def __init__(self, worktrees: Worktrees, folder: Path) -> None:
        self._worktrees = worktrees
        self._folder = folder

    @property
    def common(self) -> Path:
        return self._worktrees.here.common

    @contextmanager
    def of(self, git: Git, name: str = "") -> Iterator[PrivateRepository]:
        """A private folder for the worktree of `git`. Only one that is never put in place may have its own `name`."""
        entry = self._worktrees.private_folder(git.folder)
        if not entry:
            raise GitError("rev-parse", f"{git.folder} is no worktree of this repository")
        private = PrivateRepository(git, self._folder / (name or entry.name), self.common)
        try:
            private.create(entry)
            yield private
        except (Cancelled, TimedOut):
            if not name:
                _bring_back_stashed_work(git, private.folder)
            raise
        finally:
            delete_tree(private.folder)

    def clear_up(self) -> None:
        """After a kill, a worktree may still point at one. The caller holds the run lock."""
        for folder in self._folder.glob("*"):
            worktree = self._worktrees.moved_to(folder)
            if worktree != folder:
                self._worktrees.reconnect(worktree)
                _bring_back_stashed_work(self._worktrees.git.at(worktree), folder)
            delete_tree(folder)


@contextmanager
def in_place(private: PrivateRepository, worktree: Path) -> Iterator[None]:
    """Have git find the private folder from inside the worktree."""
    git_file = worktree / ".git"
    original = git_file.read_bytes()
    files.replace(git_file, b"gitdir: " + os.fsencode(private.folder) + b"\n")
    try:
        yield
    finally:
        if worktree.is_dir() and not git_file.is_dir():  # the command may have deleted either, or run `git init`
            files.replace(git_file, original)


def _bring_back_stashed_work(git: Git, private_folder: Path) -> None:
    """A hook that was cut short may have had the staged work in its stash. The real index has all of that work."""
    if (private_folder / "refs/stash").exists() and (private_folder / "hooks").is_symlink():
        git.attempt("checkout-index", "--all", "--force")
