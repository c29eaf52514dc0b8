"""One version of a source file, in any language. What we do not know of a language counts as code."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from handoff_takeover.sources import braces, inner_tests, python
from handoff_takeover.sources.function import Function

# Each pattern matches strings too, so that what looks like a comment inside one is passed over.
_STRING = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_SLASHES = re.compile(rf"{_STRING}|`[^`]*`|(?P<comment>(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z))", re.S)
_HASHES = re.compile(rf"""'''.*?'''|\"\"\".*?\"\"\"|{_STRING}|(?P<comment>(?<!\S)#(?!!)[^\n]*)""", re.S)
_DASHES = re.compile(rf"{_STRING}|(?P<comment>--[^\n]*)", re.S)
_MARKUP = re.compile(r"(?P<comment><!--.*?(?:-->|\Z))", re.S)
_KINDS = {
    _SLASHES: "js jsx cjs mjs ts tsx cts mts go rs java kt kts scala swift dart c h cc cpp hpp cs php css scss gradle",
    _HASHES: "py pyi rb sh bash zsh pl r ex exs toml yml yaml cfg ini tf mk Makefile Dockerfile gitignore",
    _DASHES: "sql lua hs",
    _MARKUP: "html xml svg vue svelte",
}
_COMMENTS = {kind: pattern for pattern, kinds in _KINDS.items() for kind in kinds.split()}
# The examples in a comment or a docstring, which a runner may run as tests
_EXAMPLES = {
    ".py": re.compile(r"^[ \t]*>>> .*(\n[ \t]*\S.*)*", re.M),
    ".rs": re.compile(r"^[ \t]*//[/!] *```.*(\n[ \t]*//[/!].*)*?\n[ \t]*//[/!] *```", re.M),
}


def may_have_examples(path: str) -> bool:
    return PurePosixPath(path).suffix in _EXAMPLES


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.lines = text.split("\n")
        self.test_lines = {index for block in inner_tests.blocks(path, self.lines) for index in block}
        self._is_python = path.endswith(".py")

    @cached_property
    def code(self) -> list[str]:
        """The same lines, without their comments, docstrings and tests."""
        comments = _COMMENTS.get(PurePosixPath(self.path).name.rpartition(".")[2])
        text = "\n".join("" if index in self.test_lines else line for index, line in enumerate(self.lines))
        if comments:
            text = comments.sub(_without_comment, text)
        lines = [line.rstrip() for line in text.split("\n")]
        if self._is_python:
            for index in python.docstring_lines(self.text):
                if lines[index].lstrip().partition(" ")[0] not in ("def", "async", "class"):
                    lines[index] = ""
        return lines

    @cached_property
    def example_lines(self) -> set[int]:
        pattern = _EXAMPLES.get(PurePosixPath(self.path).suffix)
        found: set[int] = set()
        for example in pattern.finditer(self.text) if pattern else []:
            first = self.text.count("\n", 0, example.start())
            found.update(range(first, first + example[0].count("\n") + 1))
        return {index for index in found if not self.code[index]}

    @cached_property
    def functions(self) -> list[Function]:
        return python.functions(self.lines) if self._is_python else braces.functions(self.path, self.code)

    @cached_property
    def declarations(self) -> set[int]:
        """The lines that do nothing but import, export or enclose functions."""
        if self._is_python:
            return python.declaration_lines(self.text)
        return {index for index, line in enumerate(self.code) if braces.DECLARATION.fullmatch(line)}


def _without_comment(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n") if found["comment"] else found[0]
