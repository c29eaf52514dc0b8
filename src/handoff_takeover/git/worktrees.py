"""A repository's worktrees: finding them, making them and removing them.

Adding, listing and removing worktrees race with each other inside git, so they share one lock across processes.
Checking files out and deleting them, the slow parts, happen outside it.

Git keeps an entry for each linked worktree, the folder `.git/worktrees/NAME`. The worktree's `.git` file points at the
entry, and the entry's `gitdir` file points back.
"""

import os
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.git import repository
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git, GitError, key_value_lines

# Begins the name of each folder of ours that is no lane. A lane's name never has two dashes in a row. It has no leading
# dot, since Gradle refuses such a project and Express serves no file below one.
SCRATCH = "takeover--"
_SCRATCH_ON_DISK = (SCRATCH, ".handoff-")  # a takeover that an earlier release began has folders of the second kind
_TRASH = f"{SCRATCH}gone-"
# A new worktree would copy the user's sparse patterns, and its checks would then see only a part of the project.
WHOLE = ("-c", "core.sparseCheckout=false")
CHECK_OUT = ("read-tree", "--reset", "-u", "HEAD")


class Worktree(NamedTuple):
    path: Path
    branch: str


def is_scratch(path: Path) -> bool:
    return path.name.startswith(_SCRATCH_ON_DISK)


def listing(git: Git) -> list[Worktree]:
    """The worktrees as git remembers them. A folder may be gone, or another repository's: `Worktrees.owns` tells."""
    found = []
    for block in git("worktree", "list", "--porcelain", "-z").split("\0\0"):
        fields = key_value_lines(block.split("\0"))
        if "worktree" in fields and "bare" not in fields:
            found.append(Worktree(Path(fields["worktree"]), fields.get("branch", "").removeprefix(HEADS)))
    return found


