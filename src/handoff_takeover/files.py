"""Writing files so that a kill or a full disk leaves the old content whole. The hook loads this, so it stays light."""

import fcntl
import os

OWNER_ONLY = 0o700


class Lock:
    """One `with` block at a time, across threads and processes. The system lets go of it when its holder is killed."""

    def __init__(self, path: "str | os.PathLike[str]", *, waits: bool = True) -> None:
        """Unless it `waits`, entering raises BlockingIOError while another holds it."""
        self.path = path
        self.operation = fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB

    def __enter__(self) -> None:
        os.makedirs(os.path.dirname(self.path), OWNER_ONLY, exist_ok=True)  # it is a folder of our state
        descriptor = os.open(self.path, os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(descriptor, self.operation)
        except BaseException:
            os.close(descriptor)
            raise
        self.descriptor = descriptor

    def __exit__(self, *error: object) -> None:
        os.close(self.descriptor)


def keep_to_owner(folder: "str | os.PathLike[str]") -> None:
    """Close a folder to other users, if it is there and ours to close."""
    try:
        if os.stat(folder).st_mode & 0o077:
            os.chmod(folder, OWNER_ONLY)
    except OSError:
        return


def replace(path: "str | os.PathLike[str]", data: bytes, *, is_durable: bool = False) -> None:
    """With `is_durable`, not even a power cut leaves an empty file."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb") as file:
            file.write(data)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(temporary, os.stat(path).st_mode)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def append(path: "str | os.PathLike[str]", data: bytes) -> None:
    """Add all of `data`, durably, or none of it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    size = os.fstat(descriptor).st_size
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        os.fsync(descriptor)
    except OSError as error:
        os.ftruncate(descriptor, size)
        error.filename = os.fspath(path)
        raise
    finally:
        os.close(descriptor)


def tail(path: "str | os.PathLike[str]", size: int = 6000) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read(size).decode("utf-8-sig", "replace").strip()


def signature(path: "str | os.PathLike[str]") -> str:
    """Changes when the file does. Empty when there is no such file."""
    try:
        stat = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{stat.st_size}:{stat.st_mtime_ns}"
