"""Where `git status` is wrong about the disk: it misses a change of case, and reports files that nobody changed."""

import os
import unicodedata
from pathlib import Path

from handoff_takeover.git import config
from handoff_takeover.git.runner import Git, literal, newline_terminated

_MOST_PATHS = 500  # as the arguments of one command
_MODE_OF = {False: "100644", True: "100755"}  # by whether a file is executable


def folded(path: str) -> str:
    """The same for two names that are one file on a Mac."""
    return _composed(path).lower()


def ignores_case(git: Git) -> bool:
    return config.is_on(git, "core.ignoreCase")


class Spellings:
    """How the disk spells paths, where it ignores case. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, dict[str, list[str]]] = {}

    def of(self, path: str) -> str:
        """What is not on the disk stays as it is given."""
        parts: list[str] = []
        for name in path.split("/"):
            # Git composes the accents that a Mac's listing may take apart.
            found = [_composed(each) for each in self._listing("/".join(parts)).get(folded(name), [])]
            is_other = len(found) == 1 and found[0] != _composed(name)
            parts.append(found[0] if is_other else name)
        return "/".join(parts)

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for name in os.listdir(self._root / folder) if (self._root / folder).is_dir() else []:
                listing.setdefault(folded(name), []).append(name)
        return self._listings[folder]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def only_seem_modified(git: Git) -> set[str]:
    """The files that git calls modified, though they are byte for byte what it has checked out.

    Each was committed before its attributes were set, as one with CRLF before `eol=crlf`. Adding it would convert it.
    """
    modified = git.names("ls-files", "-z", "--modified")
    lines = []
    for start in range(0, len(modified), _MOST_PATHS):
        paths = map(literal, modified[start : start + _MOST_PATHS])
        lines += git.names("ls-files", "-z", "--stage", "--eol", "--", *paths)
    blobs = {}
    found = set()
    for line in lines:
        entry, line_ends, path = line.split("\t", 2)
        mode, blob, stage = entry.split()
        file = git.folder / path
        is_plain_file = stage == "0" and file.is_file() and not file.is_symlink() and "\n" not in path
        if not is_plain_file or mode != _MODE_OF[bool(file.stat().st_mode & 0o100)]:
            continue
        blobs[path] = blob
        if line_ends.startswith("i/mixed") and file.read_bytes() == checked_out(git, path):
            found.add(path)  # a checkout converts some of its lines
    if not blobs:
        return found
    names = newline_terminated(f"./{path}" for path in blobs)
    on_disk = git.attempt("hash-object", "--no-filters", "--stdin-paths", stdin=names).out.split()
    return found | {path for path, blob in zip(blobs, on_disk, strict=False) if blob == blobs[path]}


def checked_out(git: Git, path: str) -> bytes:
    """What git would write to the disk for a staged file."""
    return git.attempt("cat-file", "--filters", f":0:{path}", is_exact=True).out.encode(errors="surrogateescape")
