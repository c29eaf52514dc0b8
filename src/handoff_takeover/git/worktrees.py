"""A repository's worktrees: finding them, making them and removing them.

Adding, listing and removing worktrees race with each other inside git, so they share one lock across processes.
Checking files out and deleting them, the slow parts, happen outside it.
"""

import os
import shutil
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.git import repository
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git, GitError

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
    """As git remembers them: a folder may be gone, or another repository's by now. `Worktrees.owns` tells."""
    found = []
    for block in git("worktree", "list", "--porcelain", "-z").split("\0\0"):
        fields = dict(line.partition(" ")[::2] for line in block.split("\0"))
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

    def owns(self, path: Path) -> bool:
        """Whether `path` is the top of a working tree of this very repository."""
        return bool(self.private_folder(path))

    def private_folder(self, path: Path) -> Path | None:
        """Where git keeps the HEAD and the index of the worktree at `path`, if that is one of this repository's."""
        with suppress(OSError):  # the usual case needs no git: the worktree and its entry point at each other
            entry = Path(read_line(path / ".git").removeprefix("gitdir: "))
            if (
                entry.parent == self.here.common / "worktrees"
                and _folder_of(entry) == path
                and (entry / "HEAD").exists()
            ):
                return entry
        found = self.here if path == self.here.root else repository.location(self.git.at(path))
        return found.private if found and (found.root, found.common) == (path.resolve(), self.here.common) else None

    def add(self, path: Path, start: str, branch: str = "") -> None:
        """A worktree on `branch`, which is made at `start` unless it exists; detached without a branch."""
        where = ["--no-track", "-b", branch, str(path), start] if branch else ["--detach", str(path), start]
        with files.Lock(self.lock):
            add = [*WHOLE, "worktree", "add", "--quiet", "--no-checkout"]
            if not self.git.ok(*add, *where):
                if not path.exists():  # git may remember a folder that was deleted
                    self.git.attempt("worktree", "remove", "--force", "--force", str(path))
                self.git(*add, *([str(path), branch] if branch and repository.tip(self.git, branch) else where))
        keys = self.here.private / "git-crypt"  # it looks for them beside each worktree's HEAD
        if keys.is_dir() and (private := self.private_folder(path)) and not (private / keys.name).exists():
            (private / keys.name).symlink_to(os.path.relpath(keys, private))
        self.git.at(path)(*WHOLE, *CHECK_OUT)

    def remove(self, path: Path) -> None:
        """Git drops ignored files and detached commits without a word: the caller must have looked."""
        trash = path.with_name(_TRASH + path.name)
        _delete(trash)  # a kill may have left that of an earlier worktree with this name
        with files.Lock(self.lock):
            if [found.name for found in path.glob("*")] == [".git"] and (path / ".git").is_file():
                (path / ".git").unlink()  # git refuses to remove one whose making was cut short this early
                path.rmdir()
            elif (path / ".git").is_file() and self.owns(path) and path != self.here.root and not trash.exists():
                path.rename(trash)
            # Twice, because an add that was killed leaves the worktree locked.
            result = self.git.attempt("worktree", "remove", "--force", "--force", str(path))
        if result.status and path.exists():
            raise GitError("worktree remove", result.err)
        _delete(trash)

    def discard(self, path: Path) -> None:
        """Remove a scratch worktree, whatever state a kill or a check has left it in."""
        with suppress(GitError):
            self.remove(path)
        if path.exists():
            _delete(path)
            self.forget(path)

    def finish_removing(self, folder: Path) -> None:
        """The worktrees in `folder` whose removal a kill cut short."""
        for trash in filter(is_scratch, folder.glob("*gone-*")):
            path = folder / trash.name.partition("gone-")[2]
            if not path.exists():
                self.remove(path)
            _delete(trash)

    def reconnect(self, path: Path) -> bool:
        """Mend the links between this repository and its worktree at `path`, after either has moved.

        `git worktree repair` would do this for all worktrees. In a copy of a repository it takes the original's.
        """
        link = path / ".git"
        pointed = path / read_line(link).removeprefix("gitdir: ") if link.is_file() else None
        entry = self.here.common / "worktrees" / pointed.name if pointed else self._entry(path)
        if not (entry and (entry / "commondir").exists() and path.is_dir()) or link.is_dir():
            return False
        if pointed and pointed.resolve() != entry and _folder_of(pointed) == path:
            return False  # another repository has it
        if (known := _folder_of(entry)) != path and self.owns(known):
            return False  # it is a copy of a worktree that still stands
        files.replace(link, b"gitdir: " + os.fsencode(entry) + b"\n")
        files.replace(entry / "gitdir", os.fsencode(link) + b"\n")
        return True

    def moved_to(self, path: Path) -> Path:
        """Where `git worktree move` has put the worktree that was made at `path`."""
        entry = self.here.common / "worktrees" / path.name
        return _folder_of(entry) if entry.is_dir() else path

    def forget(self, path: Path) -> None:
        """Drop this repository's entry for a worktree that is not its own. The folder is not touched."""
        with files.Lock(self.lock):
            if entry := self._entry(path):
                shutil.rmtree(entry)

    def delete_branch(self, branch: str) -> None:
        with files.Lock(self.lock):
            self.git.attempt("branch", "--quiet", "-D", branch)  # refuses, rightly, if someone has it checked out

    def _entry(self, path: Path) -> Path | None:
        return next((entry for entry in self.here.common.glob("worktrees/*") if _folder_of(entry) == path), None)

    def _true_path(self, listed: Path) -> Path:
        """Git's list is wrong about a checkout that was moved, and about one whose `.git` is a file."""
        root, common, private = self.here
        if private != common and listed == _folder_of(private):
            return root
        if listed not in (common, common.parent):
            return listed
        found = self.here if private == common else repository.location(self.git.at(listed))
        return found.root if found else listed


def _delete(folder: Path) -> None:
    """In a process of its own, so that many go side by side. Go's module cache, for one, has read-only folders."""
    if folder.exists():
        script = 'rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }'
        argv = ["/bin/sh", "-c", script, "delete", str(folder)]
        subprocess.run(argv, env={"PATH": os.defpath}, capture_output=True, start_new_session=True)


def _folder_of(entry: Path) -> Path:
    """The worktree that an entry in `.git/worktrees/` stands for."""
    return Path(os.path.normpath(entry / read_line(entry / "gitdir"))).parent


def read_line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\n") if path.is_file() else ""
