"""Keeping what `setup` wrote into a tracked file out of the commit, when the builder has edited that file too.

We keep two copies of each such file: as git has it, and as `setup` left it. Their difference is then taken back, line
by line. Git's own merge would not do, since it gives up when the builder's line is next to one of setup's.
"""

from difflib import SequenceMatcher
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import disk
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.text import digest

Lines = list[bytes]


def remember(ws: Workspace, lane: Lane, paths: list[str]) -> None:
    """The way in which these tracked files differ from the index is `setup`'s doing."""
    git = ws.git.at(lane.worktree)
    for path in paths:
        file = lane.worktree / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > unfit.LARGEST:
            continue
        written = file.read_bytes()
        if not ws.secrets.are_in(written.decode(errors="replace")):
            git("hash-object", "-w", "--", path)  # a confined builder can `git add` only what git has already
        if path not in ws.config.merge.regenerate:  # a lock file is its tool's, and is only right as a whole
            before, after = _copies(ws, lane, path)
            files.replace(before, disk.checked_out(git, path))
            files.replace(after, written)


def has_edited(ws: Workspace, lane: Lane, path: str) -> bool:
    file = lane.worktree / path
    return _copies(ws, lane, path)[1].exists() and file.is_file() and not file.is_symlink()


def builders_version(ws: Workspace, lane: Lane, path: str) -> bytes:
    """For a file that `setup` has edited."""
    versions = (*_copies(ws, lane, path), lane.worktree / path)
    return take_back(*(file.read_bytes() for file in versions))


def forget(ws: Workspace, lane: Lane) -> None:
    delete_tree(_folder(ws, lane))


def take_back(original: bytes, set_up: bytes, edited: bytes) -> bytes:
    """`edited` without the changes from `original` to `set_up`. A line that the builder has rewritten is its own."""
    if b"\0" in edited:
        return edited
    old, middle, new = (_lines(version) for version in (original, set_up, edited))
    kept = _positions(middle, new)
    result = [[line] for line in new] + [[]]  # what each line becomes, and what is added at the end
    for old_lines, written in _changes(old, middle):
        survivors = [kept[number] for number in written if number in kept]
        for position in survivors:
            result[position].pop()
        if survivors:
            result[survivors[0]] += old_lines
        elif not written:
            _put_back(result, new, old_lines, kept, written.start)
    text = b"".join(line for lines in result for line in lines)
    return text if edited.endswith(b"\n") else text.removesuffix(b"\n")


def _lines(text: bytes) -> Lines:
    """Each with its end, so that a last line stays the same line when another is added after it."""
    ended = text if text.endswith(b"\n") or not text else text + b"\n"
    return ended.splitlines(keepends=True)


def _positions(before: Lines, after: Lines) -> dict[int, int]:
    """For each line of `before` that is still there, where it is in `after`."""
    blocks = SequenceMatcher(None, before, after).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _changes(old: Lines, middle: Lines) -> list[tuple[Lines, range]]:
    """The lines that `setup` took out, each time with the numbers of those that it wrote in their place."""
    found = []
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old, middle).get_opcodes():
        if kind == "replace" and old_end - old_start == end - start:  # each line has replaced one
            found += [([old[old_start + step]], range(start + step, start + step + 1)) for step in range(end - start)]
        elif kind != "equal":
            found.append((old[old_start:old_end], range(start, end)))
    return found


def _put_back(result: list[Lines], new: Lines, deleted: Lines, kept: dict[int, int], gap: int) -> None:
    """Lines that `setup` deleted go after the nearest line above them, unless the builder has brought them back."""
    position = max((kept[number] + 1 for number in kept if number < gap), default=0)
    if new[position : position + len(deleted)] != deleted:
        result[position][:0] = deleted


def _copies(ws: Workspace, lane: Lane, path: str) -> tuple[Path, Path]:
    copy = _folder(ws, lane) / digest(path)
    return copy.with_suffix(".before"), copy.with_suffix(".after")


def _folder(ws: Workspace, lane: Lane) -> Path:
    return ws.home / "set-up" / str(lane.number)
