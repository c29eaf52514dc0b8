"""Finding a scout's words in a log. Spacing, curly quotes and Markdown marks make no difference."""

import re
import unicodedata
from collections.abc import Iterable

from handoff_takeover.logs import paths

_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„‘’‚「」『』'\"", "") | dict.fromkeys("‐‑–—−", "-"))
_MARKS = re.compile(r"(?m)^[ \t>]*(?:[-*+•]|\d+[.)])[ \t]+(?:\[.?\])?|\[[ xX]\]|\]\([^)\s]*\)|\.\.\.|[\s*_`~#>|\\\[\]]")


def bare(text: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).casefold()


def stands_in(bare_text: str, quote: str) -> bool:
    words = bare(quote).rstrip(".。")
    return any(map(str.isalnum, words)) and words in bare_text


def overlap(one: str, other: str) -> bool:
    return stands_in(bare(one), other) or stands_in(bare(other), one)


def uncovered(boxes: Iterable[tuple[int, str]], passages: Iterable[str]) -> list[tuple[int, str]]:
    """The boxes that no passage stands for. A passage stands for each box that it holds, or for one that holds it."""
    left, spare = list(boxes), []
    for passage in passages:
        whole = bare(passage)
        held = [box for box in left if stands_in(whole, box[1])]
        # "Export" is in "Export as CSV", but a quote of that line does not account for a box of its own.
        held = [box for box in held if not any(bare(box[1]) in bare(b[1]) != bare(box[1]) for b in held)]
        left = [box for box in left if box not in held]
        spare += [] if held else [passage]
    for passage in sorted(spare, key=len, reverse=True):
        if box := next((box for box in left if stands_in(bare(box[1]), passage)), None):
            left.remove(box)
    return left


def is_whole_command(text: str, command: str) -> bool:
    """Letter for letter. Cut out of `rm -r build/tmp`, `rm -r build` stands in the log too, and is another command."""
    spans = [span for line in text.split("\n") for span in paths.spans(line)]
    rest = "\n".join(paths.CODE_SPAN.sub("`", line) for line in text.split("\n"))
    return command in spans or bool(re.search(rf"(?a)(?<![\w/.-]){re.escape(command)}(?![\w/-]|\.\w)", rest))
