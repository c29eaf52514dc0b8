"""Finding a scout's words in a log. Spacing, curly quotes and Markdown marks make no difference."""

import re
import unicodedata
from collections.abc import Iterable

from handoff_takeover.logs import paths

_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„‘’‚「」『』'\"", "") | dict.fromkeys("‐‑–—−", "-"))
_MARKS = re.compile(
    r"^[ \t>]*(?:[-*+•]|\d+[.)])[ \t]+(?:\[.?\])?"  # a bullet, with its box
    r"|\[[ xX]\]"  # a box elsewhere
    r"|\]\([^)\s]*\)"  # a link's target
    r"|\.\.\.|[\s*_`~#>|\\\[\]]",  # an ellipsis, spacing, and single marks
    re.M,
)

Box = tuple[int, str]  # an open box's line and text


def bare(text: str) -> str:
    """`text` without all that makes no difference to a quote."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).casefold()


def stands_in(bare_text: str, quote: str) -> bool:
    """Whether the quote has words, and they are in a text that has been through `bare`."""
    words = bare(quote).rstrip(".。")
    return any(map(str.isalnum, words)) and words in bare_text


def overlap(one: str, other: str) -> bool:
    return stands_in(bare(one), other) or stands_in(bare(other), one)


def uncovered(boxes: Iterable[Box], passages: Iterable[str]) -> list[Box]:
    """The boxes that no passage accounts for.

    A passage accounts for every box that it quotes whole. If it quotes none, then for one box that it is part of.
    """
    left = list(boxes)
    partial_quotes = []
    for passage in passages:
        if quoted := _quoted_whole(left, passage):
            left = [box for box in left if box not in quoted]
        else:
            partial_quotes.append(passage)
    for passage in sorted(partial_quotes, key=len, reverse=True):
        for box in left:
            if stands_in(bare(box[1]), passage):
                left.remove(box)
                break
    return left


def _quoted_whole(boxes: list[Box], passage: str) -> list[Box]:
    bare_passage = bare(passage)
    quoted = {box: bare(box[1]) for box in boxes if stands_in(bare_passage, box[1])}
    # "Export" is in "Export as CSV", but a quote of that line does not account for a box of its own.
    return [box for box, words in quoted.items() if not _is_inside_another(words, quoted.values())]


def _is_inside_another(words: str, texts: Iterable[str]) -> bool:
    return any(words in text for text in texts if text != words)


def is_whole_command(text: str, command: str) -> bool:
    """Whether `command` is in the text letter for letter, and not as a piece: `rm -r build` of `rm -r build/tmp`."""
    spans = [span for line in text.split("\n") for span in paths.spans(line)]
    rest = "\n".join(paths.CODE_SPAN.sub("`", line) for line in text.split("\n"))
    return command in spans or bool(re.search(rf"(?a)(?<![\w/.-]){re.escape(command)}(?![\w/-]|\.\w)", rest))
