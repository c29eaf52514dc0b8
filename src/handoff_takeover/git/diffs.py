"""What commits add: the files, and the lines."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git, literal, without

MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)|^(?:<{8,}|>{8,}) \S", re.M)  # an attribute can make markers longer
SUBMODULE = "160000"
# With --text, no attribute can hide a file's lines. No header line of a patch begins with `>`.
_ADDED_LINES = ("-r", "-p", "-M", "--unified=0", "--text", "--no-ext-diff", "--output-indicator-new=>")
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_MOST_PATHS = 1000  # each is an argument to git

Finder = Callable[[str], object]


class Written(NamedTuple):
    path: str
    mode: str
    id: str
    is_new: bool


def patch(git: Git, old: str, new: str, folder: str, paths: Collection[str] = ()) -> str:
    """Of `paths`, or else of all outside `folder`."""
    only = map(literal, list(paths)[:_MOST_PATHS]) if paths else [without(folder)]
    return git("diff-tree", "-p", "-M", "--no-ext-diff", "--ignore-submodules=none", old, new, "--", *only)


def removes_lines(git: Git, old: str, new: str, path: str) -> bool:
    return git("diff-tree", "-r", "--numstat", old, new, "--", literal(path)).split("\t")[1:2] not in ([], ["0"])


class Added:
    """The lines that are in `new` and not in `old`."""

    def __init__(self, git: Git, old: str, new: str) -> None:
        self.git = git
        self.sides = old, new
        self.lines = self._in()

    def files_with(self, finds: Finder) -> list[str]:
        """Those whose added lines `finds` something in."""
        changes = repository.changes(self.git, *self.sides) if finds(self.lines) else []
        return [path for kind, path in changes if kind != "D" and finds(self._in(path))]

    def _in(self, *paths: str) -> str:
        return _added(self.git("diff-tree", *_ADDED_LINES, *self.sides, "--", *map(literal, paths)))


def messages(git: Git, commits: Collection[str]) -> list[str]:
    listing = git(
        "rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%x00%B", "--stdin", stdin=_lines(commits)
    )
    return listing.split("\0")[1:]


def lines_added_by(git: Git, commits: Collection[str]) -> str:
    """A merge adds what it has beyond the automatic result."""
    return _added(
        git(
            "log",
            "--no-walk",
            "--stdin",
            "--format=",
            "--no-color",
            "--no-textconv",
            "--remerge-diff",
            *_ADDED_LINES,
            stdin=_lines(commits),
        )
    )


def written_by(git: Git, commits: Collection[str]) -> list[Written]:
    """Each file that one of these commits wrote or deleted. A merge writes what none of its parents has."""
    return _written(git("diff-tree", "--stdin", "--root", "--no-commit-id", "-c", *_RAW, stdin=_lines(commits)))


def written_between(git: Git, old: str, new: str) -> list[Written]:
    return _written(git("diff-tree", *_RAW, old, new))


def sizes(git: Git, written: Collection[Written]) -> dict[str, int]:
    """By id, in bytes."""
    lines = git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=_lines([each.id for each in written]))
    return {name: int(size) for name, size in map(str.split, lines.splitlines()) if size.isdecimal()}


def _written(raw: str) -> list[Written]:
    fields, found = [field for field in raw.split("\0") if field], []
    for head, path in zip(fields[::2], fields[1::2], strict=True):
        words = head.lstrip(":").split()
        mode, name, letters = words[head.count(":")], words[-2], words[-1]
        found.append(Written(path, mode, name, set(letters) == {"A"}))
    return found


def _added(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith(">"))


def _lines(names: Collection[str]) -> str:
    return "".join(f"{name}\n" for name in names)
