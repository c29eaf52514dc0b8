"""What belongs to what in a few lines of a file, and which names they define. Pure.

We parse no language here. Indentation shows the structure of most, and headings that of Markdown, TOML and INI.
"""

import re
from itertools import pairwise
from pathlib import PurePosixPath

from handoff_takeover.git.blocks import indent, outline

_MODIFIER = r"(?:export|default|async|pub(?:\(\w+\))?|public|protected|private|static|final|abstract) +"
_DEFINITIONS = (
    rf"(?:{_MODIFIER})*(?:def|class|func|fn|function|struct|enum|interface|type|const|let|var) +(\w+)",
    rf"(?:{_MODIFIER}|void +)[\w<>\[\], ]*?(\w+\([^)]*\))",  # a method in Java or C#, where the parameters count too
    r"""(["'][^"']+["']) *(?::|=>|=(?!=))""",  # a key in quotes
    r"(?!try\b|finally\b)([\w/][\w./@{}-]*) *(?::(?!:)|=(?![=>]))",  # an assignment, or a plain key
    r"""["']?([\w.-]+)(?:\[.*\])? *[=~<>]= *\d""",  # a requirement
    r'(msgid ".+")',
)
_DEFINITION = re.compile(rf"\s*(?:{'|'.join(_DEFINITIONS)})")
_DECORATOR = re.compile(r"\s*(@\w|#\[)")
_MARKDOWN_HEADING = re.compile(r"(#{1,6}) ")
_TABLE_HEADING = re.compile(r"(\[).*\]\s*([#;].*)?$")
_HEADINGS = dict.fromkeys((".md", ".markdown", ".mdx"), _MARKDOWN_HEADING)
_HEADINGS |= dict.fromkeys((".toml", ".ini", ".cfg", ".conf", ".editorconfig"), _TABLE_HEADING)
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc")


class Structure:
    def __init__(self, path: str) -> None:
        suffix = "." + PurePosixPath(path).name.rpartition(".")[2].lower()
        self._heading = _HEADINGS.get(suffix)
        self._is_prose = suffix in _PROSE

    def encloses(self, block: list[str], line: str) -> bool:
        """Whether a line below the block would count as part of it, as the body of a new `if` does."""
        return bool(line) and any(self._depth(line) > self._depth(own) for own in outline(block))

    def may_precede(self, first: list[str], second: list[str]) -> bool:
        """A block that begins deeper than the other belongs to the old lines above, and a decorator to those below."""
        upper = outline(first)
        lower = outline(second)
        if not upper or not lower:
            return True
        is_cut_off = _DECORATOR.match(upper[-1]) and not all(map(_DECORATOR.match, lower))
        return not is_cut_off and not self.encloses(first, lower[0])

    def names(self, block: list[str]) -> set[str]:
        """Those that it defines, other than inside its own definitions. A second definition would hide the first."""
        lines = outline(block)
        names = set()
        outermost = self._depth(lines[0]) if lines else 0
        for line in lines:
            outermost = min(outermost, self._depth(line))
            if self._depth(line) == outermost:
                names.add(self._name(line))
        return names - {"", "_"}

    def global_names(self, block: list[str]) -> set[str]:
        """Those of its names that hold in the whole file, wherever the block stands."""
        if self._is_prose:
            return set()
        outermost = -1 if self._heading else 0
        return self.names([line for line in outline(block) if self._depth(line) <= outermost])

    def paragraphs(self, block: list[str]) -> list[list[str]]:
        """Split at the blank lines between its outermost parts. Each has its gap on the side that the block has."""
        outermost = min(map(self._depth, outline(block)), default=0)
        begins_with_a_gap = not block[0].strip()
        cuts = [0]
        filled = [index for index, line in enumerate(block) if line.strip()]
        for above, below in pairwise(filled):
            if below > above + 1 and self._depth(block[below]) == outermost:
                cuts.append(above + 1 if begins_with_a_gap else below)
        return [block[start:end] for start, end in pairwise([*cuts, len(block)])]

    def _depth(self, line: str) -> int:
        """A heading lies further out than any other line."""
        heading = self._heading.match(line) if self._heading else None
        return len(heading[1]) - 10 if heading else indent(line)

    def _name(self, line: str) -> str:
        if self._depth(line) < 0:
            return "" if line.startswith("[[") else line.strip()  # in TOML, `[[bin]]` adds one more to a list
        found = None if self._is_prose else _DEFINITION.match(line)
        return found[found.lastindex].strip("\"'") if found and found.lastindex else ""