class Worktrees:
    def __init__(self, git: Git, lock: Path) -> None:
        self.git = git
        self.lock = lock

    @cached_property
    def here(self) -> repository.Location:
        return repository.locate(self.git.folder)

    def all(self) -> list[Worktree]:
        with files.Lock(self.lock):
            return [Worktree(self._true_path(path), branch) for path, branch in listing(self.git)]

    def folders(self) -> list[Path]:
        """As git remembers them. Unlike `all`, this takes no lock."""
        common = self.here.common
        main = [common.parent] if common.name == ".git" else []
        return [*main, *(_folder_of(gitdir.parent) for gitdir in common.glob("worktrees/*/gitdir"))]

    def owns(self, path: Path) -> bool:
        """Whether `path` is the top of a working tree of this very repository."""
        return bool(self.private_folder(path))

    def private_folder(self, path: Path) -> Path | None:
        """Where git keeps the HEAD and the index of the worktree at `path`, if that is one of this repository's."""
        with suppress(OSError):  # the usual case needs no git: the worktree and its entry point at each other
            entry = Path(_read_git_file(path))
            is_our_entry = entry.parent == self.here.common / "worktrees" and (entry / "HEAD").exists()
            if is_our_entry and _folder_of(entry) == path:
                return entry
        found = self.here if path == self.here.root else repository.location(self.git.at(path))
        if found and (found.root, found.common) == (path.resolve(), self.here.common):
            return found.private
        return None

    def add(self, path: Path, start: str, branch: str = "") -> None:
        """A worktree on `branch`, which is made at `start` unless it exists; detached without a branch."""
        with files.Lock(self.lock):
            self._add_without_files(path, start, branch)
        self._link_git_crypt_keys(path)
        self.git.at(path)(*WHOLE, *CHECK_OUT)

    def _add_without_files(self, path: Path, start: str, branch: str) -> None:
        add = [*WHOLE, "worktree", "add", "--quiet", "--no-checkout"]
        where = ["--no-track", "-b", branch, str(path), start] if branch else ["--detach", str(path), start]
        if self.git.ok(*add, *where):
            return
        if not path.exists():  # git may remember a folder that was deleted
            self.git.attempt("worktree", "remove", "--force", "--force", str(path))
        if branch and repository.tip(self.git, branch):
            where = [str(path), branch]
        self.git(*add, *where)

    def _link_git_crypt_keys(self, path: Path) -> None:
        """git-crypt looks for its keys in the private folder of each worktree."""
        keys = self.here.private / "git-crypt"
        if not keys.is_dir():
            return
        private = self.private_folder(path)
        if private and not (private / keys.name).exists():
            (private / keys.name).symlink_to(os.path.relpath(keys, private))

    def remove(self, path: Path) -> None:
        """Git drops ignored files and detached commits without a word: the caller must have looked."""
        trash = path.with_name(_TRASH + path.name)
        delete_tree(trash)  # a kill may have left the trash of an earlier worktree with this name
        with files.Lock(self.lock):
            self._move_aside(path, trash)
            # --force is given twice, because an add that was killed leaves the worktree locked.
            result = self.git.attempt("worktree", "remove", "--force", "--force", str(path))
        if result.status and path.exists():
            raise GitError("worktree remove", result.err)
        delete_tree(trash)

    def _move_aside(self, path: Path, trash: Path) -> None:
        """Take a linked worktree's files away, so that git need not delete them while we hold the lock."""
        git_file = path / ".git"
        if not git_file.is_file():
            return
        if list(path.glob("*")) == [git_file]:  # git refuses to remove one whose making was cut short this early
            git_file.unlink()
            path.rmdir()
        elif self.owns(path) and path != self.here.root and not trash.exists():
            path.rename(trash)

    def discard(self, path: Path) -> None:
        """Remove a scratch worktree, whatever state a kill or a check has left it in."""
        with suppress(GitError):
            self.remove(path)
        if path.exists():
            delete_tree(path)
            self.forget(path)

    def finish_removing(self, folder: Path) -> None:
        """Finish with the worktrees in `folder` whose removal a kill cut short."""
        for trash in filter(is_scratch, folder.glob("*gone-*")):
            path = folder / trash.name.partition("gone-")[2]
            if not path.exists():
                self.remove(path)
            delete_tree(trash)

    def reconnect(self, path: Path) -> bool:
        """Mend the links between this repository and its worktree at `path`, after either has moved.

        `git worktree repair` would do this for all worktrees. In a copy of a repository it takes the original's.
        """
        entry = self._entry_to_reconnect(path)
        if not entry or not (entry / "commondir").exists():
            return False
        recorded = _folder_of(entry)
        if recorded != path and self.owns(recorded):
            return False  # it is a copy of a worktree that still stands
        files.replace(path / ".git", b"gitdir: " + os.fsencode(entry) + b"\n")
        files.replace(entry / "gitdir", os.fsencode(path / ".git") + b"\n")
        return True

    def rebuild_entry(self, path: Path, branch: str) -> bool:
        """A confined `rm -rf` of the repository still empties the entry of the worktree that it runs in."""
        entry = self._entry_to_reconnect(path)
        if not entry or not entry.is_dir() or (entry / "commondir").exists() or not repository.tip(self.git, branch):
            return False
        has_reftable = (self.here.common / "reftable").is_dir()  # then the file HEAD is only a placeholder
        files.replace(entry / "HEAD", os.fsencode(f"ref: {HEADS}{'.invalid' if has_reftable else branch}\n"))
        files.replace(entry / "gitdir", os.fsencode(path / ".git") + b"\n")
        files.replace(entry / "commondir", b"../..\n")
        if has_reftable:
            (entry / "reftable").mkdir(exist_ok=True)
            self.git.at(path)("symbolic-ref", "HEAD", HEADS + branch)
        self._link_git_crypt_keys(path)
        self.git.at(path)(*WHOLE, "read-tree", "HEAD")
        return True

    def _entry_to_reconnect(self, path: Path) -> Path | None:
        """The entry that the folder at `path` would have here. None if it cannot be a worktree of ours."""
        git_file = path / ".git"
        if not path.is_dir() or git_file.is_dir():
            return None
        if not git_file.is_file():
            return self._entry(path)
        pointed_at = path / _read_git_file(path)
        entry = self.here.common / "worktrees" / pointed_at.name
        if pointed_at.resolve() != entry and _folder_of(pointed_at) == path:
            return None  # another repository has it
        return entry

    def moved_to(self, path: Path) -> Path:
        """Where `git worktree move` has put the worktree that was made at `path`."""
        return self.named(path.name) or path

    def named(self, name: str) -> Path | None:
        """The worktree whose entry has this name."""
        entry = self.here.common / "worktrees" / name
        return _folder_of(entry) if entry.is_dir() else None

    def forget(self, path: Path) -> None:
        """Drop this repository's entry for a worktree that is not its own. The folder is not touched."""
        with files.Lock(self.lock):
            if entry := self._entry(path):
                shutil.rmtree(entry)

    def delete_branch(self, branch: str) -> None:
        with files.Lock(self.lock):
            self.git.attempt("branch", "--quiet", "-D", branch)  # refuses, rightly, if someone has it checked out

    def _entry(self, path: Path) -> Path | None:
        """The entry that points at `path`."""
        for entry in self.here.common.glob("worktrees/*"):
            if _folder_of(entry) == path:
                return entry
        return None

    def _true_path(self, listed: Path) -> Path:
        """Git's list is wrong about a checkout that was moved, and about one whose `.git` is a file."""
        root, common, private = self.here
        if private != common and listed == _folder_of(private):
            return root
        if listed not in (common, common.parent):
            return listed
        found = self.here if private == common else repository.location(self.git.at(listed))
        return found.root if found else listed


def _folder_of(entry: Path) -> Path:
    """The worktree that an entry in `.git/worktrees/` stands for."""
    return Path(os.path.normpath(entry / read_line(entry / "gitdir"))).parent


def _read_git_file(worktree: Path) -> str:
    """The path that a linked worktree's `.git` file gives for its entry. It may be relative to the worktree."""
    return read_line(worktree / ".git").removeprefix("gitdir: ")


def read_line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\n") if path.is_file() else ""
