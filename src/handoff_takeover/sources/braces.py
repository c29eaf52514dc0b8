"""The functions of JavaScript, TypeScript, Go and Rust, as a formatter lays them out.

A function begins with a line that ends in `{`, and ends at the `}` that is indented as far. One that is written in any
other way is not found, and so is not emptied.
"""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from handoff_takeover.sources.function import Function

_LONGEST_HEAD = 300  # characters
DECLARATION = re.compile(
    r"\s*((pub(\(\w+\))? )?(use|mod|import|package|impl)\b.*|(export )?(default )?class\b.*|export [{*].*|[})];?"
    r"|(module\.)?exports\b.*[^{]|.*= require\(.*|['\"][\w ./-]+['\"];?|#\[.*\])\s*"
)


class _Language(NamedTuple):
    head: re.Pattern[str]  # its one group is the function's name
    stub: str  # a body that compiles, whatever the function returns


_SCRIPT = _Language(
    re.compile(
        r"\s*(?:(?:export|default|async|static|public|private|protected|function\*?|const|let|var) +)*"
        r"(?!(?:if|for|while|switch|catch|with|function)\b)([\w$.]+)"
        r"(?: *(?:<.*>)?\([^()]*\)(?::[^=]*)?| *= *(?:async +)?(?:function\b.*|(?:\(.*\)[^=]*|\w+ *)=>)) *\{\s*"
    ),
    "",
)
_LANGUAGES = {
    ".go": _Language(re.compile(r"func ((?:\([^)]*\) )?\w+).*\{\s*"), 'panic("emptied")'),
    ".rs": _Language(re.compile(r"\s*(?:[\w()]+ +)*fn (\w+).*\{\s*"), "unimplemented!()"),
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts"), _SCRIPT),
}


def functions(path: str, lines: list[str]) -> list[Function]:
    """`lines` have no comments. No function that is inside another is listed."""
    language = _LANGUAGES.get(PurePosixPath(path).suffix)
    if language is None:
        return []
    found: list[Function] = []
    for start, line in enumerate(lines):
        is_inside_another = bool(found) and start in found[-1].lines
        if is_inside_another or len(line) > _LONGEST_HEAD:
            continue
        head = language.head.fullmatch(line)
        end = _closing_line(lines, start) if head else None
        if head and end:
            found.append(Function(head[1], start, range(start, end + 1), range(start + 1, end), language.stub))
    return found


def _closing_line(lines: list[str], start: int) -> int | None:
    depth = _indentation(lines[start])
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if line.strip() and _indentation(line) <= depth:
            return index if line.lstrip().startswith("}") else None
    return None


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
