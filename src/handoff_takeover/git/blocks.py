"""The hunks between two texts, with each addition cut as a whole block. Pure.

A diff can often place an addition in several ways. If a new test ends in `pass`, as the test above it does, the
addition may as well be said to begin at the older `pass`. That makes no difference until another addition is put
beside it. So we choose the cut that a person would: the block begins at its outermost level, and brings its own
blank line.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_CLOSER = re.compile(r"\s*([)\]}]|</|(end|fi|done|esac)\b)")
_FENCE = re.compile(r"\s*(?:[-*+] +)?(`{3,}|~{3,})([^`]*)")
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_LARGE = 1000  # lines. From here on the diff does not start a match at a common line, which would take seconds


class Hunk(NamedTuple):
    """`lines` take the place of the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]

    @property
    def only_adds(self) -> bool:
        return self.start == self.end


def lines_of(text: str) -> list[str]:
    """Each with its own ending. If the last has none, it gets that of the line above."""
    *ended, last = text.split("\n")
    lines = [f"{line}\n" for line in ended]
    if last:
        lines.append(last + line_end(text.removesuffix(last)))
    return lines


def line_end(text: str) -> str:
    return "\r\n" if text.endswith("\r\n") else "\n"


def hunks(old: list[str], new: list[str]) -> list[Hunk]:
    found = list(_split(old, Hunk(0, len(old), new)))
    for index, hunk in enumerate(found):
        lowest = found[index - 1].end + 1 if index else 0
        highest = found[index + 1].start - 1 if index + 1 < len(found) else len(old)
        found[index] = _best_cut(old, hunk, lowest, highest)
    return found


def moved_down(old: list[str], addition: Hunk, place: int) -> Hunk:
    """The same addition at a lower place, if that gives the same text."""
    for start, block in _cuts(old, addition.start, addition.lines, addition.start, place):
        if start == place:
            return Hunk(place, place, block)
    return addition


def indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def outline(lines: Sequence[str]) -> list[str]:
    """The lines whose indentation means something: not the blank ones, nor those in a long string or code block."""
    hidden = fenced(lines)
    found = []
    is_in_a_string = False
    for index, line in enumerate(lines):
        if line.strip() and index not in hidden and not is_in_a_string:
            found.append(line)
        if len(_TRIPLE_QUOTE.findall(line)) % 2:
            is_in_a_string = not is_in_a_string
    return found


def fenced(lines: Sequence[str]) -> set[int]:
    """The indexes of the lines in Markdown's code blocks, with their fences.

    A Markdown parser will not do: the text may be reStructuredText, where tildes below words underline a heading.
    """
    found: set[int] = set()
    opening = ""
    start = 0
    for index, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if not fence:
            continue
        marks, language = fence[1], fence[2].strip()
        is_underline = marks[0] == "~" and not language and index > 0 and bool(lines[index - 1].strip())
        if opening and marks.startswith(opening) and not language:
            found.update(range(start, index + 1))
            opening = ""
        elif not opening and not is_underline:
            opening = marks
            start = index
    return found


def _split(old: list[str], hunk: Hunk) -> Iterator[Hunk]:
    """Into smaller hunks, around the lines that have stayed."""
    changed = _trimmed(old, hunk)
    before = old[changed.start : changed.end]
    is_large = len(before) > _LARGE
    for change, start, end, first, last in SequenceMatcher(None, before, changed.lines, is_large).get_opcodes():
        part = Hunk(changed.start + start, changed.start + end, changed.lines[first:last])
        if change == "replace" and is_large and end - start <= _LARGE:
            yield from _split(old, part)
        elif change != "equal":
            yield _trimmed(old, part)


def _trimmed(old: list[str], hunk: Hunk) -> Hunk:
    """Without the lines at either end that are as they were."""
    start, end, lines = hunk
    first = 0
    last = len(lines)
    while start < end and first < last and old[start] == lines[first]:
        start += 1
        first += 1
    while start < end and first < last and old[end - 1] == lines[last - 1]:
        end -= 1
        last -= 1
    return Hunk(start, end, lines[first:last])


def _best_cut(old: list[str], hunk: Hunk, lowest: int, highest: int) -> Hunk:
    """Among equally good ones it is the topmost, so that two sides agree on the place."""
    if hunk.only_adds:
        cuts = _cuts(old, hunk.start, hunk.lines, lowest, highest)
        place, block = min(cuts, key=lambda cut: _flaws(cut[1]))
        return Hunk(place, place, block)
    if not hunk.lines:  # a deletion is an addition seen from the other side
        size = hunk.end - hunk.start
        rest = old[: hunk.start] + old[hunk.end :]
        cuts = _cuts(rest, hunk.start, old[hunk.start : hunk.end], lowest, highest - size)
        place, _ = min(cuts, key=lambda cut: _flaws(cut[1]))
        return Hunk(place, place + size, [])
    return hunk


def _cuts(old: list[str], place: int, block: list[str], lowest: int, highest: int) -> Iterator[tuple[int, list[str]]]:
    """Each place and block that give the same text as these, from the top."""
    while place > lowest and old[place - 1] == block[-1]:
        place -= 1
        block = [block[-1], *block[:-1]]
    yield place, block
    while place < highest and old[place] == block[0]:
        place += 1
        block = [*block[1:], block[0]]
        yield place, block


def _flaws(block: list[str]) -> tuple[bool, bool, bool]:
    """The gravest first."""
    filled = [line for line in block if line.strip()]
    if not filled:
        return False, False, False
    begins_by_closing = bool(_CLOSER.match(filled[0]))
    begins_inside = indent(filled[0]) > min(map(indent, filled))
    has_no_gap = bool(block[0].strip() and block[-1].strip())
    return begins_by_closing, begins_inside, has_no_gap
