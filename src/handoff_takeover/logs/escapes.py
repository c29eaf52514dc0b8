r"""A formatter that knows no task lists saves `[x]` as `\[x\]`. This takes those backslashes out again.

It is done to the whole text before anything reads it, so that items, digests and fingerprints are the same either way.
Only a box in a place where boxes are read is touched. Elsewhere, as in a `check`, a backslash may be meant.
"""

import re

from handoff_takeover.logs import markdown
from handoff_takeover.logs.model import Unreadable

_ESCAPED = r"(?:\\\[ ?(?:\\?[xX✓✔vV~/-])? ?\\?\]|\[ ?(?:\\?[xX✓✔vV~/-])? ?\\\])"  # "\[x\]", "\[ ]" or "[x\]"
_BOX = rf"{_ESCAPED}(?!\\?[(\[])(?:\\\*(?= ))?"  # no link. Some task lists put a star after the box of an optional task
_OPENER = r"[ \t>]*+(?:#{1,6}|\\?[-*+•・●]|\d{1,9}\\?[.)、）])"  # of a heading or an item
_ANYWHERE = re.compile(_ESCAPED)
# Without a bullet, words must follow: alone on its line, "\[x\]" is a formula.
_AT_START = re.compile(rf"^(?:(?:{_OPENER})++\s*+{_BOX}|\s*+{_BOX}(?=\s*\S))")
_IN_CELL = re.compile(rf"(?:^|(?<!\\)\|)\s*+{_BOX}")


def unescape_boxes(text: str) -> str:
    if not _ANYWHERE.search(text):  # most logs end here, which is quicker
        return text
    typed = text.split("\n")
    lines = [_unescape(_AT_START, line) for line in typed]
    try:
        blocks = markdown.parse("\n".join(lines))
    except Unreadable:  # the reader says what is wrong with it
        return text
    for number in markdown.lines_in("table", blocks):
        lines[number - 1] = _unescape(_IN_CELL, lines[number - 1])
    for number in markdown.lines_in("code", blocks):
        lines[number - 1] = typed[number - 1]
    return "\n".join(lines)


def _unescape(pattern: re.Pattern[str], line: str) -> str:
    return pattern.sub(lambda found: found[0].replace("\\", ""), line)
