"""Cutting the two outputs of a `show` down to what a person will read, without cutting away where they differ. Pure."""

from collections.abc import Sequence
from difflib import SequenceMatcher

LONGEST = 3000  # characters of one
MOST_LINES = 60
_LINES_AROUND = 2
_CHARACTERS_BEFORE = 200
_MOST_LINES_COMPARED = 2000  # from the first difference on, since comparing is slow
_CUT = "[…]"


def excerpts(before: str, after: str) -> tuple[str, str]:
    if (_is_long(before) or _is_long(after)) and before != after:
        before, after = _changed_lines(before, after)
        if max(len(before), len(after)) > LONGEST:  # a page may be one long line
            before, after = _from_first_difference(before, after)
    return _shortened(before), _shortened(after)


def _is_long(text: str) -> bool:
    return len(text) > LONGEST or text.count("\n") >= MOST_LINES


def _changed_lines(before: str, after: str) -> tuple[str, str]:
    old = before.split("\n")
    new = after.split("\n")
    start = max(0, _first_difference(old, new) - _LINES_AROUND - 1)
    old = old[start : start + _MOST_LINES_COMPARED]
    new = new[start : start + _MOST_LINES_COMPARED]
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_LINES_AROUND))
    of_old = [(group[0][1], group[-1][2]) for group in groups]
    of_new = [(group[0][3], group[-1][4]) for group in groups]
    return _only(old, of_old), _only(new, of_new)


def _only(lines: list[str], ranges: list[tuple[int, int]]) -> str:
    kept = []
    position = 0
    for start, end in ranges:
        if start > position:
            kept.append(_CUT)
        kept += lines[start:end]
        position = end
    if position < len(lines):
        kept.append(_CUT)
    return "\n".join(kept)


def _from_first_difference(before: str, after: str) -> tuple[str, str]:
    start = _first_difference(before, after) - _CHARACTERS_BEFORE
    if start <= 0:
        return before, after
    return _CUT + before[start:], _CUT + after[start:]


def _first_difference(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _shortened(text: str) -> str:
    """The end stays too, since an error stands there."""
    lines = text.split("\n")
    if len(lines) > MOST_LINES:
        last = MOST_LINES // 3
        text = "\n".join([*lines[: MOST_LINES - last - 1], _CUT, *lines[-last:]])
    if len(text) <= LONGEST:
        return text
    end = LONGEST // 3
    return f"{text[: LONGEST - end - len(_CUT)]}{_CUT}{text[-end:]}"
