"""What commits add: the files, and the lines."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git, literal, newline_terminated, without

MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)|^(?:<{8,}|>{8,}) \S", re.M)  # an attribute can make markers longer
SUBMODULE = "160000"
# With --text, no attribute can hide a file's lines. No header line of a patch begins with `>`.
_ADDED_LINES = ("-r", "-p", "-M", "--unified=0", "--text", "--no-ext-diff", "--output-indicator-new=>")
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
_NO_COUNTS = "-\t-\t"  # what --numstat says of a binary file
_NO_TEXT = re.compile("[\0-\x08\udc80-\udcff]")  # control characters, and bytes that are no UTF-8
_MOST_PATHS = 1000  # each is an argument to git

Finder = Callable[[str], object]


class Written(NamedTuple):
    path: str
    mode: str
    id: str
    is_new: bool


def patch(git: Git, old: str, new: str, folder: str, paths: Collection[str] = ()) -> str:
    """The patch from `old` to `new` for `paths`, or without any, for all that is outside `folder`."""
    only = [literal(path) for path in paths][:_MOST_PATHS] if paths else [without(folder)]
    sides = ("--no-ext-diff", "--ignore-submodules=none", old, new, "--")
    text = git("diff-tree", "-p", "-M", *sides, *only)
    if "\nBinary files " not in text:
        return text
    counts = git.names("diff-tree", "-r", "-z", "--numstat", *sides, *only)
    binary = [line.removeprefix(_NO_COUNTS) for line in counts if line.startswith(_NO_COUNTS)][:_MOST_PATHS]
    if hidden := [path for path in binary if _is_text_with_a_nul(repository.text_of(git, new, path))]:
        text += "\n" + git("diff-tree", "-p", "--text", *sides, *map(literal, hidden)).replace("\0", "\u2400")
    return text


def _is_text_with_a_nul(content: str) -> bool:
    """One NUL makes git call a source file binary, and its change would then land with nobody having seen it."""
    return "\0" in content and len(_NO_TEXT.findall(content, endpos=100_000)) * 10 < min(len(content), 100_000)


def hunks(git: Git, old: str, new: str, path: str) -> list[tuple[range, range]]:
    """Each run of changed lines in a file, as it was and as it is. Lines count from 0."""
    patch = git("diff-tree", "-r", "-p", "--unified=0", "--text", "--no-ext-diff", old, new, "--", literal(path))
    return [(_lines(*found.group(1, 2)), _lines(*found.group(3, 4))) for found in _HUNK.finditer(patch)]


def _lines(first: str, count: str | None) -> range:
    """For no lines, git gives the number of the line before them."""
    start = int(first) if count == "0" else int(first) - 1
    return range(start, start + int(count or 1))


class Added:
    """The lines that are in `new` and not in `old`."""

    def __init__(self, git: Git, old: str, new: str) -> None:
        self.git = git
        self.sides = old, new
        self.lines = self._lines_in()

    def files_with(self, finds: Finder) -> list[str]:
        """The files in whose added lines `finds` finds something."""
        if not finds(self.lines):  # the usual case, which saves a git command for each file
            return []
        changes = repository.changes(self.git, *self.sides)
        return [path for kind, path in changes if kind != "D" and finds(self._lines_in(path))]

    def _lines_in(self, *paths: str) -> str:
        return _added_lines(self.git("diff-tree", *_ADDED_LINES, *self.sides, "--", *map(literal, paths)))


def messages(git: Git, commits: Collection[str]) -> list[str]:
    options = ["--no-walk=unsorted", "--no-commit-header", "--format=%x00%B", "--stdin"]
    return git("rev-list", *options, stdin=newline_terminated(commits)).split("\0")[1:]


def lines_added_by(git: Git, commits: Collection[str]) -> str:
    """The lines that these commits add. A merge adds only what it has beyond git's automatic result."""
    options = ["--no-walk", "--stdin", "--format=", "--no-color", "--no-textconv", "--remerge-diff", *_ADDED_LINES]
    return _added_lines(git("log", *options, stdin=newline_terminated(commits)))


def written_by(git: Git, commits: Collection[str]) -> list[Written]:
    """Each file that one of these commits wrote or deleted. A merge writes what none of its parents has."""
    return _parse_raw(
        git("diff-tree", "--stdin", "--root", "--no-commit-id", "-c", *_RAW, stdin=newline_terminated(commits))
    )


def written_between(git: Git, old: str, new: str) -> list[Written]:
    return _parse_raw(git("diff-tree", *_RAW, old, new))


def sizes(git: Git, written: Collection[Written]) -> dict[str, int]:
    """The size of each file in bytes, by its id."""
    lines = git(
        "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=newline_terminated([each.id for each in written])
    )
    return {name: int(size) for name, size in map(str.split, lines.splitlines()) if size.isdecimal()}


def _parse_raw(raw: str) -> list[Written]:
    """Each entry is `:MODE MODE ID ID LETTER` and a path. A merge repeats the old parts for each parent."""
    fields = [field for field in raw.split("\0") if field]
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        parents = header.count(":")
        words = header.lstrip(":").split()
        letters = words[-1]
        found.append(Written(path, mode=words[parents], id=words[-2], is_new=set(letters) == {"A"}))
    return found


def _added_lines(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith(">"))
