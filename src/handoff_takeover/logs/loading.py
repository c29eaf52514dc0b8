"""Log files to logs. Many at once are shared out over the processor's cores."""

import os
import threading
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import msgspec

from handoff_takeover.logs import reader, source
from handoff_takeover.logs.model import Log, Unreadable
from handoff_takeover.phrases import phrase
from handoff_takeover.text import visible

_WORTH_A_PROCESS = 150  # logs
_MOST_PROCESSES = 8


def load(root: str, paths: list[str]) -> Iterator[Log]:
    workers = min(len(paths) // _WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    # Forking is unsafe beside threads, and msgpack cannot carry a name that is not UTF-8.
    if workers < 2 or threading.active_count() > 1 or any(visible(path) != path for path in paths):
        yield from (_load_one(root, path) for path in paths)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    first = _load_one(root, paths[0])  # before the fork, so that the vocabulary is loaded only once
    shares = [paths[start : start + 50] for start in range(1, len(paths), 50)]
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        packed = pool.map(partial(_load_packed, root), shares)
        yield first
        for share in packed:  # the caller works on these while the rest are read
            yield from msgspec.msgpack.decode(share, type=list[Log])


def _load_packed(root: str, paths: list[str]) -> bytes:
    return msgspec.msgpack.encode([_load_one(root, path) for path in paths])


def _load_one(root: str, path: str) -> Log:
    topic = visible(unicodedata.normalize("NFC", path.split("/")[-2]))
    try:
        return reader.read(topic, path, _read_text(root, path))
    except OSError as error:
        return reader.invalid(topic, path, Unreadable(f"{error.strerror}", phrase("make the log readable")))
    except Unreadable as error:
        return reader.invalid(topic, path, error)


def text(root: str, path: str) -> str:
    """Empty for a log that cannot be read."""
    try:
        return _read_text(root, path)
    except (OSError, Unreadable):
        return ""


def _read_text(root: str, path: str) -> str:
    full = f"{root}/{path}"
    steps = accumulate(path.split("/"), lambda above, name: f"{above}/{name}", initial=root)
    if any(map(os.path.islink, steps)) and not os.path.realpath(full).startswith(f"{root}/"):
        raise Unreadable(phrase("the log is a symlink out of the repository"), phrase("put the file itself there"))
    if not os.path.isfile(full):
        raise Unreadable(phrase("the log is not a regular file"), phrase("put a Markdown file there"))
    with open(full, "rb") as file:
        return source.decode(file.read(min(os.path.getsize(full), source.LARGEST) + 1))
