"""Reading files that the command has made, which may be links, pipes, or of any size."""

import os
import stat
from pathlib import Path


def read_end(path: Path, limit: int) -> tuple[int, bytes]:
    """The offset of the last `limit` bytes of a regular file, and those bytes. Anything else is empty."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return 0, b""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return 0, b""
        offset = max(0, status.st_size - limit)
        return offset, os.pread(descriptor, status.st_size - offset, offset)
    except OSError:
        return 0, b""
    finally:
        os.close(descriptor)


def read_all(paths: list[Path], limit: int) -> list[bytes]:
    """The contents of those files that fit into `limit` bytes together."""
    found = []
    for path in paths:
        if _size(path) <= limit:
            _, data = read_end(path, limit)
            limit -= len(data)
            found.append(data)
    return found


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0
