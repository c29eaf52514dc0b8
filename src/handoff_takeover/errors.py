"""Errors that a user can act on, and the exit codes of every command."""

import errno
import os
from collections.abc import Iterable
from enum import IntEnum

from handoff_takeover.notice import Level, Notice
from handoff_takeover.phrases import Words, joined, phrase


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    LOCKED = 4
    INTERRUPTED = 130


class HandoffError(Exception):
    """Something failed. `message` names the cause and `hint` the next step."""

    exit = Exit.FAILED

    def __init__(self, message: Words, hint: Words) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def notice(self, level: Level) -> Notice:
        return Notice(self.message, self.hint, level=level)


class UsageError(HandoffError):
    exit = Exit.USAGE


class WaitingError(HandoffError):
    exit = Exit.WAITING


class LockedError(HandoffError):
    exit = Exit.LOCKED


# The system says these only in English, since we never set the C library's locale.
_OS_CAUSES: dict[int | None, Words] = {
    errno.ENOENT: phrase("No such file or directory"),
    errno.EACCES: phrase("Permission denied"),
    errno.EISDIR: phrase("Is a directory"),
    errno.ENOTDIR: phrase("Not a directory"),
    errno.ENOSPC: phrase("No space left on device"),
    errno.EROFS: phrase("Read-only file system"),
}


def cause_of(error: OSError) -> Words:
    return _OS_CAUSES.get(error.errno, str(error.strerror or error))


def from_os_error(error: OSError) -> HandoffError:
    hint = phrase("check free space and permissions, then run the same command again")
    if error.errno == errno.EROFS:
        hint = phrase(
            "a sandbox such as Codex's keeps .git read-only: run this command outside it, or where it can write"
        )
    elif isinstance(error, PermissionError) and "HANDOFF_INSIDE" in os.environ:
        hint = phrase("`takeover exec` confines its command, so run this one outside it")
    return HandoffError(joined(": ", [cause_of(error), str(error.filename or "")]), hint)


def nearest(name: str, known: Iterable[str], otherwise: Words) -> Words:
    """A hint that offers the known name most like `name`."""
    from difflib import get_close_matches

    found = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return phrase("did you mean `{found}`?", found=found[0]) if found else otherwise
