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
    """None unless both sides only add lines."""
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
    merged = []
    for place, line in enumerate([*old, ""]):
        merged += [*(each for chunk in mine.get(place, ()) for each in (*chunk.heading, *chunk.body)), line]
    return "".join(merged)


def without(text: str, before: str, after: str) -> str | None:
    """`text` without the entries that were added from `before` to `after`. Headings stay: others may be under them."""
    lines, added = _lines(text), _added(_lines(before), _lines(after))
    if added is None:
        return None
    for chunk in (chunk for chunks in added.values() for chunk in chunks):
        entry = _trimmed(chunk.body)
        if (at := _find(lines, entry)) is None:
            return None
        del lines[at : at + len(entry)]
    return "".join(lines)


def _lines(text: str) -> list[str]:
    ending = "\r\n" if "\r\n" in text else "\n"
    return [line.removesuffix("\r") + ending for line in text.removesuffix("\n").split("\n")] if text else []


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
        chunk.body[end:end] = entry if is_one_list else body[: body.index(entry[0])] + entry


def _trimmed(lines: list[str]) -> list[str]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _find(lines: list[str], part: list[str]) -> int | None:
    return next((n for n in range(len(lines) - len(part) + 1) if lines[n : n + len(part)] == part), None)
