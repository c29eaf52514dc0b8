"""What a lane has done to one source file, as places that can each be taken away."""

from functools import cached_property
from typing import NamedTuple

from handoff_takeover.sources import function, inner_tests
from handoff_takeover.sources.function import Function
from handoff_takeover.sources.source import Source

Hunk = tuple[range, range]  # the old lines, and the new ones in their place
_A_TEST = "\0"  # stands for a line of the file's own tests while its code is changed. No source holds it


class Part(NamedTuple):
    """A hunk of code, or a new function."""

    line: int  # its first, from 1
    lines: range  # in the new file, from 0
    size: int  # how many lines of code it adds, or else removes
    gone: range  # the lines that make way when it is taken away
    instead: list[str]


class Edit:
    def __init__(self, old: Source, new: Source, hunks: list[Hunk]) -> None:
        self.path = new.path
        self._old = old
        self._new = new
        self._hunks = hunks

    @cached_property
    def new_functions(self) -> list[Function]:
        old_names = {each.name for each in self._old.functions}
        return [each for each in self._new.functions if each.name not in old_names]

    def hunks_of_code(self) -> list[Part]:
        """One that changes only comments or blank lines is left out."""
        found = []
        old_lines = _tests_marked(self._old)
        for was, now in filter(self._changes_code, self._hunks):
            removed = _with_code(self._old, was)
            added = _with_code(self._new, now)
            first = added[0] if added else min(now.start, max(0, len(self._new.lines) - 2))
            found.append(Part(first + 1, now, len(added or removed), now, old_lines[was.start : was.stop]))
        return found

    def functions_to_empty(self) -> list[Part]:
        found = []
        for each in self.new_functions:
            if not self._is_empty(each):
                size = len(_with_code(self._new, each.lines))
                found.append(Part(each.line + 1, each.lines, size, each.body, [each.stub]))
        return found

    def without(self, part: Part) -> str:
        lines = _tests_marked(self._new)
        lines[part.gone.start : part.gone.stop] = part.instead
        return self._as_text(lines)

    def with_new_functions_emptied(self) -> str:
        return self._as_text(function.emptied(_tests_marked(self._new), self.new_functions))

    def with_old_examples(self) -> str:
        """The new text, with the examples in its comments and docstrings as they were."""
        lines = self._new.lines[:]
        for was, now in reversed(self._hunks):
            if self._old.example_lines.intersection(was) and not self._changes_code((was, now)):
                lines[now.start : now.stop] = self._old.lines[was.start : was.stop]
        text = "\n".join(lines)
        # Git may have put the two ends of a docstring into different hunks.
        is_same_code = list(filter(None, Source(self.path, text).code)) == list(filter(None, self._new.code))
        return text if is_same_code else self._new.text

    def changes_examples(self) -> bool:
        return bool(self._old.example_lines) and self.with_old_examples() != self._new.text

    def changes_only_comments(self) -> bool:
        return self._old.text != self._new.text and not any(map(self._changes_code, self._hunks))

    def adds_only_functions(self) -> bool:
        """Whether all that it does besides is to import or export them."""
        in_functions = {index for each in self.new_functions for index in each.lines}
        return _statements(self._old, set()) == _statements(self._new, in_functions)

    def _changes_code(self, hunk: Hunk) -> bool:
        was, now = hunk
        removed = [self._old.code[index] for index in _with_code(self._old, was)]
        return removed != [self._new.code[index] for index in _with_code(self._new, now)]

    def _is_empty(self, each: Function) -> bool:
        body = [self._new.code[index] for index in _with_code(self._new, each.body)]
        return not body or (len(body) == 1 and body[0].split()[-1] in ("pass", "..."))

    def _as_text(self, lines: list[str]) -> str:
        """A hunk may cut through the file's own tests. So they are taken out, and the new ones are put back whole."""
        code = "\n".join(line for line in lines if line != _A_TEST)
        return inner_tests.with_those_of(self.path, code, self._new.text) if self._new.test_lines else code


def _tests_marked(source: Source) -> list[str]:
    return [_A_TEST if index in source.test_lines else line for index, line in enumerate(source.lines)]


def _with_code(source: Source, lines: range) -> list[int]:
    return [index for index in lines if source.code[index]]


def _statements(source: Source, left_out: set[int]) -> list[str]:
    skipped = left_out | source.declarations
    return [line for index, line in enumerate(source.code) if line and index not in skipped]
