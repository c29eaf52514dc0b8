"""Merging a changelog in which both sides only add lines. Pure.

Git's own `merge=union` keeps both sides too, but doubles a heading that both have added.
"""

import re
from collections import defaultdict
from difflib import SequenceMatcher

from msgspec import Struct

_HASHES = re.compile(r"(#{1,6}) +\S")
_UNDERLINE = re.compile(r"([=~^*+#-])\1{2,}\s*")
_ITEM = re.compile(r"\s*[-*+] ")

Path = tuple[str, ...]  # the headings that a line stands under, outermost first


class Chunk(Struct):
    """Added lines that stand together under one heading."""

    path: Path
    heading: list[str]  # with the blank lines above it; empty if the heading was there already
    body: list[str]


def union(base: str, ours: str, theirs: str) -> str | None:
    """None unless both sides only add lines, and each can stay under its own headings."""
    old, *sides = (_lines(text) for text in (base, ours, theirs))
    mine, others = (_added(old, side) for side in sides)
    if mine is None or others is None:
        return None
    headed = {chunk.path: chunk for chunks in mine.values() for chunk in chunks if chunk.heading}
    for place, chunks in others.items():
        for chunk in chunks:
            here = mine[place]
            twin = headed.get(chunk.path) if chunk.heading else next((c for c in here[:1] if not c.heading), None)
            if twin:
                _extend(twin, chunk.body)
                continue
            # A new heading goes after all that was added under the heading above it.
            group = next((c for c in mine.values() if any(each is headed.get(chunk.path[:-1]) for each in c)), here)
            inside = [
                n + 1
                for n, each in enumerate(group)
                if chunk.heading and each.path[: len(chunk.path) - 1] == chunk.path[:-1]
            ]
            group.insert(max(inside, default=0), chunk)
            headed |= {chunk.path: chunk} if chunk.heading else {}
    merged: list[str] = []
    for place, line in enumerate([*old, ""]):
        for lines in ([*chunk.heading, *chunk.body] for chunk in mine.get(place, ())):
            # One side may have put a blank line below its section, and the other above.
            merged += lines[1:] if merged and not (merged[-1].strip() or lines[0].strip()) else lines
        merged.append(line)
    if not any(_cramped(side) for side in sides):  # a section may have left its blank line behind
        for number in reversed(_cramped(merged)):
            merged.insert(number, "\r\n" if merged[number].endswith("\r\n") else "\n")
    # A release heading that one side put above old entries must not take in the other side's new ones.
    known = set(old)
    wanted = {(path, line) for side in sides for path, line in _placed(side) if line not in known}
    return "".join(merged) if wanted <= _placed(merged) else None


def without(text: str, before: str, after: str) -> str | None:
    """`text` without the entries that were added from `before` to `after`. Headings stay: others may be under them."""
    lines, added = _lines(text), _added(_lines(before), _lines(after))
    if added is None:
        return None
    for chunk in (chunk for chunks in added.values() for chunk in chunks):
        entry = _trimmed(chunk.body)
        at = _find([line if path == chunk.path else "" for path, line in zip(_paths(lines), lines, strict=True)], entry)
        if at is None and _find(_lines(before), entry) is None:  # it may have been released since
            at = _find(lines, entry)
        if at is None:
            return None
        del lines[at : at + len(entry)]
    return "".join(lines)


def _lines(text: str) -> list[str]:
    """Each with its own ending. The last is given one if it has none."""
    *lines, last = text.split("\n")
    ending = "\r\n" if lines and lines[-1].endswith("\r") else "\n"
    return [f"{line}\n" for line in lines] + ([last + ending] if last else [])


def _heading_lines(lines: list[str]) -> set[int]:
    return {n + offset for n in range(len(lines)) for offset in range(_heading(lines, n)[1])}


def _cramped(lines: list[str]) -> list[int]:
    """Where a heading stands right below an entry."""
    headings = _heading_lines(lines)
    return [n for n in sorted(headings) if n and n - 1 not in headings and lines[n - 1].strip()]


def _placed(lines: list[str]) -> set[tuple[Path, str]]:
    """Each line that is no heading, with the headings that it stands under."""
    headings = _heading_lines(lines)
    return {(path, lines[n]) for n, path in enumerate(_paths(lines)) if lines[n].strip() and n not in headings}


def _added(old: list[str], new: list[str]) -> dict[int, list[Chunk]] | None:
    """What stands before each line of `old`, and after the last. None if any line was changed or removed."""
    same = next(
        (n for n, (a, b) in enumerate(zip(old[::-1], new[::-1], strict=False)) if a != b), min(len(old), len(new))
    )
    # Taking the common end off first puts each addition as high as it can stand, so that both sides agree on its place.
    steps = SequenceMatcher(None, old[: len(old) - same], new[: len(new) - same], autojunk=False).get_opcodes()
    if any(kind in ("replace", "delete") for kind, *_ in steps):
        return None
    found: dict[int, list[Chunk]] = defaultdict(list)
    paths = _paths(new)
    for _, place, _, start, end in (step for step in steps if step[0] == "insert"):
        chunks, number = found[place], start
        while number < end:
            blanks = next((n for n in range(number, end) if new[n].strip()), end)
            if size := _heading(new, blanks)[1] if blanks < end else 0:
                chunks.append(Chunk(paths[blanks], new[number : min(end, blanks + size)], []))
                number = blanks + size
                continue
            chunks += [] if chunks else [Chunk(paths[number], [], [])]
            chunks[-1].body.append(new[number])
            number += 1
    return found


def _heading(lines: list[str], number: int) -> tuple[str, int]:
    """The mark that gives the level of the heading at that line, and how many lines it takes. No heading takes none."""
    if hashes := _HASHES.match(lines[number]):
        return hashes[1], 1
    under = _UNDERLINE.fullmatch(lines[number + 1]) if number + 1 < len(lines) else None
    return (f"{under[1]} ", 2) if under and lines[number].strip() and not _ITEM.match(lines[number]) else ("", 0)


def _paths(lines: list[str]) -> list[Path]:
    found, above = [], list[tuple[str, str]]()
    for number, line in enumerate(lines):
        if mark := _heading(lines, number)[0]:
            closed = (
                n for n, (other, _) in enumerate(above) if other == mark or (other.startswith(mark) and mark[-1] == "#")
            )
            above = [*above[: next(closed, len(above))], (mark, line.strip().casefold())]
        found.append(tuple(title for _, title in above))
    return found


def _extend(chunk: Chunk, body: list[str]) -> None:
    entry = _trimmed(body)
    if _find(chunk.body, entry) is None:
        end = max((n + 1 for n, line in enumerate(chunk.body) if line.strip()), default=0)
        is_one_list = end and _ITEM.match(entry[0])
        gap = body[: body.index(entry[0])] or (body[len(entry) :][:1] if end else [])
        chunk.body[end:end] = entry if is_one_list else gap + entry


def _trimmed(lines: list[str]) -> list[str]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _find(lines: list[str], part: list[str]) -> int | None:
    return next((n for n in range(len(lines) - len(part) + 1) if lines[n : n + len(part)] == part), None)
