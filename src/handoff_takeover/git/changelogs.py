"""Merging a changelog in which both sides only add lines. Pure.

The additions are the same whole blocks as in any file (`blocks.py`). A changelog has one more rule: a heading that
both sides have added stands once, with the entries of both under it. Git's own `merge=union` would double it.

Headings are found line by line, and not by a Markdown parser, since a changelog may as well be reStructuredText.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from handoff_takeover.git.blocks import fenced, hunks, line_end, lines_of

_HASHES = re.compile(r"(#{1,6}) +\S")  # "## Unreleased"
_UNDERLINE = re.compile(r"([=~^*+#-])\1{2,}\s*")  # "-----"
_BULLET = re.compile(r"\s*[-*+] ")

Path = tuple[str, ...]  # the headings that a line stands under, outermost first


class Heading(NamedTuple):
    mark: str  # gives its level: its hashes, or the character that underlines it and a space
    title: str
    height: int  # in lines


class Chunk(Struct):
    """Added lines that stand together under one heading."""

    path: Path
    heading: list[str]  # with the blank lines above it; empty if the heading was there already
    body: list[str]


Additions = dict[int, list[Chunk]]  # by the index of the old line that they stand above


def union(base: str, ours: str, theirs: str) -> str | None:
    """None unless both sides only add lines, and each can stay under its own headings."""
    old = lines_of(base)
    sides = [lines_of(ours), lines_of(theirs)]
    our_additions = _find_additions(old, sides[0])
    their_additions = _find_additions(old, sides[1])
    if our_additions is None or their_additions is None:
        return None
    _merge_additions(our_additions, their_additions)
    merged = _insert_additions(old, our_additions)
    if not any(map(_cramped_headings, sides)):  # a section may have left its blank line behind
        _space_headings(merged)
    # A release heading that one side put above old entries must not take in the other side's new ones.
    if not _keeps_new_entries_in_place(old, sides, merged):
        return None
    return "".join(merged)


def without(text: str, before: str, after: str) -> str | None:
    """`text` without the entries that were added from `before` to `after`. Headings stay: others may be under them."""
    lines = lines_of(text)
    old = lines_of(before)
    additions = _find_additions(old, lines_of(after))
    if additions is None:
        return None
    for chunk in _all_chunks(additions):
        entry = _trimmed(chunk.body)
        start = _find(_only_under(chunk.path, lines), entry)
        if start is None and _find(old, entry) is None:  # it may have been released since, under another heading
            start = _find(lines, entry)
        if start is None:
            return None
        del lines[start : start + len(entry)]
        if entry and 0 < start < len(lines) and not "".join(lines[start - 1 : start + 1]).strip():
            del lines[start]  # it had a blank line on either side
    return "".join(lines)


def _find_additions(old: list[str], new: list[str]) -> Additions | None:
    """None if any line was changed or removed."""
    additions: Additions = defaultdict(list)
    added = 0
    for hunk in hunks(old, new):
        if not hunk.only_adds:
            return None
        start = hunk.start + added
        added += len(hunk.lines)
        additions[hunk.start] = _split_at_headings(new, start, start + len(hunk.lines))
    return additions


def _split_at_headings(lines: list[str], start: int, end: int) -> list[Chunk]:
    headings = _headings(lines)
    paths = _paths(lines)
    chunks = []
    index = start
    while index < end:
        filled = _skip_blank_lines(lines, index, end)
        if filled < end and filled in headings:
            heading_end = min(end, filled + headings[filled].height)
            chunks.append(Chunk(paths[filled], lines[index:heading_end], []))
            index = heading_end
            continue
        if not chunks:
            chunks.append(Chunk(paths[index], [], []))
        chunks[-1].body.append(lines[index])
        index += 1
    return chunks


def _skip_blank_lines(lines: list[str], index: int, end: int) -> int:
    while index < end and not lines[index].strip():
        index += 1
    return index


def _all_chunks(additions: Additions) -> Iterator[Chunk]:
    for chunks in additions.values():
        yield from chunks


def _merge_additions(ours: Additions, theirs: Additions) -> None:
    """Put their chunks among ours. A heading that both have added is there once."""
    new_sections = {chunk.path: chunk for chunk in _all_chunks(ours) if chunk.heading}
    for place, chunks in theirs.items():
        here = ours[place]
        for chunk in chunks:
            if counterpart := _find_counterpart(chunk, here, new_sections):
                _extend(counterpart, chunk.body)
                continue
            parent = new_sections.get(chunk.path[:-1])
            neighbours = _chunks_around(parent, ours) or here
            if chunk.heading:
                _insert_section(neighbours, chunk)
                new_sections[chunk.path] = chunk
            else:
                neighbours.insert(0, chunk)  # entries under an old heading come before any new heading


def _find_counterpart(chunk: Chunk, here: list[Chunk], new_sections: dict[Path, Chunk]) -> Chunk | None:
    """The chunk that adds the same heading, or that also adds entries without one at this place."""
    if chunk.heading:
        return new_sections.get(chunk.path)
    if here and not here[0].heading:
        return here[0]
    return None


def _chunks_around(wanted: Chunk | None, additions: Additions) -> list[Chunk]:
    """All that was added at the same place as `wanted`."""
    for chunks in additions.values():
        if any(chunk is wanted for chunk in chunks):
            return chunks
    return []


def _insert_section(chunks: list[Chunk], section: Chunk) -> None:
    """A new heading goes after all that was added under the heading above it."""
    parent = section.path[:-1]
    ends = [end for end, chunk in enumerate(chunks, 1) if chunk.path[: len(parent)] == parent]
    chunks.insert(max(ends, default=0), section)


def _extend(chunk: Chunk, body: list[str]) -> None:
    """Add the entry in `body` below the chunk's own, unless it is there already."""
    entry = _trimmed(body)
    if _find(chunk.body, entry) is not None:
        return
    end = max((count for count, line in enumerate(chunk.body, 1) if line.strip()), default=0)
    blank_lines_above = body[: body.index(entry[0])]
    if not end:
        gap = blank_lines_above
    elif _BULLET.match(entry[0]) and _is_tight(entry) and _is_tight(_trimmed(chunk.body)):  # it continues the list
        gap = []
    else:  # paragraphs stay apart, if need be by the blank line that was below this one
        gap = blank_lines_above or body[len(entry) :][:1]
    chunk.body[end:end] = gap + entry


