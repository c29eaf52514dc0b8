"""Deleting a worktree's folder, whatever a build has left in it.

`shutil.rmtree` alone stops at a read-only folder, which Go's module cache is made of. In Python 3.11 it also
overflows the stack in a very deep tree.
"""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

_LONGEST_PATH = 100  # characters below the top. That bounds the depth, and keeps whole paths within the system's limit


def delete_tree(top: Path) -> None:
    """Delete `top` and as much below it as we may, and raise nothing. Links are deleted, and never followed."""
    with suppress(OSError, RecursionError):
        if top.is_symlink() or not top.is_dir():
            top.unlink()
            return
        _make_deletable(top)
        shutil.rmtree(top, ignore_errors=True)


def _make_deletable(top: Path) -> None:
    """Make each folder writable, and move those that lie too deep up to `top`."""
    folders = [str(top)]
    while folders:
        folder = folders.pop()
        with suppress(OSError):  # it may be another user's, as a container leaves them
            os.chmod(folder, stat.S_IRWXU)
            if len(folder) - len(str(top)) > _LONGEST_PATH:
                folder = _move_into(top, folder)
            with os.scandir(folder) as entries:
                folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]


def _move_into(top: Path, folder: str) -> str:
    moved = os.path.join(top, os.urandom(8).hex())
    os.rename(folder, moved)
    return moved