def _is_tight(entry: list[str]) -> bool:
    return all(line.strip() for line in entry) and not fenced(entry)


def _insert_additions(old: list[str], additions: Additions) -> list[str]:
    merged: list[str] = []
    for place, old_line in enumerate([*old, ""]):
        for chunk in additions.get(place, ()):
            lines = chunk.heading + chunk.body
            # One side may have put a blank line below its section, and the other above.
            if merged and not merged[-1].strip() and not lines[0].strip():
                del lines[0]
            merged += lines
        merged.append(old_line)
    return merged


def _space_headings(lines: list[str]) -> None:
    for index in reversed(_cramped_headings(lines)):
        lines.insert(index, line_end(lines[index]))


def _cramped_headings(lines: list[str]) -> list[int]:
    """Where a heading stands right below an entry."""
    headings = _heading_indexes(lines)
    return [index for index in sorted(headings) if index and index - 1 not in headings and lines[index - 1].strip()]


def _keeps_new_entries_in_place(old: list[str], sides: list[list[str]], merged: list[str]) -> bool:
    old_lines = set(old)
    wanted = {(path, line) for side in sides for path, line in _entries_with_paths(side) if line not in old_lines}
    return wanted <= _entries_with_paths(merged)


def _entries_with_paths(lines: list[str]) -> set[tuple[Path, str]]:
    """Each line that is no heading, with the headings that it stands under."""
    headings = _heading_indexes(lines)
    paths = _paths(lines)
    return {(paths[index], line) for index, line in enumerate(lines) if line.strip() and index not in headings}


def _only_under(path: Path, lines: list[str]) -> list[str]:
    """`lines`, with those under other headings emptied."""
    return [line if line_path == path else "" for line_path, line in zip(_paths(lines), lines, strict=True)]


def _heading_at(lines: list[str], index: int) -> Heading | None:
    line = lines[index]
    title = line.strip().casefold()
    if hashes := _HASHES.match(line):
        return Heading(hashes[1], title, height=1)
    if not title or _BULLET.match(line) or index + 1 == len(lines):
        return None
    if underline := _UNDERLINE.fullmatch(lines[index + 1]):
        return Heading(f"{underline[1]} ", title, height=2)
    return None


def _headings(lines: list[str]) -> dict[int, Heading]:
    """By index. In a code block, `# install it` is a comment."""
    in_code = fenced(lines)
    found = {}
    for index in range(len(lines)):
        if index not in in_code and (heading := _heading_at(lines, index)):
            found[index] = heading
    return found


def _heading_indexes(lines: list[str]) -> set[int]:
    """Of every line that is a heading, or underlines one."""
    return {index + row for index, heading in _headings(lines).items() for row in range(heading.height)}


def _paths(lines: list[str]) -> list[Path]:
    """For each line, the headings that it stands under. A heading stands under itself."""
    headings = _headings(lines)
    paths = []
    above: list[Heading] = []
    for index in range(len(lines)):
        if heading := headings.get(index):
            above = [*_left_open_by(heading, above), heading]
        paths.append(tuple(each.title for each in above))
    return paths


def _left_open_by(heading: Heading, above: list[Heading]) -> list[Heading]:
    """A heading ends the first one above that has the same mark or more hashes, and all that are under that one."""
    for depth, other in enumerate(above):
        if other.mark.startswith(heading.mark):
            return above[:depth]
    return above


def _trimmed(lines: list[str]) -> list[str]:
    """Without the blank lines at either end."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _find(lines: list[str], part: list[str]) -> int | None:
    for start in range(len(lines) - len(part) + 1):
        if lines[start : start + len(part)] == part:
            return start
    return None
